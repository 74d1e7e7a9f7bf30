/* Redundant loads and stores of what stays in memory.
 *
 * The copy's instructions are numbered in the order they are made, so an index serves as a time.
 * An earlier access still tells a pointer's value if it dominates and nothing that may alias was
 * written since. Whatever is not understood counts as a barrier, and so does a loop's header. */
#ifndef COMPILER_OPT_WALK_MEMORY_H
#define COMPILER_OPT_WALK_MEMORY_H

#include "compiler/opt/walk/emitter.h"
#include "compiler/opt/walk/regions.h"

enum { MEMORY_RECENT_COUNT = 128 };

struct memory {
    struct emitter *emitter;
    struct regions regions;
    bool any_volatile; /* Some global is Volatile or Coherent. */
    ir_ref last_barrier;
    ir_ref last_write[REGION_COUNT], last_read[REGION_COUNT];
    ir_ref any_write, any_read;
    ir_ref recent[MEMORY_RECENT_COUNT]; /* By pointer, modulo the size: its last load or store. */
};

void memory_init(struct memory *memory, struct emitter *emitter, bool any_volatile,
                 bool inputs_change);

/* These take a copy in no list, and insert it if it is needed. */
ir_ref memory_load(struct memory *memory, ir_ref load);
void memory_store(struct memory *memory, ir_ref store);

/* Anything may have been read or written just now. */
static inline void memory_barrier(struct memory *memory)
{
    memory->last_barrier = (ir_ref)memory->emitter->builder.module->inst_count;
}

#endif
