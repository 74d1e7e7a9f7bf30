#ifndef COMPILER_SPIRV_LABELS_H
#define COMPILER_SPIRV_LABELS_H

#include "compiler/ir/flow.h"

/* How a node is written. The tree has blocks that SPIR-V does without, such as an empty else;
 * a branch to one of those goes straight to where it leads. */
struct label_plan {
    uint32_t label;      /* Of a block; 0 if it is left out. */
    uint32_t exit_label; /* Of the SPIR-V block that branches for it, as a phi must name it. */
    bool is_bare;        /* Of an if: it is written without a merge. */
};

/* Returns a plan for each node, in scratch memory. Labels take ids from *next_id. */
struct label_plan *spirv_plan_labels(struct ir_module *module, uint32_t *next_id);

#endif
