#include "compiler/opt/walk/slots.h"

#include "compiler/ir/decorations.h"

struct slot_change {
    slot_ref slot;
    ir_ref value;
    uint32_t logged_in;
};

struct edge {
    uint32_t next; /* Of its join, as an index plus one. */
    uint32_t first_change, changes_end;
};

static struct ir_module *module_of(const struct slots *slots)
{
    return slots->emitter->builder.module;
}

static struct edge *edge_at(const struct slots *slots, uint32_t edge)
{
    return &slots->edges.items[edge - 1];
}

/* Many edges that each see many writes take memory that grows with their product. A vector that has
 * doubled its way up has taken twice its capacity. */
static void spend(struct slots *slots, size_t steps)
{
    struct budget *budget = slots->emitter->budget;
    uint64_t change_words = sizeof(struct slot_change) / sizeof(uint32_t);
    budget->working_words = 2 * (slots->changes.capacity * change_words + slots->rows.capacity);
    budget_spend(budget, steps);
}

void slots_start_function(struct slots *slots)
{
    slots->all.count = slots->log.count = slots->changes.count = slots->edges.count = 0;
    slots->scope = (struct scope){.id = ++slots->last_scope_id};
}

void slots_log(struct slots *slots, slot_ref ref)
{
    struct slot *slot = &slots->all.items[ref];
    *vector_push(module_of(slots)->job, &slots->log) =
        (struct slot_change){ref, slot->value, slot->logged_in};
    slot->logged_in = slots->scope.id;
}

void slots_decorate(const struct slots *slots, slot_ref ref, ir_ref value)
{
    struct ir_module *module = module_of(slots);
    const struct slot *slot = slots_get(slots, ref);
    const struct ir_inst *origin = ir_inst(module, slot->origin);
    if (unlikely(origin->flags & IR_DECORATION_FLAGS))
        ir_decorate_like(module, value, origin->flags);
    else if (unlikely(slots->types->legalizes) && slot->origin &&
             type_facts_of(slots->types, slot->type).has_handle)
        ir_inst(module, value)->decorations = origin->decorations;
}

ir_ref slots_make_phi(struct slots *slots, slot_ref ref, const ir_ref *values, uint32_t count)
{
    struct ir_module *module = module_of(slots);
    ir_ref type = slots_get(slots, ref)->type;
    budget_spend(slots->emitter->budget, INST_WORDS + count);
    slots->made_composite_phi |= ir_member_count(module, type) != 0;
    ir_ref phi = ir_inst_create(module, OpPhi, type, values, count);
    slots_decorate(slots, ref, phi);
    return phi;
}

struct scope scope_open(struct slots *slots, struct join *end)
{
    struct scope outer = slots->scope;
    slots->scope =
        (struct scope){++slots->last_scope_id, slots_end(slots), (uint32_t)slots->log.count, end};
    return outer;
}

void scope_close(struct slots *slots, struct scope outer)
{
    for (; slots->log.count > slots->scope.log_count; slots->log.count--) {
        const struct slot_change *change = vector_last(&slots->log);
        slots->all.items[change->slot].value = change->value;
        slots->all.items[change->slot].logged_in = change->logged_in;
    }
    slots_release(slots, slots->scope.slot_count);
    slots->scope = outer;
}

void join_add_edge(struct slots *slots, struct join *join, ir_node_ref from)
{
    struct job *job = module_of(slots)->job;
    uint32_t first_change = (uint32_t)slots->changes.count;
    spend(slots, slots->log.count - join->log_count);
    for (size_t i = join->log_count; from && i < slots->log.count; i++) {
        slot_ref slot = slots->log.items[i].slot;
        if (slot < join->slot_count)
            *vector_push(job, &slots->changes) =
                (struct slot_change){.slot = slot, .value = slots->all.items[slot].value};
    }

    *vector_push(job, &slots->edges) =
        (struct edge){0, first_change, (uint32_t)slots->changes.count};
    uint32_t edge = (uint32_t)slots->edges.count;
    *(join->last_edge ? &edge_at(slots, join->last_edge)->next : &join->first_edge) = edge;
    join->last_edge = edge;
    join->edge_count++;
    if (from) {
        join->live_edge_count++;
        ir_meet_add(module_of(slots), &join->meet, from);
    }
}

/* Gives each slot that some edge changed a row: the slot, then its value on each edge. */
static void gather_rows(struct slots *slots, const struct join *join)
{
    struct job *job = module_of(slots)->job;
    uint32_t column = 0;
    slots->rows.count = 0;
    for (uint32_t each = join->first_edge; each; each = edge_at(slots, each)->next, column++) {
        const struct edge *edge = edge_at(slots, each);
        for (uint32_t i = edge->first_change; i < edge->changes_end; i++) {
            struct slot_change change = slots->changes.items[i];
            struct slot *slot = &slots->all.items[change.slot];
            if (!slot->row) {
                spend(slots, INST_WORDS + join->edge_count);
                *vector_push(job, &slots->rows) = change.slot;
                slot->row = (uint32_t)slots->rows.count;
                for (uint32_t filled = 0; filled < join->edge_count; filled++)
                    *vector_push(job, &slots->rows) = slot->value;
            }
            slots->rows.items[slot->row + column] = change.value;
        }
    }
}

static ir_ref merge_values(struct slots *slots, slot_ref slot, uint32_t *values, uint32_t count)
{
    struct ir_module *module = module_of(slots);
    ir_ref only = 0;
    bool differ = false, some_undefined = false;
    for (uint32_t i = 0; i < count; i++) {
        values[i] = ir_behind_copies(module, values[i]);
        if (!values[i] || ir_op(module, values[i]) == OpUndef)
            some_undefined = true;
        else if (only && only != values[i])
            differ = true;
        else
            only = values[i];
    }
    if (!differ && (!some_undefined || emitter_can_use(slots->emitter, only)))
        return only;
    for (uint32_t i = 0; some_undefined && i < count; i++)
        values[i] = values[i] ? values[i] : ir_undef(module, slots_get(slots, slot)->type);
    return emit_numbered_in_block(slots->emitter, slots_make_phi(slots, slot, values, count));
}

void join_resolve(struct slots *slots, const struct join *join)
{
    walk_assert(slots->emitter->budget, join->live_edge_count > 0);
    emitter_enter_block(slots->emitter, join->meet.dominator);
    gather_rows(slots, join);
    for (size_t row = 0; row < slots->rows.count; row += join->edge_count + 1) {
        slot_ref slot = slots->rows.items[row];
        slots->all.items[slot].row = 0;
        slots_write(slots, slot,
                    merge_values(slots, slot, &slots->rows.items[row + 1], join->edge_count));
    }

    bool owns_newest_edges = slots->edges.count - (join->first_edge - 1) == join->edge_count;
    if (owns_newest_edges) {
        slots->changes.count = edge_at(slots, join->first_edge)->first_change;
        slots->edges.count = join->first_edge - 1;
    }
}
