#ifndef COMPILER_OPT_SPLIT_VARIABLES_H
#define COMPILER_OPT_SPLIT_VARIABLES_H

#include "compiler/ir/ir.h"

/* Gives each used member of a local struct or array a variable of its own, if it is always chosen
 * by a constant. The walk can then promote all but those that are indexed dynamically, however
 * large the whole was. Returns whether any was split. */
bool opt_split_variables(struct ir_module *module);

struct split_order {
    const bool *chosen; /* By instruction. They may be variables of any storage class. */
    /* NULL, or called for each that is split, with a variable or 0 for each member. */
    void (*adopt)(struct ir_module *module, ir_ref whole, const ir_ref *members);
};

/* Takes one level off the chosen variables, whether or not it pays or debug information is lost. */
bool opt_split_chosen_variables(struct ir_module *module, const struct split_order *order);

#endif
