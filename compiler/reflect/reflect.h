/* Describes a module's interface. */
#ifndef COMPILER_REFLECT_REFLECT_H
#define COMPILER_REFLECT_REFLECT_H

#include "compiler/ir/ir.h"
#include "shaderd/reflection.h"

/* Where a variable was bound before it was rebound. */
struct reflect_origin {
    ir_ref variable;
    shaderd_reflect_slot slot;
};

struct reflect_subject {
    const struct ir_module *module;
    const struct reflect_origin *origins;
    size_t origin_count;
    bool is_rebound;
};

/* Describes modules together. Those of a pipeline have one entry point each, and get a layout. */
struct bytes reflect_modules(const struct reflect_subject *subjects, size_t count,
                             bool is_pipeline);

/* The structs of include/shaderd/reflection.h. */
struct bytes reflect_module(const struct ir_module *module);

struct bytes reflect_json(struct job *job, const shaderd_reflection *reflection);

#endif
