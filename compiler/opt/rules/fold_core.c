/* Evaluates the operations of SPIR-V's core. */
#include <math.h>

#include "compiler/opt/rules/fold.h"

bool fold_integer_comparison(unsigned op, uint64_t a, uint64_t b, unsigned width)
{
    int64_t signed_a = bits_sign_extend(a, width), signed_b = bits_sign_extend(b, width);
    switch (op) {
    case OpIEqual:
        return a == b;
    case OpINotEqual:
        return a != b;
    case OpUGreaterThan:
        return a > b;
    case OpSGreaterThan:
        return signed_a > signed_b;
    case OpUGreaterThanEqual:
        return a >= b;
    case OpSGreaterThanEqual:
        return signed_a >= signed_b;
    case OpULessThan:
        return a < b;
    case OpSLessThan:
        return signed_a < signed_b;
    case OpULessThanEqual:
        return a <= b;
    default:
        return signed_a <= signed_b;
    }
}

static bool compare_floats(struct folding *folding, unsigned index)
{
    double a = fold_real_or_nan(folding, 0, index), b = fold_real_or_nan(folding, 1, index);
    /* Each unordered opcode follows its ordered one. */
    bool unordered = (folding->op - OpFOrdEqual) & 1;
    if (isunordered(a, b))
        return unordered;
    switch (folding->op - unordered) {
    case OpFOrdEqual:
        return a == b;
    case OpFOrdNotEqual:
        return a != b;
    case OpFOrdLessThan:
        return a < b;
    case OpFOrdGreaterThan:
        return a > b;
    case OpFOrdLessThanEqual:
        return a <= b;
    default:
        return a >= b;
    }
}

static uint64_t divide(struct folding *folding, unsigned index)
{
    uint64_t a = fold_bits(folding, 0, index), b = fold_bits(folding, 1, index);
    if (b && (folding->op == OpUDiv || folding->op == OpUMod))
        return folding->op == OpUDiv ? a / b : a % b;

    int64_t dividend = fold_signed(folding, 0, index), divisor = fold_signed(folding, 1, index);
    unsigned width = folding->arguments[0].width;
    if (!divisor || (divisor == -1 && dividend == bits_sign_extend(sign_bit(width), width))) {
        folding->gave_up = true;
        return 0;
    }
    if (folding->op == OpSDiv)
        return (uint64_t)(dividend / divisor);
    int64_t remainder = dividend % divisor;
    bool takes_divisors_sign = folding->op == OpSMod && remainder && (remainder ^ divisor) < 0;
    return (uint64_t)(takes_divisors_sign ? remainder + divisor : remainder);
}

static uint64_t shift(struct folding *folding, unsigned index)
{
    uint64_t count = fold_bits(folding, 1, index);
    fold_require(folding, count < folding->result.width);
    count &= 63;
    if (folding->op == OpShiftRightArithmetic)
        return (uint64_t)(fold_signed(folding, 0, index) >> count);
    uint64_t base = fold_bits(folding, 0, index);
    return folding->op == OpShiftLeftLogical ? base << count : base >> count;
}

static uint64_t bit_field(struct folding *folding, unsigned index)
{
    bool inserts = folding->op == OpBitFieldInsert;
    uint64_t base = fold_bits(folding, 0, index), width = folding->result.width;
    uint64_t offset = fold_bits(folding, 1 + inserts, 0),
             count = fold_bits(folding, 2 + inserts, 0);
    fold_require(folding, offset <= width && count <= width - offset);
    if (folding->gave_up || !count)
        return inserts ? base : 0;
    uint64_t mask = bits_truncate(UINT64_MAX, (unsigned)count);
    if (inserts)
        return (base & ~(mask << offset)) | (fold_bits(folding, 1, index) & mask) << offset;
    uint64_t field = base >> offset & mask;
    return folding->op == OpBitFieldSExtract ? (uint64_t)bits_sign_extend(field, (unsigned)count)
                                             : field;
}

static uint64_t reverse_bits(uint64_t bits, unsigned width)
{
    uint64_t reversed = 0;
    for (unsigned i = 0; i < width; i++, bits >>= 1)
        reversed = reversed << 1 | (bits & 1);
    return reversed;
}

/* The high half of a product of unsigned numbers. */
static uint64_t multiply_high(uint64_t a, uint64_t b, unsigned width)
{
    if (width <= 32)
        return a * b >> width;
    uint64_t a_low = (uint32_t)a, a_high = a >> 32, b_low = (uint32_t)b, b_high = b >> 32;
    uint64_t middle = a_high * b_low + (a_low * b_low >> 32);
    return a_high * b_high + (middle >> 32) + ((a_low * b_high + (uint32_t)middle) >> 32);
}

/* The operations that give a low half and a high one. */
static uint64_t extended(struct folding *folding, unsigned index)
{
    uint64_t a = fold_bits(folding, 0, index), b = fold_bits(folding, 1, index);
    unsigned width = folding->result.width;
    if (folding->op == OpIAddCarry)
        return folding->member ? bits_truncate(a + b, width) < a : a + b;
    if (folding->op == OpISubBorrow)
        return folding->member ? a < b : a - b;
    if (!folding->member)
        return a * b;

    /* Read as unsigned, a negative factor is too large by 2^width. */
    uint64_t excess = (a & sign_bit(width) ? b : 0) + (b & sign_bit(width) ? a : 0);
    return multiply_high(a, b, width) - (folding->op == OpSMulExtended ? excess : 0);
}

/* Lower components hold lower bits. */
static uint64_t bitcast(struct folding *folding, unsigned index)
{
    const struct constant *source = &folding->arguments[0], *result = &folding->result;
    fold_require(folding, source->width * source->rows == result->width * result->rows &&
                              result->columns == 1);
    uint64_t bits = 0;
    for (unsigned done = 0; done < result->width && !folding->gave_up; done += source->width) {
        unsigned position = index * result->width + done;
        bits |= source->bits[position / source->width] >> position % source->width << done;
    }
    return bits;
}

static uint64_t float_to_integer(struct folding *folding, unsigned index)
{
    double value = trunc(fold_real(folding, 0, index));
    double half_range = (double)sign_bit(folding->result.width);
    bool is_signed = folding->op == OpConvertFToS;
    fold_require(folding, is_signed ? value >= -half_range && value < half_range
                                    : value >= 0 && value < 2 * half_range);
    if (folding->gave_up)
        return 0;
    return is_signed ? (uint64_t)(int64_t)value : (uint64_t)value;
}

/* What needs no rounding is the same in every rounding mode. */
static uint64_t convert_to_float(struct folding *folding, double value)
{
    uint64_t bits = fold_encode(folding, value);
    bool exact = float_decode(bits, folding->result.width) == value;
    fold_require(folding, (exact || folding->rounds_to_nearest) &&
                              !float_is_denormal(bits, folding->result.width));
    return bits;
}

static uint64_t integer_to_float(struct folding *folding, unsigned index)
{
    bool negative = folding->op == OpConvertSToF && fold_signed(folding, 0, index) < 0;
    uint64_t magnitude =
        negative ? -(uint64_t)fold_signed(folding, 0, index) : fold_bits(folding, 0, index);
    double value = (double)magnitude;
    if (magnitude >> 53) {
        /* By way of a double it would be rounded twice. */
        fold_require(folding, folding->rounds_to_nearest);
        value = folding->result.width == 64 ? value : (float)magnitude;
    }
    return convert_to_float(folding, negative ? -value : value);
}

/* Drivers round this each their own way, so only what a half holds exactly is folded. */
static uint64_t quantize(struct folding *folding, unsigned index)
{
    double value = fold_real(folding, 0, index);
    uint64_t half = float_encode(value, 16);
    fold_require(folding, float_decode(half, 16) == value && !float_is_denormal(half, 16));
    return fold_bits(folding, 0, index);
}

/* Drivers use x - y * floor(x / y), so this folds only where that is the true remainder. */
static double remainder_of(struct folding *folding, double x, double y)
{
    double quotient = fold_approximate(folding, x / y);
    double whole = folding->op == OpFMod ? floor(quotient) : trunc(quotient);
    double computed = fold_round(folding, x - fold_round(folding, y * whole));
    double exact = fmod(x, y);
    if (folding->op == OpFMod && exact != 0 && (exact < 0) != (y < 0))
        exact += y;
    fold_require(folding, computed == exact && (exact != 0 || (!signbit(x) && y > 0)));
    return computed;
}

static double float_arithmetic(struct folding *folding, unsigned index)
{
    double a = fold_real(folding, 0, index), b = fold_real(folding, 1, index);
    switch (folding->op) {
    case OpFAdd:
        return fold_round(folding, a + b);
    case OpFSub:
        return fold_round(folding, a - b);
    case OpFMul:
    case OpVectorTimesScalar:
    case OpMatrixTimesScalar:
        return fold_round(folding, a * b);
    default:
        fold_require(folding, b != 0);
        if (folding->gave_up)
            return 0;
        return folding->op == OpFDiv ? fold_approximate(folding, a / b)
                                     : remainder_of(folding, a, b);
    }
}

static bool any_component_is(const struct constant *vector, bool value)
{
    for (unsigned i = 0; i < vector->rows; i++)
        if (vector->bits[i] == value)
            return true;
    return false;
}

uint64_t fold_core_component(struct folding *folding, unsigned index)
{
    uint64_t a = fold_bits(folding, 0, index), b = fold_bits(folding, 1, index);
    unsigned width = folding->arguments[0].width;
    switch (folding->op) {
    case OpIAdd:
        return a + b;
    case OpISub:
        return a - b;
    case OpIMul:
        return a * b;
    case OpSNegate:
        return -a;
    case OpUDiv:
    case OpSDiv:
    case OpUMod:
    case OpSRem:
    case OpSMod:
        return divide(folding, index);
    case OpIAddCarry ... OpSMulExtended:
        return extended(folding, index);
    case OpShiftRightLogical ... OpShiftLeftLogical:
        return shift(folding, index);
    case OpBitwiseOr:
    case OpLogicalOr:
        return a | b;
    case OpBitwiseXor:
    case OpLogicalNotEqual:
        return a ^ b;
    case OpBitwiseAnd:
    case OpLogicalAnd:
        return a & b;
    case OpNot:
    case OpLogicalNot:
        return ~a;
    case OpLogicalEqual:
        return a == b;
    case OpBitFieldInsert ... OpBitFieldUExtract:
        return bit_field(folding, index);
    case OpBitReverse:
        return reverse_bits(a, width);
    case OpBitCount:
        return (uint64_t)__builtin_popcountll(a);
    case OpAny:
        return any_component_is(&folding->arguments[0], true);
    case OpAll:
        return !any_component_is(&folding->arguments[0], false);
    case OpSelect:
        return a ? b : fold_bits(folding, 2, index);
    case OpIEqual ... OpSLessThanEqual:
        return fold_integer_comparison(folding->op, a, b, width);
    case OpFOrdEqual ... OpFUnordGreaterThanEqual:
        return compare_floats(folding, index);
    case OpIsNan:
        return isnan(float_decode(a, width)) != 0;
    case OpIsInf:
        return isinf(float_decode(a, width)) != 0;
    case OpUConvert:
        return a;
    case OpSConvert:
        return (uint64_t)fold_signed(folding, 0, index);
    case OpBitcast:
        return bitcast(folding, index);
    case OpConvertFToU:
    case OpConvertFToS:
        return float_to_integer(folding, index);
    case OpConvertSToF:
    case OpConvertUToF:
        return integer_to_float(folding, index);
    case OpFConvert:
        return convert_to_float(folding, fold_real(folding, 0, index));
    case OpQuantizeToF16:
        return quantize(folding, index);
    case OpFNegate:
        return fold_encode(folding, -fold_real(folding, 0, index));
    case OpFAdd:
    case OpFSub:
    case OpFMul:
    case OpFDiv:
    case OpFRem ... OpMatrixTimesScalar:
        return fold_encode(folding, float_arithmetic(folding, index));
    case OpTranspose:
    case OpVectorTimesMatrix ... OpDot:
        return fold_product_component(folding, index);
    default:
        folding->gave_up = true;
        return 0;
    }
}
