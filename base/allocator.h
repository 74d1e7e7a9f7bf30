/* Memory from the caller's allocator. One that is all zero stands for malloc() and free(). */
#ifndef BASE_ALLOCATOR_H
#define BASE_ALLOCATOR_H

#include <stdlib.h>

#include "shaderd_compiler.h"

/* Aligned for any type, as malloc()'s is: a jmp_buf needs 16 bytes on Windows, and the caller
 * promises only 8. The byte before the memory says how far it was moved. Returns NULL when out of
 * memory. */
static inline void *allocator_allocate(const shaderd_allocator *allocator, size_t size_bytes)
{
    enum { ALIGNMENT = 16 };
    if (!allocator->allocate)
        return malloc(size_bytes);
    unsigned char *block = size_bytes <= SIZE_MAX - ALIGNMENT
                               ? allocator->allocate(allocator->context, size_bytes + ALIGNMENT)
                               : NULL;
    if (!block)
        return NULL;
    unsigned char shift = ALIGNMENT - (uintptr_t)block % ALIGNMENT;
    block[shift - 1] = shift;
    return block + shift;
}

/* Takes the allocator by value, since it often lives in the memory that goes. Accepts NULL. */
static inline void allocator_release(shaderd_allocator allocator, void *memory)
{
    unsigned char *bytes = memory;
    if (!allocator.release)
        free(memory);
    else if (bytes)
        allocator.release(allocator.context, bytes - bytes[-1]);
}

#endif
