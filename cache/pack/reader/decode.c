/* Follows the steps of code/code.h. The streams may hold anything. */
#include "cache/pack/code/numbering.h"
#include "cache/pack/reader/archive.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "strings are copied into words as a little-endian machine has them"
#endif

struct decoder {
    struct cursor streams[STREAM_COUNT];
    uint32_t *words; /* Holds symbols in place of ids until the end. */
    uint32_t at, word_count;
    struct symbols symbols;
};

ALWAYS_INLINE enum step_kind kind_of(uint32_t step)
{
    return step % STEP_ARGUMENT_UNIT;
}

ALWAYS_INLINE uint32_t take_argument(struct decoder *decoder, uint32_t step)
{
    if (step >= STEP_ARGUMENT_UNIT)
        return step / STEP_ARGUMENT_UNIT - 1;
    return take_number(&decoder->streams[argument_stream(kind_of(step))]);
}

ALWAYS_INLINE uint32_t decode_symbol(struct decoder *decoder, struct instruction_facts *facts,
                                     uint32_t step, uint32_t offset)
{
    enum step_kind kind = kind_of(step);
    bool has_bucket = kind == STEP_GLOBAL || kind == STEP_LOCAL;
    uint32_t bucket = has_bucket ? take_byte(&decoder->streams[STREAM_CODE]) : 0;
    uint32_t symbol =
        symbols_step(&decoder->symbols, facts, kind, take_argument(decoder, step), bucket);
    decoder->words[offset] = symbol;
    note_symbol(&decoder->symbols, facts, symbol, offset);
    return symbol;
}

ALWAYS_INLINE bool decode_string(struct decoder *decoder, struct instruction_facts *facts)
{
    const char *text = take_text(&decoder->streams[STREAM_TEXT]);
    size_t length = strlen(text), word_count = length / 4 + 1;
    if (word_count > decoder->word_count - decoder->at)
        return false;
    uint32_t *words = decoder->words + decoder->at;
    words[word_count - 1] = 0;
    memcpy(words, text, length);
    note_string(facts, words, (uint32_t)word_count);
    decoder->at += (uint32_t)word_count;
    return true;
}

ALWAYS_INLINE bool decode_operand(struct decoder *decoder, struct instruction_facts *facts,
                                  uint32_t step)
{
    enum step_kind kind = kind_of(step);
    if (decoder->at == decoder->word_count)
        return false;
    if (kind >= STEP_NEW)
        return decode_symbol(decoder, facts, step, decoder->at++);
    if (kind == STEP_STRING)
        return decode_string(decoder, facts);

    uint32_t word = kind == STEP_WORD ? take_word(&decoder->streams[STREAM_LITERALS])
                                      : take_argument(decoder, step);
    if (kind == STEP_LINE)
        word = decoder->symbols.line += unfold_sign(word);
    else
        note_literal(facts, word);
    decoder->words[decoder->at++] = word;
    return true;
}

ALWAYS_INLINE bool decode_instruction(struct decoder *decoder, const struct form *form)
{
    struct cursor *code = &decoder->streams[STREAM_CODE];
    bool has_result = form->role >= ROLE_GLOBAL;
    uint32_t start = decoder->at;
    decoder->at += 1u + form->has_type + has_result;
    if (decoder->at > decoder->word_count)
        return false;

    struct instruction_facts facts = instruction_begin(&decoder->symbols, form->opcode, form->role);
    for (unsigned i = 0; i < form->operand_count; i++) {
        if (!decode_operand(decoder, &facts, form->operands[i]))
            return false;
    }
    for (uint32_t count = form->has_tail ? take_number(code) : 0; count; count--) {
        if (!decode_operand(decoder, &facts, take_number(code)))
            return false;
    }
    uint32_t word_count = decoder->at - start, type = 0;
    decoder->words[start] = word_count << 16 | form->opcode;
    if (word_count >> 16 ||
        (form->has_type && !(type = decode_symbol(decoder, &facts, form->type, start + 1))))
        return false;

    if (form->role == ROLE_ANNOTATION)
        note_annotation(&decoder->symbols, &facts);
    if (!has_result)
        return true;
    uint32_t offset = start + 1 + form->has_type;
    uint32_t result = symbols_result_step(&decoder->symbols, kind_of(form->result),
                                          take_argument(decoder, form->result));
    decoder->words[offset] = result;
    if (result)
        note_result(&decoder->symbols, &facts, form, type, result, offset);
    return result;
}

ALWAYS_INLINE uint32_t take_form_number(struct cursor *code)
{
    uint32_t first = take_byte(code);
    if (first < SHORT_FORMS)
        return first;
    uint32_t rest = take_number(code);
    return SHORT_FORMS +
           (((rest >> 7) * (256 - SHORT_FORMS) + first - SHORT_FORMS) << 7 | (rest & 127));
}

static bool decode_instructions(struct decoder *decoder, const struct form *forms,
                                uint32_t form_count)
{
    while (decoder->at < decoder->word_count) {
        uint32_t number = take_form_number(&decoder->streams[STREAM_CODE]);
        if (number >= form_count || !decode_instruction(decoder, &forms[number]))
            return false;
    }
    return true;
}

ALWAYS_INLINE uint32_t take_id(struct lanes *lanes, struct cursor *numbers)
{
    uint8_t byte = take_byte(numbers);
    bool is_jump = byte == LANE_JUMP;
    unsigned lane = byte / LANE_DISTANCES;
    uint32_t id = is_jump ? lanes->next[0] + unfold_sign(take_number(numbers))
                          : lanes->next[lane] + unfold_sign(byte % LANE_DISTANCES);
    lanes_advance(lanes, lane, id);
    return id;
}

static bool decode_ids(struct decoder *decoder, enum layout layout)
{
    struct symbols *symbols = &decoder->symbols;
    uint32_t *words = decoder->words, *order = pack_numbering_order(symbols, words, layout);
    if (!order)
        return false;
    struct cursor numbers = decoder->streams[STREAM_IDS];
    struct lanes lanes = {0};
    uint32_t highest = 0;
    for (uint32_t i = 0; i < symbols->count - 1; i++) {
        uint32_t id = symbols->items[order[i]].id = take_id(&lanes, &numbers);
        highest = id > highest ? id : highest;
    }
    free(order);
    words[HEADER_BOUND] = highest + 1 + take_number(&numbers);
    decoder->streams[STREAM_IDS] = numbers;
    for (uint32_t i = 0; i < symbols->mention_count; i++) {
        uint32_t *word = &words[symbols->mentions[i]];
        *word = symbols->items[*word].id;
    }
    return true;
}

static enum pack_fault decode_words(struct decoder *decoder, const struct form *forms,
                                    uint32_t form_count, enum layout layout)
{
    struct cursor *literals = &decoder->streams[STREAM_LITERALS];
    decoder->words[0] = SPIRV_MAGIC;
    decoder->words[HEADER_VERSION] = take_number(literals);
    decoder->words[HEADER_GENERATOR] = take_number(literals);
    decoder->words[HEADER_SCHEMA] = take_number(literals);
    decoder->at = HEADER_WORDS;

    enum pack_fault fault = PACK_NO_MEMORY;
    if (!symbols_init(&decoder->symbols, decoder->word_count))
        fault = PACK_NO_MEMORY;
    else if (!decode_instructions(decoder, forms, form_count))
        fault = decoder->symbols.out_of_memory ? PACK_NO_MEMORY : PACK_DAMAGED;
    else if (decode_ids(decoder, layout))
        fault = PACK_FINE;
    symbols_finish(&decoder->symbols);
    return fault;
}

enum pack_fault pack_decode(const struct form *forms, uint32_t form_count,
                            const struct cursor streams[STREAM_COUNT], uint32_t *words,
                            size_t size_bytes)
{
    struct decoder decoder = {.words = words, .word_count = (uint32_t)(size_bytes / 4)};
    memcpy(decoder.streams, streams, sizeof decoder.streams);
    enum layout layout = take_byte(&decoder.streams[STREAM_IDS]);
    enum pack_fault fault = PACK_FINE;
    if (layout == LAYOUT_VERBATIM) {
        const uint8_t *bytes = take_bytes(&decoder.streams[STREAM_TEXT], size_bytes);
        if (bytes)
            memcpy(words, bytes, size_bytes);
    } else if (layout >= LAYOUT_COUNT || size_bytes % 4 || decoder.word_count < HEADER_WORDS) {
        fault = PACK_DAMAGED;
    } else {
        fault = decode_words(&decoder, forms, form_count, layout);
    }
    for (int stream = 0; stream < STREAM_COUNT && !fault; stream++) {
        if (decoder.streams[stream].overrun || cursor_left(&decoder.streams[stream]))
            fault = PACK_DAMAGED;
    }
    return fault;
}
