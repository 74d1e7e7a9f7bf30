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

/* Whether all its operands are one string, which ends in its last word. */
static bool is_one_string(unsigned op, const uint32_t *operands, size_t count)
{
    return (op == OpString || op == OpExtInstImport || op == OpExtension ||
            op == OpSourceExtension || op == OpModuleProcessed || op == OpSourceContinued) &&
           grammar_string_words(operands + count - 1, 1);
}

static void decode_operands(struct reader *reader, size_t at, ir_ref user, const uint32_t *words)
{
    const struct ir_inst *inst = ir_inst(reader->module, user);
    uint32_t *operands = ir_operands(reader->module, user);
    size_t count = inst->operand_count, i = 0;
    for (int32_t literals = ir_literal_bits(inst->literal_mask); i < count && literals != -1;
         i++, literals >>= 1)
        operands[i] = literals & 1 ? words[i] : reader_operand(reader, user, i, words[i], at);
    if (i + 1 == count)
        operands[i] = words[i];
    else if (i < count)
        memcpy(operands + i, words + i, (count - i) * sizeof *words);
}

ir_ref decode_unlisted(struct reader *reader, size_t at, const uint32_t *operands, size_t count,
                       unsigned literal_mask, unsigned flags)
{
    ir_ref ref =
        ir_inst_allocate(reader->module, reader_op(reader, at), 0, count, literal_mask, flags);
    decode_operands(reader, at, ref, operands);
    return ref;
}

ir_ref decode_instruction(struct reader *reader, size_t at)
{
    unsigned op = reader_op(reader, at);
    size_t length = reader_length(reader, at);
    const struct grammar_shape shape = grammar_shapes[op];
    const uint32_t *words = reader->words + at, *operands = words + 1;
    ir_ref type = shape.flags & GRAMMAR_HAS_TYPE ? reader_value(reader, *operands++, at) : 0;
    unsigned flags = shape.flags & GRAMMAR_HAS_RESULT ? IR_HAS_RESULT : 0, set_flags = 0;
    operands += flags;

    size_t count = (size_t)(words + length - operands);
    unsigned literal_mask = shape.literal_mask;
    if (shape.flags & GRAMMAR_EXTENDED)
        literal_mask = extended_mask(reader, at, &set_flags);
    else if (shape.flags & GRAMMAR_IRREGULAR && is_one_string(op, operands, count))
        literal_mask = IR_ALL_LITERALS;
    else if (shape.flags & GRAMMAR_IRREGULAR ||
             (shape.flags & GRAMMAR_IRREGULAR_TAIL && length != shape.min_words))
        literal_mask = decode_walked_mask(reader, at, operands, count, 0);

    ir_ref ref = ir_inst_allocate(reader->module, op, type, count, literal_mask, flags | set_flags);
    decode_operands(reader, at, ref, operands);
    if (flags)
        reader_define_value(reader, operands[-1], ref, at);
    return ir_insert(&reader->builder, ref);
}

void decode_range(struct reader *reader, size_t at, size_t end)
{
    while (at < end && (at = decode_usual(reader, at, end, (struct stops){0})) < end) {
        decode_instruction(reader, at);
        at += reader_length(reader, at);
    }
}

size_t decode_until(struct reader *reader, size_t at, struct stops stops)
{
    while ((at = decode_usual(reader, at, reader->word_count, stops)) < reader->word_count &&
           reader->words[at] && !stops_at(stops, reader_check(reader, at))) {
        decode_instruction(reader, at);
        at += reader_length(reader, at);
    }
    return at;
}
