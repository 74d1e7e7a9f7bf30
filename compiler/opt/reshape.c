#include "compiler/opt/reshape.h"

#include "compiler/ir/types.h"

bool types_have_same_outline(const struct ir_module *module, ir_ref a, ir_ref b)
{
    unsigned op = ir_op(module, a);
    if (a == b)
        return a != 0;
    return op == ir_op(module, b) && ir_member_count(module, a) == ir_member_count(module, b) &&
           (op == OpTypeStruct || (op == OpTypeArray && ir_member_count(module, a)));
}

static bool compare_shapes(const struct ir_module *module, ir_ref a, ir_ref b, int *spare_parts)
{
    job_check_stack(module->job);
    if (!types_have_same_outline(module, a, b))
        return false;
    for (uint32_t i = 0; a != b && i < ir_member_count(module, a); i++)
        if (--*spare_parts < 0 || !compare_shapes(module, ir_member_type(module, a, i),
                                                  ir_member_type(module, b, i), spare_parts))
            return false;
    return true;
}

bool types_have_same_shape(const struct ir_module *module, ir_ref a, ir_ref b, int max_parts)
{
    return compare_shapes(module, a, b, &max_parts);
}

ir_ref reshape_value(struct ir_builder *builder, ir_ref value, ir_ref type)
{
    struct ir_module *module = builder->module;
    job_check_stack(module->job);
    ir_ref old_type = ir_type_of(module, value);
    if (old_type == type)
        return value;
    uint32_t count = ir_member_count(module, type);
    uint32_t *parts = job_scratch(module->job, count * sizeof *parts);
    for (uint32_t i = 0; i < count; i++) {
        ir_ref part = ir_build(builder, OpCompositeExtract, ir_member_type(module, old_type, i),
                               IR_OPERANDS(value, i));
        parts[i] = reshape_value(builder, part, ir_member_type(module, type, i));
    }
    return ir_build(builder, OpCompositeConstruct, type, parts, count);
}

void replace_with_copy(struct ir_module *module, ir_ref ref, ir_ref value)
{
    ir_inst_resize(module, ref, 1)[0] = value;
    struct ir_inst *inst = ir_inst(module, ref);
    inst->op = OpCopyObject;
    inst->type = ir_type_of(module, value);
    inst->literal_mask = grammar_shapes[OpCopyObject].literal_mask;
    inst->flags &= (uint16_t)~IR_SET_FLAGS;
    module->scattered = true;
}
