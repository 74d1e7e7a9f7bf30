/* The control-flow graph that the tree implies: edges and dominance, worked out on demand.
 * Every edge counts, also one from a block that cannot be reached. */
#ifndef COMPILER_IR_FLOW_H
#define COMPILER_IR_FLOW_H

#include "compiler/ir/tree.h"

void ir_require_edges(struct ir_module *module);

/* Only each block's order, successor and edge_index. */
static inline void ir_require_successors(struct ir_module *module)
{
    if (!(module->valid_analyses & IR_SUCCESSORS))
        ir_require_edges(module);
}

/* Includes the edges. */
void ir_require_dominance(struct ir_module *module);

/* In tree order, which is also the order of each phi's operands. */
static inline const ir_node_ref *ir_block_predecessors(const struct ir_module *module,
                                                       ir_node_ref block)
{
    return &module->predecessors[ir_node(module, block)->block.first_predecessor];
}

static inline uint32_t ir_block_predecessor_count(const struct ir_module *module, ir_node_ref block)
{
    return ir_node(module, block)->block.predecessor_count;
}

/* The successor of `block` that comes after `previous`; pass 0 for the first. Returns 0 at the
 * end. An if gives then and else, a switch its cases in order. */
static inline ir_node_ref ir_block_next_successor(const struct ir_module *module, ir_node_ref block,
                                                  ir_node_ref previous)
{
    const struct ir_node *nodes = module->nodes, *node = &nodes[block], *next = &nodes[node->next];
    if (next->kind == IR_IF)
        return !previous ? next->lists[IR_THEN].first
                         : (nodes[previous].side == IR_THEN ? next->lists[IR_ELSE].first : 0);
    if (next->kind == IR_SWITCH)
        return nodes[previous ? nodes[nodes[previous].parent].next : next->lists[0].first]
            .lists[0]
            .first;
    return previous ? 0 : node->block.successor;
}

#define ir_for_each_successor(module, block, successor)                                            \
    for (ir_node_ref successor = 0;                                                                \
         (successor = ir_block_next_successor(module, block, successor)) != 0;)

static inline bool ir_block_is_reachable(const struct ir_module *module, ir_node_ref block)
{
    return ir_node(module, block)->block.dominated_count != 0;
}

/* A reachable block dominates itself. An unreachable one neither dominates nor is dominated. */
static inline bool ir_block_dominates(const struct ir_module *module, ir_node_ref dominator,
                                      ir_node_ref block)
{
    const struct ir_block *above = &ir_node(module, dominator)->block;
    const struct ir_block *below = &ir_node(module, block)->block;
    return below->dominated_count &&
           below->dominated_first - above->dominated_first < above->dominated_count;
}

/* The lowest block that dominates two reachable blocks of one function. */
ir_node_ref ir_common_dominator(const struct ir_module *module, ir_node_ref a, ir_node_ref b);

/* The same of any number of blocks, which come in tree order. All zero is none. Needs only the
 * `order` and `dominator` of earlier blocks, so it serves a function that is still being built. */
struct ir_meet {
    ir_node_ref dominator, latest;
};

/* The highest of what neighbours have in common is what all have. Comparing each with the result
 * so far would climb a long chain of breaks once for every one of them. */
static inline void ir_meet_add(const struct ir_module *module, struct ir_meet *meet,
                               ir_node_ref block)
{
    ir_node_ref common = meet->latest ? ir_common_dominator(module, meet->latest, block) : block;
    if (!meet->latest ||
        ir_node(module, common)->block.order < ir_node(module, meet->dominator)->block.order)
        meet->dominator = common;
    meet->latest = block;
}

#endif
