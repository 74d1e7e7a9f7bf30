/* Identities of floats that hold for every operand, infinities, NaNs and both zeros included. So
 * x + 0 stays, since it turns -0 into +0, and x * 0 stays, since x may be a NaN or negative. */
#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>

#include "compiler/opt/rules/fold.h"

/* The width of the result, or 0 if its operation has to stay as it is: where denormals are flushed
 * even x * 1 does something, and dropping a NoContraction step could let its neighbours fuse. */
static always_inline unsigned free_width(const struct simplifier *simplifier, ir_ref ref)
{
    const struct ir_module *module = simplifier->module;
    if (ir_inst(module, ref)->flags & IR_NO_CONTRACTION)
        return 0;
    return number_width(module, ir_component_type(module, ir_type_of(module, ref))) &
           ~simplifier->flushing_widths;
}

/* What `value` is the negation of, or 0. */
static always_inline ir_ref negated(const struct ir_module *module, ir_ref user, ir_ref value)
{
    return mergeable_op(module, user, value) == OpFNegate ? ir_operand(module, value, 0) : 0;
}

static ir_ref negate_constant(struct simplifier *simplifier, ir_ref value)
{
    struct constant constant;
    if (!constant_read(&constant, simplifier->module, value))
        return 0;
    for (unsigned i = 0; i < constant.rows * constant.columns; i++)
        constant.bits[i] ^= sign_bit(constant.width);
    return constant_intern(&constant, simplifier, ir_type_of(simplifier->module, value));
}

static bool scales(unsigned op)
{
    return op == OpFMul || op == OpFDiv || op == OpVectorTimesScalar;
}

/* Rounding to the nearest and toward zero are both symmetric, so a sign may move to a constant. */
static ir_ref scale_by_negated(struct simplifier *simplifier, ir_ref ref, unsigned op, ir_ref value,
                               ir_ref constant)
{
    constant = negate_constant(simplifier, constant);
    return constant ? rule_rewrite(simplifier->module, ref, op, IR_OPERANDS(value, constant)) : 0;
}

static ir_ref simplify_negation(struct simplifier *simplifier, ir_ref ref, ir_ref value)
{
    const struct ir_module *module = simplifier->module;
    unsigned op = mergeable_op(module, ref, value);
    if (op == OpFNegate)
        return ir_operand(module, value, 0);
    return scales(op) ? scale_by_negated(simplifier, ref, op, ir_operand(module, value, 0),
                                         ir_operand(module, value, 1))
                      : 0;
}

static ir_ref divide_by_number(struct simplifier *simplifier, ir_ref ref, ir_ref value,
                               uint64_t bits, unsigned width)
{
    int exponent;
    double divisor = float_decode(bits, width);
    if (fabs(frexp(divisor, &exponent)) != 0.5 || float_is_denormal(bits, width))
        return 0;
    uint64_t reciprocal = float_encode(1 / divisor, width);
    if (float_is_denormal(reciprocal, width) || !fold_may_approximate(simplifier, ref))
        return 0;
    ir_ref factor = constant_splat(simplifier, ir_type_of(simplifier->module, ref), reciprocal);
    return factor ? rule_rewrite(simplifier->module, ref, OpFMul, IR_OPERANDS(value, factor)) : 0;
}

static ir_ref with_number(struct simplifier *simplifier, ir_ref ref, ir_ref value, uint64_t bits,
                          unsigned width)
{
    unsigned op = ir_op(simplifier->module, ref);
    if (!scales(op))
        return bits == (op == OpFAdd ? sign_bit(width) : 0) ? value : 0;
    double number = float_decode(bits, width);
    if (fabs(number) == 1)
        return number > 0 ? value
                          : rule_rewrite(simplifier->module, ref, OpFNegate, IR_OPERANDS(value));
    return op == OpFDiv ? divide_by_number(simplifier, ref, value, bits, width) : 0;
}

static ir_ref absorb_negations(struct simplifier *simplifier, ir_ref ref, ir_ref a, ir_ref b)
{
    struct ir_module *module = simplifier->module;
    unsigned op = ir_op(module, ref);
    ir_ref minus_a = negated(module, ref, a), minus_b = negated(module, ref, b);
    if (scales(op)) {
        if (minus_a && minus_b)
            return rule_rewrite(module, ref, op, IR_OPERANDS(minus_a, minus_b));
        return minus_a ? scale_by_negated(simplifier, ref, op, minus_a, b) : 0;
    }
    if (minus_b)
        return rule_rewrite(module, ref, op == OpFAdd ? OpFSub : OpFAdd, IR_OPERANDS(a, minus_b));
    return minus_a && op == OpFAdd ? rule_rewrite(module, ref, OpFSub, IR_OPERANDS(b, minus_a)) : 0;
}

ir_ref simplify_float(struct simplifier *simplifier, ir_ref ref)
{
    struct ir_module *module = simplifier->module;
    if (ir_op(module, ref) == OpFNegate)
        return free_width(simplifier, ref)
                   ? simplify_negation(simplifier, ref, ir_operand(module, ref, 0))
                   : 0;

    const uint32_t *operands = put_constant_right(module, ref);
    ir_ref a = operands[0], b = operands[1], result = 0;
    bool negates = ir_op(module, a) == OpFNegate || ir_op(module, b) == OpFNegate;
    if (likely(!negates && !is_constant(module, a) && !is_constant(module, b)))
        return 0;
    unsigned width = free_width(simplifier, ref);
    uint64_t bits;
    if (!width)
        return 0;
    if (constant_read_splat(module, b, &bits))
        result = with_number(simplifier, ref, a, bits, width);
    else if (ir_op(module, ref) == OpFSub && constant_read_splat(module, a, &bits) &&
             bits == sign_bit(width))
        result = rule_rewrite(module, ref, OpFNegate, IR_OPERANDS(b));
    return result || !negates ? result : absorb_negations(simplifier, ref, a, b);
}

/* The number of the GLSL.std.450 instruction that gives `value`, or 0. */
static uint32_t glsl_number(const struct ir_module *module, ir_ref user, ir_ref value)
{
    return mergeable_op(module, user, value) == OpExtInst && ir_inst(module, value)->flags & IR_GLSL
               ? ir_operand(module, value, 1)
               : GLSLstd450Bad;
}

static bool gives_whole_number(uint32_t number)
{
    return (number >= GLSLstd450Round && number <= GLSLstd450Trunc) || number == GLSLstd450Floor ||
           number == GLSLstd450Ceil;
}

/* Whether `value` has been clamped to the same bounds already. */
static bool repeats_clamp(const struct ir_module *module, ir_ref ref, ir_ref value)
{
    enum { OPERAND_COUNT = GLSL_FIRST_ARGUMENT + 3 };
    const uint32_t *outer = ir_operands(module, ref), *inner = ir_operands(module, value);
    return glsl_number(module, ref, value) == outer[1] &&
           ir_operand_count(module, ref) == OPERAND_COUNT &&
           ir_operand_count(module, value) == OPERAND_COUNT && outer[3] == inner[3] &&
           outer[4] == inner[4];
}

ir_ref simplify_glsl(struct simplifier *simplifier, ir_ref ref)
{
    const struct ir_module *module = simplifier->module;
    uint32_t count = ir_operand_count(module, ref), *operands = ir_operands(module, ref);
    if (count <= GLSL_FIRST_ARGUMENT || !(ir_inst(module, ref)->flags & IR_GLSL))
        return 0;
    ir_ref value = operands[GLSL_FIRST_ARGUMENT];
    bool changes_nothing;
    switch (operands[1]) {
    case GLSLstd450FAbs:
        if (negated(module, ref, value)) {
            operands[GLSL_FIRST_ARGUMENT] = negated(module, ref, value);
            return ref;
        }
        /* fall through */
    case GLSLstd450SAbs:
        changes_nothing = glsl_number(module, ref, value) == operands[1];
        break;
    case GLSLstd450Round ... GLSLstd450Trunc:
    case GLSLstd450Floor:
    case GLSLstd450Ceil:
        changes_nothing = gives_whole_number(glsl_number(module, ref, value));
        break;
    case GLSLstd450FMin ... GLSLstd450SMax:
    case GLSLstd450NMin:
    case GLSLstd450NMax:
        changes_nothing = count == GLSL_FIRST_ARGUMENT + 2 && operands[count - 1] == value;
        break;
    case GLSLstd450FClamp ... GLSLstd450SClamp:
    case GLSLstd450NClamp:
        changes_nothing = repeats_clamp(module, ref, value);
        break;
    default:
        return 0;
    }
    return changes_nothing && free_width(simplifier, ref) ? value : 0;
}
