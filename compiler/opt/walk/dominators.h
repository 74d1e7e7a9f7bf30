/* Tells in constant time whether a block of the copy dominates the cursor.
 *
 * Dominators themselves come from ir_meet_add(), as in any finished function. There, a
 * numbering of the whole dominator tree answers such questions. That tree is still growing here, so
 * the walk keeps the one path of it that leads to the cursor. */
#ifndef COMPILER_OPT_WALK_DOMINATORS_H
#define COMPILER_OPT_WALK_DOMINATORS_H

#include "compiler/ir/ir.h"

/* All zero is empty. */
struct dominator_path {
    VECTOR(ir_node_ref) blocks; /* By depth, from 1. The cursor's block is the last. */
    uint32_t last_order;
};

/* Makes `block` the cursor's. Blocks are entered in tree order, and a function's first has the
 * dominator 0. Returns the steps that it took. */
size_t dominator_path_enter(struct dominator_path *path, struct ir_module *module,
                            ir_node_ref block, ir_node_ref dominator);

/* Sections and the headers of functions dominate everything. */
static always_inline bool dominator_path_has(const struct dominator_path *path,
                                             const struct ir_module *module, ir_node_ref node)
{
    uint32_t depth = ir_node(module, node)->block.depth;
    return depth == 0 || (depth < path->blocks.count && path->blocks.items[depth] == node);
}

#endif
