/* One type of a source language may be several in SPIR-V, one for each layout. */
#ifndef COMPILER_OPT_RESHAPE_H
#define COMPILER_OPT_RESHAPE_H

#include "compiler/ir/builder.h"

/* Whether they are one type, or both structs or both arrays with as many members. */
bool types_have_same_outline(const struct ir_module *module, ir_ref a, ir_ref b);

/* Whether that holds of their members too, and they differ in at most `max_parts` of them. */
bool types_have_same_shape(const struct ir_module *module, ir_ref a, ir_ref b, int max_parts);

/* Takes a value apart and puts it together as a type of the same shape. */
ir_ref reshape_value(struct ir_builder *builder, ir_ref value, ir_ref type);

/* Turns an instruction that is no phi into a copy of `value`, which dead-code elimination skips. */
void replace_with_copy(struct ir_module *module, ir_ref ref, ir_ref value);

#endif
