/* SHADERD_OPTIMIZE. */
#ifndef COMPILER_OPT_OPTIMIZE_H
#define COMPILER_OPT_OPTIMIZE_H

#include "compiler/opt/walk/walk.h"

/* Runs rounds of the optimizer while they pay. Each pass is a step of its own, so scratch memory
 * does not last, and neither does the index of any instruction or node. */
void opt_optimize(struct ir_module *module, const struct walk_policy *policy);

#endif
