/* SPIR-V to IR and back. */
#ifndef COMPILER_SPIRV_SPIRV_H
#define COMPILER_SPIRV_SPIRV_H

#include "compiler/ir/ir.h"

enum { SPIRV_HEADER_WORDS = 5, SPIRV_MAX_ID_BOUND = 4194303 };

/* Initializes `module`. It is no validator: it refuses only what the IR cannot hold. */
void spirv_read(struct job *job, const void *bytes, size_t size_bytes, struct ir_module *module);

/* Ids run from 1 without gaps. */
struct bytes spirv_write(struct ir_module *module);

/* The same module, with the ids of stable_ids.h. */
struct bytes spirv_write_with_stable_ids(struct ir_module *module);

#endif
