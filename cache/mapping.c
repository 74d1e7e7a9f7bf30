#include "cache/mapping.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "cache/entry.h"

struct mapping_pool {
    _Atomic size_t references; /* Its creator's, and one for each mapping in use. */
    struct cache_mapping *first;
};

struct region region_map(int descriptor, uint64_t size_bytes, int protection)
{
    int flags = MAP_SHARED | MAP_NORESERVE | (descriptor < 0 ? MAP_ANONYMOUS : 0);
    void *base = size_bytes == (size_t)size_bytes
                     ? mmap(NULL, size_bytes, protection, flags, descriptor, 0)
                     : MAP_FAILED;
    if (base == MAP_FAILED)
        return (struct region){0};
    /* A core dump would otherwise fill in every page of the sparse shared memory. */
    madvise(base, size_bytes, MADV_DONTDUMP);
    return (struct region){base, size_bytes};
}

void region_unmap(struct region region)
{
    if (region.base)
        munmap(region.base, region.size_bytes);
}

struct mapping_pool *mapping_pool_create(void)
{
    struct mapping_pool *pool = calloc(1, sizeof *pool);
    if (pool)
        pool->references = 1;
    return pool;
}

void mapping_pool_release(struct mapping_pool *pool)
{
    if (--pool->references)
        return;
    while (pool->first) {
        struct cache_mapping *mapping = pool->first;
        pool->first = mapping->next;
        free(mapping);
    }
    free(pool);
}

static struct cache_mapping *find_vacant(struct mapping_pool *pool)
{
    for (struct cache_mapping *mapping = pool->first; mapping; mapping = mapping->next) {
        if (mapping->vacant)
            return mapping;
    }
    struct cache_mapping *mapping = calloc(1, sizeof *mapping);
    if (mapping) {
        mapping->pool = pool;
        mapping->next = pool->first;
        pool->first = mapping;
    }
    return mapping;
}

struct cache_mapping *mapping_create(struct mapping_pool *pool, struct region region,
                                     struct region companion, uint64_t salt)
{
    struct cache_mapping *mapping = region.base ? find_vacant(pool) : NULL;
    if (!mapping) {
        region_unmap(region);
        region_unmap(companion);
        return NULL;
    }
    pool->references++;
    mapping->vacant = false;
    mapping->region = region;
    mapping->companion = companion;
    mapping->salt = salt;
    mapping->hint = region.base;
    mapping->references = 1;
    return mapping;
}

struct region mapping_reclaim(struct cache_mapping *mapping)
{
    if (!mapping || --mapping->references)
        return (struct region){0};
    struct region region = mapping->region;
    struct mapping_pool *pool = mapping->pool;
    region_unmap(mapping->companion);
    mapping->vacant = true;
    mapping_pool_release(pool);
    return region;
}

void mapping_release(struct cache_mapping *mapping)
{
    region_unmap(mapping_reclaim(mapping));
}

void cache_view_release(struct cache_view *view)
{
    mapping_release(view->mapping);
    *view = (struct cache_view){0};
}
