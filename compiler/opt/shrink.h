#ifndef COMPILER_OPT_SHRINK_H
#define COMPILER_OPT_SHRINK_H

#include "compiler/ir/ir.h"

/* Saves bytes among the declarations, which are half of a small module. Returns true, since
 * it leaves dead code. */
bool opt_shrink_declarations(struct ir_module *module);

#endif
