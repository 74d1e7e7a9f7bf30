/* What the team cache stores under a key: a header, then one zstd frame of the result, the source
 * and the options. The source travels too, because a key alone proves nothing. */
#ifndef DAEMON_TEAM_VALUE_H
#define DAEMON_TEAM_VALUE_H

#include <stdbool.h>

#include "cache/entry.h"

/* Of result, source and options together, before compression. */
#define TEAM_MAX_ENTRY_BYTES (64u << 20)
#define TEAM_MAX_VALUE_BYTES (TEAM_MAX_ENTRY_BYTES + (1u << 20))

struct team_key {
    char text[128];
};

struct team_key team_key_make(const char *identity, struct hash128 key);

/* An entry's parts, one after another in one block. */
struct team_entry {
    unsigned char *data; /* Owned. */
    size_t result_bytes;
    size_t source_bytes;
    size_t options_bytes;
};

static inline size_t team_entry_size_bytes(const struct team_entry *entry)
{
    return entry->result_bytes + entry->source_bytes + entry->options_bytes;
}

/* Returns false if it is too large or memory is short. */
bool team_entry_init(struct team_entry *entry, const struct cache_query *query, const void *result,
                     size_t result_bytes);

/* Returns a block that the caller frees, or NULL when out of memory. */
void *team_value_encode(const struct team_entry *entry, const char *identity, size_t *value_bytes);

/* Accepts only an intact value that this compiler made from exactly the query's source and
 * options. The caller then frees entry->data. */
bool team_value_decode(const void *value, size_t value_bytes, const char *identity,
                       const struct cache_query *query, struct team_entry *entry);

#endif
