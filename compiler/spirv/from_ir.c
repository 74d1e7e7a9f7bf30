/* A blob that passes its check is a sound tree of records. This file checks the few things more
 * that the SPIR-V writer relies on, and leaves the rest to the reader. */
#include "compiler/spirv/from_ir.h"

#include "compiler/ir/decorations.h"
#include "compiler/ir/flow.h"
#include "compiler/ir/types.h"
#include "compiler/spirv/spirv.h"
#include "formats/ir/blob.h"

static void require(const struct ir_module *module, bool holds, const char *problem)
{
    if (!holds)
        job_fail(module->job, SHADERD_INVALID_MODULE, "the IR is malformed: %s", problem);
}

static bool has_its_operands(const struct ir_inst *inst)
{
    switch (inst->op) {
    case OpIf:
    case OpSwitchOn:
        return inst->operand_count >= 2 && !ir_is_literal(inst, 0);
    case OpBreak:
    case OpContinue:
        return inst->operand_count == 1 && !ir_is_literal(inst, 0);
    case OpCase:
        return inst->operand_count % 2;
    case OpEntryPoint:
        return inst->operand_count >= 3 && inst->literal_mask == 1;
    case OpPhi:
        return inst->literal_mask == 0;
    case OpTypeInt:
    case OpTypeFloat:
        return inst->operand_count >= 1;
    default:
        return true;
    }
}

static void require_decoration(const struct ir_module *module, const shaderd_ir *ir, uint32_t first)
{
    require(module, !first || op_traits[shaderd_ir_get_inst(ir, first)->op] & OP_DECORATION,
            "a chain of decorations holds something else");
}

static void load_insts(struct ir_module *module, const shaderd_ir *ir)
{
    module->inst_count = ir->insts.count;
    module->operand_count = ir->operands.count;
    memcpy(module->operands, shaderd_ir_items(ir, ir->operands),
           ir->operands.count * sizeof(uint32_t));
    for (ir_ref ref = 1; ref < ir->insts.count; ref++) {
        struct ir_inst *inst = ir_inst(module, ref);
        *inst = (struct ir_inst){0};
        memcpy(inst, shaderd_ir_get_inst(ir, ref), sizeof(shaderd_ir_inst));
        if (op_traits[inst->op] & OP_DECORATION)
            inst->decorations = shaderd_ir_next_decoration(ir, ref);
        require(module, has_its_operands(inst), "an instruction lacks operands");
        require_decoration(module, ir, inst->decorations);
    }
}

static void load_node(struct ir_module *module, const shaderd_ir *ir, ir_node_ref ref)
{
    const shaderd_ir_node *stored = shaderd_ir_get_node(ir, ref);
    struct ir_node *node = ir_node(module, ref);
    *node = (struct ir_node){stored->kind, stored->side, stored->parent, stored->previous,
                             .next = stored->next};
    if (node->kind == IR_BLOCK) {
        node->block.decorations = stored->as.block.decorations;
        require_decoration(module, ir, node->block.decorations);
    } else {
        for (unsigned side = 0; side < 2; side++)
            node->lists[side] =
                (struct ir_list){stored->as.lists[side].first, stored->as.lists[side].last};
    }

    shaderd_ir_for_each_inst(ir, ref, each) {
        struct ir_inst *inst = ir_inst(module, each);
        require(module, each && !inst->node && !(op_traits[inst->op] & OP_DECORATION),
                "an instruction is in the wrong node");
        inst->node = ref;
        inst->previous = node->last;
        *(node->last ? &ir_inst(module, node->last)->next : &node->first) = each;
        node->last = each;
    }
}

/* `depths` are by node, and `path` holds the nodes around `block` by depth. */
static void check_jump(const struct ir_module *module, ir_node_ref block, const uint32_t *depths,
                       const ir_node_ref *path)
{
    const struct ir_node *node = ir_node(module, block);
    ir_ref jump = ir_block_jump(module, block);
    bool ends_function = !node->next && ir_node(module, node->parent)->kind == IR_FUNCTION;
    require(module, jump ? !node->next : !ends_function,
            "a jump does not end its list, or is missing");
    if (ir_op(module, jump) != OpBreak && ir_op(module, jump) != OpContinue)
        return;
    ir_node_ref target = ir_jump_construct(module, jump);
    unsigned kind = ir_node(module, target)->kind;
    require(module,
            (ir_op(module, jump) == OpBreak ? kind >= IR_IF : kind == IR_LOOP) &&
                depths[target] < depths[block] && path[depths[target]] == target,
            "a jump names no construct around it");
}

static void check_control_flow(struct ir_module *module)
{
    uint32_t *depths = job_scratch_zeroed(module->job, module->node_count * sizeof *depths);
    ir_node_ref *path = job_scratch_zeroed(module->job, module->node_count * sizeof *path);
    for (ir_node_ref ref = IR_TRAILER + 1; ref < module->node_count; ref++) {
        depths[ref] = depths[ir_node(module, ref)->parent] + 1;
        path[depths[ref]] = ref;
        if (ir_node(module, ref)->kind == IR_BLOCK)
            check_jump(module, ref, depths, path);
        if (ir_node(module, ref)->kind != IR_SWITCH)
            continue;
        size_t defaults = 0;
        ir_for_each_child(module, ref, 0, each)
            defaults += ir_case_is_default(module, ir_node(module, each)->first);
        require(module, defaults == 1, "a switch needs exactly one default");
    }

    ir_require_edges(module);
    for (size_t i = 0; i < module->block_count; i++)
        ir_for_each_phi(module, module->blocks[i], phi)
            require(module,
                    ir_operand_count(module, phi) ==
                        ir_block_predecessor_count(module, module->blocks[i]),
                    "a phi does not fit the edges of its block");
}

static void check_entry_names(const struct ir_module *module)
{
    bool *taken = job_scratch_zeroed(module->job, module->inst_count * sizeof *taken);
    ir_for_each_inst(module, IR_ENTRY_POINTS, ref) {
        if (ir_op(module, ref) != OpEntryPoint)
            continue;
        ir_ref name = ir_operand(module, ref, 2);
        require(module,
                ir_op(module, name) == OpEntryName && ir_inst(module, name)->node && !taken[name],
                "an entry point has no name of its own");
        taken[name] = true;
    }
}

struct bytes spirv_from_ir(struct job *job, struct bytes blob)
{
    const shaderd_ir *ir = (uintptr_t)blob.data % sizeof(uint64_t)
                               ? memcpy(job_scratch(job, blob.size), blob.data, blob.size)
                               : blob.data;
    const char *problem = ir_blob_problem(ir, blob.size);
    if (problem)
        job_fail(job, SHADERD_INVALID_MODULE, "%s", problem);

    struct ir_module module;
    ir_module_init(&module, job, ir->insts.count, ir->operands.count, ir->nodes.count);
    module.spirv_version = ir->spirv_version;
    module.spirv_generator = ir->spirv_generator;
    module.node_count = ir->nodes.count;
    load_insts(&module, ir);
    for (ir_node_ref node = 1; node < module.node_count; node++)
        load_node(&module, ir, node);
    check_control_flow(&module);
    check_entry_names(&module);
    return spirv_write(&module);
}
