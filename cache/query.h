/* What daemon and clients do alike with queries and views. */
#ifndef CACHE_QUERY_H
#define CACHE_QUERY_H

#include <string.h>

#include "cache/entry.h"
#include "proto/key.h"

/* Sets the compiler and both keys of a query whose options are filled in. */
static inline void cache_query_set_keys(struct cache_query *query, uint64_t seed,
                                        struct hash128 source_hash)
{
    query->compiler = seed;
    query->source_key = source_hash;
    query->key = key_derive(seed, source_hash, query->options, query->options_bytes);
}

/* How sources and options are compared, wherever a key has only named a candidate. */
static inline bool cache_same_bytes(const void *a, size_t a_bytes, const void *b, size_t b_bytes)
{
    return a_bytes == b_bytes && (a == b || !a_bytes || memcmp(a, b, a_bytes) == 0);
}

/* Releases a view of which only the mapping was kept. Made to be a callback. */
static inline void cache_mapping_release(void *mapping)
{
    cache_view_release(&(struct cache_view){.mapping = mapping});
}

#endif
