/* Passes that reach NIR's narrower form. Each takes any valid IR and leaves valid IR, and in this
 * order none brings back what an earlier one removed. All keep the order in which the
 * shader's own instructions run, so a value can always be handed on through a local variable. */
#ifndef COMPILER_LOWER_LOWER_H
#define COMPILER_LOWER_LOWER_H

#include "compiler/ir/ir.h"

/* A function that returns early goes inside a switch, and its returns become breaks. */
void lower_returns(struct ir_module *module);

/* Each switch becomes a ladder of ifs with a fall-through flag. */
void lower_switch(struct ir_module *module);

/* Phis, and values that are used outside their block, become local variables. */
void lower_phis(struct ir_module *module);

/* Each continue list moves into a flag-guarded if at the top of its loop. */
void lower_continue(struct ir_module *module);

/* For the reader alone, whose tree may at first have breaks that leave several switches. */
void lower_far_breaks(struct ir_module *module);

#endif
