/* Why a request missed the cache. It costs nothing until somebody watches. */
#ifndef DAEMON_MISSES_H
#define DAEMON_MISSES_H

#include "cache/store.h"

/* What the store cannot be asked for by key. Free it with free(). */
struct miss_memory;

/* Reads the header of every entry, so it belongs on the pool. NULL when out of memory. */
struct miss_memory *miss_memory_create(struct cache_store *store);

/* A static phrase, for a query that has just missed. */
const char *miss_explain(struct miss_memory *memory, struct cache_store *store,
                         const struct cache_query *query);

#endif
