/* Specialization constants, and the lengths and sizes that they decide. */
#include "compiler/ir/decorations.h"
#include "compiler/ir/intern.h"
#include "compiler/ir/types.h"
#include "compiler/reflect/reflector.h"
#include "compiler/specialize/specialize.h"

static bool is_plain_spec_constant(unsigned op)
{
    return op == OpSpecConstant || op == OpSpecConstantTrue || op == OpSpecConstantFalse;
}

static uint64_t declared_default(const struct ir_module *module, ir_ref ref)
{
    if (ir_op(module, ref) == OpSpecConstantDataKHR)
        return 0;
    if (ir_op(module, ref) != OpSpecConstant)
        return ir_op(module, ref) == OpSpecConstantTrue;
    uint64_t high = ir_operand_count(module, ref) > 1 ? ir_operand(module, ref, 1) : 0;
    return bits_truncate(ir_operand(module, ref, 0) | high << 32,
                         ir_scalar_width(module, ir_type_of(module, ref)));
}

/* One without a SpecId cannot be given a value, so it counts as fixed. */
static void note_spec_constant(struct reflector *reflector, ir_ref ref)
{
    struct declared declared;
    reflect_read_declared(reflector, ref, &declared, NULL, 0);
    if (declared.values[DECLARED_SPEC_ID] == NONE)
        return;
    uint32_t type = reflect_type(reflector, ir_type_of(reflector->module, ref));
    *reflect_push(reflector, constants) = (shaderd_reflect_constant){
        .default_bits = declared_default(reflector->module, ref),
        .name = declared.name,
        .type = type,
        .size_bytes = reflect_narrow(reflector->types.items[type].size_bytes),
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
    return is_plain_spec_constant(op) || op == OpSpecConstantDataKHR || is_computed(op)
               ? reflector->index[ref]
               : 0;
}

void reflect_note_value(struct reflector *reflector, ir_ref ref)
{
    const struct ir_module *module = reflector->module;
    unsigned op = ir_op(module, ref);
    if (is_plain_spec_constant(op) || op == OpSpecConstantDataKHR)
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

static void *scratch_copy(struct job *job, const void *data, size_t size_bytes)
{
    return memcpy(job_scratch(job, size_bytes), data, size_bytes);
}

/* Where to read a constant's value. For a computed one that is a copy of the module, specialized
 * to the defaults, in which every instruction has the same index. */
static const struct ir_module *with_value_of(struct reflector *reflector, ir_ref ref)
{
    const struct ir_module *module = reflector->module;
    struct ir_module *frozen = &reflector->frozen;
    if (ir_op(module, ref) != OpSpecConstantOp)
        return module;
    if (frozen->job)
        return frozen;
    *frozen = *module;
    frozen->inst_capacity = module->inst_count;
    frozen->operand_capacity = module->operand_count;
    frozen->insts =
        scratch_copy(module->job, module->insts, module->inst_count * sizeof *module->insts);
    frozen->operands = scratch_copy(module->job, module->operands,
                                    module->operand_count * sizeof *module->operands);
    frozen->nodes =
        scratch_copy(module->job, module->nodes, module->node_count * sizeof *module->nodes);
    ir_intern_forget(frozen);
    opt_specialize(frozen, &(struct options){.flags = SHADERD_FREEZE_SPECS});
    return frozen;
}

static bool read_count(const struct ir_module *module, ir_ref ref, uint32_t *value)
{
    ir_ref type = ir_type_of(module, ref);
    uint64_t bits;
    if (is_plain_spec_constant(ir_op(module, ref)))
        bits = declared_default(module, ref);
    else if (!ir_constant_bits(module, ref, &bits))
        return false;
    if (bits > UINT32_MAX || (ir_type_is_signed(module, type) &&
                              bits_sign_extend(bits, ir_scalar_width(module, type)) < 0))
        return false;
    *value = (uint32_t)bits;
    return true;
}

/* `value`, in `module`, is what `origin` or a component of it comes to. */
static shaderd_reflect_count make_count(const struct reflector *reflector, ir_ref origin,
                                        const struct ir_module *module, ir_ref value)
{
    uint32_t decider = decider_of(reflector, origin);
    shaderd_reflect_count count = {.constant = decider && decider != NONE ? decider - 1 : NONE};
    if (!read_count(module, value, &count.value))
        count.source = SHADERD_REFLECT_UNKNOWN;
    else if (decider)
        count.source = is_plain_spec_constant(ir_op(reflector->module, origin))
                           ? SHADERD_REFLECT_SPECIALIZABLE
                           : SHADERD_REFLECT_DERIVED;
    return count;
}

shaderd_reflect_count reflect_count_of(struct reflector *reflector, ir_ref value)
{
    return make_count(reflector, value, with_value_of(reflector, value), value);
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
    const struct ir_module *module = with_value_of(reflector, vector);
    ir_ref value = listed_component(module, vector, component);
    return module == reflector->module ? reflect_count_of(reflector, value)
                                       : make_count(reflector, vector, module, value);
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
