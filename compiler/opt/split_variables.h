#ifndef COMPILER_OPT_SPLIT_VARIABLES_H
#define COMPILER_OPT_SPLIT_VARIABLES_H

#include "compiler/ir/ir.h"

/* Gives each used member of a local struct or array a variable of its own, if it is always chosen
 * by a constant. The walk can then promote all but those that are indexed dynamically, however
 * large the whole was. Returns whether any was split. */
bool opt_split_variables(struct ir_module *module);

#endif
