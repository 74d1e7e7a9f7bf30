/* Reading the runs of bytes that a pack is made of. A number takes 7 bits a byte, lowest first. */
#ifndef CACHE_PACK_CODE_BYTES_H
#define CACHE_PACK_CODE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Reading past the end gives zeros and sets `overrun`, so that one check can follow many reads. */
struct cursor {
    const uint8_t *at, *end;
    bool overrun;
};

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline uint8_t take_byte(struct cursor *cursor)
{
    if (cursor->at < cursor->end)
        return *cursor->at++;
    cursor->overrun = true;
    return 0;
}

static inline uint32_t take_number(struct cursor *cursor)
{
    uint32_t byte = take_byte(cursor), number = byte & 0x7f;
    for (unsigned shift = 7; byte & 0x80 && shift < 32; shift += 7) {
        byte = take_byte(cursor);
        number |= (byte & 0x7f) << shift;
    }
    return number;
}

/* Four bytes, lowest first. */
static inline uint32_t take_word(struct cursor *cursor)
{
    uint32_t word = 0;
    for (unsigned shift = 0; shift < 32; shift += 8)
        word |= (uint32_t)take_byte(cursor) << shift;
    return word;
}

static inline uint64_t take_checksum(struct cursor *cursor)
{
    uint64_t low = take_word(cursor);
    return low | (uint64_t)take_word(cursor) << 32;
}

/* Returns NULL if there are not that many. */
static inline const uint8_t *take_bytes(struct cursor *cursor, size_t count)
{
    if (count > cursor_left(cursor)) {
        cursor->overrun = true;
        return NULL;
    }
    cursor->at += count;
    return cursor->at - count;
}

/* Returns "" if the text has no end. */
static inline const char *take_text(struct cursor *cursor)
{
    const uint8_t *end = memchr(cursor->at, '\0', cursor_left(cursor));
    if (end)
        return (const char *)take_bytes(cursor, (size_t)(end - cursor->at) + 1);
    cursor->at = cursor->end; /* Or each further text would search the rest again. */
    cursor->overrun = true;
    return "";
}

/* Differences go as numbers in the order 0, -1, 1, -2, 2. */
static inline uint32_t fold_sign(uint32_t difference)
{
    return difference << 1 ^ (0 - (difference >> 31));
}

static inline uint32_t unfold_sign(uint32_t number)
{
    return number >> 1 ^ (0 - (number & 1));
}

#endif
