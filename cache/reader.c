#include "cache/reader.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cache/guesses.h"
#include "cache/query.h"
#include "cache/search.h"

_Static_assert(sizeof(struct manifest) <= CACHE_GRANT_MAX_MANIFEST_BYTES, "a manifest fits");
_Static_assert(FILE_SEGMENTS + 2 <= CACHE_GRANT_MAX_DESCRIPTORS, "its descriptors fit");

#define PREFETCH_BYTES 512

struct cache_reader {
    void *allocation;
    struct mapping_pool *pool;
    mapping_holder index;
    _Atomic uint64_t cursor;
    _Atomic uint32_t retirements; /* The index's, when retired segments were last unmapped. */
    _Atomic unsigned counter;     /* Which of the usage map's counters takes the hits. */
    mapping_holder segments[ALL_SEGMENTS];
    _Atomic uint64_t verified[VERIFIED_SLOTS];
    struct guesses guesses;
};

struct cache_reader *cache_reader_create(void)
{
    /* Aligned by hand, since only calloc() gives zeros without touching the pages. */
    const size_t alignment = alignof(struct cache_reader);
    char *allocation = calloc(1, sizeof(struct cache_reader) + alignment);
    if (!allocation)
        return NULL;
    struct cache_reader *reader = (void *)(allocation + -(uintptr_t)allocation % alignment);
    reader->allocation = allocation;
    if (!(reader->pool = mapping_pool_create())) {
        free(allocation);
        return NULL;
    }
    return reader;
}

static void unmap_everything(struct cache_reader *reader)
{
    reader->cursor = 0;
    mapping_replace(&reader->index, NULL);
    for (unsigned number = 0; number < FILE_SEGMENTS; number++)
        mapping_replace(&reader->segments[number], NULL);
}

void cache_reader_free(struct cache_reader *reader)
{
    if (!reader)
        return;
    unmap_everything(reader);
    mapping_pool_release(reader->pool);
    free(reader->allocation);
}

uint64_t cache_reader_cursor(const struct cache_reader *reader)
{
    return reader->cursor;
}

static bool manifest_read(struct manifest *manifest, const void *bytes, size_t size_bytes,
                          size_t descriptor_count)
{
    if (size_bytes < offsetof(struct manifest, segments) || size_bytes > sizeof *manifest)
        return false;
    memcpy(manifest, bytes, size_bytes);
    return manifest->version == LAYOUT_VERSION && manifest->segment_count <= FILE_SEGMENTS &&
           size_bytes == manifest_size_bytes(manifest) &&
           descriptor_count == manifest->segment_count + (manifest->index_bytes ? 2 : 0);
}

static bool attach_index(struct cache_reader *reader, const struct manifest *manifest,
                         const int *descriptors)
{
    unmap_everything(reader);
    struct region usage = region_map(descriptors[1], manifest->usage_bytes, PROT_READ | PROT_WRITE);
    if (!usage.base)
        return false;
    struct region index = region_map(descriptors[0], manifest->index_bytes, PROT_READ);
    struct cache_mapping *mapping = mapping_create(reader->pool, index, usage, 0);
    reader->counter = (unsigned)syscall(SYS_gettid) % USAGE_COUNTERS;
    mapping_replace(&reader->index, mapping);
    return mapping;
}

static bool attach_segment(struct cache_reader *reader, const struct manifest_segment *segment,
                           int descriptor)
{
    struct region region = region_map(descriptor, segment->map_bytes, PROT_READ);
    struct cache_mapping *mapping =
        mapping_create(reader->pool, region, (struct region){0}, segment->salt);
    mapping_replace(&reader->segments[segment->number % FILE_SEGMENTS], mapping);
    return mapping;
}

bool cache_reader_attach(struct cache_reader *reader, const void *manifest_data,
                         size_t manifest_bytes, const int *descriptors, size_t descriptor_count)
{
    struct manifest manifest;
    bool attached = manifest_read(&manifest, manifest_data, manifest_bytes, descriptor_count);
    if (attached && manifest.index_bytes) {
        attached = attach_index(reader, &manifest, descriptors);
        descriptors += 2;
    }
    for (uint32_t i = 0; attached && i < manifest.segment_count; i++)
        attached = attach_segment(reader, &manifest.segments[i], descriptors[i]);

    if (attached)
        reader->cursor = manifest.cursor;
    else
        unmap_everything(reader); /* Address space is short, and the program needs it more. */
    return attached;
}

/* A deleted file keeps its disk space for as long as someone maps it. */
static void unmap_retired(struct cache_reader *reader, const struct index *index)
{
    reader->retirements = index->retirements;
    for (unsigned number = 0; number < FILE_SEGMENTS; number++) {
        struct cache_mapping *mapping = mapping_acquire(&reader->segments[number]);
        struct cache_mapping *expected = mapping;
        if (mapping && mapping->salt != index->segments[number].salt &&
            atomic_compare_exchange_strong(&reader->segments[number], &expected, NULL))
            mapping_release(mapping);
        mapping_release(mapping);
    }
}

static enum cache_lookup explain_miss(const struct search *search, const struct cache_query *query)
{
    if (search->lacks_file)
        return CACHE_UNMAPPED;
    if (search->damaged)
        return CACHE_ASK; /* So that the daemon finds the damage too. */
    if (!search->lacks_staging)
        return CACHE_MISS;
    struct probe result = probe_start(search->index, query->key.low);
    return probe_next(&result) ? CACHE_ASK : CACHE_MISS;
}

static enum cache_lookup lookup_in(struct cache_reader *reader, const struct index *index,
                                   struct usage *usage, const struct cache_query *query,
                                   struct cache_view *view, struct search *search)
{
    /* With the daemon gone nobody watches the files, and its successor may have cleared them. */
    if (!(index->owner.word & FUTEX_TID_MASK))
        return CACHE_DETACHED;

    /* The daemon empties what is not marked in a segment that it retires, so a result is safe only
     * if none was retired between finding and marking it. */
    for (;;) {
        uint32_t retirements = index->retirements;
        if (reader->retirements != retirements)
            unmap_retired(reader, index);
        *search = (struct search){index, reader->segments, .verified = reader->verified};
        if (!search_run(search, query, view))
            return explain_miss(search, query);
        search_mark_hit(search, usage);
        if (index->retirements == retirements)
            break;
        cache_view_release(view);
    }
    usage->counters[reader->counter].hits++;
    return CACHE_HIT;
}

static enum cache_lookup look_up(struct cache_reader *reader, const struct cache_query *query,
                                 struct cache_view *view, struct search *search)
{
    struct cache_mapping *mapping = mapping_acquire(&reader->index);
    if (!mapping)
        return CACHE_DETACHED;
    enum cache_lookup outcome =
        lookup_in(reader, (const struct index *)mapping->region.base,
                  (struct usage *)mapping->companion.base, query, view, search);
    mapping_release(mapping);
    return outcome;
}

enum cache_lookup cache_reader_lookup(struct cache_reader *reader, const struct cache_query *query,
                                      struct cache_view *view)
{
    struct search search;
    return look_up(reader, query, view, &search);
}

static void prefetch(struct cache_reader *reader, cache_location location, size_t size_bytes)
{
    mapping_prefetch(&reader->segments[location_segment(location)], location_offset(location),
                     size_bytes);
}

enum cache_lookup cache_reader_lookup_unhashed(struct cache_reader *reader, uint64_t seed,
                                               struct cache_query *query, struct cache_view *view)
{
    struct search search;
    uint64_t name = guess_name(query->source, query->source_bytes);
    const struct guess *guess = guesses_find(&reader->guesses, name);
    if (guess) {
        prefetch(reader, guess->source, PREFETCH_BYTES);
        prefetch(reader, guess->result, 2 * (size_t)RECORD_UNIT_BYTES);
        for (size_t line = 0; line < PREFETCH_BYTES && line < query->source_bytes; line += 64)
            __builtin_prefetch((const char *)query->source + line);
        cache_query_set_keys(query, seed, (struct hash128){.low = guess->source_tag});
        if (look_up(reader, query, view, &search) == CACHE_HIT)
            return CACHE_HIT;
    }
    cache_query_set_keys(query, seed, hash_bytes(query->source, query->source_bytes));
    enum cache_lookup outcome = look_up(reader, query, view, &search);
    if (outcome == CACHE_HIT)
        guesses_add(&reader->guesses, name, query->source_key.low, search.source, search.result);
    return outcome;
}
