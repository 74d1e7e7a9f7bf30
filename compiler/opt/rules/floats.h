/* IEEE 754 numbers of 16, 32 and 64 bits, carried in doubles. */
#ifndef COMPILER_OPT_RULES_FLOATS_H
#define COMPILER_OPT_RULES_FLOATS_H

#include <stdbool.h>
#include <stdint.h>

/* Exact, except that a NaN may lose its payload. */
double float_decode(uint64_t bits, unsigned width);

/* Rounds to the nearest, and a tie to the even one. */
uint64_t float_encode(double value, unsigned width);

bool float_is_denormal(uint64_t bits, unsigned width);

static inline uint64_t sign_bit(unsigned width)
{
    return (uint64_t)1 << ((width - 1) & 63);
}

#endif
