/* Describes a module's interface. */
#ifndef REFLECT_H
#define REFLECT_H

#include "daemon/compiler/ir/ir.h"
#include "proto/public/reflection.h"

/* The structs of proto/public/reflection.h. May add constants to the module. */
struct bytes reflect_module(struct ir_module *module);

struct bytes reflect_json(struct job *job, const shaderd_reflection *reflection);

#endif
