#include "compiler/spirv/decode.h"

#include <stdarg.h>
#include <stdio.h>

void reader_fail(const struct reader *reader, size_t at, const char *format, ...)
{
    char problem[JOB_MESSAGE_BYTES / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    const char *name = grammar_instruction_name(GRAMMAR_CORE, reader_op(reader, at));
    if (name)
        job_fail(reader->job, SHADERD_INVALID_MODULE, "word %zu, %s: %s", at, name, problem);
    job_fail(reader->job, SHADERD_INVALID_MODULE, "word %zu, opcode %u: %s", at,
             reader_op(reader, at), problem);
}

void reader_spend_step(struct reader *reader, size_t at)
{
    if (reader->spare_steps-- == 0)
        job_fail(reader->job, SHADERD_LIMIT_EXCEEDED,
                 "word %zu: decoration groups or branches without merges expand past the limit",
                 at);
}

void reader_refuse_instruction(const struct reader *reader, size_t at)
{
    unsigned op = reader_op(reader, at);
    size_t length = reader_length(reader, at);
    if (length > reader->word_count - at)
        reader_fail(reader, at, "the module is cut off after %zu of this instruction's %zu words",
                    reader->word_count - at, length);
    if (length == 0)
        reader_fail(reader, at, "the word count is 0, so the module is cut off or damaged");
    if (op >= GRAMMAR_OPCODE_LIMIT || !grammar_shapes[op].min_words)
        reader_fail(reader, at, "this opcode is unknown");
    reader_fail(reader, at, "it has %zu words and needs at least %u", length,
                grammar_shapes[op].min_words);
}

struct mask_builder {
    unsigned mask;
    size_t count;
    bool fits;
};

static void add_operands(struct mask_builder *builder, size_t count, bool literal)
{
    if (builder->count > IR_LAST_MASK_BIT) {
        builder->fits &= !count || literal == builder->mask >> IR_LAST_MASK_BIT;
    } else if (count) {
        unsigned from_here = IR_ALL_LITERALS & IR_ALL_LITERALS << builder->count;
        builder->mask = literal ? builder->mask | from_here : builder->mask & ~from_here;
    }
    builder->count += count;
}

/* Newer enumerants are let through where the opcode alone says what their parameters are. */
static void add_unexplained(const struct reader *reader, size_t at, struct mask_builder *builder,
                            size_t count)
{
    unsigned op = reader_op(reader, at);
    bool ids = op == OpDecorateId || op == OpMemberDecorateIdEXT || op == OpExecutionModeId ||
               grammar_shapes[op].flags & GRAMMAR_EXTENDED;
    if (!ids && !(op_traits[op] & OP_STRUCTURAL))
        reader_fail(reader, at, "its last %zu words are no operands that the grammar knows", count);
    add_operands(builder, count, !ids);
}

static unsigned finish_walk(const struct reader *reader, size_t at, struct grammar_walk *walk,
                            struct mask_builder builder)
{
    struct grammar_operand operand;
    while (grammar_walk_next(walk, &operand))
        add_operands(&builder, operand.word_count, operand.kind != GRAMMAR_ID);
    if (walk->cut_off)
        reader_fail(reader, at, "an operand is missing, or a string has no end");
    if (walk->at < walk->word_count)
        add_unexplained(reader, at, &builder, walk->word_count - walk->at);
    if (!builder.fits)
        reader_fail(reader, at, "it mixes ids and literals past its 16th operand");
    return builder.mask;
}

unsigned decode_walked_mask(const struct reader *reader, size_t at, const uint32_t *operands,
                            size_t count, unsigned skipped)
{
    struct grammar_walk walk;
    struct grammar_operand operand;
    grammar_walk_init(&walk, GRAMMAR_CORE, reader_op(reader, at), operands, (uint32_t)count);
    while (skipped--)
        grammar_walk_next(&walk, &operand);
    return finish_walk(reader, at, &walk, (struct mask_builder){.fits = true});
}

/* Also finds its set, as flags. */
static unsigned extended_mask(struct reader *reader, size_t at, unsigned *flags)
{
    enum { SET_WORD = 3, NUMBER_WORD, FIRST_ARGUMENT_WORD, ONLY_THE_NUMBER = 1 << 1 };
    const uint32_t *words = reader->words + at;
    ir_ref import = reader_value(reader, words[SET_WORD], at);
    if (ir_op(reader->module, import) != OpExtInstImport)
        reader_fail(reader, at, "id %u is no imported instruction set", words[SET_WORD]);
    *flags = ir_inst(reader->module, import)->flags & IR_SET_FLAGS;
    /* Only the two older sets of debug information take literals. */
    if (*flags != IR_DEBUG_INFO)
        return ONLY_THE_NUMBER;

    struct grammar_walk walk;
    grammar_walk_init(&walk, grammar_find_set(ir_string(reader->module, import, 0)),
                      words[NUMBER_WORD], words + FIRST_ARGUMENT_WORD,
                      (uint32_t)reader_length(reader, at) - FIRST_ARGUMENT_WORD);
    return finish_walk(reader, at, &walk, (struct mask_builder){ONLY_THE_NUMBER, 2, true});
}

static always_inline ir_ref decode_type(struct reader *reader, struct direct_ids ids, uint32_t id,
                                        size_t at)
{
    return likely(id < ids.count && ids.entries[id].definition > 0)
               ? (ir_ref)ids.entries[id].definition
               : reader_value(reader, id, at);
}

static always_inline void decode_one(struct reader *reader, struct direct_ids ids,
                                     struct ir_run *run, uint32_t *pool, const uint32_t *words,
                                     size_t length, size_t at)
{
    unsigned op = words[0] & SpvOpCodeMask;
    const struct grammar_shape *shape = &grammar_shapes[op];
    const unsigned shape_flags = shape->flags;
    const uint32_t *operands = words + 1;
    ir_ref type = shape_flags & GRAMMAR_HAS_TYPE ? decode_type(reader, ids, *operands++, at) : 0;
    unsigned flags = shape_flags & GRAMMAR_HAS_RESULT ? IR_HAS_RESULT : 0;
    operands += flags;

    size_t count = (size_t)(words + length - operands);
    unsigned literal_mask = shape->literal_mask;
    if (shape_flags & (GRAMMAR_IRREGULAR | GRAMMAR_IRREGULAR_TAIL | GRAMMAR_EXTENDED)) {
        unsigned set_flags = 0;
        if (shape_flags & GRAMMAR_EXTENDED)
            literal_mask = extended_mask(reader, at, &set_flags);
        else if (shape_flags & GRAMMAR_IRREGULAR || length != shape->min_words)
            literal_mask = decode_walked_mask(reader, at, operands, count, 0);
        flags |= set_flags;
    }
    ir_ref ref = run->ref;
    uint32_t *decoded = pool + run->first_operand;
    const struct ir_inst *inst = ir_run_add(run, op, type, count, literal_mask, flags);
    decode_operands(reader, ids, at, ref, operands, count, literal_mask, decoded);
    if (!(inst->flags & IR_HAS_RESULT))
        return;
    uint32_t id = operands[-1];
    if (likely(id < ids.count &&
               !(ids.entries[id].definition | (int32_t)ids.entries[id].last_decoration)))
        ids.entries[id].definition = (int32_t)ref;
    else
        reader_define_value(reader, id, ref, at);
}

void decode_range(struct reader *reader, size_t at, size_t end)
{
    const struct direct_ids ids = {reader->ids, reader->direct_id_count};
    const uint32_t *words = reader->words;
    while (at < end) {
        struct ir_run run = ir_run_begin(&reader->builder, end - at);
        uint32_t *pool = reader->module->operands;
        do {
            size_t length = words[at] >> SpvWordCountShift;
            decode_one(reader, ids, &run, pool, words + at, length, at);
            at += length;
        } while (at < end && run.spare_insts);
        ir_run_end(&reader->builder, &run);
    }
}
