/* DXC declares every pointer parameter as Function, and of a type without layout, whatever the
 * argument points to. Once the call is inlined, the types must follow the real pointer. */
#include "compiler/ir/intern.h"
#include "compiler/legalize/legalizer.h"
#include "compiler/opt/reshape.h"

enum { MAX_RESHAPED_PARTS = 1 << 14 };

static ir_ref operand_type(const struct ir_module *module, ir_ref ref, uint32_t index)
{
    return ir_type_of(module, ir_operand(module, ref, index));
}

/* 0 if it is unknown, as it is within a cooperative matrix. */
static ir_ref chain_pointee(const struct ir_module *module, ir_ref chain)
{
    ir_ref type = ir_pointee_type(module, operand_type(module, chain, 0));
    for (uint32_t i = 1; i < ir_operand_count(module, chain); i++) {
        uint64_t index = 0;
        if (ir_op(module, type) == OpTypeStruct &&
            !ir_constant_bits(module, ir_operand(module, chain, i), &index))
            return 0;
        type = ir_member_type(module, type, index);
    }
    return type;
}

static ir_ref part_type(const struct ir_module *module, ir_ref type, ir_ref ref, uint32_t first)
{
    for (uint32_t i = first; i < ir_operand_count(module, ref); i++)
        type = ir_member_type(module, type, ir_operand(module, ref, i));
    return type;
}

/* The type that its operands give it, or 0 if they do not say. */
static ir_ref result_type(const struct ir_module *module, ir_ref ref)
{
    ir_ref type;
    switch (ir_op(module, ref)) {
    case OpLoad:
        return ir_pointee_type(module, operand_type(module, ref, 0));
    case OpCompositeExtract:
        return part_type(module, operand_type(module, ref, 0), ref, 1);
    case OpCopyObject:
        return operand_type(module, ref, 0);
    case OpImage:
        type = operand_type(module, ref, 0);
        return ir_op(module, type) == OpTypeSampledImage ? ir_operand(module, type, 0) : 0;
    case OpPhi:
    case OpSelect:
        return ir_op(module, ir_type_of(module, ref)) == OpTypePointer
                   ? operand_type(module, ref, ir_op(module, ref) == OpSelect)
                   : 0;
    default:
        return 0;
    }
}

/* The type that an operand must have, or 0 for any. */
static ir_ref wanted_type(const struct ir_module *module, ir_ref ref, uint32_t index)
{
    ir_ref type = ir_type_of(module, ref);
    switch (ir_op(module, ref)) {
    case OpStore:
        return index == 1 ? ir_pointee_type(module, operand_type(module, ref, 0)) : 0;
    case OpCompositeConstruct:
        return ir_vector_size(module, type) ? 0 : ir_member_type(module, type, index);
    case OpCompositeInsert:
        return index == 0 ? part_type(module, type, ref, 2) : type;
    default:
        return 0;
    }
}

static bool chain_is_mistyped(const struct ir_module *module, ir_ref chain)
{
    ir_ref type = ir_type_of(module, chain), pointee = chain_pointee(module, chain);
    return pointee && (pointee != ir_pointee_type(module, type) ||
                       ir_pointer_storage(module, type) !=
                           ir_pointer_storage(module, operand_type(module, chain, 0)));
}

/* The two may differ in whether they are depth images, and in nothing else. */
static bool combines_other_image(const struct ir_module *module, ir_ref ref)
{
    enum { DEPTH = 2 };
    ir_ref type = ir_type_of(module, ref), actual = operand_type(module, ref, 0);
    ir_ref declared = ir_op(module, type) == OpTypeSampledImage ? ir_operand(module, type, 0) : 0;
    if (declared == actual || ir_op(module, actual) != OpTypeImage ||
        ir_op(module, declared) != OpTypeImage)
        return false;
    for (uint32_t i = 0; i + 2 < grammar_shapes[OpTypeImage].min_words; i++)
        if (i != DEPTH && ir_operand(module, declared, i) != ir_operand(module, actual, i))
            return true;
    return false;
}

bool is_mistyped(const struct ir_module *module, ir_ref ref)
{
    unsigned op = ir_op(module, ref);
    if (op_traits[op] & OP_ACCESS_CHAIN)
        return chain_is_mistyped(module, ref);
    if (op == OpSampledImage)
        return combines_other_image(module, ref);
    if (op == OpStore) {
        ir_ref wanted = wanted_type(module, ref, 1);
        return wanted && wanted != operand_type(module, ref, 1);
    }
    if (op == OpCompositeConstruct || op == OpCompositeInsert) {
        ir_for_each_ref(module, ref, index) {
            ir_ref wanted = wanted_type(module, ref, index);
            if (wanted && wanted != operand_type(module, ref, index))
                return true;
        }
        return false;
    }
    ir_ref type = result_type(module, ref);
    return type && type != ir_type_of(module, ref);
}

static ir_ref sampled_image_type(struct ir_module *module, ir_ref image_type)
{
    ir_for_each_inst(module, IR_GLOBALS, ref)
        if (ir_op(module, ref) == OpTypeSampledImage && ir_operand(module, ref, 0) == image_type)
            return ref;
    struct ir_builder builder = ir_builder_at(module, ir_after_inst(module, image_type));
    return ir_build(&builder, OpTypeSampledImage, 0, IR_OPERANDS(image_type));
}

/* The users of a pointer or a handle follow its new type. Those of data get the old one back. */
static bool retype_result(struct ir_module *module, ir_ref ref, ir_ref type)
{
    ir_ref old_type = ir_type_of(module, ref);
    unsigned op = ir_op(module, type);
    if (op == ir_op(module, old_type) &&
        (op == OpTypePointer || op == OpTypeImage || op == OpTypeSampledImage)) {
        ir_inst(module, ref)->type = type;
        return true;
    }
    if (!types_have_same_shape(module, type, old_type, MAX_RESHAPED_PARTS))
        return false;
    struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, ref));
    ir_ref actual = ir_insert(&builder, ir_inst_clone(module, ref));
    ir_inst(module, actual)->type = type;
    replace_with_copy(module, ref, reshape_value(&builder, actual, old_type));
    return true;
}

static bool reshape_operands(struct ir_module *module, ir_ref ref)
{
    struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, ref));
    bool changed = false;
    ir_for_each_ref(module, ref, index) {
        ir_ref wanted = wanted_type(module, ref, index), type = operand_type(module, ref, index);
        if (wanted != type && types_have_same_shape(module, type, wanted, MAX_RESHAPED_PARTS)) {
            ir_ref value = reshape_value(&builder, ir_operand(module, ref, index), wanted);
            ir_operands(module, ref)[index] = value;
            changed = true;
        }
    }
    return changed;
}

static bool retype_inst(struct ir_module *module, ir_ref ref)
{
    ir_ref type = result_type(module, ref);
    if (ir_has_trait(module, ref, OP_ACCESS_CHAIN))
        type = ir_pointer_type(module, ir_pointer_storage(module, operand_type(module, ref, 0)),
                               chain_pointee(module, ref));
    else if (ir_op(module, ref) == OpSampledImage)
        type = sampled_image_type(module, operand_type(module, ref, 0));
    return type ? retype_result(module, ref, type) : reshape_operands(module, ref);
}

bool retype(const struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    const size_t max_inst_count = legalizer->inst_count * 4 + MAX_RESHAPED_PARTS * (size_t)16;
    bool changed = false;
    if (!has_fault(legalizer, FAULT_TYPE))
        return false;
    ir_for_each_block(module, IR_FUNCTIONS, block)
        ir_for_each_inst(module, block, ref)
            if (module->inst_count < max_inst_count && is_mistyped(module, ref))
                changed |= retype_inst(module, ref);
    return changed;
}
