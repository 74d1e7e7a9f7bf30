/* Removes what dead-code elimination leaves so that pipeline layouts still fit. The arrays here go
 * by instruction, and are true only for global variables. */
#ifndef COMPILER_OPT_UNUSED_H
#define COMPILER_OPT_UNUSED_H

#include "compiler/ir/ir.h"
#include "shaderd/compile.h"

enum {
    OPT_DROP_FLAGS = SHADERD_DROP_UNUSED | SHADERD_DROP_UNUSED_OUTPUTS | SHADERD_DROP_UNUSED_SPECS,
};

/* Drops what the flags ask for, and the types and constants that served only that. */
void opt_drop_unused(struct ir_module *module, uint32_t flags);

/* Whether a global variable has an effect even if no code uses it. */
bool variable_matters_unused(const struct ir_module *module, ir_ref variable);

/* Takes each of the `candidates` off the lists of the entry points that do not reach it, and leaves
 * it a candidate only if no code uses it. Returns whether any is left. */
bool opt_find_unused_variables(struct ir_module *module, bool *candidates);

/* For variables that no code uses. Entry points, debug information and decorations let go of
 * them; their types are left to opt_dead_code(). */
void opt_remove_variables(struct ir_module *module, const bool *goes);

#endif
