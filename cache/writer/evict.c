/* Eviction, a whole segment at a time. New records enter the probation queue. When their segment's
 * turn comes, those that were hit are copied to the protected queue and the file is deleted. The
 * protected queue gives up its oldest segment only when it outgrows its share, so a scan of any
 * length, which hits nothing, leaves it alone.
 *
 * Two rules let a new working set in that is too large to be hit while on probation. Protection
 * lapses after a week. And a record counts as hit when it comes back for the third time, each time
 * within a cache's worth of new records: a scan that is repeated once or twice is still a scan, and
 * one that would not fit in the cache gains nothing by being kept. */
#include "cache/writer/state.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#define PROTECTION_SECONDS ((time_t)7 * 24 * 3600)
#define RETURNS_TO_PROTECT 3
#define TICKS_PER_CACHE 16
#define BYTES_PER_GHOST 256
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

/* What is remembered of a record that has been dropped, in one word. */
struct ghost {
    uint32_t name : 16;   /* Some bits of its tag; never 0. */
    uint32_t returns : 2; /* How often in a row it has come back. */
    uint32_t tick : 14;   /* When it last did, or else was dropped. */
};

union ghost_word {
    struct ghost ghost;
    uint32_t word;
};

static _Atomic uint32_t *ghost_place(const struct cache_store *store, uint64_t tag)
{
    return &store->eviction.ghosts[(uint32_t)tag % store->eviction.ghost_count];
}

static uint16_t ghost_name(uint64_t tag)
{
    return (uint16_t)(tag >> 48 | 1);
}

static uint32_t current_tick(const struct cache_store *store)
{
    return (uint32_t)(store->eviction.arrived_bytes / (store->limit_bytes / TICKS_PER_CACHE));
}

static bool ghost_find(const struct cache_store *store, uint64_t tag, struct ghost *out)
{
    *out = (union ghost_word){.word = *ghost_place(store, tag)}.ghost;
    return out->name == ghost_name(tag);
}

static void ghost_leave(struct cache_store *store, uint64_t tag, unsigned returns)
{
    struct ghost ghost = {ghost_name(tag), returns, current_tick(store)};
    *ghost_place(store, tag) = (union ghost_word){ghost}.word;
}

bool evict_remembers(const struct cache_store *store, uint64_t tag)
{
    struct ghost ghost;
    return ghost_find(store, tag, &ghost);
}

void evict_forget_ghosts(struct cache_store *store)
{
    for (size_t i = 0; store->evictions && i < store->eviction.ghost_count; i++)
        atomic_store_explicit(&store->eviction.ghosts[i], 0, memory_order_relaxed);
}

void evict_note_arrivals(struct cache_store *store, const struct batch *batch)
{
    store->eviction.arrived_bytes += batch->size_bytes;
    for (size_t i = 0; store->evictions && i < batch->count; i++) {
        struct table_entry entry = batch->entries[i];
        struct ghost ghost;
        if (!ghost_find(store, entry.tag, &ghost))
            continue;
        bool is_recent = (current_tick(store) - ghost.tick) % (1u << 14) <= TICKS_PER_CACHE;
        unsigned returns = is_recent ? ghost.returns + (ghost.returns < RETURNS_TO_PROTECT) : 0;
        ghost_leave(store, entry.tag, returns);
        if (returns == RETURNS_TO_PROTECT)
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
        struct ghost ghost;
        if (!ghost_find(store, entry.tag, &ghost))
            ghost_leave(store, entry.tag, 0);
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
           store->files.charged_bytes + charge + reserve <= remains_leave_bytes(store);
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
    uint64_t share = remains_leave_bytes(store) / 4 * 3;
    bool due =
        protected_bytes + 2 * store->segment_bytes > share || has_lapsed(oldest[QUEUE_PROTECTED]);
    return oldest[due || !oldest[QUEUE_PROBATION] ? QUEUE_PROTECTED : QUEUE_PROBATION];
}

void evict_abandon(struct cache_store *store, struct segment *segment)
{
    struct eviction *eviction = &store->eviction;
    if (eviction->victim == segment) {
        entry_list_finish(&eviction->remaining);
        eviction->victim = NULL;
        eviction->next = 0;
    }
    segment_release(store, segment);
}

void evict_segment_now(struct cache_store *store, struct segment *segment)
{
    segment_delete_files(store, segment);
    evict_abandon(store, segment);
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
