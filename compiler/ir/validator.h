/* What the parts of the validator share. Each part relies on those above it. */
#ifndef COMPILER_IR_VALIDATOR_H
#define COMPILER_IR_VALIDATOR_H

#include "compiler/ir/flow.h"
#include "compiler/ir/validate.h"

struct validator {
    struct ir_module *module;
    struct ir_verdict verdict;
    uint32_t *positions;    /* By instruction: its place in tree order, from 1; 0 if in no list. */
    ir_node_ref *functions; /* By node: the function that it is or is in. */
};

/* Complains about `ref` unless the rule holds, and returns whether it does. */
bool validator_require(struct validator *validator, bool holds, ir_ref ref, const char *complaint);

/* Links, indices and the shape of the tree. Fills in `positions` and `functions`. */
void validate_structure(struct validator *validator);

/* Where jumps stand and lead. */
void validate_jumps(struct validator *validator);

/* Each use against its definition. Needs dominance. */
void validate_uses(struct validator *validator, ir_ref ref);

void validate_typing(struct validator *validator, ir_ref ref);

#endif
