/* Finds the value that the options give to each specialization constant. */
#ifndef COMPILER_SPECIALIZE_VALUES_H
#define COMPILER_SPECIALIZE_VALUES_H

#include "compiler/ir/ir.h"
#include "compiler/options.h"

struct spec_assignment {
    ir_ref constant;
    uint64_t bits;
};

struct spec_assignments {
    struct spec_assignment *items; /* In scratch memory. */
    size_t count;
};

struct spec_assignments spec_values_resolve(struct ir_module *module,
                                            const struct options *options);

/* Reads text as a value of the constant's type, or fails the job and says what would do. */
uint64_t spec_text_parse(const struct ir_module *module, ir_ref constant, uint32_t id,
                         const char *text);

#endif
