/* The disk space of deleted segments that clients still map. A client lets go at its next request,
 * which an idle one may never make, and meanwhile it may hold any result that it has hit. So:
 *
 * - Holes are punched in such a file, around the results that were hit. A hole reads as zeros,
 *   where a cut would raise SIGBUS.
 * - Once what is left takes half the cache's limit, clients are given no more segments to map.
 *   They may still keep those that they have, so it can grow to 1.5 times the limit.
 * - The folder shrinks as far as it takes for both together to stay within twice the limit. */
#include "cache/writer/state.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/statfs.h>
#include <unistd.h>

enum sharing { UNSHARED, SHARED, SHARING_UNKNOWN };

/* Linux grants a write lease only on a file that nobody else has open, and a mapping keeps its file
 * open. On overlayfs it keeps another layer's file open instead. */
static enum sharing sharing_of(int descriptor)
{
    struct statfs system;
    if (fstatfs(descriptor, &system) != 0 || system.f_type == OVERLAYFS_SUPER_MAGIC)
        return SHARING_UNKNOWN;
    fcntl(descriptor, F_SETSIG, SIGURG); /* Ignored, where the usual SIGIO would end the daemon. */
    if (fcntl(descriptor, F_SETLEASE, F_WRLCK) != 0)
        return errno == EAGAIN ? SHARED : SHARING_UNKNOWN;
    fcntl(descriptor, F_SETLEASE, F_UNLCK);
    return UNSHARED;
}

bool file_is_unshared(int descriptor)
{
    return sharing_of(descriptor) == UNSHARED;
}

static bool list_hit_results(struct cache_store *store, const struct segment *segment,
                             const struct cache_mapping *mapping, struct entry_list *list)
{
    const struct record_header any = {0};
    for (uint64_t offset = 0; offset < segment->size_bytes; offset += RECORD_UNIT_BYTES) {
        struct record_header header;
        if (usage_test(store->table.usage, store->table.index,
                       location_make(segment->number, offset, &any), USAGE_HIT) &&
            record_read_header(mapping->region.base, mapping->salt, offset, segment->size_bytes,
                               &header) &&
            header.kind == RECORD_RESULT &&
            !entry_list_add(list, (struct table_entry){0, location_make(0, offset, &header)}))
            return false;
    }
    return true;
}

static void punch(int descriptor, uint64_t start, uint64_t end)
{
    start = round_up(start, DISK_BLOCK_BYTES);
    end = end / DISK_BLOCK_BYTES * DISK_BLOCK_BYTES;
    if (start < end)
        fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start,
                  (off_t)(end - start));
}

static void trim(struct remnant *remnant)
{
    uint64_t start = 0;
    for (size_t i = 0; i < remnant->kept.count; i++) {
        cache_location location = remnant->kept.entries[i].location;
        punch(remnant->descriptor, start, location_offset(location));
        start = location_end(location);
    }
    punch(remnant->descriptor, start, LOCATION_MAX_END);
}

static void remnant_finish(struct remnant *remnant)
{
    mapping_release(remnant->mapping);
    entry_list_finish(&remnant->kept);
    close(remnant->descriptor);
}

/* Returns the space that clients keep from being freed; 0 once there is nothing more to do. */
static uint64_t tend(struct remnant *remnant)
{
    bool is_new = remnant->mapping;
    mapping_release(remnant->mapping);
    remnant->mapping = NULL;
    enum sharing sharing = sharing_of(remnant->descriptor);
    if (is_new && remnant->trimmable && sharing != UNSHARED)
        trim(remnant);
    bool is_empty = remnant->trimmable && remnant->kept.count == 0;
    struct stat status;
    if (sharing != SHARED || is_empty || fstat(remnant->descriptor, &status) != 0)
        return 0;
    return (uint64_t)status.st_blocks * 512;
}

bool remains_tend(struct cache_store *store)
{
    struct remains *remains = &store->remains;
    uint64_t total_bytes = 0;
    bool in_use = false;
    pthread_mutex_lock(&remains->lock);
    for (unsigned i = remains->count; i-- > 0;) {
        struct remnant *remnant = &remains->items[i];
        if (remnant->mapping && remnant->mapping->references > 1) {
            in_use = true;
            continue;
        }
        uint64_t size_bytes = tend(remnant);
        total_bytes += size_bytes;
        if (size_bytes == 0) {
            remnant_finish(remnant);
            *remnant = remains->items[--remains->count];
        }
    }
    remains->size_bytes = total_bytes;
    pthread_mutex_unlock(&remains->lock);
    return in_use;
}

static unsigned smallest(const struct remains *remains)
{
    unsigned best = 0;
    blkcnt_t best_blocks = INT32_MAX;
    for (unsigned i = 0; i < remains->count; i++) {
        struct stat status;
        if (fstat(remains->items[i].descriptor, &status) == 0 && status.st_blocks < best_blocks) {
            best = i;
            best_blocks = status.st_blocks;
        }
    }
    return best;
}

void remains_add(struct cache_store *store, const struct segment *segment,
                 struct cache_mapping *mapping)
{
    /* A file with a name left is in the folder still, or in a backup that shares it. */
    struct remains *remains = &store->remains;
    struct stat status;
    struct remnant remnant = {.descriptor = -1, .mapping = mapping};
    if (fstat(segment->descriptor, &status) == 0 && status.st_nlink == 0 &&
        !store->files.folder.on_network)
        remnant.descriptor = file_reopen_to_write(segment->descriptor);
    if (remnant.descriptor < 0) {
        mapping_release(mapping);
        return;
    }
    remnant.trimmable = !segment->has_unknown_readers &&
                        list_hit_results(store, segment, mapping, &remnant.kept) &&
                        !remains->marks_distrusted;

    pthread_mutex_lock(&remains->lock);
    unsigned place = remains->count;
    if (place == MAX_REMAINS)
        remnant_finish(&remains->items[place = smallest(remains)]);
    else
        remains->count++;
    remains->items[place] = remnant;
    pthread_mutex_unlock(&remains->lock);
}

uint64_t remains_leave_bytes(const struct cache_store *store)
{
    uint64_t size_bytes = store->remains.size_bytes, half = store->limit_bytes / 2;
    uint64_t charge = size_bytes > store->limit_bytes ? size_bytes - store->limit_bytes : 0;
    return store->limit_bytes - (charge < half ? charge : half);
}

bool remains_are_excessive(struct cache_store *store)
{
    if (store->remains.size_bytes >= store->limit_bytes / 2)
        remains_tend(store);
    return store->remains.size_bytes >= store->limit_bytes / 2;
}

void remains_free(struct cache_store *store)
{
    while (store->remains.count)
        remnant_finish(&store->remains.items[--store->remains.count]);
}

void cache_store_distrust_marks(struct cache_store *store)
{
    store->remains.marks_distrusted = true;
}
