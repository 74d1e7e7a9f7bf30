/* The rules of ir.h about where jumps stand and lead, which let any IR be written as SPIR-V. */
#include "compiler/ir/validator.h"

/* The innermost constructs around a node. */
struct surroundings {
    ir_node_ref loop;
    ir_node_ref loop_or_switch;
    uint16_t depth;
    bool in_own_continue_list; /* That of `loop`. */
    bool in_any_continue_list;
};

static struct surroundings inside_parent(const struct ir_node *node, unsigned parent_kind,
                                         struct surroundings around)
{
    if (parent_kind == IR_LOOP || parent_kind == IR_SWITCH)
        around.loop_or_switch = node->parent;
    if (parent_kind == IR_LOOP) {
        around.loop = node->parent;
        around.in_own_continue_list = node->side == IR_CONTINUING;
        around.in_any_continue_list |= around.in_own_continue_list;
    }
    around.depth += parent_kind >= IR_IF && parent_kind <= IR_SWITCH;
    return around;
}

static void check_loop_jump(struct validator *validator, ir_ref jump, struct surroundings around)
{
    const struct ir_module *module = validator->module;
    if (!validator_require(validator, ir_jump_construct(module, jump) == around.loop, jump,
                           "it names another loop than the innermost") ||
        !around.in_own_continue_list)
        return;
    ir_node_ref branch = ir_node(module, ir_inst(module, jump)->node)->parent;
    const struct ir_node *rest = ir_node(module, ir_node(module, branch)->next);
    validator_require(validator,
                      ir_op(module, jump) == OpBreak && ir_bare_if_jump(module, branch) &&
                          ir_node(module, branch)->parent == around.loop && !rest->first &&
                          !rest->next,
                      jump, "only a bare if at its very end may leave a continue list");
}

static void check_jump(struct validator *validator, ir_ref jump, struct surroundings around)
{
    const struct ir_module *module = validator->module;
    const struct ir_node *block = ir_node(module, ir_inst(module, jump)->node);
    validator_require(validator, !block->next, jump, "its block does not end its list");
    if (ir_op(module, jump) != OpBreak && ir_op(module, jump) != OpContinue) {
        validator_require(validator, !around.in_any_continue_list, jump,
                          "it leaves the function from inside a continue list");
        return;
    }
    ir_node_ref target = ir_jump_construct(module, jump);
    unsigned kind = ir_node(module, target)->kind;
    if (kind == IR_LOOP)
        check_loop_jump(validator, jump, around);
    else if (kind == IR_SWITCH)
        validator_require(validator, target == around.loop_or_switch, jump,
                          "it names another switch than the innermost, or crosses a loop");
    else
        validator_require(validator,
                          ir_bare_if_jump(module, block->parent) &&
                              ir_node(module, block->parent)->parent == target,
                          jump,
                          "only a bare if that stands directly in it may leave an if or a case");
}

static void check_cases(struct validator *validator, ir_node_ref node)
{
    const struct ir_module *module = validator->module;
    size_t defaults = 0;
    ir_for_each_child(module, node, 0, each) {
        ir_ref header = ir_node(module, each)->first;
        defaults += ir_case_is_default(module, header);
        validator_require(
            validator,
            ir_operand_count(module, header) % 2 &&
                (ir_case_is_default(module, header) || ir_case_value_count(module, header)),
            header, "it has no values, or half of one");
    }
    validator_require(validator, defaults == 1, ir_node(module, node)->first,
                      "it needs exactly one default");
}

void validate_jumps(struct validator *validator)
{
    const struct ir_module *module = validator->module;
    struct surroundings *around =
        job_scratch_zeroed(module->job, module->node_count * sizeof *around);
    ir_for_each_node(module, IR_FUNCTIONS, ref) {
        const struct ir_node *node = ir_node(module, ref);
        unsigned parent_kind = ir_node(module, node->parent)->kind;
        around[ref] = inside_parent(node, parent_kind, around[node->parent]);
        validator_require(validator, around[ref].depth <= IR_MAX_NESTING, node->first,
                          "it is nested deeper than the limit");
        if (node->kind == IR_SWITCH)
            check_cases(validator, ref);
        else if (node->kind == IR_BLOCK && ir_block_jump(module, ref))
            check_jump(validator, node->last, around[ref]);
        else if (node->kind == IR_BLOCK)
            validator_require(validator, node->next || parent_kind != IR_FUNCTION, node->last,
                              "a function's last block needs a jump");
    }
}
