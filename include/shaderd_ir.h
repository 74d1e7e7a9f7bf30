/* Reading what SHADERD_EMIT_IR gives: a control-flow tree of typed SSA values, used in place.
 *
 *     const shaderd_ir *ir = (const shaderd_ir *)result.data;
 *     shaderd_ir_for_each_function(ir, function)
 *         shaderd_ir_for_each_block(ir, function, block)
 *             shaderd_ir_for_each_inst(ir, block, inst)
 *                 puts(shaderd_ir_op_name(shaderd_ir_get_inst(ir, inst)->op));
 *
 * A result of shaderd_compile() may be used as it is. Anything else, such as a file, must pass
 * shaderd_ir_check() first. A blob holds no pointers, so it may be copied, saved or mapped, and any
 * number of threads may read it.
 *
 * The reference is in four parts:
 *
 * - shaderd/ir_format.h: the records, and what operations and nodes mean.
 * - shaderd/ir_walk.h: inline accessors for operands, decorations, the tree, edges and dominance.
 * - shaderd/ir_query.h: types, constants, decorations, classes and effects, uses and source lines.
 * - This file: checking and printing.
 *
 * The calls are in both libshaderd and libshaderd-compiler, and need no daemon.
 *
 * Opcodes, decorations and other enumerants have SPIR-V's numbers: take them from spirv.h. */
#ifndef SHADERD_IR_H
#define SHADERD_IR_H

#include "shaderd.h"
#include "shaderd/ir_query.h"
#include "shaderd/ir_walk.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Checks the version, the checksum and the structure of a blob, in linear time and without
 * allocating. `data` must be aligned to 8 bytes. On success *ir is `data`, on which no accessor or
 * printer reads out of bounds or loops; whether the shader makes sense is not checked. Otherwise
 * *ir is NULL, the status is SHADERD_INVALID_BLOB and shaderd_last_error() says why. */
SHADERD_API shaderd_status shaderd_ir_check(const void *data, size_t size_bytes,
                                            const shaderd_ir **ir);

/* Takes the next piece of the output, which has no terminator. Returns false to stop. */
typedef bool shaderd_ir_writer(void *context, const char *text, size_t size_bytes);

/* Prints what a compile to `form`, SHADERD_EMIT_TEXT or SHADERD_EMIT_DOT, would have given.
 * The status is SHADERD_IO_ERROR if the writer stopped it. */
SHADERD_API shaderd_status shaderd_ir_print(const shaderd_ir *ir, shaderd_emit form,
                                            shaderd_ir_writer *writer, void *context);

/* The name of an operation without SPIR-V's "Op", as in "IAdd" or "Break". NULL for a number that
 * is none, which no instruction of a checked blob has. */
SHADERD_API const char *shaderd_ir_op_name(unsigned op);

#ifdef __cplusplus
}
#endif

#endif
