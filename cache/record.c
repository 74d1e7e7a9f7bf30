#include "cache/record.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/hash.h"

static uint64_t seal_of(const struct record_header *header, uint64_t salt, uint64_t offset)
{
    return XXH3_64bits_withSeed(header, offsetof(struct record_header, seal), salt + offset);
}

uint64_t record_checksum(const struct record_header *header, const void *options, const void *data)
{
    return hash_bytes(data, header->data_bytes).low ^
           hash_bytes(options, header->options_bytes).high;
}

void record_seal(struct record_header *header, uint64_t salt, uint64_t offset)
{
    header->seal = seal_of(header, salt, offset);
}

static void copy_padded(unsigned char *to, size_t room, const void *from, size_t size_bytes)
{
    if (size_bytes)
        memcpy(to, from, size_bytes);
    memset(to + size_bytes, 0, room - size_bytes);
}

void record_write(unsigned char *to, const struct record_header *header, const void *options,
                  const void *data)
{
    size_t data_offset = record_data_offset(header);
    memcpy(to, header, sizeof *header);
    copy_padded(to + sizeof *header, data_offset - sizeof *header, options, header->options_bytes);
    copy_padded(to + data_offset, record_size_bytes(header) - data_offset, data,
                header->data_bytes);
}

bool record_read_header(const unsigned char *segment, uint64_t salt, uint64_t offset, uint64_t end,
                        struct record_header *header)
{
    if (offset + sizeof *header > end)
        return false;
    memcpy(header, segment + offset, sizeof *header);
    return (header->kind == RECORD_SOURCE || header->kind == RECORD_RESULT) &&
           header->seal == seal_of(header, salt, offset) && header->data_bytes <= end &&
           record_size_bytes(header) <= end - offset;
}

bool record_is_intact(const struct record_header *header, const unsigned char *record)
{
    return header->checksum ==
           record_checksum(header, record + sizeof *header, record + record_data_offset(header));
}
