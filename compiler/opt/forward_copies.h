#ifndef COMPILER_OPT_FORWARD_COPIES_H
#define COMPILER_OPT_FORWARD_COPIES_H

#include "compiler/ir/ir.h"

/* Makes loads from a local copy of read-only memory read the original. Leaves dead code. Returns
 * whether it changed anything. */
bool opt_forward_copies(struct ir_module *module);

#endif
