/* Orders the collected modules, cuts them into blocks, and writes the pack. */
#include <stdio.h>
#include <zstd.h>

#include "cache/pack/reader/archive.h"
#include "cache/pack/writer/encode.h"
#include "cache/pack/writer/writer.h"

/* Decompressing a block of this size takes about a millisecond. */
#define BLOCK_BYTES (1u << 20)

/* A pack of names is built once and shipped. One of requests is made while a user or the daemon
 * waits, at a level that is over ten times as quick and gives a few per cent more. */
enum { THOROUGH_LEVEL = 18, QUICK_LEVEL = 9 };

/* The index has each of these for every module before the next, since like numbers pack best. */
enum column {
    COLUMN_SIZE,
    COLUMN_STREAMS,
    COLUMN_NAME_COUNT = COLUMN_STREAMS + STREAM_COUNT,
    COLUMN_REQUEST_COUNT,
    COLUMN_NAMES,
    COLUMN_REQUESTS,
    COLUMN_COUNT
};

struct assembly {
    struct pack_writer *writer;
    struct coded_module **modules;
    struct label **labels;
    size_t module_count, label_count, name_count;
    ZSTD_CCtx *compressor;
    int level;

    struct buffer streams[STREAM_COUNT]; /* Of the block that is being filled. */
    uint32_t modules_in_block, block_count;
    struct buffer blocks, block_table, columns[COLUMN_COUNT];
};

static int compare_label_pointers(const void *left, const void *right)
{
    return compare_labels(*(struct label *const *)left, *(struct label *const *)right);
}

/* Tells each module of its labels, and lists the modules in the order of their hashes. */
static void gather_labels(struct assembly *assembly)
{
    if (assembly->label_count)
        qsort(assembly->labels, assembly->label_count, sizeof *assembly->labels,
              compare_label_pointers);
    struct coded_module *module = NULL;
    for (size_t i = 0, count = 0; i < assembly->label_count; i++) {
        const struct label *label = assembly->labels[i];
        if (label->module != module) {
            bool collides = module && module->hash.low == label->module->hash.low;
            label->module->collision = collides ? module->collision + 1 : 0;
            assembly->modules[count++] = module = label->module;
            module->first_label = i;
            module->first_name = label->is_request ? "" : label->bytes;
        }
        if (!label->is_request)
            assembly->level = THOROUGH_LEVEL;
        ++*(label->is_request ? &module->request_count : &module->name_count);
    }
}

/* Names say which modules belong together. Without them, sketches that start alike do. */
static int compare_places(const void *left_pointer, const void *right_pointer)
{
    const struct coded_module *const *left = left_pointer, *const *right = right_pointer;
    int order = strcmp((*left)->first_name, (*right)->first_name);
    if (!order)
        order = memcmp(&(*left)->sketch, &(*right)->sketch, sizeof(struct sketch));
    return order ? order : (*left)->first_label < (*right)->first_label ? -1 : 1;
}

static void put_frame(struct assembly *assembly, const struct buffer *bytes, struct buffer *out)
{
    size_t room = ZSTD_compressBound(bytes->size_bytes);
    uint8_t *frame = buffer_reserve(out, room);
    size_t size_bytes = frame ? ZSTD_compressCCtx(assembly->compressor, frame, room, bytes->bytes,
                                                  bytes->size_bytes, assembly->level)
                              : 0;
    out->failed |= bytes->failed || ZSTD_isError(size_bytes);
    out->size_bytes += out->failed ? 0 : size_bytes;
}

static void end_block(struct assembly *assembly)
{
    struct buffer *blocks = &assembly->blocks;
    size_t start = blocks->size_bytes, size_bytes = streams_bytes(assembly->streams);
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        put_frame(assembly, &assembly->streams[stream], blocks);
        assembly->streams[stream].size_bytes = 0;
    }
    size_t stored_bytes = blocks->size_bytes - start;
    put_number(&assembly->block_table, assembly->modules_in_block);
    put_number(&assembly->block_table, (uint32_t)stored_bytes);
    if (!blocks->failed)
        put_checksum(&assembly->block_table,
                     pack_checksum(blocks->bytes + start, stored_bytes, size_bytes));
    assembly->modules_in_block = 0;
    assembly->block_count++;
}

static void put_labels(struct assembly *assembly, const struct coded_module *module)
{
    struct buffer *columns = assembly->columns;
    size_t name_count = module->name_count ? module->name_count : 1;
    assembly->name_count += name_count;
    put_number(&columns[COLUMN_NAME_COUNT], (uint32_t)name_count);
    put_number(&columns[COLUMN_REQUEST_COUNT], (uint32_t)module->request_count);
    if (!module->name_count) {
        char number[16] = "";
        if (module->collision)
            snprintf(number, sizeof number, "%u-", module->collision);
        put_bytes(&columns[COLUMN_NAMES], number, strlen(number));
        put_bytes(&columns[COLUMN_NAMES], module->hash_name, sizeof module->hash_name);
    }
    for (size_t i = 0; i < module->name_count + module->request_count; i++) {
        const struct label *label = assembly->labels[module->first_label + i];
        struct buffer *column = &columns[label->is_request ? COLUMN_REQUESTS : COLUMN_NAMES];
        if (label->is_request)
            put_number(column, (uint32_t)label->size_bytes);
        put_bytes(column, label->bytes, label->size_bytes);
    }
}

static void put_module(struct assembly *assembly, struct coded_module *module)
{
    struct buffer code = {0};
    draft_write(&assembly->writer->forms, &module->streams[STREAM_CODE], &code);
    buffer_finish(&module->streams[STREAM_CODE]);
    module->streams[STREAM_CODE] = code;
    if (assembly->modules_in_block &&
        streams_bytes(assembly->streams) + streams_bytes(module->streams) > BLOCK_BYTES)
        end_block(assembly);

    assembly->modules_in_block++;
    put_number(&assembly->columns[COLUMN_SIZE], module->size_bytes);
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        put_number(&assembly->columns[COLUMN_STREAMS + stream],
                   (uint32_t)module->streams[stream].size_bytes);
        put_buffer(&assembly->streams[stream], &module->streams[stream]);
        buffer_finish(&module->streams[stream]);
    }
    put_labels(assembly, module);
}

/* Returns the size of the index. */
static size_t put_pack(struct assembly *assembly, struct buffer *pack)
{
    struct buffer index = {0}, stored = {0};
    for (size_t i = 0; i < assembly->module_count; i++)
        form_table_count(&assembly->writer->forms, &assembly->modules[i]->streams[STREAM_CODE]);
    form_table_write(&assembly->writer->forms, &index);
    for (size_t i = 0; i < assembly->module_count; i++)
        put_module(assembly, assembly->modules[i]);
    if (assembly->modules_in_block)
        end_block(assembly);

    put_number(&index, assembly->block_count);
    put_number(&index, (uint32_t)assembly->module_count);
    put_buffer(&index, &assembly->block_table);
    for (int column = 0; column < COLUMN_COUNT; column++)
        put_buffer(&index, &assembly->columns[column]);
    put_frame(assembly, &index, &stored);
    size_t index_bytes = index.size_bytes;

    put_bytes(pack, PACK_MAGIC, PACK_MAGIC_BYTES);
    put_word(pack, PACK_VERSION);
    put_word(pack, (uint32_t)stored.size_bytes);
    put_word(pack, (uint32_t)index_bytes);
    put_checksum(pack, pack_checksum(stored.bytes, stored.size_bytes, index_bytes));
    put_buffer(pack, &stored);
    put_buffer(pack, &assembly->blocks);
    buffer_finish(&index);
    buffer_finish(&stored);
    return index_bytes;
}

/* A fault in the coder must show here, and not in a player's game. */
static const char *read_back(const struct assembly *assembly, const struct buffer *pack)
{
    struct pack_reader *reader = pack_reader_create(pack->bytes, pack->size_bytes);
    if (!reader)
        return pack_fault_message(PACK_NO_MEMORY);
    size_t count = 0, equal = 0;
    for (struct pack_entry entry; pack_read(reader, &entry);) {
        if (entry.new_source)
            equal += hash128_equal(hash_bytes(entry.source, entry.source_bytes),
                                   assembly->modules[count++]->hash);
    }
    const char *error = pack_reader_error(reader);
    pack_reader_free(reader);
    if (error == pack_fault_message(PACK_NO_MEMORY))
        return error;
    return !error && equal == assembly->module_count
               ? NULL
               : "internal error: the pack does not read back as it was written";
}

static const char *assemble(struct assembly *assembly)
{
    gather_labels(assembly);
    if (assembly->module_count) {
        qsort(assembly->modules, assembly->module_count, sizeof *assembly->modules, compare_places);
        order_by_likeness((struct sketch **)assembly->modules, assembly->module_count);
    }
    struct buffer *pack = &assembly->writer->pack;
    size_t index_bytes = put_pack(assembly, pack);
    if (pack->failed)
        return pack_fault_message(PACK_NO_MEMORY);
    if (assembly->name_count > PACK_MAX_COUNT || index_bytes > PACK_MAX_INDEX_BYTES)
        return "a pack is limited to 1,048,576 names, and 128 MiB of names and options";
    return read_back(assembly, pack);
}

bool pack_writer_finish(struct pack_writer *writer, const void **bytes, size_t *size_bytes)
{
    struct assembly assembly = {.writer = writer,
                                .modules = (struct coded_module **)writer->modules.bytes,
                                .module_count = writer->modules.size_bytes / sizeof(void *),
                                .labels = (struct label **)writer->labels.bytes,
                                .label_count = writer->labels.size_bytes / sizeof(void *),
                                .compressor = ZSTD_createCCtx(),
                                .level = QUICK_LEVEL};
    if (!writer->error)
        writer->error =
            assembly.compressor ? assemble(&assembly) : pack_fault_message(PACK_NO_MEMORY);
    ZSTD_freeCCtx(assembly.compressor);
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        buffer_finish(&assembly.streams[stream]);
    for (int column = 0; column < COLUMN_COUNT; column++)
        buffer_finish(&assembly.columns[column]);
    buffer_finish(&assembly.blocks);
    buffer_finish(&assembly.block_table);
    *bytes = writer->pack.bytes;
    *size_bytes = writer->pack.size_bytes;
    return !writer->error;
}
