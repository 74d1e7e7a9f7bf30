/* No valid module has a negative constant as the index of a logical pointer. Specializing and
 * folding can make one, as from `if (wraps) a[i - 1]` in an unrolled loop. */
#ifndef COMPILER_OPT_NEGATIVE_INDICES_H
#define COMPILER_OPT_NEGATIVE_INDICES_H

#include "compiler/ir/ir.h"

/* Gives each such index the unsigned type, which changes nothing: every index counts as signed. */
void opt_hide_negative_indices(struct ir_module *module);

#endif
