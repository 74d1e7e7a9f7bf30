/* Specialization constants, and the lengths and sizes that they decide. */
#include "daemon/compiler/ir/decorations.h"
#include "daemon/compiler/ir/types.h"
#include "daemon/compiler/reflect/reflector.h"

static bool is_plain_spec_constant(unsigned op)
{
    return op == OpSpecConstant || op == OpSpecConstantTrue || op == OpSpecConstantFalse;
}

static uint64_t declared_default(const struct ir_module *module, ir_ref ref)
{
    if (ir_op(module, ref) != OpSpecConstant)
        return ir_op(module, ref) == OpSpecConstantTrue;
    uint64_t high = ir_operand_count(module, ref) > 1 ? ir_operand(module, ref, 1) : 0;
    return ir_truncate(ir_operand(module, ref, 0) | high << 32,
                       ir_scalar_width(module, ir_type_of(module, ref)));
}

/* One without a SpecId cannot be given a value, so it counts as fixed. */
static void note_spec_constant(struct reflector *reflector, ir_ref ref)
{
    struct declared declared;
    reflect_read_declared(reflector, ref, &declared, NULL, 0);
    if (declared.values[DECLARED_SPEC_ID] == NONE)
        return;
    *reflect_push(reflector, constants) = (shaderd_reflect_constant){
        .default_bits = declared_default(reflector->module, ref),
        .name = declared.name,
        .type = ir_type_of(reflector->module, ref),
        .id = declared.values[DECLARED_SPEC_ID],
    };
    reflector->index[ref] = (uint32_t)reflector->constants.count;
}

static uint32_t merge_deciders(uint32_t a, uint32_t b)
{
    return !a || a == b ? b : b ? NONE : a;
}

static bool is_computed(unsigned op)
{
    return op == OpSpecConstantOp || op == OpSpecConstantComposite ||
           op == OpSpecConstantCompositeReplicateEXT;
}

/* As `index` holds it. */
static uint32_t decider_of(const struct reflector *reflector, ir_ref ref)
{
    unsigned op = ir_op(reflector->module, ref);
    return is_plain_spec_constant(op) || is_computed(op) ? reflector->index[ref] : 0;
}

void reflect_note_value(struct reflector *reflector, ir_ref ref)
{
    const struct ir_module *module = reflector->module;
    unsigned op = ir_op(module, ref);
    if (is_plain_spec_constant(op))
        note_spec_constant(reflector, ref);
    if (is_computed(op)) {
        ir_for_each_ref(module, ref, i)
            reflector->index[ref] = merge_deciders(
                reflector->index[ref], decider_of(reflector, ir_operand(module, ref, i)));
    }
    uint32_t built_in;
    if (ir_decoration_value(module, ref, SpvDecorationBuiltIn, &built_in) &&
        built_in == SpvBuiltInWorkgroupSize)
        reflector->workgroup_size = ref;
}

void reflect_finish_constants(struct reflector *reflector)
{
    for (size_t i = 0; i < reflector->constants.count; i++) {
        shaderd_reflect_constant *constant = &reflector->constants.items[i];
        constant->type = reflect_type(reflector, constant->type);
        constant->size_bytes = reflect_narrow(reflector->types.items[constant->type].size_bytes);
    }
}

/* The ordinary constant that a computed one is at the defaults, or 0. */
static ir_ref evaluate(struct reflector *reflector, ir_ref ref)
{
    (void)reflector;
    (void)ref;
    return 0;
}

static bool read_bits(const struct ir_module *module, ir_ref ref, uint64_t *bits)
{
    if (!is_plain_spec_constant(ir_op(module, ref)))
        return ir_constant_bits(module, ref, bits);
    *bits = declared_default(module, ref);
    return true;
}

/* `value` is what `origin`, or a component of it, comes to. */
static shaderd_reflect_count make_count(const struct reflector *reflector, ir_ref origin,
                                        ir_ref value)
{
    uint32_t decider = decider_of(reflector, origin);
    shaderd_reflect_count count = {.constant = decider && decider != NONE ? decider - 1 : NONE};
    uint64_t bits;
    if (!read_bits(reflector->module, value, &bits) || bits > UINT32_MAX) {
        count.source = SHADERD_REFLECT_UNKNOWN;
        return count;
    }
    count.value = (uint32_t)bits;
    if (decider)
        count.source = origin == value ? SHADERD_REFLECT_SPECIALIZABLE : SHADERD_REFLECT_DERIVED;
    return count;
}

shaderd_reflect_count reflect_count_of(struct reflector *reflector, ir_ref value)
{
    bool computed = ir_op(reflector->module, value) == OpSpecConstantOp;
    return make_count(reflector, value, computed ? evaluate(reflector, value) : value);
}

/* A component of a constant that lists them, or 0. */
static ir_ref listed_component(const struct ir_module *module, ir_ref vector, uint32_t component)
{
    switch (ir_op(module, vector)) {
    case OpConstantComposite:
    case OpSpecConstantComposite:
        return component < ir_operand_count(module, vector) ? ir_operand(module, vector, component)
                                                            : 0;
    case OpConstantCompositeReplicateEXT:
    case OpSpecConstantCompositeReplicateEXT:
        return ir_operand(module, vector, 0);
    default:
        return 0;
    }
}

shaderd_reflect_count reflect_count_of_component(struct reflector *reflector, ir_ref vector,
                                                 uint32_t component)
{
    const struct ir_module *module = reflector->module;
    if (ir_op(module, vector) != OpSpecConstantOp)
        return reflect_count_of(reflector, listed_component(module, vector, component));
    return make_count(reflector, vector,
                      listed_component(module, evaluate(reflector, vector), component));
}

static bool is_fixed_one(shaderd_reflect_count count)
{
    return count.source == SHADERD_REFLECT_FIXED && count.value == 1;
}

shaderd_reflect_count reflect_count_product(shaderd_reflect_count a, shaderd_reflect_count b)
{
    if (is_fixed_one(a) || is_fixed_one(b))
        return is_fixed_one(a) ? b : a;
    /* The sources are in order of how little is known. */
    shaderd_reflect_count product = a.source > b.source ? a : b;
    if (a.source != SHADERD_REFLECT_FIXED && b.source != SHADERD_REFLECT_FIXED &&
        a.constant != b.constant)
        product.constant = NONE;
    if (product.source == SHADERD_REFLECT_SPECIALIZABLE)
        product.source = SHADERD_REFLECT_DERIVED;
    if (__builtin_mul_overflow(a.value, b.value, &product.value))
        return (shaderd_reflect_count){0, SHADERD_REFLECT_UNKNOWN, product.constant};
    return product;
}
