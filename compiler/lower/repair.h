/* What a lowering does before and after it changes control flow, to keep SSA form sound. */
#ifndef COMPILER_LOWER_REPAIR_H
#define COMPILER_LOWER_REPAIR_H

#include "compiler/lower/locals.h"

/* Before: turns the phis of a block whose edges will change into variables. Needs dominance. */
void lower_block_phis(struct locals *locals, ir_node_ref block);

/* The last place where an instruction may go on the way out of a block. That is above a bare if
 * that must stay so, so it may also run when control goes elsewhere. */
struct ir_cursor lower_block_exit(const struct ir_module *module, ir_node_ref block);

enum lower_uses { LOWER_UNDOMINATED_USES, LOWER_USES_ACROSS_BLOCKS };

/* After: gives these uses their value by way of a variable, or by computing it again. */
void lower_uses(struct locals *locals, enum lower_uses which);

/* After: fails the job if new constructs took the nesting past SPIR-V's limit. */
void lower_check_nesting(const struct ir_module *module);

#endif
