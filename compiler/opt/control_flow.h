#ifndef COMPILER_OPT_CONTROL_FLOW_H
#define COMPILER_OPT_CONTROL_FLOW_H

#include "compiler/ir/ir.h"

/* Dissolves switches with one case and loops that run once, turns small ifs into selects, and
 * reshapes loops so that they take fewer blocks. Returns whether it left dead code behind. */
bool opt_control_flow(struct ir_module *module);

#endif
