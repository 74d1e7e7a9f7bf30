/* Turns one SPIR-V instruction into one IR instruction, going by the grammar. Inline, because this
 * is where a translation spends its time. */
#ifndef SPIRV_DECODE_H
#define SPIRV_DECODE_H

#include "daemon/compiler/spirv/reader.h"

/* The literal mask of operands that only a walk can sort out; `skipped` leading ones are left out
 * of it. Also checks that strings end. */
unsigned decode_walked_mask(const struct reader *reader, size_t at, const uint32_t *operands,
                            size_t count, unsigned skipped);

/* The literal mask of an extended instruction. Adds its set to `flags`. */
unsigned decode_extended_mask(struct reader *reader, size_t at, unsigned *flags);

static always_inline ir_ref decode_operands(struct reader *reader, size_t at, unsigned op,
                                            ir_ref type, const uint32_t *words, size_t count,
                                            unsigned literal_mask, unsigned flags)
{
    ir_ref ref = ir_inst_allocate(reader->module, op, type, count, literal_mask, flags);
    uint32_t *operands = reader->module->operands + reader->module->operand_count - count;
    const struct id_entry *ids = reader->ids;
    const size_t direct_id_count = reader->direct_id_count;
    int32_t literals = ir_literal_bits((uint16_t)literal_mask);
    for (size_t i = 0; i < count; i++, literals >>= 1) {
        uint32_t word = words[i];
        if (literals & 1)
            operands[i] = word;
        else if (likely(word < direct_id_count && ids[word].definition > 0))
            operands[i] = (ir_ref)ids[word].definition;
        else
            operands[i] = reader_forward_use(reader, ref, i, word, at);
    }
    return ref;
}

/* Inserts the instruction, which has passed reader_check(), at the reader's cursor. */
static always_inline ir_ref decode_instruction(struct reader *reader, size_t at)
{
    const uint32_t *words = reader->words + at;
    unsigned op = reader_op(reader, at);
    struct grammar_shape shape = grammar_shapes[op];
    const uint32_t *operands = words + 1, *end = words + reader_length(reader, at);
    ir_ref type = shape.flags & GRAMMAR_HAS_TYPE ? reader_value(reader, *operands++, at) : 0;
    unsigned flags = shape.flags & GRAMMAR_HAS_RESULT ? IR_HAS_RESULT : 0;
    operands += flags;

    size_t count = (size_t)(end - operands);
    unsigned literal_mask = shape.literal_mask;
    if (unlikely(shape.flags & (GRAMMAR_IRREGULAR | GRAMMAR_EXTENDED)) ||
        unlikely(shape.flags & GRAMMAR_IRREGULAR_TAIL && end != words + shape.min_words)) {
        unsigned set_flags = 0;
        literal_mask = shape.flags & GRAMMAR_EXTENDED
                           ? decode_extended_mask(reader, at, &set_flags)
                           : decode_walked_mask(reader, at, operands, count, 0);
        flags |= set_flags;
    }
    ir_ref ref = decode_operands(reader, at, op, type, operands, count, literal_mask, flags);
    if (flags & IR_HAS_RESULT)
        reader_define_value(reader, operands[-1], ref, at);
    return ir_insert(&reader->builder, ref);
}

/* The same out of line, for the places that are not hot. */
ir_ref decode_rare_instruction(struct reader *reader, size_t at);

#endif
