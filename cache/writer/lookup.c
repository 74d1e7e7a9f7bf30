/* The daemon's lookups. They check the checksum every time, so that a client which meets damage and
 * turns to the socket is never handed the same bytes. */
#include "cache/writer/state.h"

#include <inttypes.h>

void lookup_drop_damaged(struct cache_store *store, struct table_entry entry)
{
    unsigned number = location_segment(entry.location);
    if (!table_remove(&store->table, entry) || number >= FILE_SEGMENTS)
        return;
    store->damaged++;
    store->repaired[number] = true;
    store->log(LOG_WARNING, "cache: dropped a damaged record at byte %" PRIu64 " of %s",
               location_offset(entry.location),
               file_name_make(&store->files.segments[number].id, FILE_SEGMENT).text);
}

bool lookup_header(struct cache_store *store, struct table_entry entry,
                   struct record_header *header)
{
    struct search search = store_search(store);
    struct open_record record;
    if (!search_open_record(&search, entry.tag, entry.location, &record))
        return false;
    *header = record.header;
    mapping_release(record.mapping);
    return true;
}

bool lookup_exact(struct cache_store *store, const struct cache_query *query, struct search *search,
                  struct cache_view *view)
{
    struct table *table = &store->table;
    uint32_t moves = table->moves;
    *search = store_search(store);
    if (search_run(search, query, view))
        return true;
    if (moves % 2 == 0 && moves == table->moves && !search->damaged && !search->lacks_file &&
        !search->lacks_staging)
        return false;

    /* Entries moved meanwhile, or one is damaged. With the index held still, it is the latter. */
    bool found;
    pthread_mutex_lock(&table->lock);
    do {
        *search = store_search(store);
        found = search_run(search, query, view);
        if (search->damaged)
            lookup_drop_damaged(store, (struct table_entry){search->damaged_tag, search->damaged});
    } while (!found && search->damaged);
    pthread_mutex_unlock(&table->lock);
    return found;
}

bool cache_store_lookup(struct cache_store *store, const struct cache_query *query,
                        struct cache_view *view)
{
    struct search search;
    if (!lookup_exact(store, query, &search, view))
        return false;
    search_mark_hit(&search, store->table.usage);
    return true;
}

bool cache_store_contains(struct cache_store *store, const struct cache_query *query)
{
    struct search search;
    struct cache_view view = {0};
    bool found = lookup_exact(store, query, &search, &view);
    cache_view_release(&view);
    return found;
}

enum cache_absence cache_store_explain(struct cache_store *store, const struct cache_query *query)
{
    struct search search;
    struct cache_view view = {0};
    lookup_exact(store, query, &search, &view);
    cache_view_release(&view);
    bool source_was_evicted = !search.source && evict_remembers(store, query->source_key.low);
    struct probe orphan = probe_start(store->table.index, query->key.low);
    if (evict_remembers(store, query->key.low) || (source_was_evicted && probe_next(&orphan)))
        return ABSENT_EVICTED;
    return search.source || source_was_evicted ? ABSENT_OPTIONS : ABSENT_SOURCE;
}
