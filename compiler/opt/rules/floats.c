#include "compiler/opt/rules/floats.h"

#include <math.h>

enum {
    HALF_FRACTION_BITS = 10,
    HALF_ONE = 1 << HALF_FRACTION_BITS, /* The bit that a normal number leaves out. */
    HALF_MIN_EXPONENT = -14,
    HALF_INFINITY = 0x7c00,
    HALF_NAN = 0x7e00,
    HALF_SIGN = 0x8000,
};

union single {
    float value;
    uint32_t bits;
};

union wide {
    double value;
    uint64_t bits;
};

static double decode_half_magnitude(unsigned bits)
{
    if (bits >= HALF_INFINITY)
        return bits == HALF_INFINITY ? INFINITY : NAN;
    int steps = bits < HALF_ONE ? 0 : (int)(bits >> HALF_FRACTION_BITS) - 1;
    return ldexp(bits - steps * HALF_ONE, steps + HALF_MIN_EXPONENT - HALF_FRACTION_BITS);
}

static unsigned encode_half_magnitude(double magnitude)
{
    if (!(magnitude < 0x1p16))
        return isnan(magnitude) ? HALF_NAN : HALF_INFINITY;
    int steps = magnitude < 0x1p-14 ? 0 : ilogb(magnitude) - HALF_MIN_EXPONENT;
    /* Rounding up may carry into the exponent, as far as infinity. */
    double units = rint(ldexp(magnitude, HALF_FRACTION_BITS - HALF_MIN_EXPONENT - steps));
    return (unsigned)(steps * HALF_ONE) + (unsigned)units;
}

double float_decode(uint64_t bits, unsigned width)
{
    if (width == 64)
        return (union wide){.bits = bits}.value;
    if (width == 32)
        return (union single){.bits = (uint32_t)bits}.value;
    double magnitude = decode_half_magnitude(bits & (HALF_SIGN - 1));
    return bits & HALF_SIGN ? -magnitude : magnitude;
}

uint64_t float_encode(double value, unsigned width)
{
    if (width == 64)
        return (union wide){.value = value}.bits;
    if (width == 32)
        return (union single){.value = (float)value}.bits;
    return (signbit(value) ? HALF_SIGN : 0) | encode_half_magnitude(fabs(value));
}

bool float_is_denormal(uint64_t bits, unsigned width)
{
    unsigned fraction_bits = width == 64 ? 52 : width == 32 ? 23 : HALF_FRACTION_BITS;
    uint64_t magnitude = bits & (sign_bit(width) - 1);
    return magnitude && !(magnitude >> fraction_bits);
}
