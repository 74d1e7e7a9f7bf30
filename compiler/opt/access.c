#include "compiler/opt/access.h"

/* Which member an access reaches is not worked out. A type too large to search counts as one. */
static bool has_volatile_member(const struct ir_module *module, ir_ref type, int *spare_steps)
{
    job_check_stack(module->job);
    if (ir_inst(module, type)->flags & IR_VOLATILE || --*spare_steps < 0)
        return true;
    unsigned op = ir_op(module, type);
    uint32_t count = op == OpTypeStruct ? ir_operand_count(module, type)
                                        : op == OpTypeArray || op == OpTypeRuntimeArray;
    for (uint32_t i = 0; i < count; i++)
        if (has_volatile_member(module, ir_operand(module, type, i), spare_steps))
            return true;
    return false;
}

bool root_may_be_volatile(const struct ir_module *module, ir_ref root)
{
    ir_ref type = ir_type_of(module, root);
    /* On an image the decoration is about its texels, and the load is of the handle. */
    if (ir_pointer_storage(module, type) == SpvStorageClassUniformConstant ||
        is_local_variable(module, root))
        return false;
    int spare_steps = 64;
    return ir_op(module, root) != OpVariable || ir_inst(module, root)->flags & IR_VOLATILE ||
           has_volatile_member(module, ir_pointee_type(module, type), &spare_steps);
}

/* Where the image of an access was loaded from, as far as that is plain to see. */
static ir_ref image_root(const struct ir_module *module, ir_ref access)
{
    ir_ref image = ir_operand(module, access, 0);
    if (ir_op(module, image) == OpImage)
        image = ir_operand(module, image, 0);
    return ir_op(module, image) == OpLoad ? pointer_root(module, ir_operand(module, image, 0))
                                          : image;
}

bool image_access_is_ordered(const struct ir_module *module, ir_ref access)
{
    const uint32_t plain = SpvImageOperandsBiasMask | SpvImageOperandsLodMask |
                           SpvImageOperandsGradMask | SpvImageOperandsConstOffsetMask |
                           SpvImageOperandsOffsetMask | SpvImageOperandsConstOffsetsMask |
                           SpvImageOperandsOffsetsMask | SpvImageOperandsSampleMask |
                           SpvImageOperandsMinLodMask | SpvImageOperandsSignExtendMask |
                           SpvImageOperandsZeroExtendMask | SpvImageOperandsNontemporalMask;
    if (ir_inst(module, image_root(module, access))->flags & IR_VOLATILE)
        return true;
    /* The mask of image operands is the first literal. */
    const struct ir_inst *inst = ir_inst(module, access);
    for (uint32_t i = 0; i < inst->operand_count; i++)
        if (ir_is_literal(inst, i))
            return ir_operand(module, access, i) & ~plain;
    return false;
}

bool image_read_may_be_volatile(const struct ir_module *module, ir_ref read)
{
    ir_ref root = image_root(module, read);
    return image_access_is_ordered(module, read) || ir_op(module, root) != OpVariable ||
           ir_operand(module, root, 0) != SpvStorageClassUniformConstant;
}
