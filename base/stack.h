/* Calling a function on a larger stack than the thread's own. */
#ifndef BASE_STACK_H
#define BASE_STACK_H

#include <stdbool.h>

#include "base/allocator.h"

/* Runs `function`, which must return, on a new stack of `size_bytes`. Returns false if there is no
 * memory for one, or this processor has no way to switch. */
bool stack_call(const shaderd_allocator *allocator, size_t size_bytes, void (*function)(void *),
                void *context);

#endif
