/* A module's bytes, shared by the jobs and the handle that need them. Only the loop's thread counts
 * references; a worker reads a source through the job that holds one. */
#ifndef SERVER_SOURCE_H
#define SERVER_SOURCE_H

#include "cache/entry.h"
#include "proto/key.h"

struct prepared_set;

struct source {
    void *bytes;
    size_t size_bytes;
    struct hash128 hash;
    _Atomic uint64_t memo;         /* The store's. */
    struct prepared_set *prepared; /* Where its prepared forms go; NULL unless it has a handle. */
    size_t references;
};

/* Takes `bytes`, which come from malloc(). Returns NULL if they are NULL or memory runs out. */
struct source *source_create(void *bytes, size_t size_bytes, struct hash128 hash,
                             struct prepared_set *prepared);
struct source *source_retain(struct source *source);
void source_release(struct source *source);

#endif
