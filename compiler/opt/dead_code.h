#ifndef COMPILER_OPT_DEAD_CODE_H
#define COMPILER_OPT_DEAD_CODE_H

#include "compiler/ir/ir.h"

enum dead_code_scope {
    /* Instructions, constructs, functions and globals that no result depends on. Bindings and
     * interface variables stay, so that pipeline layouts still fit. */
    DEAD_CODE_UNUSED,
    /* Functions and globals that no entry point reaches, bindings too. Bodies are left alone. */
    DEAD_CODE_UNREACHED,
};

/* Specialization constants always stay. */
void opt_dead_code(struct ir_module *module, enum dead_code_scope scope);

#endif
