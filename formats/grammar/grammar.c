/* Look-ups in the generated tables, and the walker over an instruction's operands. */
#include "formats/grammar/tables.h"

#include <stddef.h>
#include <string.h>

static const uint8_t no_operands[] = {GRAMMAR_END};

static const struct grammar_entry *find_entry(const struct grammar_group *group, uint32_t value)
{
    const struct grammar_entry *entry = &grammar_entries[group->first_entry];
    uint32_t count = group->entry_count;
    if (value < count) {
        /* Values rise by at least 1, so the entry lies no further back than the gaps add up to. */
        uint32_t gaps = entry[value].value - value;
        count = (gaps < value ? gaps : value) + 1;
        entry += value + 1 - count;
    }
    while (count > 1) {
        uint32_t half = count / 2;
        entry += entry[half].value <= value ? half : 0;
        count -= half;
    }
    return count && entry->value == value ? entry : NULL;
}

static const struct grammar_entry *find_instruction(unsigned set, uint32_t number)
{
    return set < grammar_set_count ? find_entry(&grammar_sets[set], number) : NULL;
}

static const struct grammar_entry *find_enumerant(unsigned kind, uint32_t value)
{
    return find_entry(&grammar_enums[kind - GRAMMAR_FIRST_ENUM], value);
}

static const char *name_of(const struct grammar_entry *entry)
{
    return entry ? &grammar_names[entry->name] : NULL;
}

static const uint8_t *signature_of(const struct grammar_entry *entry)
{
    return entry ? &grammar_signatures[entry->signature] : no_operands;
}

unsigned grammar_find_set(const char *import_name)
{
    for (unsigned set = GRAMMAR_CORE + 1; set < grammar_set_count; set++)
        if (strcmp(import_name, &grammar_names[grammar_sets[set].name]) == 0)
            return set;
    return GRAMMAR_UNKNOWN_SET;
}

const char *grammar_instruction_name(unsigned set, uint32_t number)
{
    return name_of(find_instruction(set, number));
}

const char *grammar_enumerant_name(unsigned kind, uint32_t value)
{
    return name_of(find_enumerant(kind, value));
}

bool grammar_enum_is_mask(unsigned kind)
{
    return grammar_enums[kind - GRAMMAR_FIRST_ENUM].is_mask;
}

struct grammar_needs grammar_find_needs(unsigned subject, uint32_t value)
{
    const struct grammar_need *first = grammar_need_table, *limit = first + grammar_need_count;
    for (const struct grammar_need *above = limit; first < above;) {
        const struct grammar_need *middle = first + (above - first) / 2;
        if (middle->subject != subject ? middle->subject < subject : middle->value < value)
            first = middle + 1;
        else
            above = middle;
    }
    const struct grammar_need *end = first;
    while (end < limit && end->subject == subject && end->value == value)
        end++;
    return (struct grammar_needs){first, end};
}

const char *grammar_need_extension(const struct grammar_need *need)
{
    return &grammar_names[need->what];
}

bool grammar_walk_init(struct grammar_walk *walk, unsigned set, uint32_t number,
                       const uint32_t *words, uint32_t word_count)
{
    const struct grammar_entry *entry = find_instruction(set, number);
    *walk = (struct grammar_walk){
        .words = words,
        .word_count = word_count,
        .signature = signature_of(entry),
        .repeat = no_operands,
        .parameters = no_operands,
    };
    return entry != NULL;
}

/* Takes the next kind from the enumerant's parameters or else from the signature. */
static unsigned next_kind(struct grammar_walk *walk)
{
    bool has_words = walk->at < walk->word_count;
    while (*walk->parameters == GRAMMAR_END && walk->pending_bits) {
        uint32_t bit = walk->pending_bits & -walk->pending_bits;
        walk->pending_bits ^= bit;
        walk->parameters = signature_of(find_enumerant(walk->pending_kind, bit));
    }
    if (*walk->parameters == GRAMMAR_REPEAT)
        return has_words ? walk->parameters[1] : GRAMMAR_END;
    if (*walk->parameters != GRAMMAR_END)
        return *walk->parameters++;

    if (*walk->signature == GRAMMAR_END)
        walk->signature = walk->repeat;
    if (*walk->signature == GRAMMAR_REPEAT)
        walk->repeat = walk->signature;
    if (*walk->signature == GRAMMAR_OPTIONAL || *walk->signature == GRAMMAR_REPEAT) {
        if (!has_words)
            return GRAMMAR_END;
        walk->signature++;
    }
    return *walk->signature == GRAMMAR_END ? GRAMMAR_END : *walk->signature++;
}

bool grammar_walk_next(struct grammar_walk *walk, struct grammar_operand *operand)
{
    unsigned kind = next_kind(walk);
    if (kind == GRAMMAR_END)
        return false;

    const uint32_t *words = walk->words + walk->at;
    uint32_t words_left = walk->word_count - walk->at;
    uint32_t word_count = kind == GRAMMAR_STRING   ? grammar_string_words(words, words_left)
                          : kind == GRAMMAR_NUMBER ? words_left
                                                   : 1;
    if (word_count == 0 || word_count > words_left) {
        walk->cut_off = true;
        return false;
    }
    if (kind == GRAMMAR_SPEC_OPCODE) {
        walk->signature = signature_of(find_instruction(GRAMMAR_CORE, words[0]));
    } else if (kind >= GRAMMAR_FIRST_ENUM && *walk->parameters == GRAMMAR_END &&
               !walk->pending_bits) {
        /* An enumerant that is itself a parameter never has parameters. */
        walk->pending_kind = kind;
        if (grammar_enum_is_mask(kind))
            walk->pending_bits = words[0];
        else
            walk->parameters = signature_of(find_enumerant(kind, words[0]));
    }
    *operand = (struct grammar_operand){kind, walk->at, word_count};
    walk->at += word_count;
    return true;
}
