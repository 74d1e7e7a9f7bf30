#include "compiler/opt/walk/dominators.h"

size_t dominator_path_enter(struct dominator_path *path, struct ir_module *module,
                            ir_node_ref block, ir_node_ref dominator)
{
    if (!path->blocks.count)
        *vector_push(module->job, &path->blocks) = 0;

    /* The dominator may be off the path, as the block that holds a loop's only break is. */
    size_t steps = 0;
    for (ir_node_ref each = dominator; !dominator_path_has(path, module, each); steps++) {
        path->blocks.items[ir_node(module, each)->block.depth] = each;
        each = ir_node(module, each)->block.dominator;
    }
    path->blocks.count = ir_node(module, dominator)->block.depth + 1;

    struct ir_block *entered = &ir_node(module, block)->block;
    entered->dominator = dominator;
    entered->depth = (uint32_t)path->blocks.count;
    entered->order = ++path->last_order;
    *vector_push(module->job, &path->blocks) = block;
    return steps;
}
