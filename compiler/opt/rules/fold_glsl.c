/* Evaluates the instructions of GLSL.std.450. Refract, Determinant and MatrixInverse are left to
 * the driver, since they magnify every difference in rounding. */
#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>

#include "compiler/opt/rules/fold.h"

#define PI 3.14159265358979323846

/* Outside its domain each gives a NaN or an infinity, and so is not folded. */
static double (*const library_functions[])(double) = {
    [GLSLstd450Sin] = sin,     [GLSLstd450Cos] = cos,     [GLSLstd450Tan] = tan,
    [GLSLstd450Asin] = asin,   [GLSLstd450Acos] = acos,   [GLSLstd450Atan] = atan,
    [GLSLstd450Sinh] = sinh,   [GLSLstd450Cosh] = cosh,   [GLSLstd450Tanh] = tanh,
    [GLSLstd450Asinh] = asinh, [GLSLstd450Acosh] = acosh, [GLSLstd450Atanh] = atanh,
    [GLSLstd450Exp] = exp,     [GLSLstd450Log] = log,     [GLSLstd450Exp2] = exp2,
    [GLSLstd450Log2] = log2,
};

/* C libraries differ in the last bits of a double. The result counts only if they cannot matter. */
static double from_library(struct folding *folding, double value)
{
    const double doubt = 0x1p-44;
    fold_require(folding, fold_encode(folding, value * (1 - doubt)) ==
                              fold_encode(folding, value * (1 + doubt)));
    return fold_approximate(folding, value);
}

static double transcendental(struct folding *folding, double x, double y)
{
    fold_require(folding, isfinite(x) && isfinite(y));
    switch (folding->op) {
    case GLSLstd450Sin:
    case GLSLstd450Cos:
    case GLSLstd450Tan:
        /* Far from zero, some C libraries lose the digits that tell them from drivers too. */
        fold_require(folding, fabs(x) <= 1024);
        return from_library(folding, library_functions[folding->op](x));
    case GLSLstd450Atan2:
        /* On the negative axis drivers disagree about the sign. */
        fold_require(folding, x != 0 || y > 0);
        return from_library(folding, atan2(x, y));
    case GLSLstd450Pow:
        fold_require(folding, x > 0 || (x == 0 && !signbit(x) && y > 0));
        return from_library(folding, pow(x, y));
    default:
        return from_library(folding, library_functions[folding->op](x));
    }
}

/* Between zeros of both signs a driver may choose either. */
static double pick(struct folding *folding, double x, double y, bool greater)
{
    fold_require(folding, x != y || !signbit(x) == !signbit(y));
    return (x < y) == greater ? y : x;
}

static double smooth_step(struct folding *folding, double low, double high, double x)
{
    double range = fold_approximate(folding, high - low);
    fold_require(folding, range > 0);
    if (folding->gave_up)
        return 0;
    double t = fold_approximate(folding, fold_round(folding, x - low) / range);
    t = t <= 0 ? 0 : t > 1 ? 1 : t;
    return fold_round(folding, fold_round(folding, t * t) * fold_round(folding, 3 - 2 * t));
}

/* A driver may round the product or not, so this folds only where that changes nothing. */
static double multiply_add(struct folding *folding, double x, double y, double z)
{
    double product = fold_round(folding, x * y);
    double apart = fold_round(folding, product + z);

    /* Not every C library's fma() rounds once. A product of narrower floats is exact in a double,
     * and so is one of doubles that are floats too. */
    fold_require(folding, (float)x == x && (float)y == y);
    double exact = x * y, sum = exact + z;
    bool sum_is_exact = sum - exact == z && sum - z == exact;
    fold_require(folding, exact == product || (sum_is_exact && fold_encode(folding, sum) ==
                                                                   fold_encode(folding, apart)));
    return apart;
}

static double scale(struct folding *folding, double x, int64_t exponent)
{
    int limit = folding->result.width == 64 ? 1022 : folding->result.width == 32 ? 126 : 14;
    fold_require(folding, exponent >= -limit && exponent <= limit);
    double scaled = fold_round(folding, ldexp(x, (int)exponent));
    fold_require(folding, isfinite(scaled));
    return scaled;
}

static double real_function(struct folding *folding, unsigned index)
{
    double x = fold_real(folding, 0, index), y = fold_real(folding, 1, index);
    double z = fold_real(folding, 2, index);
    switch (folding->op) {
    case GLSLstd450Round:
        fold_require(folding, fabs(x - trunc(x)) != 0.5); /* The driver chooses a direction. */
        return rint(x);
    case GLSLstd450RoundEven:
        return rint(x);
    case GLSLstd450Trunc:
        return trunc(x);
    case GLSLstd450Floor:
        return floor(x);
    case GLSLstd450Ceil:
        return ceil(x);
    case GLSLstd450Fract:
        x = fold_round(folding, x - floor(x));
        fold_require(folding, x < 1);
        return x;
    case GLSLstd450FAbs:
        return fabs(x);
    case GLSLstd450FSign:
        fold_require(folding, x != 0 || !signbit(x));
        return (x > 0) - (x < 0);
    case GLSLstd450Radians:
        return fold_approximate(folding, x * fold_round(folding, PI / 180));
    case GLSLstd450Degrees:
        return fold_approximate(folding, x * fold_round(folding, 180 / PI));
    case GLSLstd450Sin ... GLSLstd450Log2:
        return transcendental(folding, x, y);
    case GLSLstd450Sqrt:
        return fold_approximate(folding, sqrt(x));
    case GLSLstd450InverseSqrt:
        fold_require(folding, x > 0);
        return x > 0 ? fold_approximate(folding, 1 / sqrt(x)) : 0;
    case GLSLstd450FMin:
    case GLSLstd450NMin:
        return pick(folding, x, y, false);
    case GLSLstd450FMax:
    case GLSLstd450NMax:
        return pick(folding, x, y, true);
    case GLSLstd450FClamp:
    case GLSLstd450NClamp:
        fold_require(folding, y <= z);
        return pick(folding, pick(folding, x, y, true), z, false);
    case GLSLstd450FMix:
        return fold_approximate(folding, fold_round(folding, x * fold_round(folding, 1 - z)) +
                                             fold_round(folding, y * z));
    case GLSLstd450Step:
        return y >= x;
    case GLSLstd450SmoothStep:
        return smooth_step(folding, x, y, z);
    case GLSLstd450Fma:
        return multiply_add(folding, x, y, z);
    default:
        folding->gave_up = true;
        return 0;
    }
}

/* The two halves of ModfStruct and of FrexpStruct. */
static uint64_t split(struct folding *folding, unsigned index)
{
    double x = fold_real(folding, 0, index), whole;
    fold_require(folding, isfinite(x));
    if (folding->op == GLSLstd450ModfStruct) {
        double fraction = modf(x, &whole);
        fold_require(folding, fraction != 0 || !signbit(x)); /* Drivers subtract, and give +0. */
        return fold_encode(folding, folding->member ? whole : fraction);
    }
    int exponent = 0;
    double significand = frexp(x, &exponent);
    return folding->member ? (uint64_t)exponent : fold_encode(folding, significand);
}

/* Flipping the sign bit lets signed numbers be compared as unsigned ones. */
static uint64_t integer_limit(struct folding *folding, unsigned index, bool is_signed)
{
    uint64_t flip = is_signed ? sign_bit(folding->result.width) : 0;
    uint64_t x = fold_bits(folding, 0, index) ^ flip, y = fold_bits(folding, 1, index) ^ flip;
    if (folding->op == GLSLstd450UMin || folding->op == GLSLstd450SMin)
        return (x < y ? x : y) ^ flip;
    x = x > y ? x : y;
    if (folding->op == GLSLstd450UMax || folding->op == GLSLstd450SMax)
        return x ^ flip;
    uint64_t z = fold_bits(folding, 2, index) ^ flip;
    fold_require(folding, y <= z);
    return (x < z ? x : z) ^ flip;
}

static uint64_t highest_bit(uint64_t bits)
{
    return bits ? 63 - (uint64_t)__builtin_clzll(bits) : UINT64_MAX;
}

static uint64_t pack_field(struct folding *folding, double x, unsigned width)
{
    if (folding->op == GLSLstd450PackHalf2x16) {
        uint64_t half = float_encode(x, 16); /* Drivers round it each their own way. */
        fold_require(folding, float_decode(half, 16) == x && !float_is_denormal(half, 16));
        return half;
    }
    bool is_signed =
        folding->op == GLSLstd450PackSnorm4x8 || folding->op == GLSLstd450PackSnorm2x16;
    double low = is_signed ? -1 : 0, top = (double)bits_truncate(UINT64_MAX, width - is_signed);
    double scaled = (x > 1 ? 1 : x >= low ? x : low) * top;
    fold_require(folding, fabs(scaled - rint(scaled)) < 0.49); /* Not near a tie. */
    return bits_truncate((uint64_t)(int64_t)rint(scaled), width);
}

static uint64_t pack(struct folding *folding)
{
    unsigned count = folding->arguments[0].rows == 4 ? 4 : 2, width = 32 / count;
    uint64_t packed = 0;
    for (unsigned i = 0; i < count; i++)
        packed |= pack_field(folding, fold_real(folding, 0, i), width) << i * width;
    return packed;
}

static double unpack(struct folding *folding, unsigned index)
{
    unsigned width = folding->result.rows == 4 ? 8 : 16;
    uint64_t field = bits_truncate(fold_bits(folding, 0, 0) >> (index * width & 63), width);
    if (folding->op == GLSLstd450UnpackHalf2x16) {
        double value = float_decode(field, 16);
        fold_require(folding, !isnan(value) && !float_is_denormal(field, 16));
        return value;
    }
    bool is_signed =
        folding->op == GLSLstd450UnpackSnorm4x8 || folding->op == GLSLstd450UnpackSnorm2x16;
    double value = is_signed ? (double)bits_sign_extend(field, width) : (double)field;
    value /= (double)bits_truncate(UINT64_MAX, width - is_signed);
    return fold_approximate(folding, value < -1 ? -1 : value);
}

uint64_t fold_glsl_component(struct folding *folding, unsigned index)
{
    uint64_t bits = fold_bits(folding, 0, index);
    int64_t number = fold_signed(folding, 0, index);
    switch (folding->op) {
    case GLSLstd450SAbs:
        return number < 0 ? -bits : bits;
    case GLSLstd450SSign:
        return (uint64_t)((number > 0) - (number < 0));
    case GLSLstd450UMin:
    case GLSLstd450UMax:
    case GLSLstd450UClamp:
        return integer_limit(folding, index, false);
    case GLSLstd450SMin:
    case GLSLstd450SMax:
    case GLSLstd450SClamp:
        return integer_limit(folding, index, true);
    case GLSLstd450FindILsb:
        return highest_bit(bits & -bits);
    case GLSLstd450FindSMsb:
        return highest_bit((uint64_t)(number < 0 ? ~number : number));
    case GLSLstd450FindUMsb:
        return highest_bit(bits);
    case GLSLstd450ModfStruct:
    case GLSLstd450FrexpStruct:
        return split(folding, index);
    case GLSLstd450Ldexp:
        return fold_encode(
            folding, scale(folding, fold_real(folding, 0, index), fold_signed(folding, 1, index)));
    case GLSLstd450PackSnorm4x8 ... GLSLstd450PackHalf2x16:
        return pack(folding);
    case GLSLstd450UnpackSnorm2x16 ... GLSLstd450UnpackUnorm4x8:
        return fold_encode(folding, unpack(folding, index));
    case GLSLstd450PackDouble2x32:
        return bits | fold_bits(folding, 0, 1) << 32;
    case GLSLstd450UnpackDouble2x32:
        return index ? bits >> 32 : bits;
    case GLSLstd450Length ... GLSLstd450Reflect:
        return fold_geometric_component(folding, index);
    default:
        return fold_encode(folding, real_function(folding, index));
    }
}
