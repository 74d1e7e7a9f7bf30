/* A module's IR kept outside any arena, to start many compiles from. */
#ifndef COMPILER_PREPARED_H
#define COMPILER_PREPARED_H

#include "compiler/compiler.h"
#include "compiler/ir/ir.h"

struct prepared_module *prepared_module_create(const struct ir_module *module,
                                               const struct options *options);

/* Initializes `module` as a copy. */
void prepared_module_restore(const struct prepared_module *prepared, struct job *job,
                             struct ir_module *module);

#endif
