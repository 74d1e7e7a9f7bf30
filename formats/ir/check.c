/* Checks a blob that may be damaged or made up. What passes keeps every index in bounds and forms
 * a tree, and its records do not claim more of an array than there is, so that whatever walks all
 * of it once takes linear time. */
#include <spirv/unified1/spirv.h>

#include "base/hash.h"
#include "formats/grammar/grammar.h"
#include "formats/ir/blob.h"

enum { FIRST_TREE_NODE = SHADERD_IR_TRAILER + 1 };

uint64_t ir_blob_checksum(const void *data, size_t size_bytes)
{
    const size_t skipped = offsetof(shaderd_ir_header, size_bytes);
    return hash_bytes((const char *)data + skipped, size_bytes - skipped).low;
}

static bool run_fits(uint64_t first, uint64_t count, uint64_t limit)
{
    return first + count <= limit;
}

static bool take_array(uint64_t *end_bytes, shaderd_ir_array array, size_t item_bytes)
{
    bool follows = array.offset_bytes == *end_bytes;
    *end_bytes += (uint64_t)array.count * item_bytes;
    return follows;
}

static bool arrays_are_sound(const shaderd_ir *ir)
{
    static const shaderd_ir_node zeros;
    uint64_t end_bytes = sizeof *ir;
    return take_array(&end_bytes, ir->insts, sizeof(shaderd_ir_inst)) &&
           take_array(&end_bytes, ir->nodes, sizeof(shaderd_ir_node)) &&
           take_array(&end_bytes, ir->operands, sizeof(uint32_t)) &&
           take_array(&end_bytes, ir->edges, sizeof(uint32_t)) && end_bytes == ir->size_bytes &&
           ir->reserved == 0 && ir->insts.count > 0 && ir->nodes.count >= FIRST_TREE_NODE &&
           memcmp(shaderd_ir_get_inst(ir, 0), &zeros, sizeof(shaderd_ir_inst)) == 0 &&
           memcmp(shaderd_ir_get_node(ir, 0), &zeros, sizeof(shaderd_ir_node)) == 0;
}

static bool insts_are_sound(const shaderd_ir *ir)
{
    uint64_t operand_total = 0;
    for (uint32_t inst = 1; inst < ir->insts.count; inst++) {
        const shaderd_ir_inst *record = shaderd_ir_get_inst(ir, inst);
        operand_total += record->operand_count;
        bool known = record->op < GRAMMAR_OPCODE_LIMIT &&
                     (grammar_shapes[record->op].min_words || ir_op_name(record->op));
        if (!known || record->flags > SHADERD_IR_HAS_RESULT || record->type >= ir->insts.count ||
            record->decorations >= ir->insts.count || operand_total > ir->operands.count ||
            !run_fits(record->first_operand, record->operand_count, ir->operands.count))
            return false;
        for (uint32_t i = 0; i < record->operand_count; i++)
            if (shaderd_ir_value(ir, inst, i) >= ir->insts.count)
                return false;
    }
    return true;
}

static bool fields_are_in_bounds(const shaderd_ir *ir, uint32_t index)
{
    const shaderd_ir_node *node = shaderd_ir_get_node(ir, index);
    if (node->parent >= index || node->previous >= index || node->next >= ir->nodes.count ||
        node->side > 1 || !run_fits(node->first_inst, node->inst_count, ir->insts.count))
        return false;
    if (node->kind == SHADERD_IR_BLOCK) {
        const shaderd_ir_block *block = &node->as.block;
        return block->decorations < ir->insts.count && block->dominator < index &&
               run_fits(block->first_edge,
                        (uint64_t)block->predecessor_count + node->successor_count,
                        ir->edges.count);
    }
    for (unsigned side = 0; side < 2; side++)
        if (node->as.lists[side].first >= ir->nodes.count ||
            node->as.lists[side].last >= ir->nodes.count)
            return false;
    return node->successor_count == 0;
}

static bool kind_fits_place(const shaderd_ir *ir, const shaderd_ir_node *node)
{
    unsigned parent_kind = shaderd_ir_get_node(ir, node->parent)->kind;
    if (node->parent < FIRST_TREE_NODE)
        return node->parent == SHADERD_IR_FUNCTIONS && node->kind == SHADERD_IR_FUNCTION;
    if (parent_kind == SHADERD_IR_SWITCH)
        return node->kind == SHADERD_IR_CASE;
    if (!shaderd_ir_is_block(ir, node->previous))
        return node->kind == SHADERD_IR_BLOCK;
    return node->kind >= SHADERD_IR_IF && node->kind <= SHADERD_IR_SWITCH && node->next;
}

/* Adds the nodes of a list to *listed. A node has one parent and one previous, so none can be
 * counted twice. */
static bool list_is_sound(const shaderd_ir *ir, uint32_t parent, unsigned side, uint32_t *listed)
{
    unsigned kind = shaderd_ir_get_node(ir, parent)->kind;
    uint32_t previous = 0;
    shaderd_ir_for_each_child(ir, parent, side, child) {
        const shaderd_ir_node *node = shaderd_ir_get_node(ir, child);
        if (node->parent != parent || node->side != side || node->previous != previous ||
            !kind_fits_place(ir, node))
            return false;
        previous = child;
        ++*listed;
    }
    bool needed =
        kind == SHADERD_IR_IF || kind == SHADERD_IR_LOOP || (kind > SHADERD_IR_LOOP && side == 0);
    return shaderd_ir_children(ir, parent, side).last == previous &&
           (previous ? needed || side == 0 : !needed);
}

static uint32_t next_in_tree(const shaderd_ir *ir, uint32_t index)
{
    uint32_t next = shaderd_ir_children(ir, index, 0).first;
    while (!next && index) {
        const shaderd_ir_node *node = shaderd_ir_get_node(ir, index);
        next =
            node->next || node->side ? node->next : shaderd_ir_children(ir, node->parent, 1).first;
        index = node->parent;
    }
    return next;
}

static bool tree_is_sound(const shaderd_ir *ir)
{
    for (uint32_t index = 1; index < ir->nodes.count; index++) {
        const shaderd_ir_node *node = shaderd_ir_get_node(ir, index);
        bool is_section = node->kind == SHADERD_IR_SECTION && !node->parent && !node->side &&
                          !node->previous && !node->next;
        if (!fields_are_in_bounds(ir, index) || is_section != (index < FIRST_TREE_NODE))
            return false;
    }
    uint32_t listed = FIRST_TREE_NODE;
    for (uint32_t index = 1; index < ir->nodes.count; index++)
        if (!list_is_sound(ir, index, 0, &listed) || !list_is_sound(ir, index, 1, &listed))
            return false;
    if (listed != ir->nodes.count)
        return false;
    uint32_t expected = FIRST_TREE_NODE;
    for (uint32_t index = SHADERD_IR_FUNCTIONS; (index = next_in_tree(ir, index)) != 0;)
        if (index != expected++)
            return false;
    return true;
}

/* What is left of each array for nodes to claim. */
struct allowance {
    int64_t insts, operands, edges;
};

static bool claim_inst(const shaderd_ir *ir, uint32_t inst, struct allowance *left)
{
    left->operands -= shaderd_ir_get_inst(ir, inst)->operand_count;
    return --left->insts >= 0 && left->operands >= 0;
}

static bool claim_decorations(const shaderd_ir *ir, uint32_t first, struct allowance *left)
{
    shaderd_ir_for_each_decoration(ir, first, decoration)
        if (!claim_inst(ir, decoration, left))
            return false;
    return true;
}

static bool claim_edges(const shaderd_ir *ir, shaderd_ir_span blocks, struct allowance *left)
{
    left->edges -= blocks.count;
    for (uint32_t i = 0; i < blocks.count; i++)
        if (blocks.items[i] >= ir->nodes.count || !shaderd_ir_is_block(ir, blocks.items[i]))
            return false;
    return left->edges >= 0;
}

static bool content_is_sound(const shaderd_ir *ir, uint32_t index, struct allowance *left)
{
    static const uint16_t headers[] = {
        [SHADERD_IR_IF] = SHADERD_IR_OP_IF,
        [SHADERD_IR_LOOP] = SHADERD_IR_OP_LOOP,
        [SHADERD_IR_SWITCH] = SHADERD_IR_OP_SWITCH,
        [SHADERD_IR_CASE] = SHADERD_IR_OP_CASE,
    };
    const shaderd_ir_node *node = shaderd_ir_get_node(ir, index);
    const shaderd_ir_block *block = shaderd_ir_get_block(ir, index);
    shaderd_ir_for_each_inst(ir, index, inst) {
        const shaderd_ir_inst *record = shaderd_ir_get_inst(ir, inst);
        if (!claim_inst(ir, inst, left) || !claim_decorations(ir, record->decorations, left) ||
            (record->op == OpPhi && record->operand_count != block->predecessor_count))
            return false;
    }
    if (headers[node->kind])
        return node->inst_count == 1 &&
               shaderd_ir_get_inst(ir, node->first_inst)->op == headers[node->kind];
    return (!block->dominator || shaderd_ir_is_block(ir, block->dominator)) &&
           claim_decorations(ir, block->decorations, left) &&
           claim_edges(ir, shaderd_ir_predecessors(ir, index), left) &&
           claim_edges(ir, shaderd_ir_successors(ir, index), left);
}

static const char *structure_problem(const shaderd_ir *ir)
{
    if (!arrays_are_sound(ir))
        return "the IR is malformed: its arrays do not fit its size";
    if (!insts_are_sound(ir))
        return "the IR is malformed: an instruction is unknown or points outside an array";
    if (!tree_is_sound(ir))
        return "the IR is malformed: its nodes form no control-flow tree";
    struct allowance left = {ir->insts.count, ir->operands.count, ir->edges.count};
    for (uint32_t index = 1; index < ir->nodes.count; index++)
        if (!content_is_sound(ir, index, &left))
            return "the IR is malformed: a node has the wrong instructions or edges";
    return NULL;
}

const char *ir_blob_problem(const void *data, size_t size_bytes)
{
    const shaderd_ir *ir = data;
    uint32_t magic = 0;
    if (size_bytes >= sizeof magic)
        memcpy(&magic, data, sizeof magic);
    if (magic == SpvMagicNumber || magic == __builtin_bswap32(SpvMagicNumber))
        return "this is SPIR-V, not serialized IR; compile it with --emit text to read it";
    if (magic != SHADERD_IR_MAGIC)
        return "this is not serialized IR";
    if ((uintptr_t)data % sizeof(uint64_t))
        return "the IR is not aligned to 8 bytes";
    if (size_bytes < sizeof *ir)
        return "the IR is cut off";
    if (ir->version != SHADERD_IR_VERSION)
        return "the IR has another format version; compile its source again";
    if (size_bytes != ir->size_bytes)
        return size_bytes < ir->size_bytes ? "the IR is cut off" : "other data follows the IR";
    if (ir->checksum != ir_blob_checksum(data, size_bytes))
        return "the IR is damaged: its checksum is wrong";
    return structure_problem(ir);
}
