#ifndef COMPILER_OPT_ENTRY_H
#define COMPILER_OPT_ENTRY_H

#include "compiler/ir/ir.h"
#include "shaderd/compile.h"

/* Fails the job, with the list of those present, unless exactly one entry point fits. */
void opt_select_entry(struct ir_module *module, const char *name, shaderd_stage stage);

#endif
