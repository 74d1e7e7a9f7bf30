/* A segment's table of contents: its part of the index and of the usage map, saved so that a start
 * need not read the segment. It is only a shortcut, and a lost one costs a scan. */
#include "cache/writer/state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* A table_entry for each record follows, with its usage marks in place of the segment number. */
struct contents_header {
    char magic[8];
    uint32_t version;
    uint32_t reserved;
    uint64_t covered_bytes; /* Records appended later are found by a scan from here. */
    uint64_t checksum;
};
_Static_assert(sizeof(struct contents_header) == 32, "no padding");
_Static_assert(sizeof(struct table_entry) == 16, "no padding");

uint64_t contents_size_bytes(uint64_t record_count)
{
    return sizeof(struct contents_header) + record_count * sizeof(struct table_entry);
}

static struct contents_header header_for(const struct segment *segment,
                                         const struct entry_list *list, uint64_t covered_bytes)
{
    uint64_t hash = hash_bytes(list->entries, list->count * sizeof *list->entries).low;
    return (struct contents_header){FILE_MAGIC, CACHE_FORMAT_VERSION, 0, covered_bytes,
                                    hash ^ segment->id.salt ^ covered_bytes};
}

static bool write_contents(struct cache_store *store, const struct segment *segment,
                           const struct entry_list *list)
{
    const struct folder *folder = &store->files.folder;
    folder_delete(folder, &segment->id, FILE_CONTENTS);
    int descriptor = folder_open(folder, &segment->id, FILE_CONTENTS, O_WRONLY | O_CREAT | O_EXCL);
    if (descriptor < 0)
        return false;
    struct contents_header header = header_for(segment, list, segment->size_bytes);
    struct iovec parts[] = {{&header, sizeof header},
                            {list->entries, list->count * sizeof *list->entries}};
    bool written = writev(descriptor, parts, 2) == (ssize_t)contents_size_bytes(list->count);
    close(descriptor);
    if (!written)
        folder_delete(folder, &segment->id, FILE_CONTENTS);
    return written;
}

void contents_save(struct cache_store *store, struct segment *segment)
{
    struct table *table = &store->table;
    uint64_t marks = table_count_marks(table, segment->number, segment->size_bytes);
    bool repaired = atomic_exchange(&store->repaired[segment->number], false);
    if (segment->deleted || (!repaired && marks == segment->listed_marks &&
                             segment->size_bytes == segment->listed_bytes))
        return;

    struct entry_list list = {0};
    bool listed = table_collect(table, segment->number, segment->number, &list);
    for (size_t i = 0; i < list.count; i++) {
        cache_location location = list.entries[i].location;
        list.entries[i].location = location - segment->number + table_marks(table, location);
    }
    segment->listed_bytes =
        listed && write_contents(store, segment, &list) ? segment->size_bytes : 0;
    segment->listed_marks = marks;
    entry_list_finish(&list);
}

static int read_contents(int descriptor, const struct segment *segment, struct entry_list *list,
                         uint64_t *covered_bytes)
{
    struct contents_header header;
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    uint64_t size_bytes = (uint64_t)status.st_size;
    uint64_t most = segment->size_bytes / RECORD_UNIT_BYTES / RECORD_MIN_UNITS;
    if (size_bytes < sizeof header || size_bytes > contents_size_bytes(most))
        return EBADMSG;

    size_t count = (size_bytes - sizeof header) / sizeof *list->entries;
    list->entries = calloc(count + 1, sizeof *list->entries);
    if (!list->entries)
        return ENOMEM;
    list->count = list->capacity = count;
    struct iovec parts[] = {{&header, sizeof header},
                            {list->entries, count * sizeof *list->entries}};
    if (readv(descriptor, parts, 2) != (ssize_t)size_bytes)
        return EBADMSG;

    struct contents_header expected = header_for(segment, list, header.covered_bytes);
    if (memcmp(&header, &expected, sizeof header) != 0 ||
        header.covered_bytes > segment->size_bytes || header.covered_bytes % RECORD_UNIT_BYTES)
        return EBADMSG;
    for (size_t i = 0; i < count; i++) {
        cache_location location = list->entries[i].location;
        if (!location_size(location) || location_end(location) > header.covered_bytes)
            return EBADMSG;
    }
    *covered_bytes = header.covered_bytes;
    return 0;
}

int contents_load(struct cache_store *store, const struct segment *segment, struct entry_list *list,
                  uint64_t *covered_bytes)
{
    int descriptor = folder_open(&store->files.folder, &segment->id, FILE_CONTENTS, O_RDONLY);
    if (descriptor < 0)
        return errno;
    int error = read_contents(descriptor, segment, list, covered_bytes);
    close(descriptor);
    if (error)
        entry_list_finish(list);
    return error;
}
