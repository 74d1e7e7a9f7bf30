/* Bytes that grow as they are written, in the ways that code/bytes.h reads. */
#ifndef CACHE_PACK_WRITER_BUFFER_H
#define CACHE_PACK_WRITER_BUFFER_H

#include <stdlib.h>

#include "cache/pack/code/bytes.h"

/* Starts zeroed. Once memory has run out it takes no more, so that one check can come last. */
struct buffer {
    uint8_t *bytes;
    size_t size_bytes, capacity;
    bool failed;
};

/* Returns where `count` more bytes can go, or NULL. */
static inline uint8_t *buffer_reserve(struct buffer *buffer, size_t count)
{
    if (!buffer->failed && count >= buffer->capacity - buffer->size_bytes) {
        size_t capacity = buffer->size_bytes + count + buffer->size_bytes / 2 + 16;
        uint8_t *bytes = realloc(buffer->bytes, capacity);
        buffer->failed = !bytes;
        if (bytes)
            *buffer = (struct buffer){bytes, buffer->size_bytes, capacity, false};
    }
    return buffer->failed ? NULL : buffer->bytes + buffer->size_bytes;
}

static inline void buffer_finish(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

static inline struct cursor buffer_cursor(const struct buffer *buffer)
{
    const uint8_t *bytes = buffer->bytes ? buffer->bytes : (const uint8_t *)"";
    return (struct cursor){bytes, bytes + buffer->size_bytes, false};
}

static inline void put_bytes(struct buffer *buffer, const void *bytes, size_t count)
{
    uint8_t *room = count ? buffer_reserve(buffer, count) : NULL;
    if (room) {
        memcpy(room, bytes, count);
        buffer->size_bytes += count;
    }
}

static inline void put_buffer(struct buffer *buffer, const struct buffer *other)
{
    put_bytes(buffer, other->bytes, other->size_bytes);
    buffer->failed |= other->failed;
}

static inline void put_byte(struct buffer *buffer, uint8_t byte)
{
    put_bytes(buffer, &byte, 1);
}

static inline void put_number(struct buffer *buffer, uint32_t number)
{
    for (; number >= 0x80; number >>= 7)
        put_byte(buffer, (uint8_t)(number | 0x80));
    put_byte(buffer, (uint8_t)number);
}

static inline void put_word(struct buffer *buffer, uint32_t word)
{
    for (unsigned shift = 0; shift < 32; shift += 8)
        put_byte(buffer, (uint8_t)(word >> shift));
}

static inline void put_checksum(struct buffer *buffer, uint64_t checksum)
{
    put_word(buffer, (uint32_t)checksum);
    put_word(buffer, (uint32_t)(checksum >> 32));
}

#endif
