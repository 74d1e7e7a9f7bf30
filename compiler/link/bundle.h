/* The stages of a pipeline as one run of bytes, which takes the place of a module in requests,
 * keys, the store and packs. Numbers are little-endian, and each run of bytes is padded to a
 * multiple of 8:
 *
 *     "SDPL", u32 stage count, then for each stage:
 *     u32 size of its options, u32 size of its code, canonical options, code
 *
 * Of a stage's options, only the entry point and the specialization values may be set. */
#ifndef COMPILER_LINK_BUNDLE_H
#define COMPILER_LINK_BUNDLE_H

#include <stdbool.h>
#include <string.h>

#include "shaderd/pipeline.h"

#define BUNDLE_MAGIC "SDPL"
#define BUNDLE_MAGIC_BYTES 4

struct bundle_stage {
    const void *options;
    size_t options_bytes;
    const void *code;
    size_t code_bytes;
};

struct bundle {
    struct bundle_stage stages[SHADERD_MAX_STAGES];
    size_t stage_count;
};

static inline bool bundle_is_pipeline(const void *input, size_t size_bytes)
{
    return size_bytes >= BUNDLE_MAGIC_BYTES && memcmp(input, BUNDLE_MAGIC, BUNDLE_MAGIC_BYTES) == 0;
}

size_t bundle_size_bytes(const struct bundle *bundle);
void bundle_write(const struct bundle *bundle, void *out);

/* Reads bytes from anywhere, which *out then points into. False unless they are a whole bundle. */
bool bundle_read(const void *input, size_t size_bytes, struct bundle *out);

#endif
