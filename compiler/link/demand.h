/* Which scalars of each value can affect what a shader does.
 *
 * Demand starts at the instructions that have an effect and flows back to their operands. Those
 * that only move scalars about, or work on each component by itself, pass on no more than they get:
 *
 *     %v = construct %a, %b, %c     .x and .z are demanded, so %b is not
 *     %w = fmul %v, %k              .x and .z
 *     %s = shuffle %w, 0, 2         all of it, since it is stored */
#ifndef COMPILER_LINK_DEMAND_H
#define COMPILER_LINK_DEMAND_H

#include "compiler/link/shapes.h"

/* A mask has a bit for each scalar. A larger value is demanded wholly or not at all. */
enum { DEMAND_MAX_SCALARS = 64 };
#define DEMAND_ALL UINT64_MAX

struct demand {
    struct ir_module *module;
    uint64_t *masks; /* By instruction. */
    VECTOR(ir_ref) pending;
    VECTOR(ir_ref) assemblers; /* Demanded constructs, inserts and shuffles. */
};

/* The instructions for which `is_exempt` is not 0 are not taken to have an effect. */
void demand_init(struct demand *demand, struct ir_module *module, const uint32_t *is_exempt);

/* Neither demand_init() nor demand_add() has its full effect before demand_propagate(). */
void demand_add(struct demand *demand, ir_ref value, uint64_t mask);
void demand_propagate(struct demand *demand);

/* Lets go of the parts of composites that nothing demands, and returns whether there were any. */
bool demand_prune(struct demand *demand);

static inline bool demand_covers(uint64_t mask, uint32_t scalar_count, uint32_t scalar)
{
    return scalar_count > DEMAND_MAX_SCALARS ? mask != 0 : mask >> scalar & 1;
}

#endif
