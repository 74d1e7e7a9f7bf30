/* Memory from the caller's allocator. One that is all zero stands for malloc() and free(). */
#ifndef BASE_ALLOCATOR_H
#define BASE_ALLOCATOR_H

#include <stdlib.h>

#include "shaderd_compiler.h"

/* Aligned to 8 bytes. Returns NULL when out of memory. */
static inline void *allocator_allocate(const shaderd_allocator *allocator, size_t size_bytes)
{
    return allocator->allocate ? allocator->allocate(allocator->context, size_bytes)
                               : malloc(size_bytes);
}

/* Takes the allocator by value, since it often lives in the memory that goes. Accepts NULL. */
static inline void allocator_release(shaderd_allocator allocator, void *memory)
{
    if (!allocator.release)
        free(memory);
    else if (memory)
        allocator.release(allocator.context, memory);
}

#endif
