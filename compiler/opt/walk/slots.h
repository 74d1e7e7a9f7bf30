/* Builds SSA form as the copy is written.
 *
 * A *slot* is anything that has a current value at the cursor: a part of a promoted variable, a phi
 * of the source, the result of an inlined call. A store writes the slot and a load reads it, and
 * neither leaves an instruction.
 *
 * A *scope* is a list of the copy, such as an arm. It logs the old value of each older slot that it
 * writes, and closing it undoes the log, so the next arm starts from the same values.
 *
 * A *join* collects the edges that lead to one block. An edge records the slots logged since the
 * join began. Resolving the join gives a phi to each slot on which its edges disagree.
 *
 *     source         call            x    y    log        edges
 *     x = 1; y = 2   slots_write     1    2
 *     if (c) {       join_begin
 *                    scope_open
 *         x = 5      slots_write     5    2    x was 1
 *     }              join_add_edge                        then: x = 5
 *                    scope_close     1    2
 *     else {         scope_open
 *     }              join_add_edge                        else: nothing, so x = 1
 *                    scope_close
 *                    join_resolve    phi  2                    phi(5, 1)
 *
 * The cost follows what was written, not how many slots there are. A loop's header is the one block
 * that comes before one of its edges; loops.c gives it phis ahead of time. */
#ifndef COMPILER_OPT_WALK_SLOTS_H
#define COMPILER_OPT_WALK_SLOTS_H

#include "compiler/ir/flow.h"
#include "compiler/ir/intern.h"
#include "compiler/opt/walk/emitter.h"
#include "compiler/opt/walk/type_facts.h"

typedef uint32_t slot_ref;

struct slot {
    ir_ref value; /* 0 if undefined. */
    ir_ref type;
    ir_ref origin;      /* The instruction whose decorations its phis take, or 0. */
    uint32_t logged_in; /* The scope that last saved its old value. */
    uint32_t row;       /* While a join is resolved: where its values are gathered, plus one. */
};

struct join {
    uint32_t slot_count, log_count; /* As it began. */
    uint32_t first_edge, last_edge; /* Indices plus one. */
    uint32_t edge_count, live_edge_count;
    struct ir_meet meet; /* Of the blocks that they come from. */
};

struct scope {
    uint32_t id, slot_count, log_count;
    struct join *end; /* Where the end of its list leads, if that block takes a join's phis. */
};

struct slot_change;
struct edge;

struct slots {
    struct emitter *emitter;
    struct type_facts *types;
    struct scope scope;
    uint32_t last_scope_id;
    bool made_composite_phi;
    VECTOR(struct slot) all;
    VECTOR(struct slot_change) log;
    VECTOR(struct slot_change) changes; /* Of the edges. */
    VECTOR(struct edge) edges;
    VECTOR(uint32_t) rows;
};

/* Forgets every slot, scope and join. */
void slots_start_function(struct slots *slots);

/* A slot lasts until its scope closes, or until slots_release(). Its value starts undefined. */
static inline slot_ref slots_add(struct slots *slots, ir_ref type, ir_ref origin)
{
    *vector_push(slots->emitter->builder.module->job, &slots->all) =
        (struct slot){.type = type, .origin = origin};
    return (slot_ref)slots->all.count - 1;
}

/* The slot that will be added next. */
static inline slot_ref slots_end(const struct slots *slots)
{
    return (slot_ref)slots->all.count;
}

/* Ends `first` and all later slots, which were added in this scope. */
static inline void slots_release(struct slots *slots, slot_ref first)
{
    slots->all.count = first;
}

static inline const struct slot *slots_get(const struct slots *slots, slot_ref slot)
{
    return &slots->all.items[slot];
}

/* Gives an OpUndef for an undefined slot. */
static inline ir_ref slots_read(const struct slots *slots, slot_ref ref)
{
    const struct slot *slot = slots_get(slots, ref);
    return likely(slot->value) ? slot->value : ir_undef(slots->emitter->builder.module, slot->type);
}

void slots_log(struct slots *slots, slot_ref ref);

static inline void slots_write(struct slots *slots, slot_ref ref, ir_ref value)
{
    if (ref < slots->scope.slot_count && slots->all.items[ref].logged_in != slots->scope.id)
        slots_log(slots, ref);
    slots->all.items[ref].value = value;
}

/* Makes a phi for the slot, in no list. */
ir_ref slots_make_phi(struct slots *slots, slot_ref ref, const ir_ref *values, uint32_t count);

/* Gives a new value of the slot the decorations of its origin. */
void slots_decorate(const struct slots *slots, slot_ref ref, ir_ref value);

/* Returns the scope around it, for scope_close(). `end` may be NULL. */
struct scope scope_open(struct slots *slots, struct join *end);
void scope_close(struct slots *slots, struct scope outer);

/* The join covers the slots that exist now. */
static inline struct join join_begin(const struct slots *slots)
{
    return (struct join){.slot_count = slots_end(slots), .log_count = (uint32_t)slots->log.count};
}

/* An edge with the slots' current values. Edges come in tree order. `from` is 0 for a block that
 * never runs. */
void join_add_edge(struct slots *slots, struct join *join, ir_node_ref from);

/* Starts the cursor's block as the one that the edges lead to. At least one must be live. */
void join_resolve(struct slots *slots, const struct join *join);

#endif
