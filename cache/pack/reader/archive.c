/* Opens a pack and gets at its blocks. No stored byte is decompressed before its checksum holds. */
#include "cache/pack/reader/archive.h"

#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

shaderd_status pack_fault_status(enum pack_fault fault)
{
#define FAULT_STATUS(name, status, message) SHADERD_##status,
    static const shaderd_status statuses[] = {PACK_FAULT_LIST(FAULT_STATUS)};
    return statuses[fault];
}

const char *pack_fault_message(enum pack_fault fault)
{
#define FAULT_MESSAGE(name, status, message) message,
    static const char *const messages[] = {PACK_FAULT_LIST(FAULT_MESSAGE)};
    return messages[fault];
}

static bool starts_with(const void *start, size_t size_bytes, const char *text)
{
    return size_bytes >= strlen(text) && memcmp(start, text, strlen(text)) == 0;
}

enum pack_fault pack_identify(const void *start, size_t size_bytes)
{
    if (size_bytes == 0)
        return PACK_EMPTY;
    if (starts_with(start, size_bytes, "version https://git-lfs"))
        return PACK_IS_LFS;
    if (starts_with(start, size_bytes, "\x03\x02\x23\x07"))
        return PACK_IS_SPIRV;
    if (!starts_with(start, size_bytes, PACK_MAGIC))
        return PACK_IS_OTHER;
    const uint8_t *bytes = start;
    struct cursor header = {bytes + PACK_MAGIC_BYTES, bytes + size_bytes, false};
    uint32_t version = take_word(&header);
    return header.overrun            ? PACK_CUT_OFF
           : version == PACK_VERSION ? PACK_FINE
           : version == 1            ? PACK_VERSION_1
                                     : PACK_VERSION_UNKNOWN;
}

static bool copy_out(const shaderd_pack *pack, uint64_t offset, void *out, size_t size_bytes)
{
    if (!pack->memory)
        return pack_file_read(&pack->file, offset, out, size_bytes);
    memcpy(out, pack->memory + offset, size_bytes);
    return true;
}

/* Decompresses the frames that lie at `offset`, inside the pack, one after another. */
static enum pack_fault load(const shaderd_pack *pack, uint64_t offset, size_t stored_bytes,
                            uint64_t checksum, size_t size_bytes, uint8_t **out)
{
    uint8_t *stored = malloc(stored_bytes + 1), *bytes = NULL;
    enum pack_fault fault = PACK_FINE;
    if (!stored)
        fault = PACK_NO_MEMORY;
    else if (!copy_out(pack, offset, stored, stored_bytes))
        fault = PACK_UNREADABLE;
    else if (pack_checksum(stored, stored_bytes, size_bytes) != checksum)
        fault = PACK_DAMAGED;
    else if (!(bytes = malloc(size_bytes + 1)))
        fault = PACK_NO_MEMORY;

    size_t got = fault ? size_bytes : ZSTD_decompress(bytes, size_bytes, stored, stored_bytes);
    if (got != size_bytes)
        fault =
            ZSTD_getErrorCode(got) == ZSTD_error_memory_allocation ? PACK_NO_MEMORY : PACK_DAMAGED;
    free(stored);
    if (fault)
        free(bytes);
    *out = fault ? NULL : bytes;
    return fault;
}

static enum pack_fault read_index(shaderd_pack *pack)
{
    uint8_t bytes[PACK_HEADER_BYTES];
    size_t size_bytes =
        pack->file.size_bytes < sizeof bytes ? (size_t)pack->file.size_bytes : sizeof bytes;
    if (size_bytes && !copy_out(pack, 0, bytes, size_bytes))
        return PACK_UNREADABLE;
    enum pack_fault fault = pack_identify(bytes, size_bytes);
    if (fault)
        return fault;

    struct cursor header = {bytes + PACK_MAGIC_BYTES + 4, bytes + size_bytes, false};
    uint32_t stored_bytes = take_word(&header), index_bytes = take_word(&header);
    pack->name_seed = take_checksum(&header);
    if (stored_bytes > PACK_MAX_INDEX_BYTES || index_bytes > PACK_MAX_INDEX_BYTES)
        return PACK_DAMAGED;
    if (header.overrun || stored_bytes > pack->file.size_bytes - sizeof bytes)
        return PACK_CUT_OFF;
    fault = load(pack, sizeof bytes, stored_bytes, pack->name_seed, index_bytes, &pack->index);
    return fault ? fault : pack_parse_index(pack, index_bytes, sizeof bytes + stored_bytes);
}

enum pack_fault pack_open(const void *memory, struct pack_file file, shaderd_pack **out)
{
    shaderd_pack *pack = *out = calloc(1, sizeof *pack);
    if (!pack) {
        if (!memory)
            pack_file_close(&file);
        return PACK_NO_MEMORY;
    }
    pack->memory = memory;
    pack->file = file;
    enum pack_fault fault = read_index(pack);
    if (fault) {
        pack_close(pack);
        *out = NULL;
    }
    return fault;
}

void pack_drop_block(shaderd_pack *pack, uint32_t block)
{
    free(atomic_exchange(&pack->blocks[block].streams, NULL));
}

void pack_close(shaderd_pack *pack)
{
    if (!pack)
        return;
    if (!pack->memory)
        pack_file_close(&pack->file);
    for (uint32_t block = 0; block < pack->block_count; block++)
        pack_drop_block(pack, block);
    free(pack->index);
    free(pack->forms);
    free(pack->blocks);
    free(pack->modules);
    free(pack->names);
    free(pack->name_slots);
    free(pack);
}

/* Threads that need a block at the same moment each decompress it, and the first copy stays. */
static enum pack_fault load_block(const shaderd_pack *pack, struct pack_block *block, uint8_t **out)
{
    if ((*out = atomic_load(&block->streams)))
        return PACK_FINE;
    size_t size_bytes = 0;
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        size_bytes += block->stream_bytes[stream];
    uint8_t *first = NULL;
    enum pack_fault fault =
        load(pack, block->offset, block->stored_bytes, block->checksum, size_bytes, out);
    if (!fault && !atomic_compare_exchange_strong(&block->streams, &first, *out)) {
        free(*out);
        *out = first;
    }
    return fault;
}

enum pack_fault pack_read_module(shaderd_pack *pack, uint32_t index, uint32_t **code)
{
    const struct pack_module *module = &pack->modules[index];
    struct pack_block *block = &pack->blocks[module->block];
    *code = NULL;
    uint8_t *bytes;
    enum pack_fault fault = load_block(pack, block, &bytes);
    if (fault)
        return fault;

    struct cursor streams[STREAM_COUNT];
    for (int stream = 0; stream < STREAM_COUNT; bytes += block->stream_bytes[stream++]) {
        const uint8_t *start = bytes + module->stream_offsets[stream];
        streams[stream] = (struct cursor){start, start + module->stream_bytes[stream], false};
    }
    uint32_t *words = malloc((size_t)module->size_bytes + 1);
    fault = words ? pack_decode(pack->forms, pack->form_count, streams, words, module->size_bytes)
                  : PACK_NO_MEMORY;
    if (fault)
        free(words);
    else
        *code = words;
    return fault;
}
