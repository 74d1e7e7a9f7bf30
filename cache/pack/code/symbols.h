/* What the coder knows about the instructions so far. Writer and reader keep it alike, by making
 * the same calls, and so any change here is a change of the pack's format.
 *
 * Symbols count from 1 in the order of their first mention. A defined symbol is in one of 256
 * buckets, chosen by a hash of what it is: `float 0.5`, or the input named "uv", has the same
 * bucket in every shader. A bucket is a list, with the symbol last used in front.
 *
 * A first use is cheaper still. Values wait on a stack, since an expression takes the latest ones,
 * and globals and variables in queues, since front ends declare them in the order of need. A symbol
 * that a function mentions before its definition, such as a branch's target, is pending. */
#ifndef CACHE_PACK_CODE_SYMBOLS_H
#define CACHE_PACK_CODE_SYMBOLS_H

#include <stdlib.h>

#include "cache/pack/code/code.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* No step looks further along a list, which keeps the time linear. */
enum { MAX_RANK = 255, MAX_ALONG_SKIP = 32 };

/* As many as SPIR-V allows ids. It bounds the memory that a small pack can ask for. */
enum { MAX_SYMBOLS = 1 << 22 };

enum {
    BUCKETS = 256,
    LIST_GLOBALS = 0,
    LIST_LOCALS = BUCKETS,
    LIST_LABELS = 2 * BUCKETS,
    LIST_PENDING,
    LIST_COUNT
};

struct symbol {
    uint32_t hash;
    uint32_t type;
    uint32_t inner;         /* Its last id operand: a pointer's pointee, a vector's component. */
    uint32_t next_in_list;  /* A symbol is in at most one of the lists, */
    uint32_t next_unused;   /* and it may be in the stack, */
    uint32_t next_declared; /* and in one of the queues. */
    uint32_t first_mention; /* Where those of its defining instruction start. */
    uint32_t id;
    uint16_t mention_count;
    uint8_t role; /* ROLE_NONE until it is defined. */
    bool is_used : 1;
    bool is_pending : 1; /* It is, or was, in that list. */
};

/* Globals or variables in the order of their definition, which is often that of their first use. */
struct queue {
    uint32_t taken, last;
};

struct symbols {
    struct symbol *items; /* Item 0 stands for none. */
    uint32_t count, capacity;
    bool out_of_memory, too_many;

    uint32_t lists[LIST_COUNT];
    uint32_t unused; /* The top of the stack. */
    struct queue globals, variables;
    uint32_t along, line;
    bool in_functions;

    /* The offset of every word that is a symbol, in the order of the steps. */
    uint32_t *mentions;
    uint32_t mention_count, first_function_mention;
};

/* Of the instruction whose steps are being taken. */
struct instruction_facts {
    uint32_t hash, first_mention;
    uint32_t first_symbol, last_symbol, first_type;
};

static inline bool symbols_init(struct symbols *symbols, size_t word_count)
{
    *symbols = (struct symbols){.count = 1, .capacity = 16};
    while (symbols->capacity < word_count / 4 && symbols->capacity < MAX_SYMBOLS)
        symbols->capacity *= 2;
    symbols->items = malloc(symbols->capacity * sizeof *symbols->items);
    symbols->mentions = malloc(word_count * sizeof *symbols->mentions);
    if (symbols->items)
        symbols->items[0] = (struct symbol){0};
    return symbols->items && symbols->mentions;
}

static inline void symbols_finish(struct symbols *symbols)
{
    free(symbols->items);
    free(symbols->mentions);
}

static inline uint32_t hash_mix(uint32_t hash, uint32_t word)
{
    return ((hash << 13 | hash >> 19) ^ word) * 0x9e3779b1u;
}

static inline uint32_t symbol_bucket(const struct symbol *symbol)
{
    return symbol->hash >> 24;
}

/* ---- Steps. Each gives a symbol, or 0 if there is none such. ---- */

static inline uint32_t symbols_add(struct symbols *symbols)
{
    if (symbols->count == symbols->capacity) {
        symbols->too_many = symbols->count == MAX_SYMBOLS;
        if (symbols->too_many)
            return 0;
        void *items =
            realloc(symbols->items, (size_t)symbols->capacity * 2 * sizeof *symbols->items);
        symbols->out_of_memory = !items;
        if (!items)
            return 0;
        symbols->items = items;
        symbols->capacity *= 2;
    }
    symbols->items[symbols->count] = (struct symbol){0};
    return symbols->count++;
}

static inline void list_push(struct symbols *symbols, uint32_t list, uint32_t symbol)
{
    symbols->items[symbol].next_in_list = symbols->lists[list];
    symbols->lists[list] = symbol;
}

static inline uint32_t list_remove(struct symbols *symbols, uint32_t list, uint32_t rank)
{
    uint32_t *link = &symbols->lists[list];
    for (rank &= MAX_RANK; rank && *link; rank--)
        link = &symbols->items[*link].next_in_list;
    uint32_t symbol = *link;
    *link = symbols->items[symbol].next_in_list;
    return symbol;
}

static inline uint32_t list_use(struct symbols *symbols, uint32_t list, uint32_t rank)
{
    if (rank == 0)
        return symbols->lists[list];
    uint32_t symbol = list_remove(symbols, list, rank);
    if (symbol)
        list_push(symbols, list, symbol);
    return symbol;
}

static inline uint32_t unused_remove(struct symbols *symbols, uint32_t depth)
{
    uint32_t *link = &symbols->unused;
    for (depth &= MAX_RANK; depth && *link; depth--)
        link = &symbols->items[*link].next_unused;
    uint32_t symbol = *link;
    *link = symbols->items[symbol].next_unused;
    return symbol;
}

/* The first unused symbol that was declared after this one. */
static inline uint32_t next_fresh(const struct symbols *symbols, uint32_t symbol)
{
    do
        symbol = symbols->items[symbol].next_declared;
    while (symbol && symbols->items[symbol].is_used);
    return symbol;
}

static inline uint32_t queue_take(struct symbols *symbols, struct queue *queue, uint32_t skip)
{
    uint32_t symbol = queue->taken;
    do
        symbol = next_fresh(symbols, symbol);
    while (symbol && skip--);
    return queue->taken = symbol;
}

static inline uint32_t along_expected(const struct symbols *symbols)
{
    uint32_t symbol = symbols->along + 1;
    for (int i = 0; i < MAX_ALONG_SKIP && symbol < symbols->count && symbols->items[symbol].role;
         i++)
        symbol++;
    return symbol;
}

static inline uint32_t along_take(struct symbols *symbols, uint32_t difference)
{
    uint32_t symbol = along_expected(symbols) + unfold_sign(difference);
    return symbols->along = symbol < symbols->count ? symbol : 0;
}

static inline uint32_t type_inward(const struct symbols *symbols, uint32_t type, uint32_t depth)
{
    for (depth &= 3; depth; depth--)
        type = symbols->items[type].inner;
    return type;
}

/* `bucket` is for the two kinds that have one. */
ALWAYS_INLINE uint32_t symbols_step(struct symbols *symbols, const struct instruction_facts *facts,
                                    enum step_kind kind, uint32_t argument, uint32_t bucket)
{
    uint32_t symbol;
    switch (kind) {
    case STEP_NEW:
        symbol = symbols_add(symbols);
        if (symbol && symbols->in_functions) {
            list_push(symbols, LIST_PENDING, symbol);
            symbols->items[symbol].is_pending = true;
        }
        return symbol;
    case STEP_UNUSED:
        return unused_remove(symbols, argument);
    case STEP_FRESH_GLOBAL:
        return queue_take(symbols, &symbols->globals, argument);
    case STEP_FRESH_VARIABLE:
        return queue_take(symbols, &symbols->variables, argument);
    case STEP_GLOBAL:
        return list_use(symbols, LIST_GLOBALS + bucket, argument);
    case STEP_LOCAL:
        return list_use(symbols, LIST_LOCALS + bucket, argument);
    case STEP_BUCKET:
        return symbols->lists[LIST_GLOBALS + argument % BUCKETS];
    case STEP_LABEL:
        return list_use(symbols, LIST_LABELS, argument);
    case STEP_PENDING:
        return list_use(symbols, LIST_PENDING, argument);
    case STEP_ALONG:
        return along_take(symbols, argument);
    case STEP_BACK:
        return argument < symbols->count ? symbols->count - 1 - argument : 0;
    case STEP_TYPE_OF:
        return type_inward(symbols, facts->first_type, argument);
    default:
        return 0;
    }
}

/* The step of a result, which must not be defined yet. */
static inline uint32_t symbols_result_step(struct symbols *symbols, enum step_kind kind,
                                           uint32_t argument)
{
    if (kind == STEP_NEW)
        return symbols_add(symbols);
    if (kind == STEP_PENDING)
        return list_remove(symbols, LIST_PENDING, argument);
    uint32_t symbol = kind == STEP_ALONG ? along_take(symbols, argument) : 0;
    return symbols->items[symbol].role || symbols->items[symbol].is_pending ? 0 : symbol;
}

/* ---- What the steps leave behind ---- */

static inline struct instruction_facts instruction_begin(struct symbols *symbols, uint32_t opcode,
                                                         enum role role)
{
    if (role == ROLE_FUNCTION && !symbols->in_functions) {
        symbols->in_functions = true;
        symbols->first_function_mention = symbols->mention_count;
    }
    return (struct instruction_facts){.hash = hash_mix(0, opcode),
                                      .first_mention = symbols->mention_count};
}

static inline void note_literal(struct instruction_facts *facts, uint32_t word)
{
    facts->hash = hash_mix(facts->hash, word);
}

/* Its length and two of its words tell strings apart well enough. */
static inline void note_string(struct instruction_facts *facts, const uint32_t *words,
                               uint32_t word_count)
{
    note_literal(facts, words[0] + word_count);
    note_literal(facts, words[word_count / 2] ^ words[word_count - 1] << 1);
}

static inline void note_symbol(struct symbols *symbols, struct instruction_facts *facts,
                               uint32_t symbol, uint32_t offset)
{
    struct symbol *item = &symbols->items[symbol];
    item->is_used = true;
    facts->hash = hash_mix(facts->hash, item->hash);
    facts->first_symbol = facts->first_symbol ? facts->first_symbol : symbol;
    facts->first_type = facts->first_type ? facts->first_type : item->type;
    facts->last_symbol = symbol;
    symbols->mentions[symbols->mention_count++] = offset;
}

static inline void note_annotation(struct symbols *symbols, const struct instruction_facts *facts)
{
    if (facts->first_symbol && !symbols->items[facts->first_symbol].role)
        symbols->items[facts->first_symbol].hash = facts->hash;
}

static inline void queue_append(struct symbols *symbols, struct queue *queue, uint32_t symbol)
{
    if (queue->last)
        symbols->items[queue->last].next_declared = symbol;
    else
        queue->taken = symbol;
    queue->last = symbol;
}

static inline void note_result(struct symbols *symbols, const struct instruction_facts *facts,
                               const struct form *form, uint32_t type, uint32_t symbol,
                               uint32_t offset)
{
    struct symbol *item = &symbols->items[symbol];
    /* A value goes by its opcode and type alone, or one edit would move all that depend on it. */
    uint32_t hash =
        form->role == ROLE_VALUE ? hash_mix(symbols->items[type].hash, form->opcode) : facts->hash;
    item->hash = hash_mix(hash, item->hash);
    item->type = type;
    item->inner = facts->last_symbol;
    item->first_mention = facts->first_mention;
    item->mention_count = (uint16_t)(symbols->mention_count - facts->first_mention);
    item->role = form->role;
    item->is_used = false;
    symbols->mentions[symbols->mention_count++] = offset;

    if (form->role == ROLE_VALUE || form->role == ROLE_GLOBAL) {
        item->next_unused = symbols->unused;
        symbols->unused = symbol;
    }
    if (form->role == ROLE_GLOBAL) {
        queue_append(symbols, &symbols->globals, symbol);
    } else if (form->role == ROLE_VARIABLE) {
        queue_append(symbols, &symbols->variables, symbol);
    } else if (form->role == ROLE_FUNCTION) {
        symbols->variables = (struct queue){symbol, symbol};
        symbols->unused = 0;
    }
    list_push(symbols,
              form->role == ROLE_LABEL      ? LIST_LABELS
              : form->role <= ROLE_FUNCTION ? LIST_GLOBALS + symbol_bucket(item)
                                            : LIST_LOCALS + symbol_bucket(item),
              symbol);
}

#endif
