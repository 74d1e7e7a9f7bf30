/* SSA construction and dominance for the copy, kept up as it is built.
 *
 * Each list is a scope that logs the old value of every slot it writes. An edge records the slots
 * logged since its construct began; the join compares those across its edges. Closing a scope
 * undoes its log, so the next arm starts from the same values. */
#include "compiler/ir/decorations.h"
#include "compiler/opt/walk/rebuild.h"

struct slot_change {
    uint32_t slot;
    ir_ref value;
    uint32_t logged_in;
};

/* Edges are named by their index plus one. */
struct edge {
    uint32_t next;
    struct span changes;
    bool is_return;
};

uint32_t slot_add(struct rebuilder *rebuilder, ir_ref type, unsigned flags)
{
    *vector_push(rebuilder->module->job, &rebuilder->slots) =
        (struct slot){.type = type, .flags = flags & (IR_RELAXED | IR_NON_UNIFORM)};
    return (uint32_t)rebuilder->slots.count - 1;
}

void slot_write(struct rebuilder *rebuilder, uint32_t index, ir_ref value)
{
    struct slot *slot = &rebuilder->slots.items[index];
    if (index < rebuilder->scope.slot_count && slot->logged_in != rebuilder->scope.id) {
        *vector_push(rebuilder->module->job, &rebuilder->log) =
            (struct slot_change){index, slot->value, slot->logged_in};
        slot->logged_in = rebuilder->scope.id;
    }
    slot->value = value;
}

ir_ref slot_read(struct rebuilder *rebuilder, uint32_t index)
{
    const struct slot *slot = &rebuilder->slots.items[index];
    return likely(slot->value) ? slot->value : ir_undef(rebuilder->module, slot->type);
}

struct scope scope_open(struct rebuilder *rebuilder)
{
    struct scope outer = rebuilder->scope;
    rebuilder->scope = (struct scope){++rebuilder->last_scope, (uint32_t)rebuilder->slots.count,
                                      (uint32_t)rebuilder->log.count};
    return outer;
}

void scope_close(struct rebuilder *rebuilder, struct scope outer)
{
    for (; rebuilder->log.count > rebuilder->scope.log_count; rebuilder->log.count--) {
        const struct slot_change *change = vector_last(&rebuilder->log);
        rebuilder->slots.items[change->slot].value = change->value;
        rebuilder->slots.items[change->slot].logged_in = change->logged_in;
    }
    rebuilder->slots.count = rebuilder->scope.slot_count;
    rebuilder->scope = outer;
}

void dominators_move_to(struct rebuilder *rebuilder, ir_node_ref block)
{
    const struct ir_node *nodes = rebuilder->module->nodes;
    size_t steps = 0;
    for (ir_node_ref each = block; !rebuild_dominates(rebuilder, each); steps++) {
        rebuilder->dominators.items[nodes[each].block.depth] = each;
        each = nodes[each].block.dominator;
    }
    rebuilder->dominators.count = nodes[block].block.depth + 1;
    rebuild_spend(rebuilder, steps);
}

void dominators_enter_block(struct rebuilder *rebuilder, ir_node_ref dominator)
{
    struct job *job = rebuilder->module->job;
    if (!rebuilder->dominators.count)
        *vector_push(job, &rebuilder->dominators) = 0;
    dominators_move_to(rebuilder, dominator);
    struct ir_block *block = &ir_node(rebuilder->module, rebuilder->builder.cursor.node)->block;
    block->dominator = dominator;
    block->depth = (uint32_t)rebuilder->dominators.count;
    *vector_push(job, &rebuilder->dominators) = rebuilder->builder.cursor.node;
}

/* The lowest block that dominates both the cursor and `block`, which may be 0. */
ir_node_ref dominators_meet(const struct rebuilder *rebuilder, ir_node_ref block)
{
    if (!block)
        return *vector_last(&rebuilder->dominators);
    while (!rebuild_dominates(rebuilder, block))
        block = ir_node(rebuilder->module, block)->block.dominator;
    return block;
}

struct join join_begin(const struct rebuilder *rebuilder)
{
    return (struct join){.slot_count = (uint32_t)rebuilder->slots.count,
                         .log_count = (uint32_t)rebuilder->log.count};
}

void join_add_edge(struct rebuilder *rebuilder, struct join *join, bool is_return)
{
    struct job *job = rebuilder->module->job;
    struct span changes = {.first = (uint32_t)rebuilder->changes.count};
    rebuild_spend(rebuilder, rebuilder->log.count - join->log_count);
    for (size_t i = join->log_count; i < rebuilder->log.count; i++) {
        uint32_t slot = rebuilder->log.items[i].slot;
        if (slot < join->slot_count)
            *vector_push(job, &rebuilder->changes) =
                (struct slot_change){.slot = slot, .value = rebuilder->slots.items[slot].value};
    }
    changes.end = (uint32_t)rebuilder->changes.count;

    *vector_push(job, &rebuilder->edges) = (struct edge){0, changes, is_return};
    uint32_t edge = (uint32_t)rebuilder->edges.count;
    *(join->last_edge ? &rebuilder->edges.items[join->last_edge - 1].next : &join->first_edge) =
        edge;
    join->last_edge = edge;
    join->edge_count++;
    join->dominator = dominators_meet(rebuilder, join->dominator);
}

/* Operands of 0 are undefined. */
static ir_ref build_phi(struct rebuilder *rebuilder, ir_ref type, unsigned flags, uint32_t *values,
                        uint32_t count)
{
    struct ir_module *module = rebuilder->module;
    for (uint32_t i = 0; i < count; i++)
        values[i] = values[i] ? values[i] : ir_undef(module, type);
    ir_ref phi = ir_inst_create(module, OpPhi, type, values, count);
    if (unlikely(flags))
        ir_decorate_like(module, phi, flags);
    return numbering_insert_in_block(rebuilder, phi);
}

static ir_ref merge_values(struct rebuilder *rebuilder, const struct slot *slot, uint32_t *values,
                           uint32_t count)
{
    ir_ref only = 0;
    bool differ = false, some_undefined = false;
    for (uint32_t i = 0; i < count; i++) {
        values[i] = ir_behind_copies(rebuilder->module, values[i]);
        if (!values[i] || ir_op(rebuilder->module, values[i]) == OpUndef)
            some_undefined = true;
        else if (only && only != values[i])
            differ = true;
        else
            only = values[i];
    }
    if (!differ && (!some_undefined || rebuild_is_available(rebuilder, only)))
        return only;
    return build_phi(rebuilder, slot->type, slot->flags, values, count);
}

/* Leaves on the stack a row for each slot that some edge changed: the slot, then its values. */
static void gather_rows(struct rebuilder *rebuilder, const struct join *join)
{
    uint32_t column = 0;
    for (uint32_t edge = join->first_edge; edge; edge = rebuilder->edges.items[edge - 1].next) {
        struct span changes = rebuilder->edges.items[edge - 1].changes;
        for (uint32_t i = changes.first; i < changes.end; i++) {
            struct slot_change change = rebuilder->changes.items[i];
            struct slot *slot = &rebuilder->slots.items[change.slot];
            if (!slot->row) {
                rebuild_spend(rebuilder, join->edge_count);
                stack_push(rebuilder, change.slot);
                slot->row = (uint32_t)rebuilder->stack.count;
                for (uint32_t each = 0; each < join->edge_count; each++)
                    stack_push(rebuilder, slot->value);
            }
            rebuilder->stack.items[slot->row + column] = change.value;
        }
        column++;
    }
}

void join_resolve(struct rebuilder *rebuilder, const struct join *join)
{
    dominators_enter_block(rebuilder, join->dominator);
    size_t first_row = rebuilder->stack.count;
    gather_rows(rebuilder, join);
    for (size_t row = first_row; row < rebuilder->stack.count; row += join->edge_count + 1) {
        uint32_t *words = &rebuilder->stack.items[row];
        struct slot *slot = &rebuilder->slots.items[words[0]];
        slot->row = 0;
        slot_write(rebuilder, words[0], merge_values(rebuilder, slot, words + 1, join->edge_count));
    }
    rebuilder->stack.count = first_row;
}

/* A phi that is `value` but on the edges of inlined returns, where nothing will read it. */
ir_ref join_partial_phi(struct rebuilder *rebuilder, const struct join *join, ir_ref value)
{
    size_t first = rebuilder->stack.count;
    rebuild_spend(rebuilder, join->edge_count);
    for (uint32_t edge = join->first_edge; edge; edge = rebuilder->edges.items[edge - 1].next)
        stack_push(rebuilder, rebuilder->edges.items[edge - 1].is_return ? 0 : value);
    rebuilder->stack.count = first;
    const struct ir_inst *inst = ir_inst(rebuilder->module, value);
    return build_phi(rebuilder, inst->type, inst->flags, &rebuilder->stack.items[first],
                     join->edge_count);
}

void phis_add_slots(struct rebuilder *rebuilder, ir_node_ref source_block)
{
    const struct ir_module *module = rebuilder->module;
    rebuilder->phi_slots[source_block] = (uint32_t)rebuilder->slots.count;
    ir_for_each_phi(module, source_block, phi)
        slot_add(rebuilder, ir_type_of(module, phi), ir_inst(module, phi)->flags);
}

void phis_write_slots(struct rebuilder *rebuilder, ir_node_ref source_block, uint32_t edge_index)
{
    const struct ir_module *module = rebuilder->module;
    uint32_t count = 0;
    ir_for_each_phi(module, source_block, phi)
        slot_write(rebuilder, rebuilder->phi_slots[source_block] + count++,
                   rebuild_value(rebuilder, ir_operand(module, phi, edge_index)));
    rebuild_spend(rebuilder, count);
}

void phis_leave_block(struct rebuilder *rebuilder, ir_node_ref source_block)
{
    const struct ir_block *block = &ir_node(rebuilder->module, source_block)->block;
    phis_write_slots(rebuilder, block->successor, block->edge_index);
}
