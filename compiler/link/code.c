/* The instructions that linking adds. They are plain, and are tidied afterwards. */
#include "compiler/ir/decorations.h"
#include "compiler/ir/entry_points.h"
#include "compiler/ir/intern.h"
#include "compiler/link/boundary.h"

ir_ref link_index_constant(struct ir_module *module, uint32_t index)
{
    return ir_scalar_constant(module, ir_uint_type(module), index);
}

ir_ref link_build_pointer(struct ir_builder *builder, ir_ref variable, ir_ref vertex,
                          const uint32_t *indices, uint32_t count, ir_ref type)
{
    struct ir_module *module = builder->module;
    if (!vertex && !count)
        return variable;
    uint32_t operands[SHAPE_MAX_DEPTH + 4] = {variable, vertex}, length = vertex ? 2 : 1;
    for (uint32_t i = 0; i < count; i++)
        operands[length++] = indices[i];
    return ir_build(builder, OpAccessChain,
                    ir_pointer_type(module, ir_operand(module, variable, 0), type), operands,
                    length);
}

ir_ref link_build_read(struct ir_builder *builder, ir_ref original, ir_ref pointer)
{
    struct ir_module *module = builder->module;
    ir_ref read = ir_inst_clone_unnamed(module, original);
    ir_inst(module, read)->type = ir_pointee_type(module, ir_type_of(module, pointer));
    ir_operands(module, read)[access_pointer_index(module, read)] = pointer;
    return ir_insert(builder, read);
}

void link_replace_value(struct ir_module *module, ir_ref ref, ir_ref value)
{
    struct ir_inst *inst = ir_inst(module, ref);
    inst->op = OpCopyObject;
    inst->literal_mask = 0;
    inst->flags &= (uint16_t)~IR_SET_FLAGS;
    *ir_inst_resize(module, ref, 1) = value;
    module->scattered = true;
}

static bool store_initializers(struct ir_module *module, ir_ref entry_point)
{
    ir_node_ref function =
        ir_inst(module, ir_operand(module, entry_point, IR_ENTRY_FUNCTION))->node;
    bool found = false;
    for (uint32_t i = IR_ENTRY_FIRST_INTERFACE; i < ir_operand_count(module, entry_point); i++) {
        ir_ref listed = ir_operand(module, entry_point, i);
        if (ir_op(module, listed) != OpVariable || ir_operand_count(module, listed) < 2 ||
            !link_is_varying(module, listed, SpvStorageClassOutput))
            continue;
        struct ir_builder builder =
            ir_builder_at(module, ir_before_list(module, function, IR_BODY));
        ir_build(&builder, OpStore, 0, IR_OPERANDS(listed, ir_operand(module, listed, 1)));
        ir_inst_resize(module, listed, 1);
        found = module->scattered = true;
    }
    return found;
}

/* HLSL's front ends copy the whole array into the parameter of the entry point. */
static bool split_load(struct ir_module *module, shaderd_stage stage, ir_ref load)
{
    enum { MAX_VERTICES = 6 };
    ir_ref variable = ir_operand(module, load, 0), type = ir_type_of(module, load),
           vertices[MAX_VERTICES];
    uint32_t count = ir_op(module, type) == OpTypeArray ? ir_member_count(module, type) : 0;
    if (!count || count > MAX_VERTICES || ir_operand_count(module, load) > 1 ||
        !link_is_varying(module, variable, SpvStorageClassInput) ||
        !link_is_arrayed(module, stage, variable))
        return false;
    struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, load));
    for (uint32_t i = 0; i < count; i++) {
        ir_ref pointer = link_build_pointer(&builder, variable, link_index_constant(module, i),
                                            NULL, 0, ir_operand(module, type, 0));
        vertices[i] = link_build_read(&builder, load, pointer);
    }
    link_replace_value(module, load,
                       ir_build(&builder, OpCompositeConstruct, type, vertices, count));
    return true;
}

bool link_normalize(struct ir_module *module)
{
    ir_ref entry_point = link_entry_point(module);
    shaderd_stage stage = ir_entry_stage(module, entry_point);
    bool changed = false;
    if (stage & (SHADERD_STAGE_VERTEX | SHADERD_STAGE_TESS_EVALUATION | SHADERD_STAGE_GEOMETRY))
        changed = store_initializers(module, entry_point);
    if (stage &
        (SHADERD_STAGE_TESS_CONTROL | SHADERD_STAGE_TESS_EVALUATION | SHADERD_STAGE_GEOMETRY))
        ir_for_each_block(module, IR_FUNCTIONS, block)
            ir_for_each_inst(module, block, ref)
                changed |= ir_op(module, ref) == OpLoad && split_load(module, stage, ref);
    return changed;
}
