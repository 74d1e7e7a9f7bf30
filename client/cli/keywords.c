/* The words that options take, in any letter case. */
#include "client/cli/keywords.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "client/cli/cli.h"
#include "formats/stages.h"

struct keyword {
    const char *word; /* NULL ends a table. */
    uint32_t value;
};

#define EMIT_KEYWORD(id, number, word, extension, is_text, what) {word, SHADERD_EMIT_##id},
static const struct keyword emits[] = {SHADERD_EMIT_LIST(EMIT_KEYWORD){0}};

#define FLAG_KEYWORD(id, bit, word, job) {word, SHADERD_##id},
static const struct keyword lowerings[] = {SHADERD_LOWERING_LIST(FLAG_KEYWORD){0}};

#define PASS_KEYWORD(id, bit, name, job) {name, SHADERD_PASS_##id},
static const struct keyword passes[] = {SHADERD_PASS_LIST(PASS_KEYWORD){0}};

#define STAGE_KEYWORD(id, bit, name) {name, SHADERD_STAGE_##id},
#define EXTENSION_KEYWORD(word, stage) {word, stage},
static const struct keyword stages[] = {SHADERD_STAGE_LIST(STAGE_KEYWORD)
                                            STAGE_EXTENSION_LIST(EXTENSION_KEYWORD){0}};

static uint32_t find(const struct keyword *table, const char *kind, const char *word, size_t length)
{
    for (const struct keyword *entry = table; entry->word; entry++) {
        if (strlen(entry->word) == length && strncasecmp(entry->word, word, length) == 0)
            return entry->value;
    }
    char choices[512] = "";
    for (const struct keyword *entry = table; entry->word; entry++) {
        size_t used = strlen(choices);
        snprintf(choices + used, sizeof choices - used, "%s%s", used ? ", " : "", entry->word);
    }
    usage_error("there is no %s \"%.*s\"; choose from %s", kind, (int)length, word, choices);
}

static uint32_t find_each(const struct keyword *table, const char *kind, const char *list)
{
    uint32_t bits = 0;
    do {
        size_t length = strcspn(list, ", ");
        bits |= find(table, kind, list, length);
        list += length + strspn(list + length, ", ");
    } while (*list);
    return bits;
}

shaderd_emit parse_emit(const char *word)
{
    return find(emits, "output", word, strlen(word));
}

shaderd_stage parse_stage(const char *word)
{
    return find(stages, "stage", word, strlen(word));
}

uint32_t parse_lowerings(const char *list)
{
    return find_each(lowerings, "lowering", list);
}

uint32_t parse_passes(const char *list)
{
    return find_each(passes, "pass", list);
}
