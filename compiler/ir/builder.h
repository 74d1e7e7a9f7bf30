/* The one way to add to the IR. A builder inserts at its cursor and leaves the cursor after what
 * it inserted. It keeps the tree well formed; phis are the caller's to keep in step with edges. */
#ifndef COMPILER_IR_BUILDER_H
#define COMPILER_IR_BUILDER_H

#include "compiler/ir/cursor.h"

struct ir_builder {
    struct ir_module *module;
    struct ir_cursor cursor;
};

static inline struct ir_builder ir_builder_at(struct ir_module *module, struct ir_cursor cursor)
{
    return (struct ir_builder){module, cursor};
}

/* Makes room for one instruction, or fails the job if it has more operands than SPIR-V allows. */
void ir_inst_reserve(struct ir_module *module, size_t operand_count);

/* Creates an instruction in no list, whose operands the caller fills in. */
static always_inline ir_ref ir_inst_allocate(struct ir_module *module, unsigned op, ir_ref type,
                                             size_t operand_count, unsigned literal_mask,
                                             unsigned flags)
{
    if (unlikely(module->inst_count == module->inst_capacity || operand_count > IR_MAX_OPERANDS ||
                 operand_count > module->operand_capacity - module->operand_count))
        ir_inst_reserve(module, operand_count);
    module->insts[module->inst_count] = (struct ir_inst){
        .op = (uint16_t)op,
        .operand_count = (uint16_t)operand_count,
        .literal_mask = (uint16_t)literal_mask,
        .flags = (uint16_t)flags,
        .type = type,
        .first_operand = (uint32_t)module->operand_count,
    };
    module->operand_count += operand_count;
    return (ir_ref)module->inst_count++;
}

/* The same, with operands laid out as the opcode usually has them. */
ir_ref ir_inst_create(struct ir_module *module, unsigned op, ir_ref type, const uint32_t *operands,
                      size_t operand_count);

/* A copy in no list, with the same decorations. */
ir_ref ir_inst_clone(struct ir_module *module, ir_ref ref);

/* Gives an instruction room for this many operands, all of which the caller then fills in. */
uint32_t *ir_inst_resize(struct ir_module *module, ir_ref ref, size_t operand_count);

/* Takes back an instruction that was never inserted or used. */
static always_inline void ir_inst_discard(struct ir_module *module, ir_ref ref)
{
    const struct ir_inst *inst = ir_inst(module, ref);
    if (ref + 1 != module->inst_count) {
        module->scattered = true;
        return;
    }
    if (inst->first_operand + inst->operand_count == module->operand_count)
        module->operand_count = inst->first_operand;
    module->inst_count--;
}

/* Links the ends of a run of instructions that are already linked to each other and know their
 * node. */
static always_inline void ir_insert_linked(struct ir_builder *builder, ir_ref first, ir_ref last)
{
    struct ir_module *module = builder->module;
    struct ir_inst *insts = module->insts;
    struct ir_cursor cursor = builder->cursor;
    struct ir_node *node = ir_node(module, cursor.node);

    ir_ref *link = cursor.after ? &insts[cursor.after].next : &node->first;
    ir_ref next = *link;
    *link = first;
    insts[first].previous = cursor.after;
    insts[last].next = next;
    if (unlikely(next)) {
        insts[next].previous = last;
        module->scattered = true;
    } else {
        node->last = last;
        if (unlikely(cursor.after + 1 != first) && cursor.after)
            module->scattered = true;
    }
    builder->cursor.after = last;
}

static always_inline ir_ref ir_insert(struct ir_builder *builder, ir_ref ref)
{
    ir_inst(builder->module, ref)->node = builder->cursor.node;
    ir_insert_linked(builder, ref, ref);
    return ref;
}

static inline ir_ref ir_build(struct ir_builder *builder, unsigned op, ir_ref type,
                              const uint32_t *operands, size_t operand_count)
{
    return ir_insert(builder, ir_inst_create(builder->module, op, type, operands, operand_count));
}

/* Spreads into the `operands, operand_count` of a call. */
#define IR_OPERANDS(...)                                                                           \
    (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)

/* Unlinks an instruction, and returns the place where it was. */
struct ir_cursor ir_inst_remove(struct ir_module *module, ir_ref ref);

/* Like ir_inst_remove(), for when the builder's own cursor may be just after the instruction. */
void ir_remove(struct ir_builder *builder, ir_ref ref);

/* Moves an instruction from its list to the cursor. */
void ir_move(struct ir_builder *builder, ir_ref ref);

/* Adds an empty function node after the others, and puts the cursor in its header. */
ir_node_ref ir_push_function(struct ir_builder *builder);

/* Gives a function a new body of one empty block, and puts the cursor there. */
void ir_push_body(struct ir_builder *builder, ir_node_ref function);

/* Splits the block at the cursor and puts an if, a loop or a switch between the halves, given its
 * OpIf, OpLoop or OpSwitchOn. The cursor moves into the first list; a switch needs a case first. */
ir_node_ref ir_push_construct(struct ir_builder *builder, ir_ref header);

ir_node_ref ir_push_if(struct ir_builder *builder, ir_ref condition);
ir_node_ref ir_push_loop(struct ir_builder *builder);
ir_node_ref ir_push_switch(struct ir_builder *builder, ir_ref selector);

/* Adds a last case, given its OpCase, and puts the cursor in it. */
ir_node_ref ir_push_case(struct ir_builder *builder, ir_node_ref switch_node, ir_ref header);

static inline void ir_push_else(struct ir_builder *builder, ir_node_ref if_node)
{
    builder->cursor = ir_after_list(builder->module, if_node, IR_ELSE);
}

static inline void ir_push_continuing(struct ir_builder *builder, ir_node_ref loop)
{
    builder->cursor = ir_after_list(builder->module, loop, IR_CONTINUING);
}

/* Ends an if, a loop or a switch: the cursor moves to just after it. */
static inline void ir_pop(struct ir_builder *builder, ir_node_ref construct)
{
    builder->cursor = ir_after_node(builder->module, construct);
}

/* `op` is OpBreak or OpContinue. */
ir_ref ir_build_jump(struct ir_builder *builder, unsigned op, ir_node_ref construct);

/* Moves a case to just after another of its switch, or to the front if `previous` is 0. */
void ir_case_move(struct ir_module *module, ir_node_ref case_node, ir_node_ref previous);

/* Takes a function or a case out of its list. */
void ir_node_unlink(struct ir_module *module, ir_node_ref ref);

/* Deletes an if, a loop or a switch with all that is in it. The block after it, which must have no
 * phis, becomes part of the block before it. */
void ir_construct_remove(struct ir_module *module, ir_node_ref construct);

/* Moves a list from one of its blocks on to the cursor, which ends up after it, and leaves that
 * block empty. It must have no phis unless the cursor has only phis before it. */
void ir_move_list_from(struct ir_builder *builder, ir_node_ref first);

static inline void ir_move_list(struct ir_builder *builder, ir_node_ref parent, unsigned side)
{
    ir_move_list_from(builder, ir_node(builder->module, parent)->lists[side].first);
}

#endif
