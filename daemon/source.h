/* A module's bytes, shared by the flights and the handle that need them. Only the loop's thread
 * counts references; a worker reads a source through the flight that holds one. */
#ifndef DAEMON_SOURCE_H
#define DAEMON_SOURCE_H

#include "base/hash.h"
#include "cache/entry.h"

struct prepared_set;

struct source {
    void *bytes;
    size_t size_bytes;
    struct hash128 hash;
    _Atomic uint64_t memo;         /* The store's. */
    struct prepared_set *prepared; /* Where its prepared forms go; NULL unless it has a handle. */
    _Atomic(struct spec_table *) spec_table; /* NULL until it is needed. */
    size_t references;
};

/* Takes `bytes`, which come from malloc(). Returns NULL if they are NULL or memory runs out. */
struct source *source_create(void *bytes, size_t size_bytes, struct hash128 hash,
                             struct prepared_set *prepared);
struct source *source_retain(struct source *source);
void source_release(struct source *source);

#endif
