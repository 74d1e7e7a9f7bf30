/* Decides which blocks get a label. A block is left out only where the reader would put the same
 * one back, so reading what was written gives the same tree. */
#include "compiler/spirv/labels.h"

static bool is_unnamed(const struct ir_module *module, ir_node_ref block)
{
    return !ir_node(module, block)->block.decorations;
}

/* It ends its list and says nothing. */
static bool is_vacant(const struct ir_module *module, ir_node_ref block)
{
    return !ir_node(module, block)->first && !ir_node(module, block)->next &&
           is_unnamed(module, block);
}

static ir_ref written_bare(const struct ir_module *module, ir_node_ref node)
{
    ir_ref jump = ir_bare_if_jump(module, node);
    if (!jump)
        return 0;
    const struct ir_node *branch = ir_node(module, node);
    bool loses_nothing = ir_operand(module, branch->first, 1) == SpvSelectionControlMaskNone &&
                         is_unnamed(module, branch->lists[IR_THEN].first) &&
                         is_unnamed(module, branch->lists[IR_ELSE].first);
    return loses_nothing || ir_if_must_stay_bare(module, node) ? jump : 0;
}

/* Two blocks that lead to one place are never both left out: a phi could not tell them apart. */
static void plan_if(const struct ir_module *module, struct label_plan *plans, ir_node_ref node,
                    ir_ref bare_jump, struct label_plan left_out)
{
    const struct ir_node *branch = ir_node(module, node);
    ir_node_ref then_block = branch->lists[IR_THEN].first,
                else_block = branch->lists[IR_ELSE].first;
    if (bare_jump) {
        plans[node].is_bare = true;
        plans[then_block] = plans[else_block] = left_out;
        ir_node_ref destination =
            ir_node(module, ir_inst(module, bare_jump)->node)->block.successor;
        if (is_vacant(module, branch->next) &&
            ir_node(module, branch->next)->block.successor != destination)
            plans[branch->next] = left_out;
    } else if (is_vacant(module, else_block)) {
        plans[else_block] = left_out;
    } else if (is_vacant(module, then_block)) {
        plans[then_block] = left_out;
    }
}

static void plan_switch(const struct ir_module *module, struct label_plan *plans, ir_node_ref node,
                        struct label_plan left_out)
{
    ir_for_each_child(module, node, 0, each) {
        ir_node_ref first = ir_node(module, each)->lists[0].first;
        const struct ir_node *block = ir_node(module, first);
        if (block->block.successor == ir_node(module, node)->next &&
            (!block->first || ir_op(module, block->first) == OpBreak) &&
            block->block.predecessor_count == 1 && is_unnamed(module, first)) {
            plans[first] = left_out;
            return;
        }
    }
}

struct label_plan *spirv_plan_labels(struct ir_module *module, uint32_t *next_id)
{
    ir_require_edges(module);
    struct label_plan *plans = job_scratch_zeroed(module->job, module->node_count * sizeof *plans);
    for (size_t i = 0; i < module->block_count; i++) {
        struct label_plan *plan = &plans[module->blocks[i]];
        if (plan->exit_label)
            continue;
        const struct ir_node *block = ir_node(module, module->blocks[i]);
        ir_ref bare_jump = written_bare(module, block->next);
        plan->label = plan->exit_label = (*next_id)++;
        /* OpLoopMerge must stand before a plain branch, or a conditional one without a merge. */
        if (!block->block.successor && !bare_jump &&
            ir_block_is_loop_header(module, module->blocks[i]))
            plan->exit_label = (*next_id)++;

        struct label_plan left_out = {.exit_label = plan->exit_label};
        if (ir_node(module, block->next)->kind == IR_IF)
            plan_if(module, plans, block->next, bare_jump, left_out);
        else if (ir_node(module, block->next)->kind == IR_SWITCH)
            plan_switch(module, plans, block->next, left_out);
    }
    return plans;
}
