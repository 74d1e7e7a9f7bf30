/* SHADERD_STRIP. */
#ifndef COMPILER_OPT_STRIP_H
#define COMPILER_OPT_STRIP_H

#include "compiler/ir/ir.h"

/* Runs last, since specialization goes by names. */
void opt_strip(struct ir_module *module);

#endif
