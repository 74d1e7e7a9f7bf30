#include "compiler/ir/builder.h"

void ir_inst_reserve(struct ir_module *module, size_t operand_count)
{
    if (operand_count > IR_MAX_OPERANDS)
        job_fail(module->job, SHADERD_LIMIT_EXCEEDED,
                 "an instruction would need more than %d operands", IR_MAX_OPERANDS);
    ir_module_reserve(module, 1, operand_count, 0);
}

static unsigned usual_literal_mask(unsigned op)
{
    switch (op) {
    case OpIf:
    case OpSwitchOn:
        return IR_ALL_LITERALS & ~1u;
    case OpLoop:
    case OpCase:
    case OpEntryName:
        return IR_ALL_LITERALS;
    case OpDecorateId:
        return 1;
    default:
        /* A decoration lacks its target. */
        return op_traits[op] & OP_DECORATION ? IR_ALL_LITERALS : grammar_shapes[op].literal_mask;
    }
}

ir_ref ir_inst_create(struct ir_module *module, unsigned op, ir_ref type, const uint32_t *operands,
                      size_t operand_count)
{
    unsigned flags = grammar_shapes[op].flags & GRAMMAR_HAS_RESULT ? IR_HAS_RESULT : 0;
    ir_ref ref = ir_inst_allocate(module, op, type, operand_count, usual_literal_mask(op), flags);
    uint32_t *copy = ir_operands(module, ref);
    for (size_t i = 0; i < operand_count; i++)
        copy[i] = operands[i];
    return ref;
}

ir_ref ir_inst_clone(struct ir_module *module, ir_ref ref)
{
    struct ir_inst inst = *ir_inst(module, ref);
    ir_ref copy = ir_inst_allocate(module, inst.op, inst.type, inst.operand_count,
                                   inst.literal_mask, inst.flags);
    memcpy(ir_operands(module, copy), ir_operands(module, ref),
           inst.operand_count * sizeof(uint32_t));
    ir_inst(module, copy)->decorations = inst.decorations;
    module->scattered |= inst.decorations != 0; /* In a blob, each has a chain of its own. */
    return copy;
}

uint32_t *ir_inst_resize(struct ir_module *module, ir_ref ref, size_t operand_count)
{
    if (operand_count > ir_operand_count(module, ref)) {
        if (operand_count > IR_MAX_OPERANDS ||
            operand_count > module->operand_capacity - module->operand_count)
            ir_inst_reserve(module, operand_count);
        ir_inst(module, ref)->first_operand = (uint32_t)module->operand_count;
        module->operand_count += operand_count;
    }
    ir_inst(module, ref)->operand_count = (uint16_t)operand_count;
    return ir_operands(module, ref);
}

struct ir_cursor ir_inst_remove(struct ir_module *module, ir_ref ref)
{
    struct ir_cursor place = ir_before_inst(module, ref);
    struct ir_inst *inst = ir_inst(module, ref);
    struct ir_node *node = ir_node(module, inst->node);
    *(inst->previous ? &ir_inst(module, inst->previous)->next : &node->first) = inst->next;
    *(inst->next ? &ir_inst(module, inst->next)->previous : &node->last) = inst->previous;
    inst->node = 0;
    module->scattered = true;
    return place;
}

void ir_remove(struct ir_builder *builder, ir_ref ref)
{
    struct ir_cursor place = ir_inst_remove(builder->module, ref);
    if (builder->cursor.after == ref)
        builder->cursor = place;
}

void ir_move(struct ir_builder *builder, ir_ref ref)
{
    ir_remove(builder, ref);
    ir_insert(builder, ref);
}

static void link_node(struct ir_module *module, ir_node_ref ref, ir_node_ref parent, unsigned side,
                      ir_node_ref previous)
{
    struct ir_node *nodes = module->nodes;
    struct ir_list *list = &nodes[parent].lists[side];
    ir_node_ref *link = previous ? &nodes[previous].next : &list->first;
    ir_node_ref next = *link;
    *link = ref;
    *(next ? &nodes[next].previous : &list->last) = ref;
    nodes[ref].side = (uint8_t)side;
    nodes[ref].parent = parent;
    nodes[ref].previous = previous;
    nodes[ref].next = next;
    module->valid_analyses = 0;
}

static ir_node_ref add_node(struct ir_module *module, unsigned kind, ir_node_ref parent,
                            unsigned side, ir_node_ref previous)
{
    if (unlikely(module->node_count == module->node_capacity))
        ir_module_reserve(module, 0, 0, 1);
    ir_node_ref ref = (ir_node_ref)module->node_count++;
    memset(ir_node(module, ref), 0, sizeof(struct ir_node));
    ir_node(module, ref)->kind = (uint8_t)kind;
    link_node(module, ref, parent, side, previous);
    return ref;
}

static ir_node_ref add_after(struct ir_module *module, unsigned kind, ir_node_ref previous)
{
    const struct ir_node *node = ir_node(module, previous);
    return add_node(module, kind, node->parent, node->side, previous);
}

static ir_node_ref add_last(struct ir_module *module, unsigned kind, ir_node_ref parent)
{
    return add_node(module, kind, parent, 0, ir_node(module, parent)->lists[0].last);
}

void ir_node_unlink(struct ir_module *module, ir_node_ref ref)
{
    struct ir_node *nodes = module->nodes, *node = &nodes[ref];
    struct ir_list *list = &nodes[node->parent].lists[node->side];
    *(node->previous ? &nodes[node->previous].next : &list->first) = node->next;
    *(node->next ? &nodes[node->next].previous : &list->last) = node->previous;
    module->valid_analyses = 0;
    module->scattered = true;
}

void ir_case_move(struct ir_module *module, ir_node_ref case_node, ir_node_ref previous)
{
    ir_node_unlink(module, case_node);
    link_node(module, case_node, ir_node(module, case_node)->parent, 0, previous);
}

/* Moves the instructions after `from` in its block to the end of `block`. */
static void move_tail(struct ir_module *module, struct ir_cursor from, ir_node_ref block)
{
    struct ir_builder builder = ir_builder_at(module, ir_after_block(module, block));
    ir_ref ref = from.after ? ir_inst(module, from.after)->next : ir_node(module, from.node)->first;
    for (ir_ref next; ref; ref = next) {
        next = ir_inst(module, ref)->next;
        ir_move(&builder, ref);
    }
}

static ir_node_ref split_block(struct ir_module *module, struct ir_cursor cursor)
{
    ir_node_ref second = add_after(module, IR_BLOCK, cursor.node);
    if (cursor.after != ir_node(module, cursor.node)->last)
        move_tail(module, cursor, second);
    return second;
}

static void join_next_block(struct ir_module *module, ir_node_ref block)
{
    ir_node_ref second = ir_node(module, block)->next;
    move_tail(module, ir_before_block(second), block);
    ir_node_unlink(module, second);
}

ir_node_ref ir_push_function(struct ir_builder *builder)
{
    ir_node_ref function = add_last(builder->module, IR_FUNCTION, IR_FUNCTIONS);
    builder->cursor = ir_before_block(function);
    return function;
}

void ir_push_body(struct ir_builder *builder, ir_node_ref function)
{
    struct ir_list *body = &ir_node(builder->module, function)->lists[IR_BODY];
    builder->module->scattered |= body->first != 0;
    *body = (struct ir_list){0};
    builder->cursor = ir_before_block(add_last(builder->module, IR_BLOCK, function));
}

static void set_header(struct ir_builder *builder, ir_node_ref construct, ir_ref header)
{
    builder->cursor = ir_before_block(construct);
    ir_insert(builder, header);
}

ir_node_ref ir_push_construct(struct ir_builder *builder, ir_ref header)
{
    struct ir_module *module = builder->module;
    unsigned op = ir_op(module, header);
    unsigned kind = op == OpIf ? IR_IF : op == OpLoop ? IR_LOOP : IR_SWITCH;
    split_block(module, builder->cursor);
    ir_node_ref construct = add_after(module, kind, builder->cursor.node);
    set_header(builder, construct, header);
    if (kind != IR_SWITCH) {
        builder->cursor = ir_before_block(add_node(module, IR_BLOCK, construct, 0, 0));
        add_node(module, IR_BLOCK, construct, 1, 0);
    }
    return construct;
}

ir_node_ref ir_push_if(struct ir_builder *builder, ir_ref condition)
{
    return ir_push_construct(builder,
                             ir_inst_create(builder->module, OpIf, 0, IR_OPERANDS(condition, 0)));
}

ir_node_ref ir_push_loop(struct ir_builder *builder)
{
    return ir_push_construct(builder, ir_inst_create(builder->module, OpLoop, 0, IR_OPERANDS(0)));
}

ir_node_ref ir_push_switch(struct ir_builder *builder, ir_ref selector)
{
    return ir_push_construct(
        builder, ir_inst_create(builder->module, OpSwitchOn, 0, IR_OPERANDS(selector, 0)));
}

ir_node_ref ir_push_case(struct ir_builder *builder, ir_node_ref switch_node, ir_ref header)
{
    ir_node_ref case_node = add_last(builder->module, IR_CASE, switch_node);
    set_header(builder, case_node, header);
    ir_push_body(builder, case_node);
    return case_node;
}

ir_ref ir_build_jump(struct ir_builder *builder, unsigned op, ir_node_ref construct)
{
    builder->module->valid_analyses = 0;
    return ir_build(builder, op, 0, IR_OPERANDS(ir_node(builder->module, construct)->first));
}

void ir_construct_remove(struct ir_module *module, ir_node_ref construct)
{
    ir_node_ref before = ir_node(module, construct)->previous;
    ir_node_unlink(module, construct);
    join_next_block(module, before);
}

void ir_move_list_from(struct ir_builder *builder, ir_node_ref first)
{
    struct ir_module *module = builder->module;
    ir_node_ref rest = split_block(module, builder->cursor);
    ir_node_ref last = builder->cursor.node;
    move_tail(module, ir_before_block(first), last);
    for (ir_node_ref node; (node = ir_node(module, first)->next) != 0; last = node) {
        ir_node_unlink(module, node);
        link_node(module, node, ir_node(module, rest)->parent, ir_node(module, rest)->side, last);
    }
    builder->cursor = ir_after_block(module, last);
    join_next_block(module, last);
}
