/* The record: the unit that segments hold, on disk and in the staging buffers. A record is its
 * header, the options, padding to 16 bytes, the data, and padding to a whole number of units. */
#ifndef CACHE_RECORD_H
#define CACHE_RECORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Covers records, segment files and their tables of contents. */
#define CACHE_FORMAT_VERSION 1

#define RECORD_UNIT_BYTES 64
/* Every record spans at least this many units, and so owns as many bits of the usage map. */
#define RECORD_MIN_UNITS 2

enum record_kind {
    RECORD_SOURCE = 0x31435253, /* "SRC1" */
    RECORD_RESULT = 0x31534552, /* "RES1" */
};

struct record_header {
    uint32_t kind;
    uint32_t options_bytes; /* 0 in a source. */
    uint64_t data_bytes;
    uint64_t tag;        /* The low half of its key. */
    uint64_t compiler;   /* Of a result, as in the query. 0 in a source, which compilers share. */
    uint64_t source_tag; /* The low half of the source's key. */
    /* Names one stored source, where a key might name several. A result carries its source's. Never
     * 0, and kept when the record moves. */
    uint64_t serial;
    uint64_t checksum; /* Of options and data. */
    /* Checksum of the fields above, seeded by the segment's random salt and the record's offset.
     * A header that merely occurs inside some module therefore never passes for a record. */
    uint64_t seal;
};
_Static_assert(sizeof(struct record_header) == RECORD_UNIT_BYTES, "the header is one unit");

static inline uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

static inline uint64_t record_data_offset(const struct record_header *header)
{
    return sizeof *header + round_up(header->options_bytes, 16);
}

static inline uint64_t record_size_bytes(const struct record_header *header)
{
    uint64_t data_bytes = header->data_bytes ? header->data_bytes : 1;
    return round_up(record_data_offset(header) + data_bytes, RECORD_UNIT_BYTES);
}

uint64_t record_checksum(const struct record_header *header, const void *options, const void *data);

void record_seal(struct record_header *header, uint64_t salt, uint64_t offset);

/* Lays out a whole record in record_size_bytes() bytes at `to`. */
void record_write(unsigned char *to, const struct record_header *header, const void *options,
                  const void *data);

/* Copies the header at `offset`, so that it cannot change after the check. Returns whether it is
 * sealed and its record ends by `end`. */
bool record_read_header(const unsigned char *segment, uint64_t salt, uint64_t offset, uint64_t end,
                        struct record_header *header);

/* `header` came from record_read_header() on `record`. */
bool record_is_intact(const struct record_header *header, const unsigned char *record);

#endif
