#include "cache/search.h"

#include <time.h>

#include "cache/query.h"

/* Below this a checksum costs no more than remembering it. */
#define REMEMBERED_MIN_BYTES 1024
#define SOURCE_PREFETCH_BYTES 512

static void note_damage(struct search *search, uint64_t tag, cache_location location)
{
    search->damaged = location;
    search->damaged_tag = tag;
}

bool search_open_record(struct search *search, uint64_t tag, cache_location location,
                        struct open_record *record)
{
    unsigned number = location_segment(location);
    const struct index_segment *segment = &search->index->segments[number];
    struct cache_mapping *mapping = search->spare;
    if (mapping && mapping == search->segments[number])
        search->spare = NULL;
    else
        mapping = mapping_acquire(&search->segments[number]);

    /* The size is this mapping's only if the salt is the same before and after. Reading past the
     * end of a file would raise SIGBUS. */
    uint64_t salt = segment->salt;
    uint64_t size_bytes = segment->size_bytes;
    if (!mapping || mapping->salt != salt || segment->salt != salt) {
        *(number < FILE_SEGMENTS ? &search->lacks_file : &search->lacks_staging) = true;
        mapping_release(mapping);
        return false;
    }

    uint64_t offset = location_offset(location);
    if (location_end(location) > size_bytes ||
        !record_read_header(mapping->region.base, salt, offset, size_bytes, &record->header) ||
        location_make(number, offset, &record->header) != location || record->header.tag != tag) {
        note_damage(search, tag, location);
        mapping_release(mapping);
        return false;
    }
    record->bytes = mapping->region.base + offset;
    record->mapping = mapping;
    return true;
}

/* A source needs no checksum to be trusted, since it is compared with the query's. */
static bool source_matches(const struct open_record *record, const struct cache_query *query)
{
    const struct record_header *header = &record->header;
    if (query->source_memo && *query->source_memo == header->serial)
        return true;
    if (!cache_same_bytes(record->bytes + record_data_offset(header), header->data_bytes,
                          query->source, query->source_bytes))
        return false;
    if (query->source_memo)
        *query->source_memo = header->serial;
    return true;
}

static bool find_source(struct search *search, struct probe *probe, const struct cache_query *query)
{
    cache_location location;
    while (!search->source && (location = probe_next(probe))) {
        struct open_record record;
        if (location_is_result(location) ||
            !search_open_record(search, probe->tag, location, &record))
            continue;
        search->candidate_count++;
        if (source_matches(&record, query)) {
            search->source = location;
            search->serial = record.header.serial;
        } else if (!record_is_intact(&record.header, record.bytes)) {
            note_damage(search, probe->tag, location);
        }
        if (search->source)
            search->spare = record.mapping;
        else
            mapping_release(record.mapping);
    }
    return search->source;
}

static _Atomic uint64_t *verified_slot(const struct search *search, cache_location location)
{
    uint64_t place =
        location_offset(location) / REMEMBERED_MIN_BYTES + location_segment(location) * 12517u;
    return &search->verified[place % VERIFIED_SLOTS];
}

/* A checksum that passed holds for the rest of the second, in which the pages stay in memory,
 * unless the daemon sees something write to the folder. The coarse clock makes no system call. */
static bool result_is_intact(const struct search *search, cache_location location,
                             const struct open_record *record)
{
    if (!search->verified || record->header.data_bytes < REMEMBERED_MIN_BYTES)
        return record_is_intact(&record->header, record->bytes);

    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    uint64_t moment = (uint64_t)search->index->trust_epoch << 32 | (uint32_t)now.tv_sec;
    /* The multiplier tells daemons apart: between two of them nobody watched the folder. */
    uint64_t stamp = record->header.seal ^ search->index->multiplier ^ moment;
    _Atomic uint64_t *memory = verified_slot(search, location);
    if (atomic_load_explicit(memory, memory_order_relaxed) == stamp)
        return true;
    if (!record_is_intact(&record->header, record->bytes))
        return false;
    atomic_store_explicit(memory, stamp, memory_order_relaxed);
    return true;
}

static bool find_result(struct search *search, struct probe *probe, const struct cache_query *query,
                        struct cache_view *view)
{
    cache_location location;
    while ((location = probe_next(probe))) {
        struct open_record record;
        if (!location_is_result(location) ||
            !search_open_record(search, probe->tag, location, &record))
            continue;
        search->candidate_count++;
        const struct record_header *header = &record.header;
        if (!result_is_intact(search, location, &record)) {
            note_damage(search, probe->tag, location);
        } else if (header->serial == search->serial && header->compiler == query->compiler &&
                   cache_same_bytes(record.bytes + sizeof *header, header->options_bytes,
                                    query->options, query->options_bytes)) {
            search->result = location;
            *view = (struct cache_view){record.bytes + record_data_offset(header),
                                        header->data_bytes, record.mapping};
            return true;
        }
        mapping_release(record.mapping);
    }
    return false;
}

static inline cache_location prefetch_first(struct search *search, struct probe probe,
                                            uint64_t size_bytes)
{
    cache_location location = probe_next(&probe);
    mapping_prefetch(&search->segments[location_segment(location)], location_offset(location),
                     size_bytes < location_size(location) ? size_bytes : location_size(location));
    return location;
}

/* A hit is mostly waiting for memory, so each round of loads is started as a whole: both slots, and
 * then all that the first candidates will need. */
bool search_run(struct search *search, const struct cache_query *query, struct cache_view *view)
{
    struct probe source = probe_start(search->index, query->source_key.low);
    struct probe result = probe_start(search->index, query->key.low);
    prefetch_first(search, source, query->source_memo ? RECORD_UNIT_BYTES : SOURCE_PREFETCH_BYTES);
    cache_location likely = prefetch_first(search, result, 2 * (uint64_t)RECORD_UNIT_BYTES);
    if (search->verified)
        __builtin_prefetch(verified_slot(search, likely));
    bool hit = find_source(search, &source, query) && find_result(search, &result, query, view);
    if (search->spare)
        mapping_release(search->spare);
    search->spare = NULL;
    return hit;
}
