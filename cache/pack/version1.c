#include "cache/pack/version1.h"

#include <stdlib.h>
#include <zstd_errors.h>

#include "base/hash.h"
#include "proto/canonical.h"

enum { HEADER_BYTES = PACK_MAGIC_BYTES + 4, WINDOW_LOG = 25 };

void version1_init(struct version1_reader *reader, const void *bytes, size_t size_bytes)
{
    *reader = (struct version1_reader){.decompressor = ZSTD_createDCtx(),
                                       .input = {bytes, size_bytes, HEADER_BYTES}};
    if (reader->decompressor)
        ZSTD_DCtx_setParameter(reader->decompressor, ZSTD_d_windowLogMax, WINDOW_LOG);
    else
        reader->fault = PACK_NO_MEMORY;
}

void version1_finish(struct version1_reader *reader)
{
    ZSTD_freeDCtx(reader->decompressor);
    free(reader->source.data);
    free(reader->options.data);
}

/* Keeps the first fault, and returns false. */
static bool fail(struct version1_reader *reader, enum pack_fault fault)
{
    if (!reader->fault)
        reader->fault = fault;
    return false;
}

/* Fills the output, unless the frame ends first. */
static bool decompress(struct version1_reader *reader, ZSTD_outBuffer *output)
{
    while (output->pos < output->size && !reader->frame_ended) {
        bool has_input = reader->input.pos < reader->input.size;
        size_t before = output->pos;
        size_t hint = ZSTD_decompressStream(reader->decompressor, output, &reader->input);
        if (ZSTD_isError(hint))
            return fail(reader, ZSTD_getErrorCode(hint) == ZSTD_error_memory_allocation
                                    ? PACK_NO_MEMORY
                                    : PACK_DAMAGED);
        reader->frame_ended = hint == 0;
        if (!has_input && output->pos == before && !reader->frame_ended)
            return fail(reader, PACK_CUT_OFF);
    }
    return true;
}

static bool read_exactly(struct version1_reader *reader, void *data, size_t size_bytes)
{
    ZSTD_outBuffer output = {data, size_bytes, 0};
    return decompress(reader, &output) && (output.pos == size_bytes || fail(reader, PACK_DAMAGED));
}

static bool read_body(struct version1_reader *reader, const struct version1_item *item,
                      struct version1_body *body, uint32_t limit_bytes)
{
    if (item->size_bytes > limit_bytes)
        return fail(reader, PACK_DAMAGED);
    free(body->data);
    *body = (struct version1_body){malloc((size_t)item->size_bytes + 1), item->size_bytes};
    if (!body->data)
        return fail(reader, PACK_NO_MEMORY);
    return read_exactly(reader, body->data, body->size_bytes) &&
           (hash_bytes(body->data, body->size_bytes).low + item->kind == item->checksum ||
            fail(reader, PACK_DAMAGED));
}

/* Reading on to the frame's end has zstd check the whole pack's checksum. */
static void read_end(struct version1_reader *reader, const struct version1_item *item)
{
    char extra;
    ZSTD_outBuffer output = {&extra, 1, 0};
    if (read_body(reader, item, &reader->options, 0) && decompress(reader, &output) &&
        (output.pos || reader->input.pos < reader->input.size))
        fail(reader, PACK_TOO_LONG);
    reader->finished = true;
}

bool version1_read(struct version1_reader *reader, struct pack_entry *entry)
{
    struct version1_item item;
    if (reader->fault || reader->finished || !read_exactly(reader, &item, sizeof item))
        return false;
    *entry = (struct pack_entry){.has_requests = true};
    if (item.kind == VERSION1_END) {
        read_end(reader, &item);
    } else if (item.kind == VERSION1_SOURCE) {
        if (read_body(reader, &item, &reader->source, SHADERD_MAX_MODULE_BYTES))
            pack_hash_name(reader->source.data, reader->source.size_bytes, reader->name);
        entry->name = reader->name;
        entry->new_source = true;
    } else if (item.kind != VERSION1_OPTIONS || !reader->source.data) {
        fail(reader, PACK_DAMAGED);
    } else if (read_body(reader, &item, &reader->options, CANONICAL_MAX_BYTES)) {
        entry->options = reader->options.data;
        entry->options_bytes = reader->options.size_bytes;
    }
    entry->source = reader->source.data;
    entry->source_bytes = reader->source.size_bytes;
    return !reader->fault && !reader->finished;
}
