/* Checks that a module keeps every rule of the IR. It changes nothing that a pass can see. */
#ifndef COMPILER_IR_VALIDATE_H
#define COMPILER_IR_VALIDATE_H

#include "compiler/ir/ir.h"

/* In scratch memory. */
struct ir_verdict {
    size_t complaint_count;
    const char *first;       /* The first complaint, or NULL. */
    ir_ref first_inst;       /* What that is about, or 0. */
    const char **complaints; /* By instruction; NULL if the lists are too broken to print. */
};

struct ir_verdict ir_validate(struct ir_module *module);

/* For IR as it was read: a complaint is the input's fault, and fails the job. */
void ir_validate_input(struct ir_module *module);

/* For IR that `step` has changed: a complaint is a bug. This prints the IR with each complaint
 * beside its instruction to standard error, and aborts. */
void ir_validate_or_abort(struct ir_module *module, const char *step);

#endif
