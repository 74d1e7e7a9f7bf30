/* What the cache is asked, and what it answers with, in the daemon and in clients alike. */
#ifndef CACHE_ENTRY_H
#define CACHE_ENTRY_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "proto/key.h"

/* Borrows every pointer. The keys only narrow the search: a hit also compares the source and the
 * options, byte for byte, and the compiler. */
struct cache_query {
    struct hash128 source_key; /* Of the source alone. */
    struct hash128 key;        /* Of source and options together. */
    uint64_t compiler;         /* Its key_seed(). */
    const void *source;
    size_t source_bytes;
    const void *options; /* In canonical form. */
    size_t options_bytes;
    /* NULL, or a word that starts as 0 and lives beside an unchanging source. It remembers which
     * stored source compared equal, so that later queries skip the comparison. */
    _Atomic uint64_t *source_memo;
};

/* A stored result. It stays valid until released, whatever becomes of the store or the reader. */
struct cache_view {
    const void *data; /* Aligned to 16 bytes. */
    size_t size_bytes;
    struct cache_mapping *mapping;
};

/* Any thread may call it. Zeroes the view, and does nothing to a zeroed one. */
void cache_view_release(struct cache_view *view);

#endif
