#include "daemon/description.h"

#include <stdlib.h>

#include "compiler/link/bundle.h"
#include "formats/grammar/preamble.h"
#include "proto/canonical.h"
#include "proto/options_text.h"
#include "proto/source.h"
#include "shaderd/ir_format.h"

/* Compilers write the main file's name as the first OpString, ahead of those of includes. */
static void name_module(struct shader_description *out, struct preamble at)
{
    const char *stage = NULL, *entry = NULL, *file = NULL;
    while (!file && preamble_next(&at)) {
        if (at.op == OpEntryPoint && !entry && (entry = preamble_string(&at, 3)))
            stage = grammar_enumerant_name(KindExecutionModel, preamble_word(&at, 1));
        const char *string = at.op == OpString ? preamble_string(&at, 2) : NULL;
        if (string && strchr(string, '.') && !strpbrk(string, "%\n"))
            file = string;
    }
    for (const char *separator; file && (separator = strpbrk(file, "/\\"));)
        file = separator + 1;
    if (file)
        snprintf(out->name, sizeof out->name, "%s", file);
    else if (entry)
        snprintf(out->name, sizeof out->name, "%s:%s", entry, stage ? stage : "?");
}

static bool starts_with(const struct cache_query *query, uint32_t word)
{
    return query->source_bytes >= sizeof word && memcmp(query->source, &word, sizeof word) == 0;
}

static const char *kind_of(const struct cache_query *query)
{
    if (starts_with(query, SpvMagicNumber) || starts_with(query, __builtin_bswap32(SpvMagicNumber)))
        return "spirv";
    if (starts_with(query, SHADERD_IR_MAGIC))
        return "ir";
    if (source_is_bundle(query->source, query->source_bytes))
        return "glsl";
    return bundle_is_pipeline(query->source, query->source_bytes) ? "pipeline" : "unknown";
}

void describe_shader(struct shader_description *out, const struct cache_query *query)
{
    *out = (struct shader_description){SHADERD__SHADER__INIT, ""};
    struct source_summary summary;
    if (source_summarize(query->source, query->source_bytes, &summary))
        snprintf(out->name, sizeof out->name, "%s", summary.name);
    else
        name_module(out, preamble_start(query->source, query->source_bytes));
    out->message.hash = query->source_key.high;
    out->message.kind = (char *)kind_of(query);
    out->message.name = message_clean(out->name);
    out->message.size_bytes = query->source_bytes;
}

void describe_options(char out[DESCRIPTION_OPTIONS_BYTES], const struct cache_query *query)
{
    struct options options;
    bool is_read = canonical_decode(query->options, query->options_bytes, &options) == SHADERD_OK;
    char *text = is_read ? options_text(&options) : NULL;
    if (snprintf(out, DESCRIPTION_OPTIONS_BYTES, "%s", text ? text : "?") >=
        DESCRIPTION_OPTIONS_BYTES)
        memcpy(out + DESCRIPTION_OPTIONS_BYTES - sizeof "...", "...", sizeof "...");
    message_clean(out);
    free(text);
    canonical_finish(&options);
}
