/* Removes what a driver has no use for. */
#ifndef COMPILER_OPT_STRIP_H
#define COMPILER_OPT_STRIP_H

#include "compiler/ir/ir.h"
#include "shaderd/compile.h"

/* For SHADERD_STRIP and SHADERD_STRIP_NON_SEMANTIC. Runs late: specialization goes by names. */
void opt_strip(struct ir_module *module, uint32_t flags);

void opt_strip_reflection(struct ir_module *module);

#endif
