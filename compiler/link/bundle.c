#include "compiler/link/bundle.h"

enum { HEADER_BYTES = 8, ALIGNMENT = 8 };

static size_t padded(size_t size_bytes)
{
    return (size_bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

size_t bundle_size_bytes(const struct bundle *bundle)
{
    size_t size_bytes = HEADER_BYTES;
    for (size_t i = 0; i < bundle->stage_count; i++)
        size_bytes += HEADER_BYTES + padded(bundle->stages[i].options_bytes) +
                      padded(bundle->stages[i].code_bytes);
    return size_bytes;
}

static char *put(char *out, const void *data, size_t size_bytes)
{
    if (size_bytes > 0)
        memcpy(out, data, size_bytes);
    memset(out + size_bytes, 0, padded(size_bytes) - size_bytes);
    return out + padded(size_bytes);
}

void bundle_write(const struct bundle *bundle, void *out)
{
    uint32_t header[] = {0, (uint32_t)bundle->stage_count};
    memcpy(header, BUNDLE_MAGIC, BUNDLE_MAGIC_BYTES);
    char *end = put(out, header, sizeof header);
    for (size_t i = 0; i < bundle->stage_count; i++) {
        const struct bundle_stage *stage = &bundle->stages[i];
        const uint32_t sizes[] = {(uint32_t)stage->options_bytes, (uint32_t)stage->code_bytes};
        end = put(end, sizes, sizeof sizes);
        end = put(end, stage->options, stage->options_bytes);
        end = put(end, stage->code, stage->code_bytes);
    }
}

/* NULL if there are not that many left. */
static const void *take(const char **next, const char *end, size_t size_bytes)
{
    const char *start = *next;
    if (size_bytes > (size_t)(end - start) || padded(size_bytes) > (size_t)(end - start))
        return NULL;
    *next += padded(size_bytes);
    return start;
}

static bool take_header(const char **next, const char *end, uint32_t words[2])
{
    const void *header = take(next, end, HEADER_BYTES);
    if (header)
        memcpy(words, header, HEADER_BYTES);
    return header;
}

bool bundle_read(const void *input, size_t size_bytes, struct bundle *out)
{
    const char *next = input, *end = next + size_bytes;
    uint32_t words[2];
    if (!bundle_is_pipeline(input, size_bytes) || !take_header(&next, end, words) || words[1] < 1 ||
        words[1] > SHADERD_MAX_STAGES)
        return false;
    out->stage_count = words[1];
    for (struct bundle_stage *stage = out->stages; stage < out->stages + out->stage_count;
         stage++) {
        if (!take_header(&next, end, words))
            return false;
        stage->options = take(&next, end, stage->options_bytes = words[0]);
        stage->code = take(&next, end, stage->code_bytes = words[1]);
        if (!stage->options || !stage->code)
            return false;
    }
    return next == end;
}
