/* Numbers what is still part of a module, in tree order, leaving out what passes have dropped. */
#ifndef COMPILER_IR_CENSUS_H
#define COMPILER_IR_CENSUS_H

#include "compiler/ir/ir.h"

/* The arrays are in scratch memory. Counts include number 0, which means none. */
struct ir_census {
    ir_node_ref *nodes;     /* By number. */
    uint32_t *node_numbers; /* By node. */
    size_t node_count;

    uint32_t *inst_numbers; /* By instruction; 0 if it is in no list. */
    size_t listed_count;
    size_t inst_count; /* With a copy of its decorations for each that has any. */
    size_t operand_count;
};

/* Leaves instructions unnumbered, and their counts those of the whole module. */
void ir_census_nodes(struct ir_census *census, const struct ir_module *module);

/* Comes after ir_census_nodes(). */
void ir_census_insts(struct ir_census *census, const struct ir_module *module);

/* Moves the module to new arrays that hold nothing else. Its successors stay known. */
void ir_compact(struct ir_module *module);

/* For a pass that is about to grow a module: compacts it, as a step, if what earlier passes left
 * behind could matter. */
void ir_reclaim_memory(struct ir_module *module);

#endif
