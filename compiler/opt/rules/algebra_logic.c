/* Identities of booleans, comparisons and selects. */
#include "compiler/opt/rules/fold.h"

/* The comparison that is true exactly where this one is false, NaNs included. */
static const uint8_t opposites[OpFUnordGreaterThanEqual + 1] = {
#define OPPOSITES(a, b) [a] = (b), [b] = (a)
    OPPOSITES(OpLogicalEqual, OpLogicalNotEqual),
    OPPOSITES(OpIEqual, OpINotEqual),
    OPPOSITES(OpUGreaterThan, OpULessThanEqual),
    OPPOSITES(OpSGreaterThan, OpSLessThanEqual),
    OPPOSITES(OpULessThan, OpUGreaterThanEqual),
    OPPOSITES(OpSLessThan, OpSGreaterThanEqual),
    OPPOSITES(OpFOrdEqual, OpFUnordNotEqual),
    OPPOSITES(OpFOrdNotEqual, OpFUnordEqual),
    OPPOSITES(OpFOrdLessThan, OpFUnordGreaterThanEqual),
    OPPOSITES(OpFOrdGreaterThan, OpFUnordLessThanEqual),
    OPPOSITES(OpFOrdLessThanEqual, OpFUnordGreaterThan),
    OPPOSITES(OpFOrdGreaterThanEqual, OpFUnordLessThan),
};

static ir_ref truth(struct simplifier *simplifier, ir_ref ref, bool value)
{
    return constant_splat(simplifier, ir_type_of(simplifier->module, ref), value);
}

/* Makes `ref` give `if_true` where `condition` holds and `if_false` elsewhere. */
static ir_ref follow(struct simplifier *simplifier, ir_ref ref, ir_ref condition, bool if_true,
                     bool if_false)
{
    struct ir_module *module = simplifier->module;
    if (if_true == if_false)
        return truth(simplifier, ref, if_true);
    if (ir_type_of(module, condition) != ir_type_of(module, ref))
        return 0;
    return if_true ? condition : rule_rewrite(module, ref, OpLogicalNot, IR_OPERANDS(condition));
}

/* What `value` is the opposite of, or 0. */
static ir_ref inverted(const struct ir_module *module, ir_ref user, ir_ref value)
{
    return visible_op(module, user, value) == OpLogicalNot ? ir_operand(module, value, 0) : 0;
}

ir_ref simplify_not(struct simplifier *simplifier, ir_ref ref)
{
    struct ir_module *module = simplifier->module;
    ir_ref value = ir_operand(module, ref, 0);
    unsigned op = mergeable_op(module, ref, value);
    if (op == OpLogicalNot)
        return ir_operand(module, value, 0);
    return op < sizeof opposites && opposites[op]
               ? rule_rewrite(module, ref, opposites[op], ir_operands(module, value), 2)
               : 0;
}

static bool evaluate_logic(unsigned op, bool a, bool b)
{
    if (op == OpLogicalAnd || op == OpLogicalOr)
        return op == OpLogicalAnd ? a && b : a || b;
    return (a == b) == (op == OpLogicalEqual);
}

ir_ref simplify_logic(struct simplifier *simplifier, ir_ref ref)
{
    const struct ir_module *module = simplifier->module;
    const uint32_t *operands = put_constant_right(module, ref);
    unsigned op = ir_op(module, ref);
    ir_ref a = operands[0], b = operands[1];

    /* What the second operand is when the first is true, and when that is false. */
    bool with_true, with_false;
    uint64_t bits;
    if (constant_read_splat(module, b, &bits)) {
        with_true = with_false = bits;
    } else if (a == b || inverted(module, ref, a) == b || inverted(module, ref, b) == a) {
        with_true = a == b;
        with_false = !with_true;
    } else {
        return 0;
    }
    return follow(simplifier, ref, a, evaluate_logic(op, true, with_true),
                  evaluate_logic(op, false, with_false));
}

static bool is_ordering(unsigned op)
{
    return op >= OpUGreaterThan && op <= OpSLessThanEqual;
}

static ir_ref compare_with_number(struct simplifier *simplifier, ir_ref ref, ir_ref value,
                                  uint64_t bits)
{
    const struct ir_module *module = simplifier->module;
    unsigned op = ir_op(module, ref);
    unsigned width = number_width(module, ir_component_type(module, ir_type_of(module, value)));
    uint64_t low, high;

    /* A boolean that was kept in an integer. */
    if (mergeable_op(module, ref, value) == OpSelect &&
        constant_read_splat(module, ir_operand(module, value, 1), &high) &&
        constant_read_splat(module, ir_operand(module, value, 2), &low))
        return follow(simplifier, ref, ir_operand(module, value, 0),
                      fold_integer_comparison(op, high, bits, width),
                      fold_integer_comparison(op, low, bits, width));

    /* The signed opcodes are the odd ones. An order that is the same at both ends never changes. */
    if (!is_ordering(op) || !width)
        return 0;
    low = (op - OpUGreaterThan) & 1 ? sign_bit(width) : 0;
    high = bits_truncate(low - 1, width);
    bool at_low = fold_integer_comparison(op, low, bits, width);
    return at_low == fold_integer_comparison(op, high, bits, width) ? truth(simplifier, ref, at_low)
                                                                    : 0;
}

ir_ref simplify_comparison(struct simplifier *simplifier, ir_ref ref)
{
    struct ir_module *module = simplifier->module;
    const uint32_t *operands = put_constant_right(module, ref);
    unsigned op = ir_op(module, ref);
    ir_ref a = operands[0], b = operands[1];
    uint64_t bits;
    if (op > OpSLessThanEqual) /* A float need not equal itself. */
        return 0;
    if (a == b)
        return truth(simplifier, ref, fold_integer_comparison(op, 0, 0, 1));
    if (constant_read_splat(module, b, &bits))
        return compare_with_number(simplifier, ref, a, bits);
    if (!is_ordering(op) || !is_constant(module, a) || is_constant(module, b))
        return 0;
    const unsigned mirror_step = OpULessThan - OpUGreaterThan;
    return rule_rewrite(module, ref, op < OpULessThan ? op + mirror_step : op - mirror_step,
                        IR_OPERANDS(b, a));
}

static ir_ref select_by_constant(struct simplifier *simplifier, ir_ref ref)
{
    struct ir_module *module = simplifier->module;
    const uint32_t *operands = ir_operands(module, ref);
    struct constant condition;
    uint64_t bits;
    if (constant_read_splat(module, operands[0], &bits))
        return operands[bits ? 1 : 2];
    if (!constant_read(&condition, module, operands[0]))
        return 0;
    uint32_t shuffle[2 + MAX_COMPONENTS] = {operands[1], operands[2]};
    for (unsigned i = 0; i < condition.rows; i++)
        shuffle[2 + i] = condition.bits[i] ? i : condition.rows + i;
    return rule_rewrite(module, ref, OpVectorShuffle, shuffle, 2 + condition.rows);
}

static ir_ref select_booleans(struct simplifier *simplifier, ir_ref ref, ir_ref condition, ir_ref a,
                              ir_ref b)
{
    struct ir_module *module = simplifier->module;
    uint64_t a_bits = 0, b_bits = 0;
    bool a_known = constant_read_splat(module, a, &a_bits);
    bool b_known = constant_read_splat(module, b, &b_bits);
    if (a_known && b_known)
        return follow(simplifier, ref, condition, a_bits, b_bits);
    if (b == condition || (b_known && !b_bits))
        return rule_rewrite(module, ref, OpLogicalAnd, IR_OPERANDS(condition, a));
    if (a == condition || (a_known && a_bits))
        return rule_rewrite(module, ref, OpLogicalOr, IR_OPERANDS(condition, b));
    return 0;
}

/* An arm that selects by the same condition has only one of its own arms to give. */
static ir_ref arm(const struct ir_module *module, ir_ref ref, uint32_t index)
{
    ir_ref value = ir_operand(module, ref, index);
    return visible_op(module, ref, value) == OpSelect &&
                   ir_operand(module, value, 0) == ir_operand(module, ref, 0)
               ? ir_operand(module, value, index)
               : value;
}

ir_ref simplify_select(struct simplifier *simplifier, ir_ref ref)
{
    struct ir_module *module = simplifier->module;
    ir_ref condition = ir_operand(module, ref, 0);
    if (is_constant(module, condition))
        return select_by_constant(simplifier, ref);
    ir_ref a = arm(module, ref, 1), b = arm(module, ref, 2);
    if (a == b || ir_op(module, b) == OpUndef)
        return a;
    if (ir_op(module, a) == OpUndef)
        return b;
    if (inverted(module, ref, condition))
        return rule_rewrite(module, ref, OpSelect,
                            IR_OPERANDS(inverted(module, ref, condition), b, a));
    ir_operands(module, ref)[1] = a;
    ir_operands(module, ref)[2] = b;
    return ir_type_of(module, ref) == ir_type_of(module, condition)
               ? select_booleans(simplifier, ref, condition, a, b)
               : 0;
}
