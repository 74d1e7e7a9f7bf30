/* Turns SPIR-V instructions into IR instructions, one for one, going by the grammar. */
#ifndef COMPILER_SPIRV_DECODE_H
#define COMPILER_SPIRV_DECODE_H

#include "compiler/spirv/usual.h"

/* The literal mask of operands that only a walk can sort out; `skipped` leading ones are left out
 * of it. Also checks that strings end. */
unsigned decode_walked_mask(const struct reader *reader, size_t at, const uint32_t *operands,
                            size_t count, unsigned skipped);

/* Creates an instruction with no type, in no list, from some of the words of the one at `at`. */
ir_ref decode_unlisted(struct reader *reader, size_t at, const uint32_t *operands, size_t count,
                       unsigned literal_mask, unsigned flags);

/* These insert at the reader's cursor. The instructions must have passed reader_check(). */
ir_ref decode_instruction(struct reader *reader, size_t at);
void decode_range(struct reader *reader, size_t at, size_t end);

/* Checks and inserts instructions up to one that `stops` names, a zero word or the module's end,
 * and returns that place. */
size_t decode_until(struct reader *reader, size_t at, struct stops stops);

/* An id that may be defined later, in which case the operand is filled in then. */
static always_inline ir_ref reader_operand(struct reader *reader, ir_ref user, size_t index,
                                           uint32_t id, size_t at)
{
    return likely(id < reader->direct_id_count && reader->ids[id].definition > 0)
               ? (ir_ref)reader->ids[id].definition
               : reader_forward_use(reader, user, index, id, at);
}

#endif
