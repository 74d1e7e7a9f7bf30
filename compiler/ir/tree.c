#include "compiler/ir/tree.h"

#include "compiler/ir/types.h"

ir_node_ref ir_node_first_block(const struct ir_module *module, ir_node_ref node)
{
    while (node && ir_node(module, node)->kind != IR_BLOCK)
        node = ir_node(module, node)->lists[0].first;
    return node;
}

ir_node_ref ir_node_last_block(const struct ir_module *module, ir_node_ref node)
{
    while (node && ir_node(module, node)->kind != IR_BLOCK) {
        const struct ir_list *lists = ir_node(module, node)->lists;
        node = lists[1].last ? lists[1].last : lists[0].last;
    }
    return node;
}

ir_node_ref ir_block_next(const struct ir_module *module, ir_node_ref block)
{
    ir_node_ref node = block;
    do
        node = ir_node_walk(module, IR_FUNCTIONS, node);
    while (ir_node(module, node)->kind > IR_BLOCK);
    return ir_node(module, node)->kind == IR_BLOCK ? node : 0;
}

ir_node_ref ir_block_previous(const struct ir_module *module, ir_node_ref block)
{
    for (const struct ir_node *node = ir_node(module, block); node->kind != IR_FUNCTION;
         node = ir_node(module, node->parent)) {
        if (node->previous)
            return ir_node_last_block(module, node->previous);
        if (node->side == 1)
            return ir_node(module, node->parent)->lists[0].last;
    }
    return 0;
}

ir_node_ref ir_node_enclosing(const struct ir_module *module, ir_node_ref node, unsigned kind)
{
    do
        node = ir_node(module, node)->parent;
    while (node && ir_node(module, node)->kind != kind);
    return node;
}

ir_ref ir_function_inst(const struct ir_module *module, ir_node_ref function)
{
    ir_ref ref = ir_node(module, function)->first;
    while (ir_has_trait(module, ref, OP_LINE))
        ref = ir_inst(module, ref)->next;
    return ref;
}

ir_node_ref ir_block_find_successor(const struct ir_module *module, ir_node_ref block)
{
    const struct ir_node *node = ir_node(module, block);
    unsigned last_op = ir_op(module, node->last);
    if (last_op == OpBreak)
        return ir_construct_exit(module, ir_jump_construct(module, node->last));
    if (last_op == OpContinue)
        return ir_node(module, ir_jump_construct(module, node->last))->lists[IR_CONTINUING].first;
    if (op_traits[last_op] & OP_JUMP)
        return 0;
    if (node->next) {
        const struct ir_node *next = ir_node(module, node->next);
        return next->kind == IR_LOOP ? next->lists[IR_BODY].first : 0;
    }
    const struct ir_node *parent = ir_node(module, node->parent);
    if (parent->kind == IR_LOOP)
        return parent->lists[!node->side].first;
    return parent->kind == IR_FUNCTION ? 0 : ir_construct_exit(module, node->parent);
}

ir_ref ir_bare_if_jump(const struct ir_module *module, ir_node_ref node)
{
    const struct ir_node *branch = ir_node(module, node);
    if (branch->kind != IR_IF)
        return 0;
    const struct ir_node *then_block = ir_node(module, branch->lists[IR_THEN].first);
    const struct ir_node *else_block = ir_node(module, branch->lists[IR_ELSE].first);
    if (then_block->next || else_block->next || (then_block->first && else_block->first))
        return 0;
    ir_ref jump = then_block->first | else_block->first;
    unsigned op = ir_op(module, jump);
    return (op == OpBreak || op == OpContinue) && ir_jump_construct(module, jump) != node ? jump
                                                                                          : 0;
}

bool ir_if_must_stay_bare(const struct ir_module *module, ir_node_ref node)
{
    ir_ref jump = ir_bare_if_jump(module, node);
    if (!jump)
        return false;
    const struct ir_node *branch = ir_node(module, node);
    ir_node_ref target = ir_jump_construct(module, jump);
    unsigned kind = ir_node(module, target)->kind;
    return kind == IR_IF || kind == IR_CASE ||
           (kind == IR_LOOP && branch->parent == target && branch->side == IR_CONTINUING);
}

bool ir_if_always_jumps(const struct ir_module *module, ir_node_ref node)
{
    ir_ref jump = ir_bare_if_jump(module, node);
    if (!jump)
        return false;
    unsigned side = ir_node(module, ir_inst(module, jump)->node)->side;
    ir_ref condition = ir_operand(module, ir_node(module, node)->first, 0);
    return ir_op(module, condition) == (side == IR_THEN ? OpConstantTrue : OpConstantFalse);
}

ir_node_ref ir_switch_find_case(const struct ir_module *module, ir_node_ref node, uint64_t selector)
{
    ir_ref header = ir_node(module, node)->first;
    unsigned width = ir_scalar_width(module, ir_type_of(module, ir_operand(module, header, 0)));
    ir_node_ref default_case = 0;
    ir_for_each_child(module, node, 0, each) {
        ir_ref op_case = ir_node(module, each)->first;
        for (uint32_t i = 0; i < ir_case_value_count(module, op_case); i++)
            if (bits_truncate(ir_case_value(module, op_case, i), width) == selector)
                return each;
        if (ir_case_is_default(module, op_case))
            default_case = each;
    }
    return default_case;
}
