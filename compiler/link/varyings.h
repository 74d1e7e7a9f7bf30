/* Optimizing across the boundaries of a pipeline's stages. */
#ifndef COMPILER_LINK_VARYINGS_H
#define COMPILER_LINK_VARYINGS_H

#include "compiler/ir/ir.h"
#include "compiler/options.h"

/* The modules are in the pipeline's order, each optimized and with one entry point. Fails the job
 * if a stage reads what the one before does not declare. */
void link_varyings(struct ir_module *const *modules, size_t count, const struct options *options);

#endif
