#ifndef OPT_ENTRY_H
#define OPT_ENTRY_H

#include "daemon/compiler/ir/ir.h"
#include "proto/public/compile.h"

/* Fails the job, with the list of those present, unless exactly one entry point fits. */
void opt_select_entry(struct ir_module *module, const char *name, shaderd_stage stage);

#endif
