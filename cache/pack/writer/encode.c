/* Chooses a step for each word. Any choice would decode; these keep the code the same from one
 * variant to the next, and so may change without a new version of the format. */
#include "cache/pack/writer/encode.h"

#include "cache/pack/format.h"
#include "cache/pack/writer/ids.h"
#include "formats/grammar/grammar.h"

/* Past these, a symbol is better found in its bucket. */
enum { MAX_UNUSED_DEPTH = 4, MAX_FRESH_SKIP = 2, MAX_FRESH_WALK = 256, MAX_TYPE_DEPTH = 3 };

#define NOT_FOUND UINT32_MAX

struct encoder {
    struct symbols symbols;
    uint32_t *words; /* A copy of the module, in which symbols replace ids. */
    uint32_t *symbol_of_id;
    uint32_t id_limit;
    uint8_t *set_of_id; /* Which extended instructions an id imports; GRAMMAR_CORE for none. */
    struct buffer *streams;

    /* Of the current instruction. */
    struct form form;
    struct instruction_facts facts;
    struct buffer head, tail; /* Its code after the form, before and after the tail's count. */
    uint32_t tail_count;
    bool in_tail;
};

struct step {
    enum step_kind kind;
    uint32_t argument;
    uint32_t bucket;
    bool is_typical; /* The argument is worth a form of its own, however large. */
};

/* Arguments below these go in the form. More would make forms too many to repeat. */
static const uint8_t form_argument_limits[STEP_KIND_COUNT] = {
    [STEP_LITERAL] = 8,
    [STEP_WORD] = 1,
    [STEP_STRING] = 1,
    [STEP_NEW] = 1,
    [STEP_UNUSED] = MAX_UNUSED_DEPTH,
    [STEP_FRESH_GLOBAL] = MAX_FRESH_SKIP,
    [STEP_FRESH_VARIABLE] = MAX_FRESH_SKIP,
    [STEP_GLOBAL] = 4,
    [STEP_LOCAL] = 2,
    [STEP_LABEL] = 4,
    [STEP_PENDING] = 4,
    [STEP_ALONG] = 1,
    [STEP_TYPE_OF] = MAX_TYPE_DEPTH,
};

static struct buffer *code_of(struct encoder *encoder)
{
    return encoder->in_tail ? &encoder->tail : &encoder->head;
}

static uint16_t step_number(struct step step)
{
    uint32_t limit =
        step.is_typical ? UINT16_MAX / STEP_ARGUMENT_UNIT : form_argument_limits[step.kind];
    return (uint16_t)(step.kind +
                      (step.argument < limit ? step.argument + 1 : 0) * STEP_ARGUMENT_UNIT);
}

/* Writes what the step's number leaves out, and returns that number. */
static uint16_t put_step(struct encoder *encoder, struct step step)
{
    uint16_t number = step_number(step);
    if (step.kind == STEP_GLOBAL || step.kind == STEP_LOCAL)
        put_byte(code_of(encoder), (uint8_t)step.bucket);
    if (number < STEP_ARGUMENT_UNIT)
        put_number(&encoder->streams[argument_stream(step.kind)], step.argument);
    return number;
}

static void put_operand(struct encoder *encoder, struct step step)
{
    struct form *form = &encoder->form;
    if (form->operand_count < FORM_MAX_OPERANDS) {
        form->operands[form->operand_count++] = put_step(encoder, step);
        return;
    }
    encoder->in_tail = true;
    form->has_tail = true;
    encoder->tail_count++;
    put_number(&encoder->tail, step_number(step));
    put_step(encoder, step);
}

/* ---- Finding a symbol ---- */

static uint32_t list_rank(const struct symbols *symbols, uint32_t list, uint32_t wanted)
{
    uint32_t symbol = symbols->lists[list];
    for (uint32_t rank = 0; symbol && rank <= MAX_RANK; rank++) {
        if (symbol == wanted)
            return rank;
        symbol = symbols->items[symbol].next_in_list;
    }
    return NOT_FOUND;
}

static uint32_t unused_depth(const struct symbols *symbols, uint32_t wanted)
{
    uint32_t symbol = symbols->unused;
    for (uint32_t depth = 0; symbol && depth < MAX_UNUSED_DEPTH; depth++) {
        if (symbol == wanted)
            return depth;
        symbol = symbols->items[symbol].next_unused;
    }
    return NOT_FOUND;
}

static uint32_t fresh_skip(const struct symbols *symbols, const struct queue *queue,
                           uint32_t wanted)
{
    uint32_t symbol = symbols->items[queue->taken].next_declared, skip = 0;
    for (int i = 0; symbol && i < MAX_FRESH_WALK && skip < MAX_FRESH_SKIP; i++) {
        if (symbol == wanted)
            return skip;
        skip += !symbols->items[symbol].is_used;
        symbol = symbols->items[symbol].next_declared;
    }
    return NOT_FOUND;
}

static struct step step_along(const struct symbols *symbols, uint32_t symbol)
{
    return (struct step){.kind = STEP_ALONG,
                         .argument = fold_sign(symbol - along_expected(symbols))};
}

static struct step step_to_undefined(const struct symbols *symbols, uint32_t symbol)
{
    if (!symbol)
        return (struct step){.kind = STEP_NEW};
    uint32_t rank = list_rank(symbols, LIST_PENDING, symbol);
    return rank == NOT_FOUND ? step_along(symbols, symbol)
                             : (struct step){.kind = STEP_PENDING, .argument = rank};
}

static struct step step_to_unused(const struct symbols *symbols, uint32_t symbol)
{
    enum role role = symbols->items[symbol].role;
    if (role == ROLE_VARIABLE)
        return (struct step){.kind = STEP_FRESH_VARIABLE,
                             .argument = fresh_skip(symbols, &symbols->variables, symbol)};
    if (role == ROLE_GLOBAL && symbols->in_functions)
        return (struct step){.kind = STEP_FRESH_GLOBAL,
                             .argument = fresh_skip(symbols, &symbols->globals, symbol)};
    return (struct step){.kind = STEP_UNUSED, .argument = unused_depth(symbols, symbol)};
}

static struct step step_in_list(const struct symbols *symbols, uint32_t symbol)
{
    const struct symbol *item = &symbols->items[symbol];
    uint32_t bucket = symbol_bucket(item);
    if (item->role == ROLE_LABEL)
        return (struct step){.kind = STEP_LABEL,
                             .argument = list_rank(symbols, LIST_LABELS, symbol)};
    if (item->role <= ROLE_FUNCTION)
        return (struct step){.kind = STEP_GLOBAL,
                             .argument = list_rank(symbols, LIST_GLOBALS + bucket, symbol),
                             .bucket = bucket};
    return (struct step){.kind = STEP_LOCAL,
                         .argument = list_rank(symbols, LIST_LOCALS + bucket, symbol),
                         .bucket = bucket};
}

static struct step step_to(const struct symbols *symbols, uint32_t symbol)
{
    const struct symbol *item = &symbols->items[symbol];
    if (!item->role)
        return step_to_undefined(symbols, symbol);
    struct step step, back = {.kind = STEP_BACK, .argument = symbols->count - 1 - symbol};
    if (!item->is_used && (step = step_to_unused(symbols, symbol)).argument != NOT_FOUND)
        return step;
    step = step_in_list(symbols, symbol);
    return step.argument == NOT_FOUND ? back : step;
}

/* ---- Words ---- */

/* An id past the table gets a new symbol at each mention, which decodes just as well. */
static uint32_t find_symbol(const struct encoder *encoder, uint32_t id)
{
    return id < encoder->id_limit ? encoder->symbol_of_id[id] : 0;
}

static void replace_id(struct encoder *encoder, uint32_t offset, uint32_t symbol)
{
    uint32_t id = encoder->words[offset];
    if (id < encoder->id_limit)
        encoder->symbol_of_id[id] = symbol;
    encoder->symbols.items[symbol].id = id;
    encoder->words[offset] = symbol;
}

static uint32_t take_step(struct encoder *encoder, struct step step, uint32_t offset)
{
    uint32_t symbol =
        symbols_step(&encoder->symbols, &encoder->facts, step.kind, step.argument, step.bucket);
    replace_id(encoder, offset, symbol);
    note_symbol(&encoder->symbols, &encoder->facts, symbol, offset);
    return symbol;
}

static void encode_id(struct encoder *encoder, uint32_t offset, bool is_typical)
{
    struct step step = step_to(&encoder->symbols, find_symbol(encoder, encoder->words[offset]));
    if (is_typical && step.kind == STEP_GLOBAL && step.argument == 0)
        step = (struct step){.kind = STEP_BUCKET, .argument = step.bucket, .is_typical = true};
    put_operand(encoder, step);
    take_step(encoder, step, offset);
}

static void encode_literal(struct encoder *encoder, uint32_t word, bool is_typical)
{
    if (word >> 21) {
        put_operand(encoder, (struct step){.kind = STEP_WORD});
        put_word(&encoder->streams[STREAM_LITERALS], word);
    } else {
        put_operand(encoder, (struct step){
                                 .kind = STEP_LITERAL, .argument = word, .is_typical = is_typical});
    }
    note_literal(&encoder->facts, word);
}

static void encode_line(struct encoder *encoder, uint32_t line)
{
    put_operand(encoder, (struct step){.kind = STEP_LINE,
                                       .argument = fold_sign(line - encoder->symbols.line)});
    encoder->symbols.line = line;
}

/* Returns false if it is padded with anything but zeros. */
static bool encode_string(struct encoder *encoder, const uint32_t *words, uint32_t word_count)
{
    const char *text = (const char *)words;
    size_t length = strlen(text);
    if (words[word_count - 1] >> length % 4 * 8)
        return false;
    put_operand(encoder, (struct step){.kind = STEP_STRING});
    put_bytes(&encoder->streams[STREAM_TEXT], text, length + 1);
    note_string(&encoder->facts, words, word_count);
    return true;
}

/* Codes as many of the words as the grammar explains, and returns where those end. */
static uint32_t encode_by_grammar(struct encoder *encoder, unsigned set, uint32_t number,
                                  uint32_t first, uint32_t end)
{
    struct grammar_walk walk;
    grammar_walk_init(&walk, set, number, encoder->words + first, end - first);
    bool has_lines = set == GRAMMAR_CORE && number == OpLine;
    for (struct grammar_operand operand; grammar_walk_next(&walk, &operand);) {
        uint32_t offset = first + operand.first_word;
        const uint32_t *words = encoder->words + offset;
        if (operand.kind == GRAMMAR_ID)
            encode_id(encoder, offset, has_lines);
        else if (has_lines && operand.first_word == 1)
            encode_line(encoder, *words);
        else if (operand.kind != GRAMMAR_STRING ||
                 !encode_string(encoder, words, operand.word_count))
            for (uint32_t i = 0; i < operand.word_count; i++)
                encode_literal(encoder, words[i], operand.kind >= GRAMMAR_FIRST_ENUM);
    }
    return first + walk.at;
}

static void encode_operands(struct encoder *encoder, uint32_t opcode, uint32_t at, uint32_t end)
{
    bool is_extended =
        (opcode == OpExtInst || opcode == OpExtInstWithForwardRefsKHR) && end - at >= 2;
    if (is_extended) {
        uint32_t id = encoder->words[at], number = encoder->words[at + 1];
        unsigned set = id < encoder->id_limit ? encoder->set_of_id[id] : GRAMMAR_CORE;
        encode_id(encoder, at, true);
        encode_literal(encoder, number, true);
        at += 2;
        if (set != GRAMMAR_CORE)
            at = encode_by_grammar(encoder, set, number, at, end);
    } else {
        at = encode_by_grammar(encoder, GRAMMAR_CORE, opcode, at, end);
    }
    for (; at < end; at++) {
        if (is_extended)
            encode_id(encoder, at, false);
        else
            encode_literal(encoder, encoder->words[at], false);
    }
}

static uint32_t encode_type(struct encoder *encoder, uint32_t offset)
{
    uint32_t type = find_symbol(encoder, encoder->words[offset]);
    struct step step = {.kind = STEP_TYPE_OF};
    while (step.argument < MAX_TYPE_DEPTH &&
           type_inward(&encoder->symbols, encoder->facts.first_type, step.argument) != type)
        step.argument++;
    if (!type || step.argument == MAX_TYPE_DEPTH)
        step = step_to(&encoder->symbols, type);
    encoder->form.type = put_step(encoder, step);
    return take_step(encoder, step, offset);
}

static void encode_result(struct encoder *encoder, uint32_t type, uint32_t offset)
{
    struct symbols *symbols = &encoder->symbols;
    uint32_t symbol = find_symbol(encoder, encoder->words[offset]);
    if (symbols->items[symbol].role)
        symbol = 0; /* Defined twice. */
    struct step step = step_to_undefined(symbols, symbol);
    if (step.kind == STEP_ALONG && symbols->items[symbol].is_pending)
        step = step_to_undefined(symbols, 0);
    encoder->form.result = put_step(encoder, step);
    symbol = symbols_result_step(symbols, step.kind, step.argument);
    replace_id(encoder, offset, symbol);
    if (symbol)
        note_result(symbols, &encoder->facts, &encoder->form, type, symbol, offset);
}

/* ---- Instructions ---- */

static enum role role_of(const struct encoder *encoder, uint32_t opcode, bool has_result)
{
    if (!has_result)
        return opcode == OpName ? ROLE_ANNOTATION : ROLE_NONE;
    if (opcode == OpFunction)
        return ROLE_FUNCTION;
    if (!encoder->symbols.in_functions)
        return ROLE_GLOBAL;
    if (opcode == OpVariable || opcode == OpFunctionParameter)
        return ROLE_VARIABLE;
    return opcode == OpLabel ? ROLE_LABEL : ROLE_VALUE;
}

static void note_import(struct encoder *encoder, const uint32_t *words, uint32_t word_count)
{
    if (word_count > 2 && words[1] < encoder->id_limit &&
        grammar_string_words(words + 2, word_count - 2))
        encoder->set_of_id[words[1]] = (uint8_t)grammar_find_set((const char *)(words + 2));
}

static void encode_instruction(struct encoder *encoder, struct form_table *forms, uint32_t at,
                               uint32_t word_count)
{
    uint32_t opcode = encoder->words[at] & 0xffff;
    unsigned flags = opcode < GRAMMAR_OPCODE_LIMIT ? grammar_shapes[opcode].flags : 0;
    bool has_type = flags & GRAMMAR_HAS_TYPE && word_count >= 3;
    bool has_result = flags & GRAMMAR_HAS_RESULT && word_count >= 2;
    if (opcode == OpExtInstImport)
        note_import(encoder, encoder->words + at, word_count);

    struct form *form = &encoder->form;
    *form = (struct form){.opcode = (uint16_t)opcode,
                          .role = (uint8_t)role_of(encoder, opcode, has_result),
                          .has_type = has_type};
    encoder->facts = instruction_begin(&encoder->symbols, opcode, form->role);
    encoder->head.size_bytes = encoder->tail.size_bytes = encoder->tail_count = 0;

    encode_operands(encoder, opcode, at + 1 + has_type + has_result, at + word_count);
    encoder->in_tail = false;
    if (form->has_tail) {
        put_number(&encoder->head, encoder->tail_count);
        put_buffer(&encoder->head, &encoder->tail);
    }
    uint32_t type = has_type ? encode_type(encoder, at + 1) : 0;
    if (has_result)
        encode_result(encoder, type, at + 1 + has_type);
    else if (form->role == ROLE_ANNOTATION)
        note_annotation(&encoder->symbols, &encoder->facts);
    draft_put(forms, &encoder->streams[STREAM_CODE], form, &encoder->head);
}

static uint32_t word_at(const void *bytes, size_t index)
{
    uint32_t word;
    memcpy(&word, (const char *)bytes + 4 * index, sizeof word);
    return word;
}

static bool is_run_of_instructions(const void *bytes, size_t size_bytes)
{
    size_t at = HEADER_WORDS, word_count = size_bytes / 4;
    if (size_bytes % 4 || word_count < at || word_at(bytes, 0) != SPIRV_MAGIC)
        return false;
    while (at < word_count && word_at(bytes, at) >> 16)
        at += word_at(bytes, at) >> 16;
    return at == word_count;
}

/* Only made-up instructions are so many or so varied that they are unfit to be coded. */
enum outcome { CODED, OUT_OF_MEMORY, UNFIT };

static enum outcome encode_words(struct encoder *encoder, struct form_table *forms,
                                 uint32_t word_count)
{
    const uint32_t *words = encoder->words;
    struct buffer *literals = &encoder->streams[STREAM_LITERALS];
    put_number(literals, words[HEADER_VERSION]);
    put_number(literals, words[HEADER_GENERATOR]);
    put_number(literals, words[HEADER_SCHEMA]);
    for (uint32_t at = HEADER_WORDS; at < word_count; at += words[at] >> 16) {
        encode_instruction(encoder, forms, at, words[at] >> 16);
        if (encoder->symbols.out_of_memory)
            return OUT_OF_MEMORY;
        if (encoder->symbols.too_many || forms->count > PACK_MAX_COUNT)
            return UNFIT;
    }
    if (!encode_ids(&encoder->symbols, words, &encoder->streams[STREAM_IDS]))
        return OUT_OF_MEMORY;
    return streams_bytes(encoder->streams) > SHADERD_MAX_MODULE_BYTES ? UNFIT : CODED;
}

static enum outcome encode_instructions(struct form_table *forms, const void *bytes,
                                        size_t size_bytes, struct buffer streams[STREAM_COUNT])
{
    uint32_t bound = word_at(bytes, HEADER_BOUND);
    struct encoder encoder = {.id_limit = bound < MAX_SYMBOLS ? bound + 1 : MAX_SYMBOLS,
                              .words = malloc(size_bytes),
                              .streams = streams};
    encoder.symbol_of_id = calloc(encoder.id_limit, sizeof *encoder.symbol_of_id);
    encoder.set_of_id = calloc(encoder.id_limit, sizeof *encoder.set_of_id);
    enum outcome outcome = OUT_OF_MEMORY;
    if (symbols_init(&encoder.symbols, size_bytes / 4) && encoder.symbol_of_id &&
        encoder.set_of_id && encoder.words) {
        memcpy(encoder.words, bytes, size_bytes);
        outcome = encode_words(&encoder, forms, (uint32_t)(size_bytes / 4));
    }
    symbols_finish(&encoder.symbols);
    buffer_finish(&encoder.head);
    buffer_finish(&encoder.tail);
    free(encoder.words);
    free(encoder.symbol_of_id);
    free(encoder.set_of_id);
    return outcome;
}

bool encode_module(struct form_table *forms, const void *bytes, size_t size_bytes,
                   struct buffer streams[STREAM_COUNT])
{
    enum outcome outcome = is_run_of_instructions(bytes, size_bytes)
                               ? encode_instructions(forms, bytes, size_bytes, streams)
                               : UNFIT;
    bool done = outcome != OUT_OF_MEMORY;
    if (outcome == UNFIT) {
        for (int stream = 0; stream < STREAM_COUNT; stream++)
            buffer_finish(&streams[stream]);
        put_byte(&streams[STREAM_IDS], LAYOUT_VERBATIM);
        put_bytes(&streams[STREAM_TEXT], bytes, size_bytes);
    }
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        done &= !streams[stream].failed;
    return done;
}
