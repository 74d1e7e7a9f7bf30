/* Reads the packs of shaderd 0.1.0: the magic and version, and one zstd frame of items. */
#ifndef CACHE_PACK_VERSION1_H
#define CACHE_PACK_VERSION1_H

#include <zstd.h>

#include "cache/pack.h"
#include "cache/pack/reader/archive.h"

enum version1_kind {
    VERSION1_SOURCE = 1,
    VERSION1_OPTIONS = 2, /* One request: these options with the latest source. */
    VERSION1_END = 3,
};

/* Its bytes follow. */
struct version1_item {
    uint32_t kind;
    uint32_t size_bytes;
    uint64_t checksum; /* The low half of their XXH3-128, plus the kind. */
};
_Static_assert(sizeof(struct version1_item) == 16, "no padding");

struct version1_body {
    unsigned char *data;
    size_t size_bytes;
};

struct version1_reader {
    ZSTD_DCtx *decompressor;
    ZSTD_inBuffer input;
    bool frame_ended, finished;
    enum pack_fault fault;
    struct version1_body source, options;
    char name[PACK_HASH_NAME_BYTES];
};

/* `bytes` have been identified as such a pack. */
void version1_init(struct version1_reader *reader, const void *bytes, size_t size_bytes);
void version1_finish(struct version1_reader *reader);
bool version1_read(struct version1_reader *reader, struct pack_entry *entry);

#endif
