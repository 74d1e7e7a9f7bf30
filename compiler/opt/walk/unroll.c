/* Unrolls small loops that are marked for it and have one exit, a test that constants decide.
 * The count comes from running that test on the header's phis, so a loop that counts in a variable
 * waits for the round after its promotion. */
#include "compiler/ir/types.h"
#include "compiler/opt/access.h"
#include "compiler/opt/walk/rebuild.h"

enum { MAX_TRIPS = 129, MAX_COUNTERS = 8, MAX_EXPRESSION_DEPTH = 4, MAX_OPERANDS = 3 };

struct simulation {
    struct rebuilder *rebuilder;
    uint32_t first_order, last_order; /* Of the loop's blocks. */
    unsigned counter_count;
    ir_ref counters[MAX_COUNTERS]; /* The header's phis that start as constants. */
    ir_ref values[MAX_COUNTERS];
};

static ir_ref if_constant(const struct ir_module *module, ir_ref ref)
{
    return ir_has_trait(module, ref, OP_CONSTANT) ? ref : 0;
}

static bool is_inside(const struct simulation *simulation, ir_ref source)
{
    const struct ir_module *module = simulation->rebuilder->module;
    const struct ir_node *node = ir_node(module, ir_inst(module, source)->node);
    return node->kind == IR_BLOCK && node->block.order >= simulation->first_order &&
           node->block.order <= simulation->last_order;
}

/* The constant that a source value has in this trip, or 0. */
static ir_ref evaluate(const struct simulation *simulation, ir_ref source, unsigned depth)
{
    struct rebuilder *rebuilder = simulation->rebuilder;
    struct ir_module *module = rebuilder->module;
    if (!is_inside(simulation, source))
        return if_constant(module, rebuild_value(rebuilder, source));
    for (unsigned i = 0; i < simulation->counter_count; i++)
        if (simulation->counters[i] == source)
            return simulation->values[i];

    struct ir_inst inst = *ir_inst(module, source);
    if (depth == MAX_EXPRESSION_DEPTH || !(op_traits[inst.op] & OP_PURE) ||
        inst.operand_count > MAX_OPERANDS || inst.flags & IR_OTHER_DECORATION)
        return 0;
    uint32_t operands[MAX_OPERANDS];
    for (uint32_t i = 0; i < inst.operand_count; i++) {
        operands[i] = ir_operand(module, source, i);
        if (!ir_is_literal(&inst, i) &&
            !(operands[i] = evaluate(simulation, operands[i], depth + 1)))
            return 0;
    }
    rebuild_spend(rebuilder, 1);
    ir_ref trial = ir_inst_clone(module, source);
    memcpy(ir_operands(module, trial), operands, inst.operand_count * sizeof *operands);
    ir_ref value = opt_simplify(&rebuilder->simplifier, trial);
    value = value == trial ? 0 : if_constant(module, value);
    ir_inst_discard(module, trial);
    return value;
}

static void find_counters(struct simulation *simulation, ir_node_ref header)
{
    const struct rebuilder *rebuilder = simulation->rebuilder;
    uint32_t slot = rebuilder->phi_slots[header];
    ir_for_each_phi(rebuilder->module, header, phi) {
        ir_ref initial = if_constant(rebuilder->module, rebuilder->slots.items[slot++].value);
        unsigned op = ir_op(rebuilder->module, ir_type_of(rebuilder->module, phi));
        if (initial && (op == OpTypeInt || op == OpTypeFloat) &&
            simulation->counter_count < MAX_COUNTERS) {
            simulation->counters[simulation->counter_count] = phi;
            simulation->values[simulation->counter_count++] = initial;
        }
    }
}

static uint32_t count_trips(struct simulation *simulation, ir_ref condition, bool breaks_if)
{
    const struct ir_module *module = simulation->rebuilder->module;
    for (uint32_t trips = 1; trips <= MAX_TRIPS; trips++) {
        uint64_t outcome;
        if (!ir_constant_bits(module, evaluate(simulation, condition, 0), &outcome))
            return 0;
        if (outcome == breaks_if)
            return trips;
        ir_ref next[MAX_COUNTERS];
        for (unsigned i = 0; i < simulation->counter_count; i++)
            next[i] = evaluate(simulation, ir_operand(module, simulation->counters[i], 1), 0);
        memcpy(simulation->values, next, simulation->counter_count * sizeof *next);
    }
    return 0;
}

uint32_t unroll_plan(struct rebuilder *rebuilder, ir_node_ref source)
{
    const unsigned needed = SHADERD_PASS_UNROLL | SHADERD_PASS_FOLD | SHADERD_PASS_BRANCHES;
    const struct ir_module *module = rebuilder->module;
    const struct ir_node *loop = ir_node(module, source);
    const struct construct_facts *facts = &rebuilder->survey.constructs[source];
    if (!(ir_operand(module, loop->first, 0) & SpvLoopControlUnrollMask) ||
        (rebuilder->passes & needed) != needed)
        return 0;
    /* What is in the way may be gone by the next round. */
    rebuilder->another_round_pays |= rebuilder->is_first_round;

    const struct ir_node *arm = ir_node(module, ir_inst(module, facts->last_jump)->node);
    const struct ir_node *test = ir_node(module, arm->parent);
    if (facts->jump_count != 1 || ir_op(module, facts->last_jump) != OpBreak ||
        test->kind != IR_IF || test->parent != source ||
        rebuilder->survey.constructs[arm->parent].jump_count)
        return 0;

    struct simulation simulation = {
        .rebuilder = rebuilder,
        .first_order = ir_node(module, loop->lists[IR_BODY].first)->block.order,
        .last_order = ir_node(module, loop->lists[IR_CONTINUING].last)->block.order,
    };
    find_counters(&simulation, loop->lists[IR_BODY].first);
    uint32_t trips =
        count_trips(&simulation, ir_operand(module, test->first, 0), arm->side == IR_THEN);
    int64_t growth = (int64_t)facts->size * trips;
    for (uint32_t i = facts->calls.first; i < facts->calls.end; i++) {
        const struct survey *survey = &rebuilder->survey;
        const struct function_facts *callee =
            &survey->functions.items[survey->calls.items[i].callee];
        growth += callee->inlined ? (int64_t)callee->size * trips : 0;
    }
    if (growth > rebuilder->spare_unrolling)
        return 0;
    rebuilder->spare_unrolling -= growth;
    return trips;
}

bool unroll_loop(struct rebuilder *rebuilder, ir_node_ref source, uint32_t trip_count)
{
    struct target target = {.scope = rebuilder->scope.id};
    rebuilder->targets[source] = &target;
    for (uint32_t trip = 0; trip < trip_count; trip++)
        if (!rebuild_list(rebuilder, source, IR_BODY) ||
            !rebuild_list(rebuilder, source, IR_CONTINUING))
            return target.left;
    rebuild_give_up(rebuilder);
}
