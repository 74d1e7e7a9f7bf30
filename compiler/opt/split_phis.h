/* Gives each member that is extracted from a phi of composites a phi of its own, so that the other
 * members die:
 *
 *     %a = construct %x, %y
 *     %b = construct %z, %w
 *     %p = phi %a, %b           =>      %m = phi %x, %z
 *     %m = extract %p, 0
 */
#ifndef COMPILER_OPT_SPLIT_PHIS_H
#define COMPILER_OPT_SPLIT_PHIS_H

#include "compiler/ir/ir.h"

/* Returns whether it split any. It leaves the old phis, and copies, to opt_dead_code(). */
bool opt_split_phis(struct ir_module *module);

#endif
