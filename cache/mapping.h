/* Counted references to mapped memory, which can be taken without a lock while another thread
 * replaces the mapping. A cache_mapping is reused but not freed while its pool lives, so a thread
 * that holds an outdated pointer may still look at its count. */
#ifndef CACHE_MAPPING_H
#define CACHE_MAPPING_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct region {
    unsigned char *base; /* NULL if there is none. */
    size_t size_bytes;
};

struct cache_mapping {
    _Atomic uint32_t references;
    _Atomic bool vacant;
    struct region region;
    struct region companion; /* The usage map, in the mapping of an index. */
    uint64_t salt;
    const unsigned char *_Atomic hint; /* region.base, for those who hold no reference. */
    struct mapping_pool *pool;
    struct cache_mapping *next;
};

/* Holds one reference to the mapping that it names, if any. */
typedef struct cache_mapping *_Atomic mapping_holder;

/* Maps a descriptor, shared. */
struct region region_map(int descriptor, uint64_t size_bytes, int protection);
void region_unmap(struct region region);

/* The pool lasts until it is released and its mappings are. */
struct mapping_pool *mapping_pool_create(void);
void mapping_pool_release(struct mapping_pool *pool);

/* Takes over the regions, and returns one reference. Returns NULL if `region` is none or memory is
 * short. One thread at a time for each pool. */
struct cache_mapping *mapping_create(struct mapping_pool *pool, struct region region,
                                     struct region companion, uint64_t salt);

/* Accepts NULL. */
void mapping_release(struct cache_mapping *mapping);

/* Releases, but hands back the memory instead of unmapping it if this was the last reference. */
struct region mapping_reclaim(struct cache_mapping *mapping);

/* Returns a new reference to what the holder names, or NULL. */
static inline struct cache_mapping *mapping_acquire(mapping_holder *holder)
{
    struct cache_mapping *mapping = *holder;
    if (!mapping)
        return NULL;
    uint32_t references = mapping->references;
    do {
        if (!references)
            return NULL;
    } while (!atomic_compare_exchange_weak(&mapping->references, &references, references + 1));
    if (*holder == mapping)
        return mapping;
    mapping_release(mapping);
    return NULL;
}

/* Starts loading bytes that are about to be read. It needs no reference, since a prefetch of the
 * wrong address does no harm. */
static inline void mapping_prefetch(mapping_holder *holder, uint64_t offset, size_t size_bytes)
{
    const struct cache_mapping *mapping = *holder;
    if (!mapping)
        return;
    const unsigned char *start = mapping->hint + offset;
    for (size_t line = 0; line < size_bytes; line += 64)
        __builtin_prefetch(start + line);
}

/* Moves the caller's reference, or NULL, into the holder. */
static inline void mapping_replace(mapping_holder *holder, struct cache_mapping *mapping)
{
    mapping_release(atomic_exchange(holder, mapping));
}

#endif
