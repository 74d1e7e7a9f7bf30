/* A client's window on the daemon's store. A lookup takes no lock and copies nothing, and a warm
 * one makes no system call. A reader holds no descriptor and keeps working in a forked child. */
#ifndef CACHE_READER_H
#define CACHE_READER_H

#include <stdbool.h>

#include "cache/entry.h"

/* Bounds on a grant. Its descriptors fit in one SCM_RIGHTS message. */
#define CACHE_GRANT_MAX_DESCRIPTORS 130
#define CACHE_GRANT_MAX_MANIFEST_BYTES 4096

struct cache_reader;

enum cache_lookup {
    CACHE_HIT,
    CACHE_MISS,
    CACHE_ASK,      /* The daemon may have it where clients cannot look. */
    CACHE_UNMAPPED, /* The entry may be in a file that this reader lacks: a new grant would tell. */
    CACHE_DETACHED, /* There was no grant yet, or the daemon that gave it has ended. */
};

/* Whether a new grant might give another outcome. */
static inline bool cache_lookup_is_stale(enum cache_lookup lookup)
{
    return lookup == CACHE_UNMAPPED || lookup == CACHE_DETACHED;
}

/* Returns NULL when out of memory. */
struct cache_reader *cache_reader_create(void);

/* No lookup may be running. Views outlive the reader. */
void cache_reader_free(struct cache_reader *reader);

/* Tells cache_store_grant() what this reader already has. */
uint64_t cache_reader_cursor(const struct cache_reader *reader);

/* Maps a grant; the descriptors stay the caller's. Returns false if the layout's version differs or
 * mapping fails, and then the socket must serve. One thread at a time; lookups may go on. */
bool cache_reader_attach(struct cache_reader *reader, const void *manifest, size_t manifest_bytes,
                         const int *descriptors, size_t descriptor_count);

/* Any number of threads may call it at once. On CACHE_HIT the caller owns *view, and the hit has
 * been counted for the daemon's statistics and its eviction. */
enum cache_lookup cache_reader_lookup(struct cache_reader *reader, const struct cache_query *query,
                                      struct cache_view *view);

/* The same for a query with no keys yet, which this sets unless it hits. It guesses them first from
 * the source's address, so that asking again with one buffer compares it but does not hash it. */
enum cache_lookup cache_reader_lookup_unhashed(struct cache_reader *reader, uint64_t seed,
                                               struct cache_query *query, struct cache_view *view);

#endif
