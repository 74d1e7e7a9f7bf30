/* What the instructions of serialized IR mean. Part of shaderd_ir.h.
 *
 * As in ir_walk.h, every function takes any index from a checked blob, 0 too, and answers 0, false
 * or "" where its question does not apply. */
#ifndef SHADERD_IR_QUERY_H
#define SHADERD_IR_QUERY_H

#include "../shaderd_compiler.h"
#include "ir_walk.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Operations ---- */

/* The groups of SPIR-V's specification: enumerator, name. New ones go at the end. */
#define SHADERD_IR_CLASS_LIST(X)                                                                   \
    X(OTHER, "other")                                                                              \
    X(DEBUG, "debug")                                                                              \
    X(ANNOTATION, "annotation")                                                                    \
    X(EXTENSION, "extension")                                                                      \
    X(MODE_SETTING, "mode-setting")                                                                \
    X(TYPE, "type")                                                                                \
    X(CONSTANT, "constant")                                                                        \
    X(MEMORY, "memory")                                                                            \
    X(FUNCTION, "function")                                                                        \
    X(IMAGE, "image")                                                                              \
    X(CONVERSION, "conversion")                                                                    \
    X(COMPOSITE, "composite")                                                                      \
    X(ARITHMETIC, "arithmetic")                                                                    \
    X(BIT, "bit")                                                                                  \
    X(LOGICAL, "logical")                                                                          \
    X(DERIVATIVE, "derivative")                                                                    \
    X(CONTROL_FLOW, "control-flow")                                                                \
    X(ATOMIC, "atomic")                                                                            \
    X(PRIMITIVE, "primitive")                                                                      \
    X(BARRIER, "barrier")                                                                          \
    X(GROUP, "group")                                                                              \
    X(RAY_TRACING, "ray-tracing")

typedef enum shaderd_ir_class {
#define SHADERD_IR_CLASS_ENUMERATOR(id, name) SHADERD_IR_CLASS_##id,
    SHADERD_IR_CLASS_LIST(SHADERD_IR_CLASS_ENUMERATOR)
#undef SHADERD_IR_CLASS_ENUMERATOR
        SHADERD_IR_CLASS_COUNT
} shaderd_ir_class;

SHADERD_API shaderd_ir_class shaderd_ir_op_class(unsigned op);
SHADERD_API const char *shaderd_ir_class_name(shaderd_ir_class group);

/* The same for an instruction: one of GLSL.std.450 is arithmetic, and debug information is debug.
 */
SHADERD_API shaderd_ir_class shaderd_ir_inst_class(const shaderd_ir *ir, uint32_t inst);

/* What running an instruction may do besides giving its result. With none of these, it may be
 * moved, shared or removed freely. What shaderd knows nothing of reads, writes and is convergent.
 */
typedef enum shaderd_ir_effect {
    SHADERD_IR_READS = 1 << 0,  /* Memory that may change; a sampled image cannot. */
    SHADERD_IR_WRITES = 1 << 1, /* Or is volatile, or acts otherwise: it stays even if unused. */
    SHADERD_IR_CONVERGENT = 1 << 2, /* Depends on which other invocations run it. */
    SHADERD_IR_GUARDED =
        1 << 3, /* Costly, or undefined for some operands: keep it under its test. */
    SHADERD_IR_BRANCHES = 1 << 4, /* A jump, or the operation of an if, loop, switch or case. */
    SHADERD_IR_ENDS_INVOCATION = 1 << 5,
} shaderd_ir_effect;

/* shaderd_ir_effect bits. */
SHADERD_API uint32_t shaderd_ir_op_effects(unsigned op);

/* Also goes by an extended instruction's number, and by whether an access is volatile. */
SHADERD_API uint32_t shaderd_ir_inst_effects(const shaderd_ir *ir, uint32_t inst);

/* An extended instruction's operands are its set, its number and then its arguments. These give
 * names such as "GLSL.std.450" and "FMax"; the second is "" for a set that shaderd does not know.
 */
SHADERD_API const char *shaderd_ir_extended_set(const shaderd_ir *ir, uint32_t inst);
SHADERD_API const char *shaderd_ir_extended_name(const shaderd_ir *ir, uint32_t inst);

/* ---- Types ---- */

static inline uint32_t shaderd_ir_type_of(const shaderd_ir *ir, uint32_t inst)
{
    return shaderd_ir_get_inst(ir, inst)->type;
}

typedef struct shaderd_ir_type {
    uint32_t op;         /* OpTypeInt, OpTypeStruct and so on; 0 if it is no type. */
    uint32_t width_bits; /* Of a number, or of those in a vector or a matrix. 1 for booleans. */
    bool is_signed;      /* Likewise. */
    bool is_float;

    /* A vector's component, a matrix's column, an array's element, what a pointer points to, what
     * an image holds, a sampled image's image, or what a function returns. */
    uint32_t element;

    /* Its components, columns, elements, members or parameters. A specialization constant counts
     * as its default; 0 stands for a run-time array or a length that is still to be computed. */
    uint32_t length;
    uint32_t length_constant; /* Where an instruction gives the length, that one. */
    uint32_t storage_class;   /* Of a pointer. */
} shaderd_ir_type;

SHADERD_API shaderd_ir_type shaderd_ir_get_type(const shaderd_ir *ir, uint32_t type);

/* The type of a struct's member or a function's parameter; of any other composite, its element. */
SHADERD_API uint32_t shaderd_ir_member_type(const shaderd_ir *ir, uint32_t type, uint32_t index);

/* ---- Constants ---- */

/* Each is true if `inst` is a scalar constant that it can read. A specialization constant reads as
 * its default, and any OpConstantNull as zero. Bits are zero-extended; an integer follows its
 * type's sign; a float is IEEE's, of 16, 32 or 64 bits. */
SHADERD_API bool shaderd_ir_constant_bits(const shaderd_ir *ir, uint32_t inst, uint64_t *out);
SHADERD_API bool shaderd_ir_constant_integer(const shaderd_ir *ir, uint32_t inst, int64_t *out);
SHADERD_API bool shaderd_ir_constant_float(const shaderd_ir *ir, uint32_t inst, double *out);

/* A part of a composite constant, also of a replicated one. A null constant is its own part. */
SHADERD_API uint32_t shaderd_ir_constant_part(const shaderd_ir *ir, uint32_t inst, uint32_t index);

/* Whether specialization may still change its value. */
SHADERD_API bool shaderd_ir_is_specializable(const shaderd_ir *ir, uint32_t inst);

/* ---- Decorations ---- */

/* In place of a member's index: the instruction as a whole. */
#define SHADERD_IR_WHOLE 0xffffffffu

/* The instruction that gives `inst`, or a member of that struct, a decoration. Its operands are the
 * member's index if there is one, the decoration and its parameters. */
SHADERD_API uint32_t shaderd_ir_find_decoration(const shaderd_ir *ir, uint32_t inst,
                                                uint32_t member, uint32_t decoration);

/* The decoration's first parameter, such as a Binding or an Offset; `absent` if there is none. */
SHADERD_API uint32_t shaderd_ir_decoration_value(const shaderd_ir *ir, uint32_t inst,
                                                 uint32_t member, uint32_t decoration,
                                                 uint32_t absent);

SHADERD_API const char *shaderd_ir_member_name(const shaderd_ir *ir, uint32_t type,
                                               uint32_t member);

/* ---- The index: what a blob does not store ---- */

/* Made in linear time. It never changes, so any number of threads may read it. */
typedef struct shaderd_ir_index shaderd_ir_index;

/* `ir` must outlive it. `allocator` may be NULL. On failure *out is NULL. */
SHADERD_API shaderd_status shaderd_ir_index_create(const shaderd_ir *ir,
                                                   const shaderd_allocator *allocator,
                                                   shaderd_ir_index **out);
SHADERD_API void shaderd_ir_index_free(shaderd_ir_index *index);

/* The block, construct, function or section that holds an instruction; 0 for a decoration. */
SHADERD_API uint32_t shaderd_ir_inst_node(const shaderd_ir_index *index, uint32_t inst);

/* The instructions that have it as an operand or as their type, once for each time, in the order of
 * their nodes. A decoration that names it, such as CounterBuffer, comes after its own target. */
SHADERD_API shaderd_ir_span shaderd_ir_uses(const shaderd_ir_index *index, uint32_t inst);

typedef struct shaderd_ir_location {
    const char *file; /* Never NULL. The shader author's text. */
    uint32_t line;    /* From 1; 0 if it is unknown. */
    uint32_t column;
} shaderd_ir_location;

/* From the OpLine, or the DebugLine, that is in force at an instruction. */
SHADERD_API shaderd_ir_location shaderd_ir_source_location(const shaderd_ir_index *index,
                                                           uint32_t inst);

/* The numbers that the text form shows: 7 for %7 and for the operation of loop.7, and 0 for what
 * has no result or is spelled out, as u32 is. Blocks count from 0, as in b0. */
SHADERD_API uint32_t shaderd_ir_inst_number(const shaderd_ir_index *index, uint32_t inst);
SHADERD_API uint32_t shaderd_ir_block_number(const shaderd_ir_index *index, uint32_t block);

#ifdef __cplusplus
}
#endif

#endif
