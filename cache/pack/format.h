/* A pack is a header, an index, and blocks. A block holds the coded modules (code/code.h) of about
 * a megabyte, as a zstd frame for each stream: large enough that variants share their bytes, and
 * small enough to decompress for the sake of one module. docs/pack-format.md has the layout. */
#ifndef CACHE_PACK_FORMAT_H
#define CACHE_PACK_FORMAT_H

#include "cache/pack/code/code.h"
#include "shaderd/compile.h"

#define PACK_MAGIC "shaderd pack"
#define PACK_VERSION 2

/* Magic, version, the index's size as stored and decompressed, and the checksum of it as stored. */
enum {
    PACK_MAGIC_BYTES = sizeof PACK_MAGIC - 1,
    PACK_HEADER_BYTES = PACK_MAGIC_BYTES + 4 + 4 + 4 + 8
};

/* These bound what a reader allocates on a pack's word. */
#define PACK_MAX_COUNT (1u << 20) /* Of names, of modules and of forms. */
#define PACK_MAX_INDEX_BYTES (128u << 20)
#define PACK_MAX_BLOCK_BYTES (2 * SHADERD_MAX_MODULE_BYTES)

/* XXH3-64. */
uint64_t pack_checksum(const void *data, size_t size_bytes, uint64_t seed);

#endif
