/* A workaround: Mesa 26.2 can crash on a select of access chains from outside its loop, which value
 * numbering makes. */
#ifndef COMPILER_OPT_SELECTED_POINTERS_H
#define COMPILER_OPT_SELECTED_POINTERS_H

#include "compiler/ir/ir.h"

/* Makes each such access chain again in the block of its select. */
void opt_localize_selected_pointers(struct ir_module *module);

#endif
