#ifndef COMPILER_OPT_VECTORIZE_H
#define COMPILER_OPT_VECTORIZE_H

#include "compiler/ir/ir.h"

/* Does with one vector instruction what a front end spelled out for each component, in the blocks
 * that this makes shorter. Every component goes through the same operations as before. Expects no
 * dead code, and returns whether it left some. */
bool opt_vectorize(struct ir_module *module);

#endif
