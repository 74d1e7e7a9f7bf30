/* Copies loops. Every slot that the loop may write gets a phi before the body is seen; one that
 * turns out to keep its value becomes a copy of it. */
#include "compiler/ir/decorations.h"
#include "compiler/ir/types.h"
#include "compiler/opt/walk/rebuild.h"

/* Leaves the slot and its phi on the stack. */
static void add_header_phi(struct rebuilder *rebuilder, uint32_t index)
{
    struct ir_module *module = rebuilder->module;
    struct slot slot = rebuilder->slots.items[index];
    if (ir_inst(module, slot.value)->node == rebuilder->builder.cursor.node)
        return;
    ir_ref initial = slot_read(rebuilder, index);
    ir_ref phi = ir_build(&rebuilder->builder, OpPhi, slot.type, IR_OPERANDS(initial, initial));
    if (unlikely(slot.flags))
        ir_decorate_like(module, phi, slot.flags);
    slot_write(rebuilder, index, phi);
    stack_push(rebuilder, index);
    stack_push(rebuilder, phi);
}

static void add_variable_phis(struct rebuilder *rebuilder, const struct variable *variable)
{
    uint32_t value = rebuilder->values[variable->inst];
    if (!(value & PLACE_TAG))
        return;
    const struct place *place = &rebuilder->places.items[value - PLACE_TAG];
    uint32_t count = ssa_slot_count(rebuilder, place);
    rebuild_spend(rebuilder, count);
    if (place->slot + count > rebuilder->slots.count)
        rebuild_give_up(rebuilder);
    for (uint32_t i = 0; i < count; i++)
        add_header_phi(rebuilder, place->slot + i);
}

static void add_header_phis(struct rebuilder *rebuilder, ir_node_ref source)
{
    const struct ir_module *module = rebuilder->module;
    const struct survey *survey = &rebuilder->survey;
    const struct variable *variables = survey->variables.items;
    const struct construct_facts *facts = &survey->constructs[source];

    ir_node_ref header = ir_node(module, source)->lists[IR_BODY].first;
    uint32_t slot = rebuilder->phi_slots[header];
    ir_for_each_phi(module, header, phi)
        add_header_phi(rebuilder, slot++);

    rebuild_spend(rebuilder, facts->size);
    for (uint32_t i = facts->writes.first; i < facts->writes.end; i++) {
        struct variable_write write = survey->writes.items[i];
        const struct variable *variable = &variables[write.variable];
        bool begins_inside =
            variable->opening_store && variable->opening_write >= facts->writes.first;
        if (!begins_inside &&
            (!write.parameter || variables[write.parameter].flags & VARIABLE_REWRITTEN))
            add_variable_phis(rebuilder, variable);
    }

    uint64_t private_writes = 0;
    for (uint32_t i = facts->calls.first; !rebuilder->function->under_call && i < facts->calls.end;
         i++)
        private_writes |= survey->functions.items[survey->calls.items[i].callee].private_writes;
    for (; private_writes; private_writes &= private_writes - 1)
        for (uint32_t i = (uint32_t)__builtin_ctzll(private_writes); i < survey->private_end;
             i += 64)
            add_variable_phis(rebuilder, &variables[i]);
}

static void replace_trivial_phi(struct rebuilder *rebuilder, uint32_t slot, ir_ref phi,
                                struct ir_builder *after_phis)
{
    struct ir_module *module = rebuilder->module;
    ir_ref initial = ir_operand(module, phi, 0), next = ir_operand(module, phi, 1);
    if (next != phi && next != initial)
        return;
    ir_inst(module, phi)->op = OpCopyObject;
    ir_inst_resize(module, phi, 1);
    ir_move(after_phis, phi);
    slot_write(rebuilder, slot, initial);
    rebuilder->another_round_pays |= ir_has_trait(module, initial, OP_CONSTANT);
}

/* Whether the list just copied ends in a break that is always taken. */
static bool always_breaks(const struct rebuilder *rebuilder)
{
    const struct ir_module *module = rebuilder->module;
    return ir_if_always_jumps(module, ir_node(module, rebuilder->builder.cursor.node)->previous);
}

static void rebuild_continue_list(struct rebuilder *rebuilder, ir_node_ref source,
                                  const struct target *target, size_t first_phi, size_t phis_end)
{
    struct ir_module *module = rebuilder->module;
    if (target->next_iteration->edge_count == 0)
        return;
    ir_push_continuing(&rebuilder->builder, target->construct);
    struct scope outer = scope_open(rebuilder);
    join_resolve(rebuilder, target->next_iteration);
    rebuilder->continue_depth++;
    if (!rebuild_list(rebuilder, source, IR_CONTINUING))
        rebuild_give_up(rebuilder);
    rebuilder->continue_depth--;

    for (size_t i = first_phi; i < phis_end && !always_breaks(rebuilder); i += 2) {
        ir_ref value = ir_behind_copies(module, slot_read(rebuilder, rebuilder->stack.items[i]));
        ir_operands(module, rebuilder->stack.items[i + 1])[1] = value;
    }
    scope_close(rebuilder, outer);
}

bool rebuild_loop(struct rebuilder *rebuilder, ir_node_ref source)
{
    struct ir_module *module = rebuilder->module;
    const struct ir_node *node = ir_node(module, source);
    phis_add_slots(rebuilder, node->lists[IR_BODY].first);
    phis_add_slots(rebuilder, node->lists[IR_CONTINUING].first);
    phis_leave_block(rebuilder, node->previous);
    uint32_t trip_count = unroll_plan(rebuilder, source);
    if (trip_count)
        return unroll_loop(rebuilder, source, trip_count);

    ir_node_ref before = rebuilder->builder.cursor.node;
    ir_node_ref loop = ir_push_construct(&rebuilder->builder, rebuild_copy(rebuilder, node->first));
    dominators_enter_block(rebuilder, before);
    memory_barrier(rebuilder);
    size_t first_phi = rebuilder->stack.count;
    add_header_phis(rebuilder, source);
    size_t phis_end = rebuilder->stack.count;
    struct ir_builder after_phis = rebuilder->builder;

    struct join exit = join_begin(rebuilder), next_iteration = exit;
    struct target target = {.construct = loop, .exit = &exit, .next_iteration = &next_iteration};
    rebuilder->targets[source] = &target;
    breakable_open(rebuilder, &target);
    struct scope outer = scope_open(rebuilder);
    if (rebuild_list(rebuilder, source, IR_BODY))
        rebuild_jump(rebuilder, OpContinue, &target);
    scope_close(rebuilder, outer);
    rebuild_continue_list(rebuilder, source, &target, first_phi, phis_end);

    for (size_t i = first_phi; i < phis_end; i += 2)
        replace_trivial_phi(rebuilder, rebuilder->stack.items[i], rebuilder->stack.items[i + 1],
                            &after_phis);
    rebuilder->stack.count = first_phi;
    return breakable_close(rebuilder, &target, source);
}
