/* Makes the index agree with the files: at the start, and whenever something else changes them or
 * brings new ones. Only what is damaged is dropped. */
#include "cache/writer/state.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

/* How far ahead of its insertion an entry's slot is fetched. */
#define PREFETCH_DISTANCE 16
/* A file that appears is read once it has been left alone for this long. */
#define SETTLE_NS (200 * NS_PER_MS)
/* Leaves numbers for the segments that evicting the others starts. */
#define MAX_FOUND_SEGMENTS (FILE_SEGMENTS - 4)

static struct segment *find_segment(struct cache_store *store, const struct file_id *id)
{
    for (unsigned number = 0; number < FILE_SEGMENTS; number++) {
        struct segment *segment = &store->files.segments[number];
        if (segment->id.salt == id->salt && segment->id.sequence == id->sequence &&
            segment->id.queue == id->queue)
            return segment;
    }
    return NULL;
}

static void report(struct cache_store *store, const struct file_id *id, enum file_kind kind,
                   const char *what)
{
    store->damaged++;
    store->log(LOG_WARNING, "cache: %s %s", file_name_make(id, kind).text, what);
}

/* Returns NULL and sets errno on failure. */
static struct segment *adopt_file(struct cache_store *store, const struct file_id *id)
{
    struct stat status;
    int descriptor = folder_open(&store->files.folder, id, FILE_SEGMENT, O_RDONLY);
    if (descriptor < 0)
        return NULL;
    if (fstat(descriptor, &status) != 0 || !folder_trusts(&store->files.folder, &status)) {
        close(descriptor);
        errno = EPERM;
        return NULL;
    }
    uint64_t size_bytes = (uint64_t)status.st_size / RECORD_UNIT_BYTES * RECORD_UNIT_BYTES;
    size_bytes = size_bytes < LOCATION_MAX_END ? size_bytes : LOCATION_MAX_END;
    struct segment *segment = segment_adopt(store, id, descriptor, size_bytes, false);
    if (segment)
        segment_resize(store, segment, size_bytes);
    return segment;
}

/* The segments that one look at the folder has found. */
struct finds {
    struct cache_store *store;
    struct segment *segments[FILE_SEGMENTS];
    unsigned count;
    unsigned room;
};

static void open_segment(struct finds *finds, const struct file_id *id)
{
    struct files *files = &finds->store->files;
    errno = ENOSPC;
    struct segment *segment = finds->count < finds->room ? adopt_file(finds->store, id) : NULL;
    if (segment) {
        finds->segments[finds->count++] = segment;
        if (files->next_sequence <= id->sequence)
            files->next_sequence = id->sequence + 1;
        if (files->tails[id->queue].descriptor < 0)
            files->tails[id->queue].segment = segment;
    } else if (errno == ENOSPC) {
        /* A file that stayed would take space which nothing counts. */
        folder_delete(&files->folder, id, FILE_SEGMENT);
    } else {
        finds->store->log(LOG_WARNING, "cache: cannot use %s: %s",
                          file_name_make(id, FILE_SEGMENT).text, strerror(errno));
    }
}

/* Names come in order: segments by age, each just before its table of contents. */
static void open_file(void *context, const struct file_id *id, enum file_kind kind)
{
    struct finds *finds = context;
    if (find_segment(finds->store, id))
        return;
    if (kind == FILE_SEGMENT)
        open_segment(finds, id);
    else
        folder_delete(&finds->store->files.folder, id, kind);
}

/* Lists the intact records from `offset` on. After damage it tries each unit until one is a header,
 * which is safe because no data can pass for a sealed header. */
static void scan_segment(struct cache_store *store, const struct segment *segment, uint64_t offset,
                         struct entry_list *list)
{
    const unsigned char *base = store->mappings[segment->number]->region.base;
    uint64_t damaged_bytes = 0;
    while (offset < segment->size_bytes) {
        struct record_header header;
        uint64_t size_bytes = RECORD_UNIT_BYTES;
        bool intact = false;
        if (record_read_header(base, segment->id.salt, offset, segment->size_bytes, &header) &&
            record_size_bytes(&header) <= LOCATION_MAX_SIZE) {
            intact = record_is_intact(&header, base + offset);
            /* A torn record's size may take in the sound ones that were appended after it. */
            size_bytes = intact ? record_size_bytes(&header) : size_bytes;
        }
        if (intact)
            entry_list_add(list,
                           (struct table_entry){header.tag, location_make(0, offset, &header)});
        else
            damaged_bytes += size_bytes;
        offset += size_bytes;
    }
    if (damaged_bytes) {
        store->damaged++;
        store->log(LOG_WARNING, "cache: dropped %" PRIu64 " damaged or unfinished bytes of %s",
                   damaged_bytes, file_name_make(&segment->id, FILE_SEGMENT).text);
    }
}

static void list_segment(struct cache_store *store, struct segment *segment,
                         struct entry_list *list)
{
    int error = contents_load(store, segment, list, &segment->listed_bytes);
    if (error && error != ENOENT) {
        report(store, &segment->id, FILE_CONTENTS,
               "is damaged or its segment is cut off; reading the segment instead");
        folder_delete(&store->files.folder, &segment->id, FILE_CONTENTS);
    }
    uint64_t start = segment->listed_bytes ? segment->listed_bytes : RECORD_UNIT_BYTES;
    scan_segment(store, segment, start, list);
    segment->record_count = list->count;
}

/* A crash in the midst of an eviction leaves the survivors in two segments. */
static void drop_older_copy(struct cache_store *store, struct table_entry entry)
{
    struct probe probe = probe_start(store->table.index, entry.tag);
    struct table_entry other = {entry.tag, 0};
    while ((other.location = probe_next(&probe))) {
        struct record_header a;
        struct record_header b;
        if (lookup_header(store, entry, &a) && lookup_header(store, other, &b) &&
            memcmp(&a, &b, offsetof(struct record_header, seal)) == 0) {
            table_remove(&store->table, other);
            return;
        }
    }
}

static void index_segment(struct cache_store *store, struct segment *segment,
                          const struct entry_list *list)
{
    struct table *table = &store->table;
    for (size_t i = 0; i < list->count && table_reserve(table, 1); i++) {
        if (i + PREFETCH_DISTANCE < list->count)
            probe_start(table->index, list->entries[i + PREFETCH_DISTANCE].tag);
        struct table_entry entry = list->entries[i];
        unsigned marks = location_segment(entry.location);
        entry.location = entry.location - marks + segment->number;
        drop_older_copy(store, entry);
        table_insert(table, entry);
        table_add_marks(table, entry.location, marks);
    }
    segment->listed_marks = table_count_marks(table, segment->number, segment->size_bytes);
}

static void index_finds(struct cache_store *store, const struct finds *finds)
{
    /* Counting first lets the index take its size in one step. */
    struct entry_list lists[FILE_SEGMENTS] = {0};
    uint64_t record_count = 0;
    for (unsigned i = 0; i < finds->count; i++) {
        struct segment *segment = finds->segments[i];
        list_segment(store, segment, &lists[i]);
        record_count += lists[i].count;
        if (lists[i].count)
            continue;
        if (segment->size_bytes < RECORD_UNIT_BYTES)
            report(store, &segment->id, FILE_SEGMENT, "is cut off; dropped it");
        evict_segment_now(store, segment);
    }

    pthread_mutex_lock(&store->table.lock);
    table_reserve(&store->table, record_count);
    for (unsigned i = 0; i < finds->count; i++) {
        if (lists[i].count)
            index_segment(store, finds->segments[i], &lists[i]);
        entry_list_finish(&lists[i]);
    }
    pthread_mutex_unlock(&store->table.lock);
    segments_recount(store);
}

static void expect_new_file(struct cache_store *store)
{
    store->files.rescan_ns = monotonic_ns() + SETTLE_NS;
}

static void check_segment(struct cache_store *store, struct segment *segment)
{
    struct stat named;
    struct stat held;
    if (!segment->id.salt || segment->deleted || fstat(segment->descriptor, &held) != 0)
        return;
    bool present = folder_stat(&store->files.folder, &segment->id, FILE_SEGMENT, &named) &&
                   named.st_ino == held.st_ino;
    uint64_t end = present ? (uint64_t)held.st_size / RECORD_UNIT_BYTES * RECORD_UNIT_BYTES : 0;
    const struct tail *tail = &store->files.tails[segment->id.queue];
    bool is_ours_to_grow = tail->segment == segment && tail->descriptor >= 0;
    if (end == segment->size_bytes || (end > segment->size_bytes && is_ours_to_grow))
        return;

    /* One that another program has made longer is read anew, as if it had been replaced. */
    end = end < segment->size_bytes ? end : 0;
    /* First of all, keep readers from the pages that would raise SIGBUS. */
    segment_resize(store, segment, end);
    segment_close_tail(store, segment);
    table_remove_beyond(&store->table, segment->number, end);
    report(store, &segment->id, FILE_SEGMENT,
           end ? "was cut off; dropped what is missing" : "was deleted or replaced; dropped it");
    if (!end) {
        evict_abandon(store, segment);
        expect_new_file(store);
    }
}

void recover_folder(struct cache_store *store)
{
    struct finds finds = {.store = store, .room = MAX_FOUND_SEGMENTS};
    for (unsigned number = 0; number < FILE_SEGMENTS; number++) {
        check_segment(store, &store->files.segments[number]);
        finds.room -= store->files.segments[number].id.salt && finds.room;
    }
    store->files.rescan_ns = NEVER;
    store->files.folder.unread = false;
    folder_list(&store->files.folder, open_file, &finds);
    index_finds(store, &finds);
}

static void note_change(void *context, const struct file_id *id, enum file_kind kind)
{
    struct cache_store *store = context;
    struct segment *changed = id ? find_segment(store, id) : NULL;
    struct stat status;
    if (!changed && (!id || folder_stat(&store->files.folder, id, kind, &status)))
        expect_new_file(store);
    if (kind != FILE_SEGMENT)
        return;
    /* Our own writes look no different. They cost the readers a checksum for each result. */
    store->table.index->trust_epoch++;
    for (unsigned number = 0; number < FILE_SEGMENTS; number++) {
        if (!id || changed == &store->files.segments[number])
            check_segment(store, &store->files.segments[number]);
    }
}

void recover_from_changes(struct cache_store *store)
{
    folder_read_changes(&store->files.folder, note_change, store);
}
