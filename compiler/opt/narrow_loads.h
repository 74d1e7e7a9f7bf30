#ifndef COMPILER_OPT_NARROW_LOADS_H
#define COMPILER_OPT_NARROW_LOADS_H

#include "compiler/ir/ir.h"

/* Where a struct or an array is loaded from read-only memory only to be taken apart, loads each
 * part instead. That takes more instructions, but some drivers would fetch the whole. */
void opt_narrow_loads(struct ir_module *module);

#endif
