#include "daemon/team/value.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#define VALUE_MAGIC "shaderd"
#define VALUE_VERSION 1
/* Uploads compete with compiles for the processor, and higher levels decode no faster. */
#define COMPRESSION_LEVEL 1

/* In this machine's byte order, as results are: the other order fails at the version. */
struct value_header {
    char magic[8];
    uint32_t version;
    uint32_t result_bytes;
    uint32_t source_bytes;
    uint32_t options_bytes;
    struct hash128 identity;
    struct hash128 checksum; /* Of the frame's content. */
};
_Static_assert(sizeof(struct value_header) == 56, "no padding");

struct team_key team_key_make(const char *identity, struct hash128 key)
{
    struct team_key name;
    snprintf(name.text, sizeof name.text, "shaderd:%d:%.64s:%016" PRIx64 "%016" PRIx64,
             VALUE_VERSION, identity, key.high, key.low);
    return name;
}

static bool entry_allocate(struct team_entry *entry, const struct cache_query *query,
                           size_t result_bytes)
{
    *entry = (struct team_entry){NULL, result_bytes, query->source_bytes, query->options_bytes};
    if (result_bytes <= TEAM_MAX_ENTRY_BYTES &&
        team_entry_size_bytes(entry) <= TEAM_MAX_ENTRY_BYTES)
        entry->data = malloc(team_entry_size_bytes(entry) + 1);
    return entry->data;
}

bool team_entry_init(struct team_entry *entry, const struct cache_query *query, const void *result,
                     size_t result_bytes)
{
    if (!entry_allocate(entry, query, result_bytes))
        return false;
    unsigned char *end = mempcpy(entry->data, result, result_bytes);
    end = mempcpy(end, query->source, query->source_bytes);
    memcpy(end, query->options, query->options_bytes);
    return true;
}

static struct value_header header_for(const struct team_entry *entry, const char *identity)
{
    return (struct value_header){
        .magic = VALUE_MAGIC,
        .version = VALUE_VERSION,
        .result_bytes = (uint32_t)entry->result_bytes,
        .source_bytes = (uint32_t)entry->source_bytes,
        .options_bytes = (uint32_t)entry->options_bytes,
        .identity = hash_bytes(identity, strlen(identity)),
        .checksum = hash_bytes(entry->data, team_entry_size_bytes(entry)),
    };
}

void *team_value_encode(const struct team_entry *entry, const char *identity, size_t *value_bytes)
{
    struct value_header header = header_for(entry, identity);
    size_t bound = ZSTD_compressBound(team_entry_size_bytes(entry));
    unsigned char *value = malloc(sizeof header + bound);
    if (!value)
        return NULL;
    size_t frame_bytes = ZSTD_compress(mempcpy(value, &header, sizeof header), bound, entry->data,
                                       team_entry_size_bytes(entry), COMPRESSION_LEVEL);
    if (ZSTD_isError(frame_bytes)) {
        free(value);
        return NULL;
    }
    *value_bytes = sizeof header + frame_bytes;
    return value;
}

static bool entry_is_right(const struct team_entry *entry, const struct value_header *header,
                           const char *identity, const struct cache_query *query)
{
    struct value_header expected = header_for(entry, identity);
    const unsigned char *source = entry->data + entry->result_bytes;
    return memcmp(header, &expected, sizeof expected) == 0 &&
           memcmp(source, query->source, query->source_bytes) == 0 &&
           memcmp(source + query->source_bytes, query->options, query->options_bytes) == 0;
}

bool team_value_decode(const void *value, size_t value_bytes, const char *identity,
                       const struct cache_query *query, struct team_entry *entry)
{
    struct value_header header;
    if (value_bytes < sizeof header)
        return false;
    memcpy(&header, value, sizeof header);
    if (!entry_allocate(entry, query, header.result_bytes))
        return false;
    size_t size_bytes = team_entry_size_bytes(entry);
    if (ZSTD_decompress(entry->data, size_bytes, (const char *)value + sizeof header,
                        value_bytes - sizeof header) == size_bytes &&
        entry_is_right(entry, &header, identity, query))
        return true;
    free(entry->data);
    entry->data = NULL;
    return false;
}
