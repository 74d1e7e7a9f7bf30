/* The optimizer's main pass: inlining, promotion of variables, folding, numbering and unrolling,
 * all in one copy of each function. walker.h tells how it works. */
#ifndef COMPILER_OPT_WALK_WALK_H
#define COMPILER_OPT_WALK_WALK_H

#include "compiler/ir/ir.h"

struct walk_policy {
    unsigned passes; /* The shaderd_pass bits that are on. */

    /* Inline only what makes the module smaller, and unroll nothing. */
    bool prefers_size;

    /* Promote variables that hold images, samplers or logical pointers, and split and unroll as far
     * as the size budget goes. Where paths bring different handles, this leaves phis that Vulkan
     * forbids, named after their variables. */
    bool legalizes;
};

/* What a walk saw that it could not do itself. */
struct walk_findings {
    bool another_round_pays;
    bool has_unsplit_aggregates; /* A struct or an array stayed in memory for a part's sake. */
    bool has_indexed_copies;     /* One that is stored whole stayed, being indexed dynamically. */
    bool has_composite_phis;
};

struct walk_findings opt_walk(struct ir_module *module, const struct walk_policy *policy);

#endif
