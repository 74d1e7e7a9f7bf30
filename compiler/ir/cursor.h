/* A place between two instructions. Every way to name a place reduces to one form, so cursors
 * compare with ir_cursor_equal(). */
#ifndef COMPILER_IR_CURSOR_H
#define COMPILER_IR_CURSOR_H

#include "compiler/ir/tree.h"

struct ir_cursor {
    ir_node_ref node; /* A block, a function's header or a section. */
    ir_ref after;     /* 0 is the node's start. */
};

static inline bool ir_cursor_equal(struct ir_cursor a, struct ir_cursor b)
{
    return a.node == b.node && a.after == b.after;
}

static inline struct ir_cursor ir_before_block(ir_node_ref block)
{
    return (struct ir_cursor){block, 0};
}

/* Also the end of a section or of a function's variables. */
static inline struct ir_cursor ir_after_block(const struct ir_module *module, ir_node_ref block)
{
    return (struct ir_cursor){block, ir_node(module, block)->last};
}

static inline struct ir_cursor ir_before_inst(const struct ir_module *module, ir_ref ref)
{
    return (struct ir_cursor){ir_inst(module, ref)->node, ir_inst(module, ref)->previous};
}

static inline struct ir_cursor ir_after_inst(const struct ir_module *module, ir_ref ref)
{
    return (struct ir_cursor){ir_inst(module, ref)->node, ref};
}

/* `node` is a block, an if, a loop or a switch. */
static inline struct ir_cursor ir_before_node(const struct ir_module *module, ir_node_ref node)
{
    const struct ir_node *at = ir_node(module, node);
    return at->kind == IR_BLOCK ? ir_before_block(node) : ir_after_block(module, at->previous);
}

static inline struct ir_cursor ir_after_node(const struct ir_module *module, ir_node_ref node)
{
    const struct ir_node *at = ir_node(module, node);
    return at->kind == IR_BLOCK ? ir_after_block(module, node) : ir_before_block(at->next);
}

static inline struct ir_cursor ir_before_list(const struct ir_module *module, ir_node_ref parent,
                                              unsigned side)
{
    return ir_before_block(ir_node(module, parent)->lists[side].first);
}

static inline struct ir_cursor ir_after_list(const struct ir_module *module, ir_node_ref parent,
                                             unsigned side)
{
    return ir_after_block(module, ir_node(module, parent)->lists[side].last);
}

static inline struct ir_cursor ir_after_phis(const struct ir_module *module, ir_node_ref block)
{
    struct ir_cursor cursor = ir_before_block(block);
    ir_for_each_phi(module, block, phi)
        cursor.after = phi;
    return cursor;
}

static inline struct ir_cursor ir_before_jump(const struct ir_module *module, ir_node_ref block)
{
    ir_ref jump = ir_block_jump(module, block);
    return jump ? ir_before_inst(module, jump) : ir_after_block(module, block);
}

#endif
