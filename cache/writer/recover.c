/* Makes the index agree with the files: at the start, and whenever something else changes them.
 * Only what is damaged is dropped. */
#include "cache/writer/state.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* How far ahead of its insertion an entry's slot is fetched. */
#define PREFETCH_DISTANCE 16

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
    struct segment *segment = segment_adopt(store, id, descriptor, size_bytes);
    if (segment)
        segment_resize(store, segment, size_bytes);
    return segment;
}

static void open_segment(struct cache_store *store, const struct file_id *id)
{
    struct segment *segment = adopt_file(store, id);
    if (segment) {
        store->files.next_sequence = id->sequence + 1;
        store->files.tails[id->queue].segment = segment;
    } else {
        store->log(LOG_WARNING, "cache: cannot use %s: %s", file_name_make(id, FILE_SEGMENT).text,
                   strerrordesc_np(errno));
    }
}

/* Names come in order: segments by age, each just before its table of contents. */
static void open_file(void *context, const struct file_id *id, enum file_kind kind)
{
    struct cache_store *store = context;
    if (kind == FILE_SEGMENT)
        open_segment(store, id);
    else if (!find_segment(store, id))
        folder_delete(&store->files.folder, id, kind);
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

void recover_folder(struct cache_store *store)
{
    struct segment *segments = store->files.segments;
    folder_list(&store->files.folder, open_file, store);

    /* Counting first lets the index take its size in one step. */
    struct entry_list lists[FILE_SEGMENTS] = {0};
    uint64_t record_count = 0;
    for (unsigned number = 0; number < FILE_SEGMENTS && segments[number].id.salt; number++) {
        list_segment(store, &segments[number], &lists[number]);
        record_count += lists[number].count;
        if (lists[number].count)
            continue;
        if (segments[number].size_bytes < RECORD_UNIT_BYTES)
            report(store, &segments[number].id, FILE_SEGMENT, "is cut off; dropped it");
        evict_segment_now(store, &segments[number]);
    }

    pthread_mutex_lock(&store->table.lock);
    table_reserve(&store->table, record_count);
    for (unsigned number = 0; number < FILE_SEGMENTS; number++) {
        if (segments[number].id.salt)
            index_segment(store, &segments[number], &lists[number]);
        entry_list_finish(&lists[number]);
    }
    pthread_mutex_unlock(&store->table.lock);
    segments_recount(store);
}

static void check_segment(struct cache_store *store, struct segment *segment)
{
    struct stat named;
    struct stat held;
    if (!segment->id.salt || segment->deleted || fstat(segment->descriptor, &held) != 0)
        return;
    bool present =
        fstatat(store->files.folder.descriptor, file_name_make(&segment->id, FILE_SEGMENT).text,
                &named, AT_SYMLINK_NOFOLLOW) == 0 &&
        named.st_ino == held.st_ino;
    if (present && (uint64_t)held.st_size >= segment->size_bytes)
        return;

    /* First of all, keep readers from the pages that would raise SIGBUS. */
    uint64_t end = present ? (uint64_t)held.st_size / RECORD_UNIT_BYTES * RECORD_UNIT_BYTES : 0;
    segment_resize(store, segment, end);
    segment_close_tail(store, segment);
    table_remove_beyond(&store->table, segment->number, end);
    report(store, &segment->id, FILE_SEGMENT,
           present ? "was cut off; dropped what is missing"
                   : "was deleted or replaced; dropped it");
    if (!end)
        evict_segment_now(store, segment);
}

static void note_change(void *context, const struct file_id *id, enum file_kind kind)
{
    struct cache_store *store = context;
    if (kind != FILE_SEGMENT)
        return;
    /* Our own writes look no different. They cost the readers a checksum for each result. */
    store->table.index->trust_epoch++;
    const struct segment *changed = id ? find_segment(store, id) : NULL;
    for (unsigned number = 0; number < FILE_SEGMENTS; number++) {
        if (!id || changed == &store->files.segments[number])
            check_segment(store, &store->files.segments[number]);
    }
}

void recover_from_changes(struct cache_store *store)
{
    folder_read_changes(&store->files.folder, note_change, store);
}
