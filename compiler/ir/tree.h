/* Questions about the control-flow tree. */
#ifndef COMPILER_IR_TREE_H
#define COMPILER_IR_TREE_H

#include "compiler/ir/ir.h"

/* The node after `node` in tree order, or 0 once all that is inside `root` has been seen. */
static inline ir_node_ref ir_node_walk(const struct ir_module *module, ir_node_ref root,
                                       ir_node_ref node)
{
    const struct ir_node *at = ir_node(module, node);
    if (at->kind != IR_BLOCK && at->lists[0].first)
        return at->lists[0].first;
    while (node != root) {
        if (at->next)
            return at->next;
        const struct ir_node *parent = ir_node(module, at->parent);
        if (at->side == 0 && parent->lists[1].first)
            return parent->lists[1].first;
        node = at->parent;
        at = parent;
    }
    return 0;
}

/* `root` and every node inside it, in tree order. */
#define ir_for_each_node(module, root, node)                                                       \
    for (ir_node_ref node = (root); node; node = ir_node_walk(module, root, node))

#define ir_for_each_block(module, root, block)                                                     \
    ir_for_each_node(module, root, block)                                                          \
        if ((module)->nodes[block].kind == IR_BLOCK)

/* A block is its own first and last block; a function without a body has none. */
ir_node_ref ir_node_first_block(const struct ir_module *module, ir_node_ref node);
ir_node_ref ir_node_last_block(const struct ir_module *module, ir_node_ref node);

/* The neighbours of a block in tree order; 0 at either end of its function. */
ir_node_ref ir_block_next(const struct ir_module *module, ir_node_ref block);
ir_node_ref ir_block_previous(const struct ir_module *module, ir_node_ref block);

/* The nearest node of a kind around `node`, or 0. */
ir_node_ref ir_node_enclosing(const struct ir_module *module, ir_node_ref node, unsigned kind);

/* The OpFunction of a function node. */
ir_ref ir_function_inst(const struct ir_module *module, ir_node_ref function);

static inline bool ir_block_is_loop_header(const struct ir_module *module, ir_node_ref block)
{
    const struct ir_node *node = ir_node(module, block);
    return !node->previous && node->side == IR_BODY &&
           ir_node(module, node->parent)->kind == IR_LOOP;
}

/* The jump that ends a block, or 0. */
static inline ir_ref ir_block_jump(const struct ir_module *module, ir_node_ref block)
{
    ir_ref last = ir_node(module, block)->last;
    return ir_has_trait(module, last, OP_JUMP) ? last : 0;
}

/* The construct that a break or a continue names. */
static inline ir_node_ref ir_jump_construct(const struct ir_module *module, ir_ref jump)
{
    return ir_inst(module, ir_operand(module, jump, 0))->node;
}

/* The block that runs after a break of `construct`. */
static inline ir_node_ref ir_construct_exit(const struct ir_module *module, ir_node_ref construct)
{
    const struct ir_node *node = ir_node(module, construct);
    if (node->kind != IR_CASE)
        return node->next;
    return node->next ? ir_node(module, node->next)->lists[0].first
                      : ir_node(module, node->parent)->next;
}

/* The only block that can run after `block`; 0 if it leaves the function or chooses. */
ir_node_ref ir_block_find_successor(const struct ir_module *module, ir_node_ref block);

/* A bare if is a conditional jump, which SPIR-V writes without a merge: one arm holds nothing but
 * a break or a continue of another construct, and the other nothing at all.
 * Returns that jump, or 0 if `node` is no bare if. */
ir_ref ir_bare_if_jump(const struct ir_module *module, ir_node_ref node);

/* Whether SPIR-V has no other way to say this if, so that it must stay bare. */
bool ir_if_must_stay_bare(const struct ir_module *module, ir_node_ref node);

/* Whether `node` is a bare if whose condition is a constant that takes the jump. */
bool ir_if_always_jumps(const struct ir_module *module, ir_node_ref node);

/* The case that a selector, zero-extended, leads to. */
ir_node_ref ir_switch_find_case(const struct ir_module *module, ir_node_ref node,
                                uint64_t selector);

/* The case that the end of this one falls through to, or 0. */
static inline ir_node_ref ir_case_fallen_to(const struct ir_module *module, ir_node_ref node)
{
    return ir_block_jump(module, ir_node(module, node)->lists[0].last)
               ? 0
               : ir_node(module, node)->next;
}

/* The value of a case at `index`, of ir_case_value_count(). */
static inline uint64_t ir_case_value(const struct ir_module *module, ir_ref op_case, uint32_t index)
{
    const uint32_t *words = ir_operands(module, op_case) + 1 + (size_t)index * 2;
    return words[0] | (uint64_t)words[1] << 32;
}

static inline uint32_t ir_case_value_count(const struct ir_module *module, ir_ref op_case)
{
    return ir_operand_count(module, op_case) / 2;
}

static inline bool ir_case_is_default(const struct ir_module *module, ir_ref op_case)
{
    return ir_operand(module, op_case, 0);
}

#endif
