#include "daemon/misses.h"

#include <stdlib.h>

#include "cache/query.h"
#include "proto/source.h"

#define MAX_COMPILERS 64
#define RECENT_SLOTS 4096
#define ROOT_SLOTS (1u << 18)
#define ROOT_PROBES 8

struct miss_memory {
    uint64_t compilers[MAX_COMPILERS]; /* That have results in the store. */
    size_t compiler_count;

    /* Modules that lately missed, and may not have reached the store yet. */
    struct recent {
        uint64_t source, key;
    } recent[RECENT_SLOTS];

    /* GLSL requests, by the hash of all but their includes. */
    struct root {
        uint64_t hash;
        uint64_t bundle; /* The hash of the whole, when it was last seen. */
    } roots[ROOT_SLOTS];
};

static void note_compiler(struct miss_memory *memory, uint64_t compiler)
{
    for (size_t i = 0; i < memory->compiler_count; i++)
        if (memory->compilers[i] == compiler)
            return;
    if (memory->compiler_count < MAX_COMPILERS)
        memory->compilers[memory->compiler_count++] = compiler;
}

/* Returns whether the same GLSL was last seen with other includes. */
static bool note_root(struct miss_memory *memory, const struct cache_query *query)
{
    struct source_summary summary;
    if (!source_summarize(query->source, query->source_bytes, &summary))
        return false;
    struct root seen = {summary.root.low, hash_bytes(query->source, query->source_bytes).low};
    struct root *place = NULL;
    for (uint64_t probe = 0; probe < ROOT_PROBES; probe++) {
        place = &memory->roots[(seen.hash + probe) % ROOT_SLOTS];
        if (place->hash == seen.hash || place->hash == 0)
            break;
    }
    bool differs = place->hash == seen.hash && place->bundle != seen.bundle;
    *place = seen;
    return differs;
}

static bool note_entry(void *memory, const struct cache_query *entry, const void *result,
                       size_t result_bytes, bool new_source)
{
    (void)result, (void)result_bytes;
    note_compiler(memory, entry->compiler);
    if (new_source)
        note_root(memory, entry);
    return true;
}

struct miss_memory *miss_memory_create(struct cache_store *store)
{
    struct miss_memory *memory = calloc(1, sizeof *memory);
    if (memory && !cache_store_list(store, note_entry, memory)) {
        free(memory);
        return NULL;
    }
    return memory;
}

static bool another_compiler_has_it(const struct miss_memory *memory, struct cache_store *store,
                                    struct cache_query query)
{
    uint64_t own = query.compiler;
    for (size_t i = 0; i < memory->compiler_count; i++) {
        cache_query_set_keys(&query, memory->compilers[i], query.source_key);
        if (query.compiler != own && cache_store_contains(store, &query))
            return true;
    }
    return false;
}

const char *miss_explain(struct miss_memory *memory, struct cache_store *store,
                         const struct cache_query *query)
{
    note_compiler(memory, query->compiler);
    bool includes_differ = note_root(memory, query);
    struct recent *recent = &memory->recent[query->source_key.low % RECENT_SLOTS];
    bool is_variant = recent->source == query->source_key.low && recent->key != query->key.low;
    if (!is_variant)
        *recent = (struct recent){query->source_key.low, query->key.low};

    switch (cache_store_explain(store, query)) {
    case ABSENT_EVICTED:
        return "evicted";
    case ABSENT_OPTIONS:
        return another_compiler_has_it(memory, store, *query) ? "new compiler" : "other options";
    default:
        return is_variant ? "other options" : includes_differ ? "changed include" : "new module";
    }
}
