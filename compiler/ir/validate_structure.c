/* What must hold before the IR can be walked at all: links that agree, indices in bounds, and
 * nodes of the right kinds in the right places. */
#include "compiler/ir/validator.h"

static bool record_is_sound(const struct ir_module *module, ir_ref ref)
{
    const struct ir_inst *inst = ir_inst(module, ref);
    if (inst->op >= GRAMMAR_OPCODE_LIMIT || inst->type >= module->inst_count ||
        inst->decorations >= module->inst_count ||
        (size_t)inst->first_operand + inst->operand_count > module->operand_count)
        return false;
    ir_for_each_ref(module, ref, i)
        if (ir_operand(module, ref, i) >= module->inst_count)
            return false;
    return true;
}

static bool chain_is_sound(const struct ir_module *module, ir_ref ref)
{
    for (size_t steps = 0; ref; ref = ir_inst(module, ref)->decorations)
        if (ref >= module->inst_count || ++steps == module->inst_count ||
            !record_is_sound(module, ref) || !ir_has_trait(module, ref, OP_DECORATION) ||
            ir_inst(module, ref)->node)
            return false;
    return true;
}

static void check_insts(struct validator *validator, ir_node_ref node, uint32_t *position)
{
    const struct ir_module *module = validator->module;
    ir_ref previous = 0;
    ir_for_each_inst(module, node, ref) {
        bool linked = ref < module->inst_count && !validator->positions[ref] &&
                      ir_inst(module, ref)->node == node &&
                      ir_inst(module, ref)->previous == previous;
        if (!validator_require(validator, linked, 0, "a list of instructions is badly linked"))
            return;
        validator->positions[ref] = ++*position;
        if (validator_require(validator, record_is_sound(module, ref), ref,
                              "it holds an index that is out of bounds"))
            validator_require(validator, chain_is_sound(module, ir_inst(module, ref)->decorations),
                              ref, "its chain of decorations is broken");
        validator_require(validator, module->scattered || !previous || ref == previous + 1, ref,
                          "it is out of sequence, but the module is not marked as scattered");
        previous = ref;
    }
    validator_require(validator, ir_node(module, node)->last == previous, previous,
                      "its node has another last instruction");
}

static bool kind_fits_place(const struct ir_module *module, const struct ir_node *node)
{
    if (node->parent <= IR_TRAILER)
        return node->parent == IR_FUNCTIONS && node->kind == IR_FUNCTION;
    if (ir_node(module, node->parent)->kind == IR_SWITCH)
        return node->kind == IR_CASE;
    if (ir_node(module, node->previous)->kind != IR_BLOCK)
        return node->kind == IR_BLOCK;
    return node->kind >= IR_IF && node->kind <= IR_SWITCH && node->next;
}

static void check_list(struct validator *validator, ir_node_ref parent, unsigned side)
{
    const struct ir_module *module = validator->module;
    ir_node_ref previous = 0;
    ir_for_each_child(module, parent, side, child) {
        const struct ir_node *node = ir_node(module, child < module->node_count ? child : 0);
        bool linked = node->parent == parent && node->side == side && node->previous == previous;
        if (!validator_require(validator, linked, 0, "a list of nodes is badly linked"))
            return;
        validator_require(validator, kind_fits_place(module, node), 0,
                          "a node is of the wrong kind for its place");
        validator->functions[child] = parent == IR_FUNCTIONS ? child : validator->functions[parent];
        previous = child;
    }
    unsigned kind = ir_node(module, parent)->kind;
    bool needed = kind == IR_IF || kind == IR_LOOP || (kind > IR_LOOP && side == 0);
    validator_require(validator, ir_node(module, parent)->lists[side].last == previous, 0,
                      "a list of nodes has another last node");
    validator_require(validator, previous ? needed || side == 0 : !needed, 0,
                      "a node has the wrong number of lists");
}

static void check_header(struct validator *validator, ir_node_ref ref)
{
    static const struct {
        uint16_t op, operand_count;
    } headers[] = {
        [IR_IF] = {OpIf, 2},
        [IR_LOOP] = {OpLoop, 1},
        [IR_SWITCH] = {OpSwitchOn, 2},
        [IR_CASE] = {OpCase, 1},
    };
    const struct ir_module *module = validator->module;
    const struct ir_node *node = ir_node(module, ref);
    if (node->kind == IR_FUNCTION)
        validator_require(validator, ir_op(module, ir_function_inst(module, ref)) == OpFunction, 0,
                          "a function does not begin with OpFunction");
    else if (node->kind == IR_BLOCK)
        validator_require(validator, chain_is_sound(module, node->block.decorations), 0,
                          "a block's chain of decorations is broken");
    else if (node->kind != IR_SECTION)
        validator_require(
            validator,
            node->first == node->last && ir_op(module, node->first) == headers[node->kind].op &&
                ir_operand_count(module, node->first) >= headers[node->kind].operand_count,
            node->first, "a construct holds more or less than its own operation");
}

static void check_jump_target(struct validator *validator, ir_ref jump)
{
    const struct ir_module *module = validator->module;
    unsigned op = ir_op(module, jump);
    if (op != OpBreak && op != OpContinue)
        return;
    ir_ref header = ir_operand_count(module, jump) == 1 && !ir_is_literal(ir_inst(module, jump), 0)
                        ? ir_operand(module, jump, 0)
                        : 0;
    unsigned kind =
        validator->positions[header] ? ir_node(module, ir_inst(module, header)->node)->kind : 0;
    validator_require(validator, op == OpBreak ? kind >= IR_IF : kind == IR_LOOP, jump,
                      "it names no construct that it could leave");
}

void validate_structure(struct validator *validator)
{
    const struct ir_module *module = validator->module;
    const size_t *complaints = &validator->verdict.complaint_count;
    static const struct ir_inst nothing;
    validator_require(validator, memcmp(module->insts, &nothing, sizeof nothing) == 0, 0,
                      "instruction 0 was written to");
    uint32_t position = 0;
    for (ir_node_ref section = IR_PREAMBLE; section <= IR_TRAILER; section++) {
        ir_for_each_node(module, section, node) {
            check_insts(validator, node, &position);
            for (unsigned side = 0; side < 2 && ir_node(module, node)->kind != IR_BLOCK; side++)
                check_list(validator, node, side);
            if (!*complaints) {
                check_header(validator, node);
                check_jump_target(validator, ir_node(module, node)->last);
            }
            if (*complaints)
                return;
        }
    }
}
