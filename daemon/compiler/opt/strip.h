/* SHADERD_STRIP. */
#ifndef OPT_STRIP_H
#define OPT_STRIP_H

#include "daemon/compiler/ir/ir.h"

/* Runs last, since specialization goes by names. */
void opt_strip(struct ir_module *module);

#endif
