/* A module's IR kept outside any arena, to start many compiles from. */
#ifndef COMPILER_PREPARED_H
#define COMPILER_PREPARED_H

#include "compiler/compiler.h"
#include "compiler/ir/ir.h"

struct prepared_module *prepared_module_create(const struct ir_module *module,
                                               const struct options *options);

/* A pipeline's form is just its bundle, and fits any options. */
struct prepared_module *prepared_pipeline_create(struct job *job, struct bytes bundle);

/* Has no data unless it is a pipeline's. */
struct bytes prepared_pipeline(const struct prepared_module *prepared);

/* Initializes `module` as a copy. */
void prepared_module_restore(const struct prepared_module *prepared, struct job *job,
                             struct ir_module *module);

#endif
