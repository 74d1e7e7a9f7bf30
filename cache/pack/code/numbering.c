#include "cache/pack/code/numbering.h"

enum { MAX_DEPTH = 16 };

struct ordering {
    struct symbols *symbols; /* Here `is_used` marks those that are listed. */
    const uint32_t *words;
    uint32_t *order;
    uint32_t count;
};

static bool is_made_on_demand(const struct symbol *symbol)
{
    return symbol->role == ROLE_GLOBAL || symbol->role == ROLE_VARIABLE;
}

static uint32_t mentioned(const struct ordering *ordering, uint32_t mention)
{
    return ordering->words[ordering->symbols->mentions[mention]];
}

/* A type or constant comes after those that it is made of. */
static void list_symbol(struct ordering *ordering, uint32_t symbol, unsigned depth)
{
    struct symbol *items = ordering->symbols->items, *item = &items[symbol];
    item->is_used = true;
    uint32_t part_count = is_made_on_demand(item) && depth < MAX_DEPTH ? item->mention_count : 0;
    for (uint32_t i = 0; i < part_count; i++) {
        uint32_t part = mentioned(ordering, item->first_mention + i);
        if (!items[part].is_used)
            list_symbol(ordering, part, depth + 1);
    }
    ordering->order[ordering->count++] = symbol;
}

/* Whether a mention is the type or the result of a variable's declaration, which stands at the top
 * of its function wherever the variable was made. */
static bool declares_variable(const struct ordering *ordering, uint32_t mention)
{
    const struct symbols *symbols = ordering->symbols;
    for (uint32_t i = mention; i <= mention + 1 && i < symbols->mention_count; i++) {
        const struct symbol *item = &symbols->items[mentioned(ordering, i)];
        if (item->role == ROLE_VARIABLE && item->first_mention + item->mention_count == i)
            return true;
    }
    return false;
}

/* Front ends make a type, constant or variable when a function first needs it. */
static void list_by_first_use(struct ordering *ordering)
{
    struct symbols *symbols = ordering->symbols;
    for (uint32_t i = symbols->first_function_mention; i < symbols->mention_count; i++) {
        uint32_t symbol = mentioned(ordering, i);
        if (!symbols->items[symbol].is_used && !declares_variable(ordering, i))
            list_symbol(ordering, symbol, 0);
    }
}

uint32_t *pack_numbering_order(struct symbols *symbols, const uint32_t *words, enum layout layout)
{
    struct ordering ordering = {symbols, words, malloc(symbols->count * sizeof(uint32_t)), 0};
    if (!ordering.order)
        return NULL;
    for (uint32_t symbol = 1; symbol < symbols->count; symbol++)
        symbols->items[symbol].is_used = false;
    if (layout == LAYOUT_FIRST_USE)
        list_by_first_use(&ordering);
    for (uint32_t symbol = 1; symbol < symbols->count; symbol++) {
        if (!symbols->items[symbol].is_used)
            ordering.order[ordering.count++] = symbol;
    }
    return ordering.order;
}
