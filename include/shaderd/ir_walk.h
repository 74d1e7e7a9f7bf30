/* Walking serialized IR in place. Part of shaderd_ir.h.
 *
 * Instructions and nodes go by index, and 0 means none. Every function here takes 0, and answers 0
 * where its question does not apply. Given a checked blob and indices that came from it, none of
 * them reads out of bounds and every traversal ends. */
#ifndef SHADERD_IR_WALK_H
#define SHADERD_IR_WALK_H

#include <stdbool.h>
#include <string.h>

#include "ir_format.h"

/* A blob, by the address of its first byte. */
typedef shaderd_ir_header shaderd_ir;

/* A run of operands or of blocks. */
typedef struct shaderd_ir_span {
    const uint32_t *items;
    uint32_t count;
} shaderd_ir_span;

static inline const void *shaderd_ir_items(const shaderd_ir *ir, shaderd_ir_array array)
{
    return (const char *)ir + array.offset_bytes;
}

static inline shaderd_ir_span shaderd_ir_slice(const shaderd_ir *ir, shaderd_ir_array array,
                                               uint32_t first, uint32_t count)
{
    shaderd_ir_span span = {(const uint32_t *)shaderd_ir_items(ir, array) + first, count};
    return span;
}

/* ---- Instructions ---- */

static inline const shaderd_ir_inst *shaderd_ir_get_inst(const shaderd_ir *ir, uint32_t inst)
{
    return (const shaderd_ir_inst *)shaderd_ir_items(ir, ir->insts) + inst;
}

/* Instruction indices and literals, mixed. */
static inline shaderd_ir_span shaderd_ir_operands(const shaderd_ir *ir, uint32_t inst)
{
    const shaderd_ir_inst *record = shaderd_ir_get_inst(ir, inst);
    return shaderd_ir_slice(ir, ir->operands, record->first_operand, record->operand_count);
}

static inline bool shaderd_ir_is_literal(const shaderd_ir *ir, uint32_t inst, uint32_t index)
{
    return shaderd_ir_get_inst(ir, inst)->literal_mask >> (index < 15 ? index : 15) & 1;
}

/* The instruction that an operand names; 0 if that is a literal or past the last. */
static inline uint32_t shaderd_ir_value(const shaderd_ir *ir, uint32_t inst, uint32_t index)
{
    shaderd_ir_span operands = shaderd_ir_operands(ir, inst);
    bool is_value = index < operands.count && !shaderd_ir_is_literal(ir, inst, index);
    return is_value ? operands.items[index] : 0;
}

/* An operand as a number; 0 past the last. */
static inline uint32_t shaderd_ir_literal(const shaderd_ir *ir, uint32_t inst, uint32_t index)
{
    shaderd_ir_span operands = shaderd_ir_operands(ir, inst);
    return index < operands.count ? operands.items[index] : 0;
}

/* The string that starts at an operand; "" if none ends inside the instruction. */
static inline const char *shaderd_ir_string(const shaderd_ir *ir, uint32_t inst, uint32_t index)
{
    shaderd_ir_span operands = shaderd_ir_operands(ir, inst);
    bool ends = index < operands.count &&
                memchr(operands.items + index, 0, (operands.count - index) * sizeof(uint32_t));
    return ends ? (const char *)(operands.items + index) : "";
}

/* A chain of names and decorations starts at the `decorations` of an instruction or a block. */
static inline uint32_t shaderd_ir_next_decoration(const shaderd_ir *ir, uint32_t decoration)
{
    uint32_t next = shaderd_ir_get_inst(ir, decoration)->decorations;
    return next > decoration ? next : 0;
}

#define shaderd_ir_for_each_decoration(ir, first, decoration)                                      \
    for (uint32_t decoration = (first); decoration;                                                \
         decoration = shaderd_ir_next_decoration(ir, decoration))

/* The debug name of an instruction; "" if it has none. */
static inline const char *shaderd_ir_name(const shaderd_ir *ir, uint32_t inst)
{
    const uint16_t op_name = 5;
    shaderd_ir_for_each_decoration(ir, shaderd_ir_get_inst(ir, inst)->decorations, decoration)
        if (shaderd_ir_get_inst(ir, decoration)->op == op_name)
            return shaderd_ir_string(ir, decoration, 0);
    return "";
}

/* ---- The tree ---- */

/* Its `parent`, `previous` and `next` lead to its neighbours. */
static inline const shaderd_ir_node *shaderd_ir_get_node(const shaderd_ir *ir, uint32_t node)
{
    return (const shaderd_ir_node *)shaderd_ir_items(ir, ir->nodes) + node;
}

static inline bool shaderd_ir_is_block(const shaderd_ir *ir, uint32_t node)
{
    return shaderd_ir_get_node(ir, node)->kind == SHADERD_IR_BLOCK;
}

/* `side` is 0 or 1. */
static inline shaderd_ir_list shaderd_ir_children(const shaderd_ir *ir, uint32_t node,
                                                  unsigned side)
{
    return shaderd_ir_get_node(ir, shaderd_ir_is_block(ir, node) ? 0 : node)->as.lists[side & 1];
}

#define shaderd_ir_for_each_child(ir, parent, side, child)                                         \
    for (uint32_t child = shaderd_ir_children(ir, parent, side).first; child;                      \
         child = shaderd_ir_get_node(ir, child)->next)

#define shaderd_ir_for_each_function(ir, function)                                                 \
    shaderd_ir_for_each_child(ir, SHADERD_IR_FUNCTIONS, 0, function)

/* The instructions of any node, without those of the nodes inside it. */
#define shaderd_ir_for_each_inst(ir, node, inst)                                                   \
    for (uint32_t inst = shaderd_ir_get_node(ir, node)->first_inst,                                \
                  inst##_end = inst + shaderd_ir_get_node(ir, node)->inst_count;                   \
         inst != inst##_end; inst++)

/* A block is its own first and last block; a function without a body has none. */
static inline uint32_t shaderd_ir_first_block(const shaderd_ir *ir, uint32_t node)
{
    while (node && !shaderd_ir_is_block(ir, node))
        node = shaderd_ir_children(ir, node, 0).first;
    return node;
}

static inline uint32_t shaderd_ir_last_block(const shaderd_ir *ir, uint32_t node)
{
    while (node && !shaderd_ir_is_block(ir, node)) {
        uint32_t second = shaderd_ir_children(ir, node, 1).last;
        node = second ? second : shaderd_ir_children(ir, node, 0).last;
    }
    return node;
}

/* The neighbours of a block in tree order; 0 at either end of its function. */
static inline uint32_t shaderd_ir_next_block(const shaderd_ir *ir, uint32_t block)
{
    while (++block < ir->nodes.count && shaderd_ir_get_node(ir, block)->kind >= SHADERD_IR_BLOCK)
        if (shaderd_ir_is_block(ir, block))
            return block;
    return 0;
}

static inline uint32_t shaderd_ir_previous_block(const shaderd_ir *ir, uint32_t block)
{
    while (block-- > 0 && shaderd_ir_get_node(ir, block)->kind >= SHADERD_IR_BLOCK)
        if (shaderd_ir_is_block(ir, block))
            return block;
    return 0;
}

/* Every block inside a function or a construct, in tree order. */
#define shaderd_ir_for_each_block(ir, node, block)                                                 \
    for (uint32_t block = shaderd_ir_first_block(ir, node),                                        \
                  block##_last = shaderd_ir_last_block(ir, node);                                  \
         block && block <= block##_last; block = shaderd_ir_next_block(ir, block))

/* The nearest node of a kind around `node`. */
static inline uint32_t shaderd_ir_enclosing(const shaderd_ir *ir, uint32_t node,
                                            shaderd_ir_node_kind kind)
{
    do
        node = shaderd_ir_get_node(ir, node)->parent;
    while (node && shaderd_ir_get_node(ir, node)->kind != kind);
    return node;
}

/* The construct that the break or continue at the end of a block names. */
static inline uint32_t shaderd_ir_jump_target(const shaderd_ir *ir, uint32_t block)
{
    const shaderd_ir_node *node = shaderd_ir_get_node(ir, block);
    uint32_t last = node->inst_count ? node->first_inst + node->inst_count - 1 : 0;
    uint16_t op = shaderd_ir_get_inst(ir, last)->op;
    if (op != SHADERD_IR_OP_BREAK && op != SHADERD_IR_OP_CONTINUE)
        return 0;
    uint32_t target = node->parent, header = shaderd_ir_value(ir, last, 0);
    while (target && shaderd_ir_get_node(ir, target)->first_inst != header)
        target = shaderd_ir_get_node(ir, target)->parent;
    return target;
}

/* ---- Edges and dominance ---- */

static inline const shaderd_ir_block *shaderd_ir_get_block(const shaderd_ir *ir, uint32_t block)
{
    return &shaderd_ir_get_node(ir, shaderd_ir_is_block(ir, block) ? block : 0)->as.block;
}

/* In tree order, which is also the order of each phi's operands. */
static inline shaderd_ir_span shaderd_ir_predecessors(const shaderd_ir *ir, uint32_t block)
{
    const shaderd_ir_block *record = shaderd_ir_get_block(ir, block);
    return shaderd_ir_slice(ir, ir->edges, record->first_edge, record->predecessor_count);
}

/* Before an if: then and else. Before a switch: its cases in order. Otherwise at most one. */
static inline shaderd_ir_span shaderd_ir_successors(const shaderd_ir *ir, uint32_t block)
{
    const shaderd_ir_block *record = shaderd_ir_get_block(ir, block);
    return shaderd_ir_slice(ir, ir->edges, record->first_edge + record->predecessor_count,
                            shaderd_ir_get_node(ir, block)->successor_count);
}

/* The immediate one; 0 for a function's first block and for one that cannot be reached. */
static inline uint32_t shaderd_ir_dominator(const shaderd_ir *ir, uint32_t block)
{
    return shaderd_ir_get_block(ir, block)->dominator;
}

static inline bool shaderd_ir_is_reachable(const shaderd_ir *ir, uint32_t block)
{
    return shaderd_ir_dominator(ir, block) ||
           (shaderd_ir_is_block(ir, block) &&
            shaderd_ir_get_node(ir, block - 1)->kind == SHADERD_IR_FUNCTION);
}

/* The lowest block that dominates both; 0 if either cannot be reached. This and the next climb the
 * dominator tree, so they take a step for each block between. */
static inline uint32_t shaderd_ir_common_dominator(const shaderd_ir *ir, uint32_t a, uint32_t b)
{
    while (a != b) {
        uint32_t *later = a > b ? &a : &b;
        *later = shaderd_ir_dominator(ir, *later);
    }
    return shaderd_ir_is_reachable(ir, a) ? a : 0;
}

/* A reachable block dominates itself. An unreachable one neither dominates nor is dominated. */
static inline bool shaderd_ir_dominates(const shaderd_ir *ir, uint32_t dominator, uint32_t block)
{
    while (block > dominator)
        block = shaderd_ir_dominator(ir, block);
    return block == dominator && shaderd_ir_is_reachable(ir, block);
}

#endif
