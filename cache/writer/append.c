/* Writes batches of records to the end of a queue, whether they are new or saved from eviction. A
 * record is indexed at its new place only once it is written, and nothing is ever synced: after a
 * power cut the checksums tell what arrived. */
#include "cache/writer/state.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"

#define RETRY_DELAY_NS NS_PER_SECOND
#define PIECE_BYTES (64u << 10)

/* Takes the first unit of a segment file. It is for people and tools, and is never read back. */
struct segment_header {
    char magic[8];
    uint32_t version;
    uint32_t queue;
    uint64_t sequence;
    uint64_t salt;
    unsigned char reserved[32];
};
_Static_assert(sizeof(struct segment_header) == RECORD_UNIT_BYTES, "the header is one unit");

bool batch_add(const struct cache_store *store, struct batch *batch, struct table_entry entry)
{
    /* A small part of a segment, so that segments end nearly full. */
    uint64_t limit = store->segment_bytes / 4;
    limit = limit < STAGING_BUFFER_BYTES ? limit : STAGING_BUFFER_BYTES;
    uint64_t size_bytes = batch->size_bytes + location_size(entry.location);
    if (batch->count == BATCH_MAX_RECORDS || (batch->count && size_bytes > limit))
        return false;
    batch->entries[batch->count++] = entry;
    batch->size_bytes = size_bytes;
    return true;
}

uint64_t batch_charge(const struct batch *batch)
{
    return round_up(sizeof(struct segment_header) + batch->size_bytes, DISK_BLOCK_BYTES) +
           round_up(contents_size_bytes(batch->count), DISK_BLOCK_BYTES);
}

/* Linux may not take the processor from a write, and one of megabytes lasts for milliseconds. */
static ssize_t write_piece(int descriptor, struct iovec *parts, size_t count, uint64_t offset)
{
    size_t room = PIECE_BYTES - offset % PIECE_BYTES, last = 0;
    for (; last + 1 < count && parts[last].iov_len < room; last++)
        room -= parts[last].iov_len;
    size_t whole = parts[last].iov_len;
    parts[last].iov_len = whole < room ? whole : room;
    ssize_t written = pwritev(descriptor, parts, (int)last + 1, (off_t)offset);
    parts[last].iov_len = whole;
    return written;
}

/* Returns 0 or an errno value, as do the next three. */
static int write_parts(const struct cache_store *store, int descriptor, struct iovec *parts,
                       size_t count, uint64_t offset)
{
    while (count) {
        bool gives_way = store_gives_way(store);
        ssize_t written = gives_way ? write_piece(descriptor, parts, count, offset)
                                    : pwritev(descriptor, parts, (int)count, (off_t)offset);
        if (written <= 0)
            return written ? errno : ENOSPC;
        offset += (size_t)written;
        for (; count && (size_t)written >= parts->iov_len; parts++, count--)
            written -= (ssize_t)parts->iov_len;
        if (count) {
            parts->iov_base = (char *)parts->iov_base + written;
            parts->iov_len -= (size_t)written;
            if (gives_way)
                sched_yield();
        }
    }
    return 0;
}

static int fill_new_file(struct cache_store *store, const struct file_id *id, uint64_t room_bytes,
                         struct tail *tail)
{
    struct segment_header header = {FILE_MAGIC, CACHE_FORMAT_VERSION, id->queue, id->sequence,
                                    .salt = id->salt};
    int error = write_parts(store, tail->descriptor, &(struct iovec){&header, sizeof header}, 1, 0);
    if (error)
        return error;
    int read_only = folder_open(&store->files.folder, id, FILE_SEGMENT, O_RDONLY);
    if (read_only < 0)
        return errno;
    tail->segment = segment_adopt(store, id, read_only, sizeof header + room_bytes, true);
    if (!tail->segment)
        return errno;
    segment_resize(store, tail->segment, sizeof header);
    return 0;
}

static int start_segment(struct cache_store *store, enum queue queue, uint64_t room_bytes)
{
    struct files *files = &store->files;
    int error = folder_acquire(&files->folder);
    if (error)
        return error;
    /* Without inotify, this is how the files of others are found. */
    if (files->folder.unread || files->folder.watcher < 0)
        files->rescan_ns = 0;
    struct file_id id = {files->next_sequence++, random_word(), queue};
    struct tail tail = {
        NULL, folder_open(&files->folder, &id, FILE_SEGMENT, O_WRONLY | O_CREAT | O_EXCL)};
    if (tail.descriptor < 0)
        return errno;
    error = fill_new_file(store, &id, room_bytes, &tail);
    if (error) {
        close(tail.descriptor);
        folder_delete(&files->folder, &id, FILE_SEGMENT);
    } else {
        files->tails[queue] = tail;
    }
    return error;
}

static int prepare_tail(struct cache_store *store, enum queue queue, uint64_t room_bytes)
{
    struct tail *tail = &store->files.tails[queue];
    struct segment *segment = tail->segment;
    if (segment) {
        if (tail->descriptor < 0)
            tail->descriptor = file_reopen_to_write(segment->descriptor);
        uint64_t map_bytes = store->mappings[segment->number]->region.size_bytes;
        if (tail->descriptor >= 0 && segment->size_bytes + room_bytes <= map_bytes &&
            folder_is_in_place(&store->files.folder))
            return 0;
        segment_close_tail(store, segment);
        contents_save(store, segment);
    }
    return start_segment(store, queue, room_bytes);
}

/* The bodies go straight from where they are; only the headers are copied, to be sealed anew. */
struct transfer {
    struct record_header headers[BATCH_MAX_RECORDS];
    struct iovec parts[2 * BATCH_MAX_RECORDS];
    struct table_entry from[BATCH_MAX_RECORDS];
    cache_location to[BATCH_MAX_RECORDS];
    size_t count;
    uint64_t end;
};

static void transfer_add(struct cache_store *store, struct transfer *transfer,
                         const struct segment *segment, struct table_entry entry)
{
    /* Sealing a damaged header would make it look sound. The body keeps its checksum. */
    size_t i = transfer->count;
    struct record_header *header = &transfer->headers[i];
    if (!lookup_header(store, entry, header)) {
        pthread_mutex_lock(&store->table.lock);
        lookup_drop_damaged(store, entry);
        pthread_mutex_unlock(&store->table.lock);
        return;
    }
    /* It stays mapped, since only the holder of files.lock retires a segment. */
    unsigned char *record = store->mappings[location_segment(entry.location)]->region.base +
                            location_offset(entry.location);
    transfer->count++;
    record_seal(header, segment->id.salt, transfer->end);
    transfer->parts[2 * i] = (struct iovec){header, sizeof *header};
    transfer->parts[2 * i + 1] =
        (struct iovec){record + sizeof *header, location_size(entry.location) - sizeof *header};
    transfer->from[i] = entry;
    transfer->to[i] = location_make(segment->number, transfer->end, header);
    transfer->end = location_end(transfer->to[i]);
}

static void transfer_publish(struct cache_store *store, const struct transfer *transfer,
                             struct segment *segment)
{
    struct table *table = &store->table;
    segment->record_count += transfer->count;
    segment_resize(store, segment, transfer->end);
    pthread_mutex_lock(&table->lock);
    for (size_t i = 0; i < transfer->count; i++)
        table_move(table, transfer->from[i], transfer->to[i]);
    pthread_mutex_unlock(&table->lock);

    /* A new record keeps the marks it earned while it waited. One that eviction saved has spent
     * its marks. */
    for (size_t i = 0; i < transfer->count; i++) {
        cache_location from = transfer->from[i].location;
        if (location_segment(from) >= FILE_SEGMENTS)
            table_add_marks(table, transfer->to[i], table_marks(table, from));
    }
}

static int append(struct cache_store *store, const struct batch *batch, enum queue queue)
{
    int error = prepare_tail(store, queue, batch->size_bytes);
    if (error)
        return error;
    struct tail *tail = &store->files.tails[queue];
    struct transfer transfer;
    transfer.count = 0;
    transfer.end = tail->segment->size_bytes;
    for (size_t i = 0; i < batch->count; i++)
        transfer_add(store, &transfer, tail->segment, batch->entries[i]);
    error = write_parts(store, tail->descriptor, transfer.parts, 2 * transfer.count,
                        tail->segment->size_bytes);
    if (!error)
        transfer_publish(store, &transfer, tail->segment);
    return error;
}

bool batch_append(struct cache_store *store, const struct batch *batch, enum queue queue)
{
    struct files *files = &store->files;
    if (files->failing && monotonic_ns() < files->retry_ns)
        return false;
    int error = append(store, batch, queue);
    if (error && !files->failing)
        store->log(LOG_WARNING, "cache: cannot write to the cache folder (%s); going on without",
                   cache_strerror(error));
    if (!error && files->failing)
        store->log(LOG_NOTICE, "cache: writing to the cache folder again");
    files->failing = error;
    files->retry_ns = monotonic_ns() + RETRY_DELAY_NS;
    return !error;
}
