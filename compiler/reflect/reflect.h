/* Describes a module's interface. */
#ifndef COMPILER_REFLECT_REFLECT_H
#define COMPILER_REFLECT_REFLECT_H

#include "compiler/ir/ir.h"
#include "shaderd/reflection.h"

/* The structs of include/shaderd/reflection.h. */
struct bytes reflect_module(const struct ir_module *module);

struct bytes reflect_json(struct job *job, const shaderd_reflection *reflection);

#endif
