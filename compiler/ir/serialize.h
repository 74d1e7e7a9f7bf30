#ifndef COMPILER_IR_SERIALIZE_H
#define COMPILER_IR_SERIALIZE_H

#include "compiler/ir/ir.h"

/* Writes the blob of include/shaderd/ir_format.h. */
struct bytes ir_serialize(struct ir_module *module);

/* The same for showing IR that may be unsound: a use of what is in no list is written as 0.
 * *blob_refs, in scratch memory, takes each ir_ref to its index in the blob. */
struct bytes ir_serialize_for_display(struct ir_module *module, const uint32_t **blob_refs);

#endif
