/* The life of a segment file, from taking a number to giving it back, and what it costs on disk. */
#include "cache/writer/state.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

uint64_t segment_charge(const struct segment *segment)
{
    if (!segment->id.salt || segment->deleted)
        return 0;
    return round_up(segment->size_bytes, DISK_BLOCK_BYTES) +
           round_up(contents_size_bytes(segment->record_count), DISK_BLOCK_BYTES);
}

void segments_recount(struct cache_store *store)
{
    uint64_t total = 0;
    for (unsigned number = 0; number < FILE_SEGMENTS; number++)
        total += segment_charge(&store->files.segments[number]);
    store->files.charged_bytes = total;
}

static uint64_t salt_bit(uint64_t salt)
{
    return UINT64_C(1) << (salt >> 58);
}

/* A client takes its old mapping for the segment that has the same number and salt. So a file that
 * comes back, perhaps longer than it was, must not get a number that it has had. */
static struct segment *find_free(struct files *files, const struct file_id *id, bool is_new)
{
    for (unsigned number = 0; number < FILE_SEGMENTS; number++) {
        if (!files->segments[number].id.salt &&
            (is_new || !(files->past_salts[number] & salt_bit(id->salt))))
            return &files->segments[number];
    }
    return NULL;
}

struct segment *segment_adopt(struct cache_store *store, const struct file_id *id, int descriptor,
                              uint64_t size_bytes, bool is_new)
{
    struct segment *segment = find_free(&store->files, id, is_new);
    bool has_unknown_readers = !is_new && !file_is_unshared(descriptor);
    struct cache_mapping *mapping = NULL;
    if (segment) {
        /* Mapped as large as it may grow, so that nobody has to map it twice. */
        uint64_t map_bytes = size_bytes > store->segment_bytes ? size_bytes : store->segment_bytes;
        struct region region = region_map(descriptor, map_bytes, PROT_READ);
        unsigned number = (unsigned)(segment - store->files.segments);

        if (store->files.past_salts[number])
            table_clear_marks(&store->table, number, map_bytes);
        store->files.past_salts[number] |= salt_bit(id->salt);

        pthread_mutex_lock(&store->table.lock);
        mapping = mapping_create(store->pool, region, (struct region){0}, id->salt);
        if (mapping) {
            *segment = (struct segment){
                .id = *id,
                .number = number,
                .descriptor = descriptor,
                .birth = ++store->files.births,
                .has_unknown_readers = has_unknown_readers,
            };
            store->mappings[number] = mapping;
            table_set_segment(&store->table, number, id->salt, 0);
        }
        pthread_mutex_unlock(&store->table.lock);
    }
    if (!mapping) {
        close(descriptor);
        errno = segment ? ENOMEM : ENOSPC;
        return NULL;
    }
    return segment;
}

void segment_resize(struct cache_store *store, struct segment *segment, uint64_t size_bytes)
{
    segment->size_bytes = size_bytes;
    store->table.index->segments[segment->number].size_bytes = size_bytes;
    segments_recount(store);
}

void segment_close_tail(struct cache_store *store, const struct segment *segment)
{
    struct tail *tail = &store->files.tails[segment->id.queue];
    if (tail->segment != segment)
        return;
    if (tail->descriptor >= 0)
        close(tail->descriptor);
    *tail = (struct tail){NULL, -1};
}

void segment_delete_files(struct cache_store *store, struct segment *segment)
{
    if (segment->deleted)
        return;
    folder_delete(&store->files.folder, &segment->id, FILE_CONTENTS);
    folder_delete(&store->files.folder, &segment->id, FILE_SEGMENT);
    segment->deleted = true;
    segments_recount(store);
}

void segment_release(struct cache_store *store, struct segment *segment)
{
    segment_close_tail(store, segment);
    pthread_mutex_lock(&store->table.lock);
    table_set_segment(&store->table, segment->number, 0, 0);
    struct cache_mapping *mapping = atomic_exchange(&store->mappings[segment->number], NULL);
    segment->id.salt = 0;
    pthread_mutex_unlock(&store->table.lock);

    remains_add(store, segment, mapping);
    close(segment->descriptor);
    remains_tend(store);
    segments_recount(store);
}
