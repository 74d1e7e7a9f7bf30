/* The steps of compiler.c, for the linker, which takes several modules through them side by side.
 */
#ifndef COMPILER_STEPS_H
#define COMPILER_STEPS_H

#include "compiler/ir/ir.h"
#include "compiler/options.h"

void steps_read(struct job *job, struct bytes input, struct ir_module *module);

/* Selects the entry point, specializes and optimizes. */
void steps_refine(struct ir_module *module, const struct options *options);

/* Optimizes once more. */
void steps_optimize(struct ir_module *module, const struct options *options);

/* For an optimized module: all that is left before the output, but for moving bindings. */
void steps_finish(struct ir_module *module, const struct options *options);

struct bytes steps_emit(struct ir_module *module, const struct options *options);

#endif
