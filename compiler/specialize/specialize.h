/* Specialization: gives specialization constants their values. */
#ifndef COMPILER_SPECIALIZE_SPECIALIZE_H
#define COMPILER_SPECIALIZE_SPECIALIZE_H

#include "compiler/ir/ir.h"
#include "compiler/options.h"

/* Turns those that have a value in the options, with SHADERD_FREEZE_SPECS all, and what is computed
 * from them alone into plain constants. Each keeps its index and its name, and loses its SpecId.
 * Fails the job on a name that the module lacks, or text that is no value of the constant's type.
 * Returns whether any constant changed. */
bool opt_specialize(struct ir_module *module, const struct options *options);

#endif
