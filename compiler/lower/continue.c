/*     loop {                 again = false
 *         body               loop {
 *     } continue {      =>       if again { rest }
 *         rest                   again = true
 *     }                          body
 *                            } continue {}
 *
 * Every loop keeps a continue list of one empty block, where a continue still leads. */
#include "compiler/ir/flow.h"
#include "compiler/lower/lower.h"
#include "compiler/lower/repair.h"

struct found_loop {
    ir_node_ref node, function;
};

static bool has_continue_list(const struct ir_module *module, ir_node_ref ref)
{
    const struct ir_node *node = ir_node(module, ref);
    if (node->kind != IR_LOOP)
        return false;
    const struct ir_node *first = ir_node(module, node->lists[IR_CONTINUING].first);
    return first->first || first->next;
}

static void lower_loop_phis(struct locals *locals, ir_node_ref loop)
{
    const struct ir_module *module = locals->module;
    struct ir_node node = *ir_node(module, loop);
    lower_block_phis(locals, node.lists[IR_BODY].first);
    lower_block_phis(locals, node.lists[IR_CONTINUING].first);

    /* A break in the continue list will come first among the ways out, where it came last. */
    uint32_t exits = ir_block_predecessor_count(module, node.next);
    ir_node_ref last_exit = exits ? ir_block_predecessors(module, node.next)[exits - 1] : 0;
    if (ir_node(module, last_exit)->block.order >=
        ir_node(module, node.lists[IR_CONTINUING].first)->block.order)
        lower_block_phis(locals, node.next);
}

/* A loop's other controls count its trips, or say how they depend on each other. Now the header may
 * run once more, and part of each trip belongs to the next. */
static void keep_only_unroll_controls(struct ir_module *module, ir_node_ref loop)
{
    uint32_t *control = ir_inst_resize(module, ir_node(module, loop)->first, 1);
    *control &= SpvLoopControlUnrollMask | SpvLoopControlDontUnrollMask;
}

static void move_continue_list(struct locals *locals, ir_node_ref loop)
{
    struct ir_module *module = locals->module;
    struct ir_builder builder = ir_builder_at(module, ir_before_node(module, loop));
    ir_ref again = locals_add_flag(locals, &builder);
    builder.cursor = ir_before_list(module, loop, IR_BODY);
    ir_node_ref guard = ir_push_if(&builder, locals_read_flag(&builder, again));
    ir_move_list(&builder, loop, IR_CONTINUING);
    ir_pop(&builder, guard);
    locals_set_flag(&builder, again, true);
    keep_only_unroll_controls(module, loop);
}

/* Returns whether there were any. */
static bool move_continue_lists(struct ir_module *module)
{
    VECTOR(struct found_loop) loops = {0};
    ir_for_each_function(module, function)
        ir_for_each_node(module, function, node)
            if (has_continue_list(module, node))
                *vector_push(module->job, &loops) = (struct found_loop){node, function};
    if (loops.count == 0)
        return false;

    ir_require_dominance(module);
    struct locals locals = locals_for(module);
    for (size_t i = 0; i < loops.count; i++) {
        locals.function = loops.items[i].function;
        lower_loop_phis(&locals, loops.items[i].node);
    }
    for (size_t i = 0; i < loops.count; i++) {
        locals.function = loops.items[i].function;
        move_continue_list(&locals, loops.items[i].node);
    }
    lower_check_nesting(module);
    lower_uses(&locals, LOWER_UNDOMINATED_USES);
    return true;
}

void lower_continue(struct ir_module *module)
{
    /* A repair may put a load for a phi into a continue list that was empty. */
    if (move_continue_lists(module))
        move_continue_lists(module);
}
