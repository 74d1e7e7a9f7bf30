/* Hands descriptors to clients. A cursor holds the store's instance above the count of segments
 * that had been born, so the store remembers nothing about a client. */
#include "cache/writer/state.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Copied, since the segment may be evicted before the grant is sent. */
static bool add_descriptor(struct cache_grant *grant, int descriptor)
{
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy >= 0)
        grant->descriptors[grant->descriptor_count++] = copy;
    return copy >= 0;
}

static bool fill_grant(struct cache_store *store, uint64_t cursor, bool withholds,
                       struct manifest *manifest, struct cache_grant *grant)
{
    const struct table *table = &store->table;
    uint32_t known_births = (uint32_t)cursor;
    if (cursor >> 32 != store->instance) {
        known_births = 0;
        manifest->index_bytes = table->index_memory.region.size_bytes;
        manifest->usage_bytes = table->usage_memory.region.size_bytes;
        if (!add_descriptor(grant, table->index_memory.descriptor) ||
            !add_descriptor(grant, table->usage_memory.descriptor))
            return false;
    }
    manifest->cursor =
        (uint64_t)store->instance << 32 | (withholds ? known_births : store->files.births);
    for (unsigned number = 0; !withholds && number < FILE_SEGMENTS; number++) {
        const struct segment *segment = &store->files.segments[number];
        if (!segment->id.salt || segment->birth <= known_births)
            continue;
        if (!add_descriptor(grant, segment->descriptor))
            return false;
        manifest->segments[manifest->segment_count++] = (struct manifest_segment){
            number, segment->id.salt, store->mappings[number]->region.size_bytes};
    }
    return true;
}

bool cache_store_grant(struct cache_store *store, uint64_t cursor, struct cache_grant *out)
{
    struct manifest manifest = {.version = LAYOUT_VERSION};
    out->descriptor_count = 0;
    bool withholds = remains_are_excessive(store);
    pthread_mutex_lock(&store->table.lock);
    bool filled =
        !store->files.folder.on_network && fill_grant(store, cursor, withholds, &manifest, out);
    pthread_mutex_unlock(&store->table.lock);
    if (!filled) {
        cache_grant_finish(out);
        return false;
    }
    out->manifest_bytes = manifest_size_bytes(&manifest);
    memcpy(out->manifest, &manifest, out->manifest_bytes);
    return true;
}

void cache_grant_finish(struct cache_grant *grant)
{
    while (grant->descriptor_count)
        close(grant->descriptors[--grant->descriptor_count]);
}
