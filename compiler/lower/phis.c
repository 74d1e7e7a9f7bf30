/* A phi becomes a variable that each predecessor sets and that only the phi's own place reads.
 * Its uses keep an SSA value, so neither phis that swap nor a phi that outlives its loop's next
 * store need care. */
#include "compiler/ir/census.h"
#include "compiler/ir/flow.h"
#include "compiler/lower/lower.h"
#include "compiler/lower/repair.h"

struct ir_cursor lower_block_exit(const struct ir_module *module, ir_node_ref block)
{
    const struct ir_node *node = ir_node(module, block);
    if (ir_if_must_stay_bare(module, node->parent))
        return ir_before_node(module, node->parent);
    bool ends_continue_list = !node->first && !node->next && node->side == IR_CONTINUING &&
                              ir_node(module, node->parent)->kind == IR_LOOP;
    if (ends_continue_list && ir_if_must_stay_bare(module, node->previous))
        return ir_before_node(module, node->previous);
    return ir_before_jump(module, block);
}

/* Makes `phi` do what `replacement`, just before it, does. Its uses and decorations stay. */
static void take_over(struct ir_module *module, ir_ref phi, ir_ref replacement)
{
    ir_ref operand = ir_operand(module, replacement, 0);
    ir_inst_remove(module, replacement);
    ir_inst_resize(module, phi, 1)[0] = operand;
    ir_inst(module, phi)->op = ir_inst(module, replacement)->op;
    ir_inst(module, phi)->literal_mask = ir_inst(module, replacement)->literal_mask;
}

void lower_block_phis(struct locals *locals, ir_node_ref block)
{
    struct ir_module *module = locals->module;
    const ir_node_ref *predecessors = ir_block_predecessors(module, block);
    ir_for_each_phi(module, block, phi) {
        ir_ref variable = locals_add(locals, phi);
        for (uint32_t i = 0; i < ir_operand_count(module, phi); i++) {
            ir_ref value = ir_operand(module, phi, i);
            if (ir_op(module, value) == OpUndef || !ir_block_is_reachable(module, predecessors[i]))
                continue;
            struct ir_builder exit =
                ir_builder_at(module, lower_block_exit(module, predecessors[i]));
            locals_store(&exit, variable, value);
        }
        struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, phi));
        take_over(module, phi, locals_load(&builder, variable, phi));
    }
}

void lower_phis(struct ir_module *module)
{
    ir_reclaim_memory(module);
    ir_require_dominance(module);
    struct locals locals = locals_for(module);
    ir_for_each_function(module, function) {
        locals.function = function;
        ir_for_each_block(module, function, block)
            lower_block_phis(&locals, block);
    }
    lower_uses(&locals, LOWER_USES_ACROSS_BLOCKS);
}
