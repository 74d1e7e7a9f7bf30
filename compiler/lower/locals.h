/* Keeping values in local variables. Some types may not be those of a variable as they stand, and
 * are converted on the way in and out. */
#ifndef COMPILER_LOWER_LOCALS_H
#define COMPILER_LOWER_LOCALS_H

#include "compiler/ir/builder.h"

/* Lasts for one step of the pipeline. */
struct locals {
    struct ir_module *module;
    ir_node_ref function; /* Where new variables go; the caller keeps it current. */
    bool has_int8, has_int16, has_float16, has_buffer_pointers, has_workgroup_pointers;
    ir_ref *stored_types; /* By type, as far as they have been asked for. */
    size_t stored_type_count;
};

struct locals locals_for(struct ir_module *module);

/* Whether SPIR-V lets a variable hold the value. */
bool locals_can_hold(struct locals *locals, ir_ref value);

/* A new variable for values like this one. */
ir_ref locals_add(struct locals *locals, ir_ref value);
void locals_store(struct ir_builder *builder, ir_ref variable, ir_ref value);

/* Loads a value like `model`, with its precision and uniformity. */
ir_ref locals_load(struct ir_builder *builder, ir_ref variable, ir_ref model);

/* A new boolean variable, which is set to false at the cursor. */
ir_ref locals_add_flag(struct locals *locals, struct ir_builder *builder);
void locals_set_flag(struct ir_builder *builder, ir_ref flag, bool value);
ir_ref locals_read_flag(struct ir_builder *builder, ir_ref flag);

#endif
