/* Where new entries wait for the disk. A staging buffer is a segment in memory, indexed like the
 * others, so an entry is found the moment it is put and the disk gets few, large writes. */
#include "cache/writer/state.h"

#include <sys/mman.h>

#define BUFFER_NUMBERS (ALL_SEGMENTS - FILE_SEGMENTS)
#define MAX_WAITING_BYTES (UINT64_C(48) << 20)
/* Bounds the work that modules made to collide can cause. Further ones are compiled every time. */
#define MAX_CANDIDATES 16

static unsigned buffer_number(uint64_t position)
{
    return FILE_SEGMENTS + position % BUFFER_NUMBERS;
}

static _Atomic uint64_t *filled_bytes(struct cache_store *store, unsigned number)
{
    return &store->table.index->segments[number].size_bytes;
}

static struct region buffer_allocate(struct cache_store *store, uint64_t size_bytes)
{
    struct staging *staging = &store->staging;
    size_bytes = round_up(size_bytes, STAGING_BUFFER_BYTES);
    if (size_bytes == STAGING_BUFFER_BYTES && staging->spare_count)
        return staging->spares[--staging->spare_count];
    void *base = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED)
        return (struct region){0};
    /* Huge pages save most of the faults of a flood, but each takes long, and would be wasted on a
     * trickle. */
    if (staging->end != staging->first && !store_gives_way(store))
        madvise(base, size_bytes, MADV_HUGEPAGE);
    return (struct region){base, size_bytes};
}

/* Sees to it that the newest buffer has room. */
static bool buffer_make_room(struct cache_store *store, uint64_t size_bytes)
{
    struct staging *staging = &store->staging;
    unsigned number = buffer_number(staging->end - 1);
    if (staging->end != staging->first &&
        *filled_bytes(store, number) + size_bytes <= store->mappings[number]->region.size_bytes)
        return true;
    if (staging->end - staging->first == BUFFER_NUMBERS)
        return false;

    number = buffer_number(staging->end);
    struct region region = buffer_allocate(store, size_bytes);
    table_clear_marks(&store->table, number, region.size_bytes);
    pthread_mutex_lock(&store->table.lock);
    struct cache_mapping *mapping =
        mapping_create(store->pool, region, (struct region){0}, random_word());
    if (mapping) {
        store->mappings[number] = mapping;
        table_set_segment(&store->table, number, mapping->salt, 0);
        staging->end++;
    }
    pthread_mutex_unlock(&store->table.lock);
    return mapping;
}

static void buffer_retire_oldest(struct cache_store *store)
{
    struct staging *staging = &store->staging;
    unsigned number = buffer_number(staging->first++);
    staging->taken_bytes = 0;
    pthread_mutex_lock(&store->table.lock);
    table_set_segment(&store->table, number, 0, 0);
    struct cache_mapping *mapping = atomic_exchange(&store->mappings[number], NULL);
    pthread_mutex_unlock(&store->table.lock);

    struct region region = mapping_reclaim(mapping);
    if (region.size_bytes == STAGING_BUFFER_BYTES && staging->spare_count < STAGING_SPARE_BUFFERS)
        staging->spares[staging->spare_count++] = region;
    else
        region_unmap(region);
}

static bool stage(struct cache_store *store, struct record_header *header, const void *options,
                  const void *data)
{
    uint64_t size_bytes = record_size_bytes(header);
    if (!buffer_make_room(store, size_bytes))
        return false;
    unsigned number = buffer_number(store->staging.end - 1);
    struct cache_mapping *buffer = store->mappings[number];
    uint64_t offset = *filled_bytes(store, number);
    record_seal(header, buffer->salt, offset);
    record_write(buffer->region.base + offset, header, options, data);

    pthread_mutex_lock(&store->table.lock);
    bool indexed = table_reserve(&store->table, 1);
    if (indexed) {
        *filled_bytes(store, number) = offset + size_bytes;
        store->staging.waiting_bytes += size_bytes;
        table_insert(&store->table,
                     (struct table_entry){header->tag, location_make(number, offset, header)});
    }
    pthread_mutex_unlock(&store->table.lock);
    return indexed;
}

/* Finds the next record of a kind under the probe's tag. The caller holds table.lock. */
static cache_location next_header(struct cache_store *store, struct probe *probe, bool result,
                                  struct record_header *header)
{
    cache_location location;
    while ((location = probe_next(probe))) {
        if (location_is_result(location) == result &&
            lookup_header(store, (struct table_entry){probe->tag, location}, header))
            break;
    }
    return location;
}

static bool has_source(struct cache_store *store, const struct record_header *result)
{
    struct probe probe = probe_start(store->table.index, result->source_tag);
    struct record_header source;
    while (next_header(store, &probe, false, &source)) {
        if (source.serial == result->serial)
            return true;
    }
    return false;
}

/* A result whose source was evicted or damaged can never be hit again. It makes way for the new. */
static void drop_orphans(struct cache_store *store, uint64_t tag)
{
    struct probe probe = probe_start(store->table.index, tag);
    if (!probe_next(&probe))
        return;
    pthread_mutex_lock(&store->table.lock);
    probe = probe_start(store->table.index, tag);
    struct record_header header;
    cache_location location;
    while ((location = next_header(store, &probe, true, &header))) {
        if (!has_source(store, &header)) {
            table_remove(&store->table, (struct table_entry){tag, location});
            if (location_segment(location) < FILE_SEGMENTS)
                store->repaired[location_segment(location)] = true;
            probe = probe_start(store->table.index, tag);
        }
    }
    pthread_mutex_unlock(&store->table.lock);
}

static bool is_storable(const struct cache_store *store, const struct record_header *header)
{
    uint64_t size_bytes = record_size_bytes(header);
    return size_bytes <= store->limit_bytes / 4 && size_bytes <= LOCATION_MAX_SIZE;
}

static void put_locked(struct cache_store *store, const struct cache_query *query,
                       struct record_header *source, struct record_header *header,
                       const void *result)
{
    drop_orphans(store, query->key.low);
    struct search search;
    struct cache_view view = {0};
    bool present = lookup_exact(store, query, &search, &view);
    cache_view_release(&view);
    if (present || search.candidate_count >= MAX_CANDIDATES)
        return;

    if (search.source) {
        header->serial = search.serial;
        table_add_marks(&store->table, search.source, 1 << USAGE_REFERRED);
    } else {
        /* Serials start at a random odd number, and so never come to 0. */
        header->serial = source->serial = store->staging.last_serial += 2;
        source->checksum = record_checksum(source, NULL, query->source);
        if (!stage(store, source, NULL, query->source))
            return;
        if (query->source_memo)
            *query->source_memo = source->serial;
    }
    stage(store, header, query->options, result);
}

static bool put(struct cache_store *store, const struct cache_query *query, const void *result,
                size_t result_bytes, bool waits)
{
    struct record_header source = {
        .kind = RECORD_SOURCE,
        .data_bytes = query->source_bytes,
        .tag = query->source_key.low,
        .source_tag = query->source_key.low,
    };
    struct record_header header = {
        .kind = RECORD_RESULT,
        .options_bytes = (uint32_t)query->options_bytes,
        .data_bytes = result_bytes,
        .tag = query->key.low,
        .compiler = query->compiler,
        .source_tag = query->source_key.low,
    };
    if (header.options_bytes != query->options_bytes || !is_storable(store, &source) ||
        !is_storable(store, &header))
        return true;
    header.checksum = record_checksum(&header, query->options, result);

    struct staging *staging = &store->staging;
    if ((waits ? pthread_mutex_lock(&staging->lock) : pthread_mutex_trylock(&staging->lock)) != 0)
        return false;
    while (waits && staging->waiting_bytes > MAX_WAITING_BYTES && !staging->congested)
        pthread_cond_wait(&staging->drained, &staging->lock);
    bool has_room = staging->waiting_bytes <= MAX_WAITING_BYTES;
    if (has_room)
        put_locked(store, query, &source, &header, result);
    pthread_mutex_unlock(&staging->lock);
    thread_wake(store);
    return has_room;
}

void cache_store_put(struct cache_store *store, const struct cache_query *query, const void *result,
                     size_t result_bytes)
{
    put(store, query, result, result_bytes, true);
}

bool cache_store_try_put(struct cache_store *store, const struct cache_query *query,
                         const void *result, size_t result_bytes)
{
    return put(store, query, result, result_bytes, false);
}

bool staging_peek(struct cache_store *store, struct batch *batch)
{
    struct staging *staging = &store->staging;
    batch->count = batch->size_bytes = 0;
    if (!staging->waiting_bytes)
        return false;

    pthread_mutex_lock(&staging->lock);
    while (staging->taken_bytes == *filled_bytes(store, buffer_number(staging->first)))
        buffer_retire_oldest(store);
    unsigned number = buffer_number(staging->first);
    uint64_t offset = staging->taken_bytes;
    uint64_t end = *filled_bytes(store, number);
    pthread_mutex_unlock(&staging->lock);

    const unsigned char *base = store->mappings[number]->region.base;
    while (offset < end) {
        const struct record_header *header = (const struct record_header *)(base + offset);
        struct table_entry entry = {header->tag, location_make(number, offset, header)};
        if (!batch_add(store, batch, entry))
            break;
        offset = location_end(entry.location);
    }
    return true;
}

void staging_advance(struct cache_store *store, const struct batch *batch)
{
    struct staging *staging = &store->staging;
    pthread_mutex_lock(&staging->lock);
    staging->taken_bytes += batch->size_bytes;
    staging->waiting_bytes -= batch->size_bytes;
    staging->congested = false;
    pthread_cond_broadcast(&staging->drained);
    pthread_mutex_unlock(&staging->lock);
}

void staging_mark_congested(struct cache_store *store)
{
    pthread_mutex_lock(&store->staging.lock);
    store->staging.congested = true;
    pthread_cond_broadcast(&store->staging.drained);
    pthread_mutex_unlock(&store->staging.lock);
}

void staging_free(struct cache_store *store)
{
    struct staging *staging = &store->staging;
    while (staging->first != staging->end)
        buffer_retire_oldest(store);
    while (staging->spare_count)
        region_unmap(staging->spares[--staging->spare_count]);
}

void staging_trim(struct cache_store *store)
{
    pthread_mutex_lock(&store->staging.lock);
    if (!store->staging.waiting_bytes)
        staging_free(store);
    pthread_mutex_unlock(&store->staging.lock);
}

void staging_discard(struct cache_store *store)
{
    pthread_mutex_lock(&store->staging.lock);
    pthread_mutex_lock(&store->table.lock);
    table_remove_all(&store->table);
    pthread_mutex_unlock(&store->table.lock);
    staging_free(store);
    store->staging.waiting_bytes = 0;
    pthread_cond_broadcast(&store->staging.drained);
    pthread_mutex_unlock(&store->staging.lock);
}
