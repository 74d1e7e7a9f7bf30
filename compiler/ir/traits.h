/* What the grammar does not say about an opcode. Traits grant permission, so an opcode that nobody
 * classified is taken to read and write all memory, and is never moved, merged or removed. */
#ifndef COMPILER_IR_TRAITS_H
#define COMPILER_IR_TRAITS_H

#include <stdint.h>

#include "formats/grammar/grammar.h"
#include "shaderd/ir_format.h"

enum {
    OpIf = SHADERD_IR_OP_IF,
    OpLoop = SHADERD_IR_OP_LOOP,
    OpSwitchOn = SHADERD_IR_OP_SWITCH,
    OpCase = SHADERD_IR_OP_CASE,
    OpBreak = SHADERD_IR_OP_BREAK,
    OpContinue = SHADERD_IR_OP_CONTINUE,
    OpEntryName = SHADERD_IR_OP_ENTRY_NAME,
};

enum op_trait {
    OP_DELETABLE = 1 << 0,     /* Writes nothing, so it may go when its result is unused. */
    OP_PURE = 1 << 1,          /* Its operands alone decide its result, wherever it stands. */
    OP_SPECULATABLE = 1 << 2,  /* Cheap, and harmless with any operands. */
    OP_COMMUTES = 1 << 3,      /* Its first two operands may change places. */
    OP_COMPONENTWISE = 1 << 4, /* Component i of the result needs only component i of each. */
    OP_ACCESS_CHAIN = 1 << 5,  /* A base pointer and indices into what it points to. */
    OP_TAKES_IMAGE = 1 << 6,   /* May take an OpSampledImage, which must be in the same block. */
    OP_CONSTANT = 1 << 7,      /* A value known now, unlike a specialization constant. */
    OP_JUMP = 1 << 8,          /* Ends a block. */
    OP_ENDS_INVOCATION = 1 << 9,
    OP_LINE = 1 << 10,       /* OpLine or OpNoLine. */
    OP_DECORATION = 1 << 11, /* A name or a decoration. */
    OP_VARIABLE = 1 << 12,
    OP_STRUCTURAL = 1 << 13, /* In SPIR-V it has a fixed place in a module, function or block. */
};

extern const uint16_t op_traits[GRAMMAR_OPCODE_LIMIT];

/* The traits of an instruction of GLSL.std.450. */
unsigned op_glsl_traits(uint32_t number);

#endif
