/* Integers of 1 to 64 bits, carried in 64. */
#ifndef BASE_BITS_H
#define BASE_BITS_H

#include <stdint.h>

static inline uint64_t bits_truncate(uint64_t bits, unsigned width)
{
    return bits & (UINT64_MAX >> (-width & 63));
}

static inline int64_t bits_sign_extend(uint64_t bits, unsigned width)
{
    return (int64_t)(bits << (-width & 63)) >> (-width & 63);
}

#endif
