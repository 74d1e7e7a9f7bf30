/* Describes a module's interface. */
#ifndef REFLECT_H
#define REFLECT_H

#include "daemon/compiler/ir/ir.h"
#include "proto/public/reflection.h"

/* The structs of proto/public/reflection.h. */
struct bytes reflect_module(const struct ir_module *module);

struct bytes reflect_json(struct job *job, const shaderd_reflection *reflection);

#endif
