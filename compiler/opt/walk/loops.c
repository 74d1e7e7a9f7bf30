/* Copies loops. Every slot that the loop may write gets a phi before the body is seen; one that
 * turns out to keep its value becomes a copy of it. */
#include "compiler/ir/decorations.h"
#include "compiler/opt/walk/walker.h"

static void add_header_phi(struct walker *walker, slot_ref slot)
{
    struct ir_module *module = walker->module;
    struct slots *slots = &walker->slots;
    if (ir_inst(module, slots_get(slots, slot)->value)->node == emitter_block(&walker->emitter))
        return;
    ir_ref initial = slots_read(slots, slot);
    ir_ref phi = slots_make_phi(slots, slot, IR_OPERANDS(initial, initial));
    ir_insert(&walker->emitter.builder, phi);
    slots_write(slots, slot, phi);
    *vector_push(module->job, &walker->at.open_phis) = (struct open_phi){slot, phi};
}

static void add_variable_phis(struct walker *walker, const struct variable *variable)
{
    if (!copies_is_place(&walker->copies, variable->inst))
        return;
    slot_ref first;
    uint32_t count =
        places_slots(&walker->places, copies_place(&walker->copies, variable->inst), &first);
    budget_spend(&walker->budget, count);
    if (first + count > slots_end(&walker->slots))
        budget_give_up(&walker->budget, GIVE_UP_INVALID_INPUT);
    for (uint32_t i = 0; i < count; i++)
        add_header_phi(walker, first + i);
}

static void add_private_phis(struct walker *walker, struct span calls)
{
    const struct survey *survey = &walker->survey;
    uint64_t writes = 0;
    for (uint32_t i = calls.first; i < calls.end; i++)
        writes |= survey->functions.items[survey->calls.items[i].callee].private_writes;
    budget_spend(&walker->budget, calls.end - calls.first + (writes ? survey->private_end : 0));
    for (; writes; writes &= writes - 1)
        for (uint32_t i = (uint32_t)__builtin_ctzll(writes); i < survey->private_end; i += 64)
            add_variable_phis(walker, &survey->variables.items[i]);
}

static void add_header_phis(struct walker *walker, ir_node_ref source)
{
    const struct ir_module *module = walker->module;
    const struct survey *survey = &walker->survey;
    const struct variable *variables = survey->variables.items;
    const struct node_facts *facts = &survey->nodes[source];

    ir_node_ref header = ir_node(module, source)->lists[IR_BODY].first;
    slot_ref slot = copies_first_phi_slot(&walker->copies, header);
    ir_for_each_phi(module, header, phi)
        add_header_phi(walker, slot++);

    budget_spend(&walker->budget, facts->writes.end - facts->writes.first);
    for (uint32_t i = facts->writes.first; i < facts->writes.end; i++) {
        struct variable_write write = survey->writes.items[i];
        const struct variable *variable = &variables[write.variable];
        bool begins_inside =
            variable->opening_store && variable->opening_write >= facts->writes.first;
        if (!begins_inside &&
            (!write.parameter || variables[write.parameter].flags & VARIABLE_REWRITTEN))
            add_variable_phis(walker, variable);
    }
    if (!walker->at.function->under_call)
        add_private_phis(walker, facts->calls);
}

/* The one value that a header's phi stands for, or 0. */
static ir_ref only_value(const struct ir_module *module, ir_ref phi)
{
    ir_ref initial = ir_operand(module, phi, 0), next = ir_operand(module, phi, 1);
    if (next == phi || next == initial)
        return initial;
    const struct ir_node *home = ir_node(module, ir_inst(module, next)->node);
    bool is_from_before =
        home->kind != IR_BLOCK ||
        home->block.order < ir_node(module, ir_inst(module, phi)->node)->block.order;
    return ir_op(module, initial) == OpUndef && is_from_before ? next : 0;
}

static void replace_trivial_phi(struct walker *walker, struct open_phi open,
                                struct ir_builder *after_phis)
{
    struct ir_module *module = walker->module;
    ir_ref value = only_value(module, open.phi);
    if (!value)
        return;
    ir_inst(module, open.phi)->op = OpCopyObject;
    ir_inst_resize(module, open.phi, 1)[0] = value;
    ir_move(after_phis, open.phi);
    slots_write(&walker->slots, open.slot, value);
    /* Its users inside the loop could not see through it. */
    const struct slot *slot = slots_get(&walker->slots, open.slot);
    if (ir_has_trait(module, value, OP_CONSTANT)) {
        struct span *users = &walker->late_constant_users;
        users->first = users->end && users->first < open.phi ? users->first : open.phi;
        users->end = (uint32_t)module->inst_count;
    }
    walker->findings.another_round_pays |=
        slot->origin && type_facts_of(&walker->types, slot->type).has_handle;
}

/* Arithmetic that also takes a varying value would lose one instruction at most. */
static bool hangs_on_late_constant(const struct ir_module *module, ir_ref ref)
{
    bool takes_one = false, takes_varying = false;
    ir_for_each_ref(module, ref, index) {
        ir_ref operand = ir_operand(module, ref, index), value = ir_behind_copies(module, operand);
        bool is_constant = ir_has_trait(module, value, OP_CONSTANT);
        takes_one |= is_constant && value != operand;
        takes_varying |= !is_constant;
    }
    unsigned op = ir_op(module, ref);
    return takes_one && op != OpCopyObject && !(takes_varying && op >= OpSNegate && op <= OpDot);
}

bool loops_left_work(const struct walker *walker)
{
    const struct ir_module *module = walker->module;
    struct span users = walker->late_constant_users;
    if (!users.end)
        return false;
    ir_for_each_node(module, IR_FUNCTIONS, node)
        ir_for_each_inst(module, node, ref)
            if (ref >= users.first && ref < users.end && hangs_on_late_constant(module, ref))
                return true;
    return false;
}

/* Whether the list just copied ends in a break that is always taken. */
static bool always_breaks(const struct walker *walker)
{
    const struct ir_module *module = walker->module;
    return ir_if_always_jumps(module, ir_node(module, emitter_block(&walker->emitter))->previous);
}

static void walk_continue_list(struct walker *walker, ir_node_ref source,
                               const struct target *target, size_t first_phi)
{
    struct ir_module *module = walker->module;
    ir_push_continuing(&walker->emitter.builder, target->construct);
    struct scope outer = scope_open(&walker->slots, NULL);
    join_resolve(&walker->slots, target->next_iteration);
    walker->jumps.continue_depth++;
    bool repeats = walk_list(walker, source, IR_CONTINUING) && !always_breaks(walker);
    walker->jumps.continue_depth--;

    for (size_t i = first_phi; repeats && i < walker->at.open_phis.count; i++) {
        struct open_phi open = walker->at.open_phis.items[i];
        ir_ref value = ir_behind_copies(module, slots_read(&walker->slots, open.slot));
        ir_operands(module, open.phi)[1] = value;
    }
    scope_close(&walker->slots, outer);
}

static bool keep_loop(struct walker *walker, ir_node_ref source)
{
    struct emitter *emitter = &walker->emitter;
    ir_node_ref before = emitter_block(emitter);
    ir_ref header = copies_make(&walker->copies, ir_node(walker->module, source)->first);
    ir_node_ref loop = ir_push_construct(&emitter->builder, header);
    emitter_enter_block(emitter, before);
    memory_barrier(&walker->memory);
    size_t first_phi = walker->at.open_phis.count;
    add_header_phis(walker, source);
    struct ir_builder after_phis = emitter->builder;

    struct join exit = join_begin(&walker->slots), next_iteration = exit;
    struct target target = {.construct = loop, .exit = &exit, .next_iteration = &next_iteration};
    jumps_aim(&walker->jumps, source, &target);
    jumps_open_breakable(&walker->jumps, &target);
    struct scope outer = scope_open(&walker->slots, &next_iteration);
    if (walk_list(walker, source, IR_BODY))
        jumps_take(&walker->jumps, OpContinue, &target);
    scope_close(&walker->slots, outer);
    if (next_iteration.live_edge_count)
        walk_continue_list(walker, source, &target, first_phi);

    for (size_t i = first_phi; i < walker->at.open_phis.count; i++)
        replace_trivial_phi(walker, walker->at.open_phis.items[i], &after_phis);
    walker->at.open_phis.count = first_phi;
    return jumps_close_breakable(&walker->jumps, &target);
}

bool walk_loop(struct walker *walker, ir_node_ref source)
{
    const struct ir_node *node = ir_node(walker->module, source);
    copies_add_phi_slots(&walker->copies, node->lists[IR_BODY].first);
    copies_add_phi_slots(&walker->copies, node->lists[IR_CONTINUING].first);
    copies_take_edge(&walker->copies, node->previous);
    struct unrolling plan = unroll_plan(walker, source);
    return plan.trip_count ? unroll_loop(walker, source, plan) : keep_loop(walker, source);
}
