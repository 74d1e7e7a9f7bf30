/* Serialized IR as input. It becomes SPIR-V again, so that whatever a file holds passes through the
 * one reader, whose guarantees every later step relies on. */
#ifndef COMPILER_SPIRV_FROM_IR_H
#define COMPILER_SPIRV_FROM_IR_H

#include "compiler/ir/ir.h"

static inline bool is_serialized_ir(struct bytes input)
{
    const uint32_t magic = SHADERD_IR_MAGIC;
    return input.size >= sizeof magic && memcmp(input.data, &magic, sizeof magic) == 0;
}

/* The blob may have any alignment and any content. */
struct bytes spirv_from_ir(struct job *job, struct bytes blob);

#endif
