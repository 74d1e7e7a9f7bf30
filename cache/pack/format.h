/* A pack is this header and one zstd frame of items. Every number is little-endian. */
#ifndef CACHE_PACK_FORMAT_H
#define CACHE_PACK_FORMAT_H

#include <endian.h>
#include <stdint.h>

#include "base/hash.h"

#define PACK_MAGIC "shaderd pack"
#define PACK_VERSION 1
/* How far back the compressor may refer, which bounds the memory of both ends. */
#define PACK_WINDOW_LOG 25

struct pack_header {
    char magic[sizeof PACK_MAGIC - 1];
    uint32_t version;
};
_Static_assert(sizeof(struct pack_header) == 16, "no padding");

enum pack_item_kind {
    PACK_SOURCE = 1,
    PACK_OPTIONS = 2, /* One entry: these options with the latest source. */
    PACK_END = 3,
};

/* Its bytes follow. */
struct pack_item {
    uint32_t kind;
    uint32_t size_bytes;
    uint64_t checksum;
};
_Static_assert(sizeof(struct pack_item) == 16, "no padding");

static inline struct pack_item pack_item_make(uint32_t kind, const void *data, uint32_t size_bytes)
{
    return (struct pack_item){htole32(kind), htole32(size_bytes),
                              htole64(hash_bytes(data, size_bytes).low + kind)};
}

#endif
