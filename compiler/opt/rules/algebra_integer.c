/* Identities of integers. They wrap around, so constants may be regrouped freely. An operand's type
 * may differ from the result's in signedness. */
#include "compiler/opt/rules/constant.h"

/* `value` as the result of `ref`. */
static ir_ref same_bits(struct ir_module *module, ir_ref ref, ir_ref value)
{
    return ir_type_of(module, value) == ir_type_of(module, ref)
               ? value
               : rule_rewrite(module, ref, OpBitcast, IR_OPERANDS(value));
}

static ir_ref number(struct simplifier *simplifier, ir_ref ref, uint64_t bits)
{
    return constant_splat(simplifier, ir_type_of(simplifier->module, ref), bits);
}

static ir_ref with_number(struct simplifier *simplifier, ir_ref ref, unsigned op, ir_ref value,
                          uint64_t bits)
{
    ir_ref constant = number(simplifier, ref, bits);
    return constant ? rule_rewrite(simplifier->module, ref, op, IR_OPERANDS(value, constant)) : 0;
}

/* Whether `value` is `op` of something and a constant. */
static bool match_with_number(const struct ir_module *module, ir_ref user, ir_ref value,
                              unsigned op, ir_ref *other, uint64_t *bits)
{
    if (mergeable_op(module, user, value) != op ||
        !constant_read_splat(module, ir_operand(module, value, 1), bits))
        return false;
    *other = ir_operand(module, value, 0);
    return true;
}

/* `offset` plus or minus `value`. */
struct sum {
    ir_ref value;
    uint64_t offset;
    bool negated;
};

static bool match_sum(const struct ir_module *module, ir_ref user, ir_ref value, struct sum *sum)
{
    unsigned op = mergeable_op(module, user, value);
    const uint32_t *operands = ir_operands(module, value);
    if (op == OpSNegate) {
        *sum = (struct sum){operands[0], 0, true};
        return true;
    }
    if (op != OpIAdd && op != OpISub)
        return false;
    uint64_t bits;
    if (constant_read_splat(module, operands[1], &bits))
        *sum = (struct sum){operands[0], op == OpIAdd ? bits : -bits, false};
    else if (constant_read_splat(module, operands[0], &bits))
        *sum = (struct sum){operands[1], bits, op == OpISub};
    else
        return false;
    return true;
}

/* Makes `ref` into `offset` plus or minus `value`, if that is itself such a sum. */
static ir_ref merge_sums(struct simplifier *simplifier, ir_ref ref, struct sum outer)
{
    struct sum inner;
    if (!match_sum(simplifier->module, ref, outer.value, &inner))
        return 0;
    uint64_t offset = outer.negated ? outer.offset - inner.offset : outer.offset + inner.offset;
    if (outer.negated == inner.negated)
        return with_number(simplifier, ref, OpIAdd, inner.value, offset);
    ir_ref constant = number(simplifier, ref, offset);
    return constant
               ? rule_rewrite(simplifier->module, ref, OpISub, IR_OPERANDS(constant, inner.value))
               : 0;
}

static ir_ref shift_by_number(struct simplifier *simplifier, ir_ref ref, ir_ref value,
                              uint64_t count, unsigned width)
{
    struct ir_module *module = simplifier->module;
    unsigned op = ir_op(module, ref);
    uint64_t earlier;
    if (count == 0)
        return same_bits(module, ref, value);
    if (!match_with_number(module, ref, value, op, &value, &earlier) || count >= width ||
        earlier >= width)
        return 0;
    if (count + earlier < width)
        return with_number(simplifier, ref, op, value, count + earlier);
    return op == OpShiftRightArithmetic ? with_number(simplifier, ref, op, value, width - 1)
                                        : number(simplifier, ref, 0);
}

static ir_ref mask_by_number(struct simplifier *simplifier, ir_ref ref, ir_ref value, uint64_t mask,
                             uint64_t ones)
{
    struct ir_module *module = simplifier->module;
    uint64_t bits, possible = ones; /* The bits that `value` may have set. */
    ir_ref inner;
    if (match_with_number(module, ref, value, OpBitwiseAnd, &inner, &bits))
        return (bits & ~mask) == 0 ? same_bits(module, ref, value)
                                   : with_number(simplifier, ref, OpBitwiseAnd, inner, bits & mask);
    if (match_with_number(module, ref, value, OpShiftRightLogical, &inner, &bits) && bits < 64 &&
        ones >> bits)
        possible = ones >> bits;
    else if (match_with_number(module, ref, value, OpShiftLeftLogical, &inner, &bits) &&
             bits < 64 && ones >> bits)
        possible = ones << bits & ones;
    if ((possible & mask) == 0)
        return number(simplifier, ref, 0);
    return (possible & ~mask) == 0 ? same_bits(module, ref, value) : 0;
}

static ir_ref with_constant_right(struct simplifier *simplifier, ir_ref ref, ir_ref a, uint64_t b)
{
    struct ir_module *module = simplifier->module;
    unsigned op = ir_op(module, ref);
    unsigned width = number_width(module, ir_component_type(module, ir_type_of(module, ref)));
    uint64_t ones = bits_truncate(UINT64_MAX, width), earlier;
    ir_ref inner;
    if (!width) /* A cooperative matrix. */
        return 0;
    switch (op) {
    case OpIAdd:
    case OpISub:
        return b == 0 ? same_bits(module, ref, a)
                      : merge_sums(simplifier, ref, (struct sum){a, op == OpIAdd ? b : -b, false});
    case OpIMul:
        if (b <= 1)
            return b ? same_bits(module, ref, a) : number(simplifier, ref, 0);
        if (match_with_number(module, ref, a, op, &inner, &earlier))
            return with_number(simplifier, ref, op, inner, earlier * b);
        return b == ones ? rule_rewrite(module, ref, OpSNegate, IR_OPERANDS(a)) : 0;
    case OpUDiv:
    case OpSDiv:
        return b == 1 ? same_bits(module, ref, a) : 0;
    case OpUMod:
    case OpSRem:
    case OpSMod:
        return b == 1 ? number(simplifier, ref, 0) : 0;
    case OpBitwiseAnd:
        return mask_by_number(simplifier, ref, a, b, ones);
    case OpBitwiseOr:
    case OpBitwiseXor:
        if (b == 0)
            return same_bits(module, ref, a);
        if (match_with_number(module, ref, a, op, &inner, &earlier))
            return with_number(simplifier, ref, op, inner,
                               op == OpBitwiseOr ? earlier | b : earlier ^ b);
        if (b != ones)
            return 0;
        return op == OpBitwiseOr ? number(simplifier, ref, ones)
                                 : rule_rewrite(module, ref, OpNot, IR_OPERANDS(a));
    default:
        return shift_by_number(simplifier, ref, a, b, width);
    }
}

static ir_ref with_constant_left(struct simplifier *simplifier, ir_ref ref, uint64_t a, ir_ref b)
{
    unsigned op = ir_op(simplifier->module, ref);
    if (op == OpISub)
        return a == 0 ? rule_rewrite(simplifier->module, ref, OpSNegate, IR_OPERANDS(b))
                      : merge_sums(simplifier, ref, (struct sum){b, a, true});
    bool shifts = op >= OpShiftRightLogical && op <= OpShiftLeftLogical;
    return shifts && a == 0 ? number(simplifier, ref, 0) : 0;
}

/* The other operand of `value`, if that is `op` of `wanted` and something. */
static ir_ref other_operand(const struct ir_module *module, ir_ref user, ir_ref value, unsigned op,
                            ir_ref wanted)
{
    if (mergeable_op(module, user, value) != op)
        return 0;
    const uint32_t *operands = ir_operands(module, value);
    if (operands[1] == wanted)
        return operands[0];
    return operands[0] == wanted && op_traits[op] & OP_COMMUTES ? operands[1] : 0;
}

static ir_ref with_variables(struct simplifier *simplifier, ir_ref ref, ir_ref a, ir_ref b)
{
    struct ir_module *module = simplifier->module;
    unsigned op = ir_op(module, ref);
    ir_ref rest;
    switch (op) {
    case OpIAdd:
        if ((rest = other_operand(module, ref, a, OpISub, b)) ||
            (rest = other_operand(module, ref, b, OpISub, a)))
            return same_bits(module, ref, rest);
        if (mergeable_op(module, ref, b) == OpSNegate)
            return rule_rewrite(module, ref, OpISub, IR_OPERANDS(a, ir_operand(module, b, 0)));
        if (mergeable_op(module, ref, a) == OpSNegate)
            return rule_rewrite(module, ref, OpISub, IR_OPERANDS(b, ir_operand(module, a, 0)));
        return 0;
    case OpISub:
        if (a == b)
            return number(simplifier, ref, 0);
        if ((rest = other_operand(module, ref, a, OpIAdd, b)))
            return same_bits(module, ref, rest);
        if (mergeable_op(module, ref, b) == OpSNegate)
            return rule_rewrite(module, ref, OpIAdd, IR_OPERANDS(a, ir_operand(module, b, 0)));
        return 0;
    case OpBitwiseXor:
        if ((rest = other_operand(module, ref, a, op, b)) ||
            (rest = other_operand(module, ref, b, op, a)))
            return same_bits(module, ref, rest);
        return a == b ? number(simplifier, ref, 0) : 0;
    case OpBitwiseAnd:
    case OpBitwiseOr:
        return a == b ? same_bits(module, ref, a) : 0;
    default:
        return 0;
    }
}

static ir_ref simplify_unary(struct simplifier *simplifier, ir_ref ref, ir_ref value)
{
    struct ir_module *module = simplifier->module;
    unsigned op = ir_op(module, ref);
    if (mergeable_op(module, ref, value) == op)
        return same_bits(module, ref, ir_operand(module, value, 0));
    return op == OpSNegate ? merge_sums(simplifier, ref, (struct sum){value, 0, true}) : 0;
}

ir_ref simplify_integer(struct simplifier *simplifier, ir_ref ref)
{
    const struct ir_module *module = simplifier->module;
    unsigned op = ir_op(module, ref);
    if (op == OpSNegate || op == OpNot)
        return simplify_unary(simplifier, ref, ir_operand(module, ref, 0));

    const uint32_t *operands = put_constant_right(module, ref);
    uint64_t bits;
    if (constant_read_splat(module, operands[1], &bits))
        return with_constant_right(simplifier, ref, operands[0], bits);
    if (constant_read_splat(module, operands[0], &bits))
        return with_constant_left(simplifier, ref, bits, operands[1]);
    return with_variables(simplifier, ref, operands[0], operands[1]);
}

static unsigned component_width(const struct ir_module *module, ir_ref value)
{
    return number_width(module, ir_component_type(module, ir_type_of(module, value)));
}

/* Zink casts a vector, takes a component and casts that back. */
static ir_ref extract_before_cast(struct ir_module *module, ir_ref ref, ir_ref extract)
{
    ir_ref cast = ir_operand(module, extract, 0);
    if (ir_operand_count(module, extract) != 2 || mergeable_op(module, ref, cast) != OpBitcast)
        return 0;
    ir_ref origin = ir_operand(module, cast, 0), type = ir_type_of(module, origin);
    uint32_t size = ir_vector_size(module, type), index = ir_operand(module, extract, 1);
    if (!size || size != ir_vector_size(module, ir_type_of(module, cast)) ||
        ir_component_type(module, type) != ir_type_of(module, ref))
        return 0;
    return rule_rewrite(module, ref, OpCompositeExtract, IR_OPERANDS(origin, index));
}

ir_ref simplify_conversion(struct simplifier *simplifier, ir_ref ref)
{
    struct ir_module *module = simplifier->module;
    ir_ref value = ir_operand(module, ref, 0);
    unsigned op = ir_op(module, ref), inner_op = mergeable_op(module, ref, value);
    if (op == OpBitcast && ir_type_of(module, value) == ir_type_of(module, ref))
        return value;
    if (op == OpBitcast && inner_op == OpCompositeExtract)
        return extract_before_cast(module, ref, value);
    if (op == OpBitcast ? inner_op != op : inner_op != OpUConvert && inner_op != OpSConvert)
        return 0;

    ir_ref origin = ir_operand(module, value, 0);
    unsigned width = component_width(module, ref), between = component_width(module, value);
    unsigned origin_width = component_width(module, origin);
    if (!width || !between || !origin_width) /* Not every cast of a pointer is allowed. */
        return 0;
    if (op == OpBitcast)
        return same_bits(module, ref, origin);
    /* Widened and narrowed again. A type with only a storage capability takes no other use. */
    return width == origin_width && between > width && simplifier->integer_widths & width
               ? same_bits(module, ref, origin)
               : 0;
}
