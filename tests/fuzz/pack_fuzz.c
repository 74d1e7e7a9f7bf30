/* Reads and writes packs. The first byte of an input says what the rest is, and three of the four
 * kinds take the fuzzer past checksums and compression. */
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "cache/pack/version1.h"
#include "proto/canonical.h"
#include "tests/harness/harness.h"

enum kind {
    VERSION1_ITEMS,
    INDEX_AND_STREAMS, /* The index's size in two bytes, the index, and a block's streams. */
    MODULE,            /* To be packed, and read back. */
};

enum { MAX_DECODED_BYTES = 1 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_as_an_import_does(const void *data, size_t size_bytes)
{
    struct pack_reader *reader = pack_reader_create(data, size_bytes);
    for (struct pack_entry entry; pack_read(reader, &entry);) {
        struct options options;
        if (entry.new_source)
            hash_bytes(entry.source, entry.source_bytes);
        if (!entry.name) {
            canonical_decode(entry.options, entry.options_bytes, &options);
            canonical_finish(&options);
        }
    }
    pack_reader_free(reader);
}

static void forge_checksums(unsigned char *items, size_t size_bytes)
{
    struct version1_item item;
    for (size_t offset = 0; offset + sizeof item <= size_bytes;) {
        memcpy(&item, items + offset, sizeof item);
        size_t body = offset + sizeof item;
        if (item.size_bytes > size_bytes - body)
            return;
        item.checksum = hash_bytes(items + body, item.size_bytes).low + item.kind;
        memcpy(items + offset, &item, sizeof item);
        offset = body + item.size_bytes;
    }
}

static void read_items(const uint8_t *data, size_t size_bytes)
{
    static const char header[PACK_MAGIC_BYTES + 4] = PACK_MAGIC "\1";
    unsigned char *items = memcpy(allocate(size_bytes + 1, 1), data, size_bytes);
    forge_checksums(items, size_bytes);
    size_t bound = ZSTD_compressBound(size_bytes);
    unsigned char *pack = allocate(sizeof header + bound, 1);
    size_t frame_bytes =
        ZSTD_compress(mempcpy(pack, header, sizeof header), bound, items, size_bytes, 1);
    read_as_an_import_does(pack, sizeof header + frame_bytes);
    free(pack);
    free(items);
}

static void read_first_block(shaderd_pack *pack, struct cursor *streams)
{
    size_t size_bytes = 0;
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        size_bytes += pack->blocks[0].stream_bytes[stream];
    if (size_bytes > MAX_DECODED_BYTES)
        return;
    size_t given = size_bytes < cursor_left(streams) ? size_bytes : cursor_left(streams);
    pack->blocks[0].streams = memcpy(allocate(size_bytes + 1, 1), streams->at, given);
    for (uint32_t i = 0; i < pack->name_count; i++) {
        const struct pack_module *found = &pack->modules[pack->names[i].module];
        shaderd_pack_module module = {0};
        if (found->block == 0 && found->size_bytes <= MAX_DECODED_BYTES &&
            shaderd_pack_read(pack, shaderd_pack_name(pack, i), &module) == SHADERD_OK)
            read_every_byte(module.code, module.size_bytes);
        shaderd_pack_release(&module);
    }
}

static void read_index_and_streams(const uint8_t *data, size_t size_bytes)
{
    struct cursor input = {data, data + size_bytes, false};
    size_t index_bytes = take_byte(&input);
    index_bytes |= (size_t)take_byte(&input) << 8;
    const uint8_t *index = take_bytes(&input, index_bytes);
    if (!index)
        return;
    shaderd_pack *pack = allocate(1, sizeof *pack);
    pack->memory = data;
    pack->index = memcpy(allocate(index_bytes + 1, 1), index, index_bytes);
    /* A sound index finds that the file, which is empty, lacks its blocks. */
    if (pack_parse_index(pack, index_bytes, 1) == PACK_CUT_OFF && pack->block_count)
        read_first_block(pack, &input);
    pack_close(pack);
}

/* The writer fails unless the module reads back exactly. */
static void write_module(const uint8_t *data, size_t size_bytes)
{
    struct pack_writer *writer = pack_writer_create();
    pack_writer_add_module(writer, "name", data, size_bytes);
    const void *pack;
    if (!pack_writer_finish(writer, &pack, &size_bytes))
        abort();
    pack_writer_free(writer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size && data[0] == VERSION1_ITEMS)
        read_items(data + 1, size - 1);
    else if (size && data[0] == INDEX_AND_STREAMS)
        read_index_and_streams(data + 1, size - 1);
    else if (size && data[0] == MODULE)
        write_module(data + 1, size - 1);
    else
        read_as_an_import_does(data, size);
    return 0;
}
