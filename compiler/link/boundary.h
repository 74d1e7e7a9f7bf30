/* Where the outputs of one stage meet the inputs of the next. */
#ifndef COMPILER_LINK_BOUNDARY_H
#define COMPILER_LINK_BOUNDARY_H

#include "compiler/ir/builder.h"
#include "compiler/link/demand.h"
#include "compiler/link/interface.h"

/* A new scalar or vector variable on each side, for what is left of a leaf. */
struct piece {
    uint32_t slot, count;
    uint32_t output, input; /* Its first scalar on each side; `input` may be NONE. */
    ir_ref variables[2];    /* The output, then the input. */
};

/* In scratch memory, and no longer true once either module is optimized. */
struct boundary {
    struct interface outputs, inputs;
    struct demand consumer, producer;

    /* The plan. */
    VECTOR(struct piece) pieces;
    uint8_t new_locations[LINK_MAX_LOCATIONS];
};

/* How much a step has left to clear away. */
enum disturbance {
    UNDISTURBED,
    HAS_DEAD_CODE,
    HAS_NEW_CODE,    /* For link_tidy(). */
    NEEDS_OPTIMIZER, /* It has new variables or repeated loads. */
};

/* boundary.c */

/* Finds what the consumer reads, and fails the job if the producer does not declare that. Returns
 * false if the interfaces are not understood, and must stay as they are. */
bool boundary_open(struct boundary *boundary, struct ir_module *producer,
                   struct ir_module *consumer);

/* For when the consumer's code has changed, but scratch memory and its variables have not. */
void boundary_reread_consumer(struct boundary *boundary);

/* Finds what the producer must still compute, and what of that it reads back. */
void boundary_trace_producer(struct boundary *boundary);

/* The scalars of a store that are read by either stage. */
uint64_t boundary_stored_mask(const struct interface *outputs, const struct access *store);

/* propagate.c */

/* Makes the consumer use constants, and one of each set of equal inputs, in place of the others. */
enum disturbance boundary_propagate(struct boundary *boundary);

/* plan.c */

/* Decides what stays, in what pieces and where. Comes after boundary_trace_producer(). */
void boundary_plan(struct boundary *boundary);

/* reshape.c */

/* Carries out the plan on one side. */
enum disturbance boundary_reshape(struct boundary *boundary, struct interface *side);

/* tidy.c */

/* Instructions from `first_new` on are new. Returns whether the optimizer would find more. */
bool link_tidy(struct ir_module *module, ir_ref first_new, unsigned passes);

/* code.c */

/* A pointer to what `indices`, which are values, name in a variable. `vertex` may be 0. */
ir_ref link_build_pointer(struct ir_builder *builder, ir_ref variable, ir_ref vertex,
                          const uint32_t *indices, uint32_t count, ir_ref type);

/* A load or an interpolation like `original`, through another pointer. */
ir_ref link_build_read(struct ir_builder *builder, ir_ref original, ir_ref pointer);

ir_ref link_index_constant(struct ir_module *module, uint32_t index);

/* Makes an instruction a copy of `value`. */
void link_replace_value(struct ir_module *module, ir_ref ref, ir_ref value);

/* Turns the initializers of outputs into stores, and loads of a short array of vertices into a load
 * for each. Returns whether there were any. */
bool link_normalize(struct ir_module *module);

#endif
