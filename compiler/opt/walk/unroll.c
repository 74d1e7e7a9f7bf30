/* Unrolls loops that are marked for it and have a *counted exit*: a test on every path through the
 * loop, which constants decide. The count comes from running that test on the header's phis, so a
 * loop that counts in a variable waits for the round after its promotion.
 *
 * With no other jump, the trips simply follow each other. Otherwise they stand in a loop that runs
 * once, which the breaks leave, and each stands in a wrapper, which the continues leave. */
#include "compiler/opt/walk/walker.h"
#include "shaderd/compile.h"

enum { MAX_TRIPS = 129, MAX_COUNTERS = 8, MAX_EXPRESSION_DEPTH = 6, MAX_OPERANDS = 3 };

struct simulation {
    struct walker *walker;
    ir_node_ref header;
    uint32_t first_order, last_order; /* Of the loop's blocks. */
    uint32_t max_trips;
    unsigned counter_count;
    ir_ref counters[MAX_COUNTERS]; /* The header's phis that the test depends on. */
    ir_ref values[MAX_COUNTERS];
};

static ir_ref if_constant(const struct ir_module *module, ir_ref ref)
{
    return ir_has_trait(module, ref, OP_CONSTANT) ? ref : 0;
}

static uint32_t order_of(const struct ir_module *module, ir_ref source)
{
    return ir_node(module, ir_inst(module, source)->node)->block.order;
}

static bool is_inside(const struct simulation *simulation, ir_ref source)
{
    const struct ir_module *module = simulation->walker->module;
    return ir_node(module, ir_inst(module, source)->node)->kind == IR_BLOCK &&
           order_of(module, source) >= simulation->first_order &&
           order_of(module, source) <= simulation->last_order;
}

static bool can_evaluate(const struct ir_inst *inst, unsigned depth)
{
    bool is_pure = op_traits[inst->op] & OP_PURE && inst->operand_count <= MAX_OPERANDS;
    return depth < MAX_EXPRESSION_DEPTH && is_pure && !(inst->flags & IR_OTHER_DECORATION);
}

static ir_ref *counter_value(struct simulation *simulation, ir_ref source)
{
    for (unsigned i = 0; i < simulation->counter_count; i++)
        if (simulation->counters[i] == source)
            return &simulation->values[i];
    return NULL;
}

static void add_counter(struct simulation *simulation, ir_ref wanted)
{
    struct walker *walker = simulation->walker;
    slot_ref slot = copies_first_phi_slot(&walker->copies, simulation->header);
    ir_for_each_phi(walker->module, simulation->header, phi) {
        budget_spend(&walker->budget, 1);
        if (phi == wanted) {
            simulation->counters[simulation->counter_count] = phi;
            simulation->values[simulation->counter_count++] =
                if_constant(walker->module, slots_get(&walker->slots, slot)->value);
            return;
        }
        slot++;
    }
}

static void find_counters(struct simulation *simulation, ir_ref source, unsigned depth)
{
    const struct ir_module *module = simulation->walker->module;
    const struct ir_inst *inst = ir_inst(module, source);
    job_check_stack(module->job);
    budget_spend(&simulation->walker->budget, 1);
    if (inst->op == OpPhi && inst->node == simulation->header) {
        if (simulation->counter_count < MAX_COUNTERS && !counter_value(simulation, source))
            add_counter(simulation, source);
    } else if (is_inside(simulation, source) && can_evaluate(inst, depth)) {
        ir_for_each_ref(module, source, index)
            find_counters(simulation, ir_operand(module, source, index), depth + 1);
    }
}

/* The constant that a source value has in this trip, or 0. */
static ir_ref evaluate(struct simulation *simulation, ir_ref source, unsigned depth)
{
    struct walker *walker = simulation->walker;
    struct ir_module *module = walker->module;
    if (!is_inside(simulation, source))
        return if_constant(module, copies_value_at_hand(&walker->copies, source));
    const ir_ref *counter = counter_value(simulation, source);
    if (counter)
        return *counter;

    struct ir_inst inst = *ir_inst(module, source);
    if (!can_evaluate(&inst, depth))
        return 0;
    job_check_stack(module->job);
    uint32_t operands[MAX_OPERANDS];
    for (uint32_t i = 0; i < inst.operand_count; i++) {
        operands[i] = ir_operand(module, source, i);
        if (!ir_is_literal(&inst, i) &&
            !(operands[i] = evaluate(simulation, operands[i], depth + 1)))
            return 0;
    }
    budget_spend(&walker->budget, INST_WORDS);
    ir_ref trial = ir_inst_clone(module, source);
    memcpy(ir_operands(module, trial), operands, inst.operand_count * sizeof *operands);
    ir_ref value = opt_simplify(&walker->emitter.simplifier, trial);
    value = value == trial ? 0 : if_constant(module, value);
    ir_inst_discard(module, trial);
    return value;
}

static ir_ref next_of(const struct simulation *simulation, unsigned counter)
{
    return ir_operand(simulation->walker->module, simulation->counters[counter], 1);
}

static uint32_t count_trips(struct simulation *simulation, ir_ref condition, bool breaks_if)
{
    struct budget *budget = &simulation->walker->budget;
    simulation->counter_count = 0;
    find_counters(simulation, condition, 0);
    for (unsigned i = 0; i < simulation->counter_count; i++)
        find_counters(simulation, next_of(simulation, i), 0);

    for (uint32_t trips = 1; trips <= simulation->max_trips; trips++) {
        uint64_t outcome;
        if (!ir_constant_bits(simulation->walker->module, evaluate(simulation, condition, 0),
                              &outcome))
            return 0;
        if (outcome == breaks_if)
            return trips;
        ir_ref next[MAX_COUNTERS];
        for (unsigned i = 0; i < simulation->counter_count; i++)
            next[i] = evaluate(simulation, next_of(simulation, i), 0);
        memcpy(simulation->values, next, simulation->counter_count * sizeof *next);
    }
    /* The counters' constants were made in vain, and a trip is larger than they are. */
    budget_grow(budget, (uint64_t)simulation->max_trips * INST_WORDS);
    simulation->max_trips = 0;
    return 0;
}

/* The trips until an arm of `test` breaks the loop, or 0 if it is no counted exit. */
static uint32_t trips_until(struct simulation *simulation, ir_node_ref loop, ir_node_ref test)
{
    const struct ir_module *module = simulation->walker->module;
    const struct node_facts *facts = simulation->walker->survey.nodes;
    const struct ir_node *node = ir_node(module, test);
    for (unsigned side = IR_THEN; side <= IR_ELSE && !facts[test].jump_count; side++) {
        ir_ref jump = ir_block_jump(module, node->lists[side].last);
        if (ir_op(module, jump) != OpBreak || ir_jump_construct(module, jump) != loop)
            continue;
        ir_ref first_continue = facts[loop].first_continue;
        bool may_be_skipped = node->side == IR_BODY && first_continue &&
                              order_of(module, first_continue) < order_of(module, jump);
        return may_be_skipped
                   ? 0
                   : count_trips(simulation, ir_operand(module, node->first, 0), side == IR_THEN);
    }
    return 0;
}

static uint64_t size_of_trip(const struct survey *survey, ir_node_ref loop)
{
    const struct node_facts *facts = &survey->nodes[loop];
    uint64_t size = facts->size;
    for (uint32_t i = facts->calls.first; i < facts->calls.end; i++) {
        const struct function_facts *callee =
            &survey->functions.items[survey->calls.items[i].callee];
        size += callee->inlined ? callee->size : 0;
    }
    return size;
}

static bool wants_to_unroll(const struct walker *walker, ir_node_ref loop)
{
    const unsigned needed = SHADERD_PASS_UNROLL | SHADERD_PASS_FOLD | SHADERD_PASS_BRANCHES;
    const struct walk_policy *policy = walker->policy;
    return loop_asks_to_unroll(walker->module, loop) && (policy->passes & needed) == needed &&
           (!policy->prefers_size || policy->legalizes);
}

struct unrolling unroll_plan(struct walker *walker, ir_node_ref source)
{
    const struct ir_module *module = walker->module;
    const struct ir_node *loop = ir_node(module, source);
    struct unrolling plan = {0};
    if (!wants_to_unroll(walker, source))
        return plan;
    /* What is in the way may be gone by the next round. */
    walker->findings.another_round_pays |= !module->optimized;
    if (walker->survey.nodes[source].jump_count > 1 && walker->at.source->keeps_its_edges)
        return plan;

    uint64_t size = size_of_trip(&walker->survey, source);
    uint64_t affordable = walker->budget.spare_growth / size;
    struct simulation simulation = {
        .walker = walker,
        .header = loop->lists[IR_BODY].first,
        .first_order = ir_node(module, loop->lists[IR_BODY].first)->block.order,
        .last_order = ir_node(module, loop->lists[IR_CONTINUING].last)->block.order,
        .max_trips =
            affordable < MAX_TRIPS || walker->policy->legalizes ? (uint32_t)affordable : MAX_TRIPS,
    };
    for (unsigned side = IR_BODY; side <= IR_CONTINUING; side++)
        ir_for_each_child(module, source, side, node)
            if (!plan.trip_count && ir_node(module, node)->kind == IR_IF)
                plan = (struct unrolling){trips_until(&simulation, source, node), side == IR_BODY};
    budget_grow(&walker->budget, size * plan.trip_count);
    return plan;
}

static bool walk_wrapped_body(struct walker *walker, ir_node_ref source, struct target *target)
{
    struct wrapper trip;
    jumps_open_wrapper(&walker->jumps, &trip, WRAPS_TRIP);
    target->trip = &trip;
    walker->at.depth++;
    bool reached_end = walk_list(walker, source, IR_BODY);
    walker->at.depth--;
    target->trip = NULL;
    return jumps_close_wrapper(&walker->jumps, &trip, reached_end);
}

static void walk_trips(struct walker *walker, ir_node_ref source, struct target *target,
                       struct unrolling plan)
{
    jumps_aim(&walker->jumps, source, target);
    bool goes_on = true;
    for (uint32_t trip = 1; goes_on && trip <= plan.trip_count; trip++) {
        bool may_continue = walker->survey.nodes[source].first_continue &&
                            !(trip == plan.trip_count && plan.ends_in_body);
        goes_on = (may_continue ? walk_wrapped_body(walker, source, target)
                                : walk_list(walker, source, IR_BODY)) &&
                  walk_list(walker, source, IR_CONTINUING);
    }
    walk_assert(&walker->budget, !goes_on);
}

bool unroll_loop(struct walker *walker, ir_node_ref source, struct unrolling plan)
{
    struct target target = {.is_unrolled = true, .scope_id = walker->slots.scope.id};
    if (walker->survey.nodes[source].jump_count == 1) {
        walk_trips(walker, source, &target, plan);
        return target.was_left;
    }

    ir_node_ref before = emitter_block(&walker->emitter);
    struct join exit = join_begin(&walker->slots);
    target.exit = &exit;
    target.construct = ir_push_loop(&walker->emitter.builder);
    emitter_enter_block(&walker->emitter, before);
    jumps_open_breakable(&walker->jumps, &target);
    struct scope outer = scope_open(&walker->slots, NULL);
    walk_trips(walker, source, &target, plan);
    scope_close(&walker->slots, outer);
    return jumps_close_breakable(&walker->jumps, &target);
}
