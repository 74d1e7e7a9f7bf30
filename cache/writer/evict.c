/* Eviction, a whole segment at a time. New records enter the probation queue. When their segment's
 * turn comes, those that were hit are copied to the protected queue and the file is deleted. The
 * protected queue gives up its oldest segment only when it outgrows its share, so a scan of any
 * length, which hits nothing, leaves it alone.
 *
 * Two rules let a new working set in that is too large to be hit while on probation: a record that
 * comes back soon after it was dropped counts as hit, and protection lapses after a week. */
#include "cache/writer/state.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#define PROTECTION_SECONDS ((time_t)7 * 24 * 3600)
#define BYTES_PER_GHOST 1024
#define MAX_GHOSTS (1u << 20)
/* Numbers kept free for the segments that eviction itself starts. */
#define SPARE_SEGMENT_NUMBERS 8

bool evict_init(struct cache_store *store)
{
    struct eviction *eviction = &store->eviction;
    uint64_t count = store->limit_bytes / BYTES_PER_GHOST;
    eviction->ghost_count = count < MAX_GHOSTS ? count : MAX_GHOSTS;
    eviction->ghosts = calloc(eviction->ghost_count, sizeof *eviction->ghosts);
    return eviction->ghosts;
}

static uint16_t *ghost_place(const struct eviction *eviction, uint64_t tag)
{
    return &eviction->ghosts[(uint32_t)tag % eviction->ghost_count];
}

static uint16_t ghost_of(uint64_t tag)
{
    return (uint16_t)(tag >> 48 | 1);
}

void evict_note_arrivals(struct cache_store *store, const struct batch *batch)
{
    for (size_t i = 0; store->evictions && i < batch->count; i++) {
        struct table_entry entry = batch->entries[i];
        if (*ghost_place(&store->eviction, entry.tag) == ghost_of(entry.tag))
            table_add_marks(&store->table, entry.location, 1 << USAGE_HIT);
    }
}

void evict_drop(struct cache_store *store, const struct batch *batch)
{
    pthread_mutex_lock(&store->table.lock);
    for (size_t i = 0; i < batch->count; i++) {
        struct table_entry entry = batch->entries[i];
        if (table_remove(&store->table, entry))
            store->evictions += location_is_result(entry.location);
        *ghost_place(&store->eviction, entry.tag) = ghost_of(entry.tag);
    }
    pthread_mutex_unlock(&store->table.lock);
}

bool evict_has_room(const struct cache_store *store, uint64_t charge)
{
    unsigned count = 0;
    for (unsigned number = 0; number < FILE_SEGMENTS; number++)
        count += store->files.segments[number].id.salt != 0;
    /* The folder takes a block, and a victim's survivors are on disk twice for a moment. */
    uint64_t reserve = DISK_BLOCK_BYTES + store->segment_bytes;
    return count + SPARE_SEGMENT_NUMBERS < FILE_SEGMENTS &&
           store->files.charged_bytes + charge + reserve <= store->limit_bytes;
}

static bool has_lapsed(const struct segment *segment)
{
    struct stat status;
    return segment && fstat(segment->descriptor, &status) == 0 &&
           time(NULL) - status.st_mtime > PROTECTION_SECONDS;
}

static struct segment *choose_victim(struct cache_store *store)
{
    struct segment *oldest[QUEUE_COUNT] = {0};
    uint64_t protected_bytes = 0;
    for (unsigned number = 0; number < FILE_SEGMENTS; number++) {
        struct segment *segment = &store->files.segments[number];
        enum queue queue = segment->id.queue;
        if (!segment->id.salt)
            continue;
        if (!oldest[queue] || segment->id.sequence < oldest[queue]->id.sequence)
            oldest[queue] = segment;
        if (queue == QUEUE_PROTECTED)
            protected_bytes += segment_charge(segment);
    }
    /* The rest has room for the largest record that is accepted. */
    uint64_t share = store->limit_bytes / 4 * 3 - 2 * store->segment_bytes;
    bool due = protected_bytes > share || has_lapsed(oldest[QUEUE_PROTECTED]);
    return oldest[due || !oldest[QUEUE_PROBATION] ? QUEUE_PROTECTED : QUEUE_PROBATION];
}

void evict_segment_now(struct cache_store *store, struct segment *segment)
{
    struct eviction *eviction = &store->eviction;
    if (eviction->victim == segment) {
        entry_list_finish(&eviction->remaining);
        eviction->victim = NULL;
        eviction->next = 0;
    }
    segment_delete_files(store, segment);
    segment_release(store, segment);
}

/* Where a record goes, or QUEUE_COUNT if nowhere. */
static enum queue destination(const struct cache_store *store, cache_location location)
{
    /* After a whole round with nothing gained, everything is hot and something must go. */
    if (store->eviction.copied_bytes > store->limit_bytes)
        return QUEUE_COUNT;
    unsigned marks = table_marks(&store->table, location);
    if (marks >> USAGE_HIT & 1)
        return QUEUE_PROTECTED;
    return marks >> USAGE_REFERRED & 1 ? QUEUE_PROBATION : QUEUE_COUNT;
}

static void save_or_drop(struct cache_store *store, const struct batch *batch, enum queue queue)
{
    struct eviction *eviction = &store->eviction;
    if (queue != QUEUE_COUNT) {
        /* The victim normally stays until its survivors are safe from a crash. */
        uint64_t charge = batch_charge(batch) + DISK_BLOCK_BYTES;
        if (store->files.charged_bytes + charge > store->limit_bytes)
            segment_delete_files(store, eviction->victim);
        if (store->files.charged_bytes + charge <= store->limit_bytes &&
            batch_append(store, batch, queue)) {
            eviction->copied_bytes += batch->size_bytes;
            return;
        }
    }
    evict_drop(store, batch);
}

static void evict_some_records(struct cache_store *store)
{
    struct eviction *eviction = &store->eviction;
    struct batch batches[QUEUE_COUNT + 1];
    for (unsigned queue = 0; queue <= QUEUE_COUNT; queue++)
        batches[queue].count = batches[queue].size_bytes = 0;

    for (; eviction->next < eviction->remaining.count; eviction->next++) {
        struct table_entry entry = eviction->remaining.entries[eviction->next];
        if (!batch_add(store, &batches[destination(store, entry.location)], entry))
            break;
    }
    for (unsigned queue = 0; queue <= QUEUE_COUNT; queue++) {
        if (batches[queue].count)
            save_or_drop(store, &batches[queue], queue);
    }
}

bool evict_step(struct cache_store *store)
{
    struct eviction *eviction = &store->eviction;
    if (!eviction->victim) {
        eviction->victim = choose_victim(store);
        if (!eviction->victim)
            return false;
        segment_close_tail(store, eviction->victim);
        unsigned number = eviction->victim->number;
        if (!table_collect(&store->table, number, number, &eviction->remaining)) {
            table_remove_beyond(&store->table, number, 0);
            eviction->remaining.count = 0;
        }
    }
    evict_some_records(store);
    if (eviction->next == eviction->remaining.count)
        evict_segment_now(store, eviction->victim);
    return true;
}
