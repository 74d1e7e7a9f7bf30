/* glslang reads memory that it never wrote. With 16-bit storage but no 16-bit arithmetic, it folds
 * float16_t(0) by taking an int for a double, half of which is whatever its pool held before. In a
 * warm helper that is a piece of an earlier shader, so the result would depend on history, and
 * could show one client's bytes to another.
 *
 * The pools take their pages from `operator new[]`, which this replaces with one that zeroes. */
#include <stdint.h>
#include <stdlib.h>

#include "daemon/glsl/helper/helper.h"

#if SIZE_MAX > UINT32_MAX
#define OPERATOR_NEW_ARRAY "_Znam"
#else
#define OPERATOR_NEW_ARRAY "_Znaj"
#endif

__attribute__((visibility("default"), used)) void *
new_array(size_t size_bytes) __asm__(OPERATOR_NEW_ARRAY);

/* The library's own `operator delete[]` calls free(). */
void *new_array(size_t size_bytes)
{
    return checked(calloc(size_bytes ? size_bytes : 1, 1));
}
