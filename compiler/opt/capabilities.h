#ifndef COMPILER_OPT_CAPABILITIES_H
#define COMPILER_OPT_CAPABILITIES_H

#include "compiler/ir/ir.h"

/* Removes capabilities that nothing in the module needs, and the extensions that only they did. */
void opt_trim_capabilities(struct ir_module *module);

#endif
