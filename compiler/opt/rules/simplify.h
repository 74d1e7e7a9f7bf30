/* Rewrites that need only an instruction and the definitions of its operands. */
#ifndef COMPILER_OPT_RULES_SIMPLIFY_H
#define COMPILER_OPT_RULES_SIMPLIFY_H

#include "compiler/ir/ir.h"

enum invariance { INVARIANCE_UNKNOWN, INVARIANCE_ABSENT, INVARIANCE_PRESENT };

struct simplifier {
    struct ir_module *module;
    unsigned passes; /* The shaderd_pass bits that are on. */

    /* Takes a new instruction in no list, simplifies and numbers it, and returns the value that
     * stands for it ahead of the instruction being simplified. */
    ir_ref (*emit)(struct simplifier *simplifier, ir_ref ref);

    /* Sets of widths, which are powers of two. */
    unsigned integer_widths, float_widths; /* The module may have constants of these. */
    unsigned flushing_widths;              /* Some entry point flushes their denormals. */
    unsigned truncating_widths;            /* Some entry point rounds them toward zero. */

    enum invariance invariance; /* Looked up when first needed. */
};

/* Reads what the module's capabilities, execution modes and decorations allow. */
void simplifier_init(struct simplifier *simplifier, struct ir_module *module, unsigned passes,
                     ir_ref (*emit)(struct simplifier *, ir_ref));

/* `ref` is pure and in no list, and its operands are already simplified. Returns a value of the
 * same type that can stand for it, or `ref`, which may have been rewritten in place. */
ir_ref opt_simplify(struct simplifier *simplifier, ir_ref ref);

#endif
