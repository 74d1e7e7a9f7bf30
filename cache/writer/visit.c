/* Walks all entries. It works on a snapshot that keeps its segments mapped, so the store goes on
 * writing and evicting however long the visitor takes. */
#include "cache/writer/state.h"

#include <stdlib.h>

#include "cache/query.h"

struct snapshot {
    struct entry_list list;
    mapping_holder mappings[ALL_SEGMENTS];
};

struct member {
    uint64_t serial;
    uint64_t options_hash;
    cache_location location;
};

/* Groups by source, puts the source ahead of its results, and equal options side by side. */
static int compare_members(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;
    if (a->serial != b->serial)
        return a->serial < b->serial ? -1 : 1;
    if (location_is_result(a->location) != location_is_result(b->location))
        return location_is_result(a->location) ? 1 : -1;
    if (a->options_hash != b->options_hash)
        return a->options_hash < b->options_hash ? -1 : 1;
    return (a->location > b->location) - (a->location < b->location);
}

static bool snapshot_take(struct cache_store *store, struct snapshot *snapshot)
{
    /* Only a holder of this lock moves records or retires segments. */
    pthread_mutex_lock(&store->files.lock);
    bool listed = table_collect(&store->table, 0, ALL_SEGMENTS - 1, &snapshot->list);
    for (unsigned number = 0; number < ALL_SEGMENTS; number++)
        snapshot->mappings[number] = mapping_acquire(&store->mappings[number]);
    pthread_mutex_unlock(&store->files.lock);
    return listed;
}

static const unsigned char *snapshot_read(const struct snapshot *snapshot, cache_location location,
                                          struct record_header *header)
{
    const struct cache_mapping *mapping = snapshot->mappings[location_segment(location)];
    uint64_t offset = location_offset(location);
    if (!record_read_header(mapping->region.base, mapping->salt, offset, location_end(location),
                            header))
        return NULL;
    return mapping->region.base + offset;
}

/* What is done with each result, which comes after its source. */
struct walk {
    cache_visitor *visit; /* One of these two. */
    cache_lister *list;
    void *context;
};

static bool visit_members(const struct snapshot *snapshot, const struct member *members,
                          size_t count, const struct walk *walk)
{
    struct cache_query entry = {0};
    uint64_t source_serial = 0;
    bool new_source = false;
    for (size_t i = 0; i < count; i++) {
        struct record_header header;
        const unsigned char *record = snapshot_read(snapshot, members[i].location, &header);
        if (!record || (walk->visit && !record_is_intact(&header, record)))
            continue;
        if (header.kind == RECORD_SOURCE) {
            source_serial = header.serial;
            new_source = true;
            entry.source = record + record_data_offset(&header);
            entry.source_bytes = header.data_bytes;
            continue;
        }
        bool is_repeat =
            !new_source && cache_same_bytes(entry.options, entry.options_bytes,
                                            record + sizeof header, header.options_bytes);
        if (!entry.source || header.serial != source_serial || (walk->visit && is_repeat))
            continue;
        entry.options = record + sizeof header;
        entry.options_bytes = header.options_bytes;
        entry.compiler = header.compiler;
        if (!(walk->visit ? walk->visit(walk->context, &entry, new_source)
                          : walk->list(walk->context, &entry, record + record_data_offset(&header),
                                       header.data_bytes, new_source)))
            return false;
        new_source = false;
    }
    return true;
}

static bool visit_snapshot(const struct snapshot *snapshot, const struct walk *walk)
{
    struct member *members = calloc(snapshot->list.count + 1, sizeof *members);
    if (!members)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < snapshot->list.count; i++) {
        struct record_header header;
        cache_location location = snapshot->list.entries[i].location;
        const unsigned char *record = snapshot_read(snapshot, location, &header);
        if (record)
            members[count++] = (struct member){
                header.serial, hash_bytes(record + sizeof header, header.options_bytes).low,
                location};
    }
    qsort(members, count, sizeof *members, compare_members);
    bool finished = visit_members(snapshot, members, count, walk);
    free(members);
    return finished;
}

static bool walk_store(struct cache_store *store, struct walk walk)
{
    struct snapshot snapshot = {0};
    bool finished = snapshot_take(store, &snapshot) && visit_snapshot(&snapshot, &walk);
    entry_list_finish(&snapshot.list);
    for (unsigned number = 0; number < ALL_SEGMENTS; number++)
        mapping_release(snapshot.mappings[number]);
    return finished;
}

bool cache_store_visit(struct cache_store *store, cache_visitor *visit, void *context)
{
    return walk_store(store, (struct walk){.visit = visit, .context = context});
}

bool cache_store_list(struct cache_store *store, cache_lister *list, void *context)
{
    return walk_store(store, (struct walk){.list = list, .context = context});
}
