/* Codes one module, as code/code.h describes. */
#ifndef CACHE_PACK_WRITER_ENCODE_H
#define CACHE_PACK_WRITER_ENCODE_H

#include "cache/pack/writer/forms.h"

/* Fills the empty streams, of which the code is a draft. Takes any bytes. Returns false when out of
 * memory. */
bool encode_module(struct form_table *forms, const void *bytes, size_t size_bytes,
                   struct buffer streams[STREAM_COUNT]);

static inline size_t streams_bytes(const struct buffer streams[STREAM_COUNT])
{
    size_t size_bytes = 0;
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        size_bytes += streams[stream].size_bytes;
    return size_bytes;
}

#endif
