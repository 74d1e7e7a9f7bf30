/* Turns SPIR-V instructions into IR instructions, one for one, going by the grammar. This is where
 * a translation spends its time. */
#ifndef COMPILER_SPIRV_DECODE_H
#define COMPILER_SPIRV_DECODE_H

#include "compiler/spirv/reader.h"

/* The literal mask of operands that only a walk can sort out; `skipped` leading ones are left out
 * of it. Also checks that strings end. */
unsigned decode_walked_mask(const struct reader *reader, size_t at, const uint32_t *operands,
                            size_t count, unsigned skipped);

/* The id table's direct part, for a loop to keep in registers. */
struct direct_ids {
    struct id_entry *entries;
    size_t count;
};

static always_inline void decode_operands(struct reader *reader, struct direct_ids ids, size_t at,
                                          ir_ref user, const uint32_t *words, size_t count,
                                          unsigned literal_mask, uint32_t *operands)
{
    int32_t literals = ir_literal_bits((uint16_t)literal_mask);
    for (size_t i = 0; i < count; i++, literals >>= 1) {
        uint32_t word = words[i];
        if (literals & 1)
            operands[i] = word;
        else if (likely(word < ids.count && ids.entries[word].definition > 0))
            operands[i] = (ir_ref)ids.entries[word].definition;
        else
            operands[i] = reader_forward_use(reader, user, i, word, at);
    }
}

/* These insert at the reader's cursor. The instructions must have passed reader_check(). */
void decode_range(struct reader *reader, size_t at, size_t end);

static inline ir_ref decode_instruction(struct reader *reader, size_t at)
{
    decode_range(reader, at, at + reader_length(reader, at));
    return reader->builder.cursor.after;
}

#endif
