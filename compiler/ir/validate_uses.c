/* Each instruction stands where its kind may, and uses only what is defined for it there. */
#include "compiler/ir/decorations.h"
#include "compiler/ir/validator.h"

static bool may_stand_in(const struct ir_module *module, ir_ref ref, unsigned kind)
{
    const struct ir_inst *inst = ir_inst(module, ref);
    unsigned traits = op_traits[inst->op];
    switch (inst->op) {
    case OpPhi:
        return kind == IR_BLOCK && (!inst->previous || ir_op(module, inst->previous) == OpPhi);
    case OpFunction:
    case OpFunctionParameter:
        return kind == IR_FUNCTION;
    case OpIf:
    case OpLoop:
    case OpSwitchOn:
    case OpCase:
        return kind > IR_BLOCK;
    case OpBranch:
    case OpBranchConditional:
    case OpSwitch:
        return false;
    default:
        break;
    }
    if (traits & OP_JUMP)
        return kind == IR_BLOCK && !inst->next;
    if (traits & OP_VARIABLE)
        return kind == IR_FUNCTION || inst->node == IR_GLOBALS;
    if (grammar_shapes[inst->op].flags & GRAMMAR_DECLARES)
        return inst->node == IR_GLOBALS;
    if (traits & OP_STRUCTURAL)
        return inst->node < IR_GLOBALS && !(traits & OP_DECORATION);
    return kind != IR_FUNCTION || traits & OP_LINE;
}

static bool fits_grammar(const struct ir_inst *inst)
{
    struct grammar_shape shape = grammar_shapes[inst->op];
    bool has_type = shape.flags & GRAMMAR_HAS_TYPE, has_result = shape.flags & GRAMMAR_HAS_RESULT;
    return has_type == !!inst->type && has_result == !!(inst->flags & IR_HAS_RESULT) &&
           1 + has_type + has_result + inst->operand_count >= shape.min_words;
}

/* SPIR-V lets these name what comes later. */
static bool may_refer_forward(const struct ir_module *module, ir_ref user, ir_ref ref)
{
    const struct ir_inst *inst = ir_inst(module, user);
    unsigned op = ir_op(module, ref);
    return inst->node < IR_GLOBALS || op == OpFunction ||
           (inst->node == IR_GLOBALS && (op == OpTypePointer || op == OpTypeUntypedPointerKHR)) ||
           inst->flags & (IR_DEBUG_INFO | IR_NON_SEMANTIC);
}

/* The block at whose end, or else in which, an operand is read. */
static ir_node_ref block_of_use(const struct ir_module *module, ir_ref user, uint32_t index)
{
    ir_node_ref node = ir_inst(module, user)->node;
    if (ir_op(module, user) == OpPhi)
        return ir_block_predecessors(module, node)[index];
    return ir_node(module, node)->kind > IR_BLOCK ? ir_node(module, node)->previous : node;
}

static void check_local_use(struct validator *validator, ir_ref user, ir_ref ref,
                            ir_node_ref use_block)
{
    const struct ir_module *module = validator->module;
    ir_node_ref home = ir_inst(module, ref)->node;
    if (!validator_require(validator, validator->functions[home] == validator->functions[use_block],
                           user, "it uses a value of another function"))
        return;
    if (ir_node(module, home)->kind != IR_BLOCK || ir_node(module, use_block)->kind != IR_BLOCK)
        return;
    validator_require(validator,
                      !ir_block_is_reachable(module, use_block) ||
                          ir_block_dominates(module, home, use_block),
                      user, "it uses a value whose definition does not dominate it");
    validator_require(validator,
                      ir_op(module, ref) != OpSampledImage || home == ir_inst(module, user)->node,
                      user, "it uses an OpSampledImage of another block");
}

static void check_use(struct validator *validator, ir_ref user, ir_ref ref, ir_node_ref use_block)
{
    const struct ir_module *module = validator->module;
    const uint32_t *positions = validator->positions;
    unsigned op = ir_op(module, user);
    if (!validator_require(validator, positions[ref], user, "it uses what is in no list") ||
        op == OpBreak || op == OpContinue)
        return;
    validator_require(validator,
                      ir_inst(module, ref)->flags & IR_HAS_RESULT ||
                          (op == OpEntryPoint && ir_op(module, ref) == OpEntryName),
                      user, "it uses an instruction that has no result");
    validator_require(validator,
                      positions[ref] < positions[user] || op == OpPhi ||
                          may_refer_forward(module, user, ref),
                      user, "it uses a value that is defined later");
    validator_require(validator,
                      !(ir_inst(module, ref)->flags & (IR_DEBUG_INFO | IR_NON_SEMANTIC)) ||
                          ir_inst(module, user)->flags & (IR_DEBUG_INFO | IR_NON_SEMANTIC),
                      user, "it uses what only debuggers and tools may");
    if (validator->functions[ir_inst(module, ref)->node] && ir_op(module, ref) != OpFunction)
        check_local_use(validator, user, ref, use_block);
}

static void check_decorations(struct validator *validator, ir_ref target)
{
    const struct ir_module *module = validator->module;
    unsigned flags = ir_inst(module, target)->flags;
    ir_for_each_decoration(module, target, ref) {
        unsigned op = ir_op(module, ref);
        validator_require(validator, flags & IR_HAS_RESULT, target,
                          "it is decorated but has no result");
        validator_require(validator,
                          ir_op_is_name(op) || flags & ir_decoration_flag(ir_operand(
                                                           module, ref, ir_op_is_of_member(op))),
                          target, "its flags leave out one of its decorations");
        ir_for_each_ref(module, ref, i)
            validator_require(validator, validator->positions[ir_operand(module, ref, i)], target,
                              "one of its decorations uses what is in no list");
    }
}

void validate_uses(struct validator *validator, ir_ref ref)
{
    const struct ir_module *module = validator->module;
    const struct ir_inst *inst = ir_inst(module, ref);
    if (!validator_require(validator, may_stand_in(module, ref, ir_node(module, inst->node)->kind),
                           ref, "it cannot stand here") ||
        !validator_require(validator, fits_grammar(inst), ref,
                           "its type, result or operands are not those of its opcode"))
        return;
    if (inst->op == OpPhi &&
        !validator_require(validator,
                           inst->operand_count == ir_block_predecessor_count(module, inst->node),
                           ref, "it needs one value for each predecessor"))
        return;
    check_decorations(validator, ref);
    if (inst->type)
        check_use(validator, ref, inst->type, inst->node);
    ir_for_each_ref(module, ref, i)
        check_use(validator, ref, ir_operand(module, ref, i), block_of_use(module, ref, i));
}
