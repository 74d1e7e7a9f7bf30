/* Reads a pack from anywhere, in memory that is bounded by the limits on one entry. */
#include "cache/pack.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "cache/pack/format.h"
#include "proto/canonical.h"

static const char cut_off[] = "the pack is cut off";
static const char damaged[] = "the pack is damaged";
static const char out_of_memory[] = "out of memory";

struct item_buffer {
    unsigned char *data;
    size_t size_bytes;
};

struct pack_reader {
    int descriptor;
    ZSTD_DCtx *decompressor;
    ZSTD_inBuffer input;
    bool started;
    bool frame_ended;
    bool finished;
    const char *error;
    struct item_buffer source;
    struct item_buffer options;
    unsigned char buffer[64 << 10];
};

struct pack_reader *pack_reader_create(int descriptor)
{
    struct pack_reader *reader = calloc(1, sizeof *reader);
    if (!reader || !(reader->decompressor = ZSTD_createDCtx())) {
        free(reader);
        return NULL;
    }
    ZSTD_DCtx_setParameter(reader->decompressor, ZSTD_d_windowLogMax, PACK_WINDOW_LOG);
    reader->descriptor = descriptor;
    reader->input.src = reader->buffer;
    return reader;
}

void pack_reader_free(struct pack_reader *reader)
{
    if (!reader)
        return;
    ZSTD_freeDCtx(reader->decompressor);
    free(reader->source.data);
    free(reader->options.data);
    free(reader);
}

const char *pack_reader_error(const struct pack_reader *reader)
{
    return reader->error;
}

/* Keeps the first reason, and returns false. */
static bool fail(struct pack_reader *reader, const char *reason)
{
    if (!reader->error)
        reader->error = reason;
    return false;
}

/* Returns whether any input is left. */
static bool refill(struct pack_reader *reader)
{
    if (reader->input.pos < reader->input.size)
        return true;
    reader->input.pos = reader->input.size = 0;
    while (reader->input.size < sizeof reader->buffer) {
        ssize_t size = read(reader->descriptor, reader->buffer + reader->input.size,
                            sizeof reader->buffer - reader->input.size);
        if (size == 0)
            break;
        if (size > 0)
            reader->input.size += (size_t)size;
        else if (errno != EINTR)
            return fail(reader, strerrordesc_np(errno));
    }
    return reader->input.size;
}

static bool starts_with(const struct pack_reader *reader, const char *text)
{
    return reader->input.size >= strlen(text) && memcmp(reader->buffer, text, strlen(text)) == 0;
}

static bool read_header(struct pack_reader *reader)
{
    struct pack_header header;
    reader->started = true;
    if (!refill(reader))
        return fail(reader, "the file is empty, not a shaderd pack");
    if (starts_with(reader, "version https://git-lfs"))
        return fail(reader, "the file is a Git LFS pointer, not a shaderd pack");
    if (starts_with(reader, "\x03\x02\x23\x07"))
        return fail(reader, "the file is a SPIR-V module, not a shaderd pack");
    if (!starts_with(reader, PACK_MAGIC))
        return fail(reader, "the file is not a shaderd pack");
    if (reader->input.size < sizeof header)
        return fail(reader, cut_off);
    memcpy(&header, reader->buffer, sizeof header);
    reader->input.pos = sizeof header;
    return le32toh(header.version) == PACK_VERSION ||
           fail(reader, "the pack's format version is one that this shaderd does not know");
}

/* Fills the output, unless the frame ends first. */
static bool decompress(struct pack_reader *reader, ZSTD_outBuffer *output)
{
    while (output->pos < output->size && !reader->frame_ended) {
        bool has_input = refill(reader);
        size_t before = output->pos;
        size_t hint = ZSTD_decompressStream(reader->decompressor, output, &reader->input);
        if (ZSTD_isError(hint))
            return fail(reader, ZSTD_getErrorCode(hint) == ZSTD_error_memory_allocation
                                    ? out_of_memory
                                    : damaged);
        reader->frame_ended = hint == 0;
        if (!has_input && output->pos == before && !reader->frame_ended)
            return fail(reader, cut_off);
    }
    return !reader->error;
}

static bool read_exactly(struct pack_reader *reader, void *data, size_t size_bytes)
{
    ZSTD_outBuffer output = {data, size_bytes, 0};
    return decompress(reader, &output) && (output.pos == size_bytes || fail(reader, damaged));
}

static bool read_body(struct pack_reader *reader, const struct pack_item *item,
                      struct item_buffer *buffer, uint32_t limit_bytes)
{
    uint32_t size_bytes = le32toh(item->size_bytes);
    if (size_bytes > limit_bytes)
        return fail(reader, "the pack is damaged, or holds an entry that is past the size limit");
    free(buffer->data);
    *buffer = (struct item_buffer){malloc((size_t)size_bytes + 1), size_bytes};
    if (!buffer->data)
        return fail(reader, out_of_memory);
    return read_exactly(reader, buffer->data, size_bytes) &&
           (pack_item_make(le32toh(item->kind), buffer->data, size_bytes).checksum ==
                item->checksum ||
            fail(reader, damaged));
}

/* Reading on to the frame's end has zstd check the whole pack's checksum. */
static void read_end(struct pack_reader *reader, const struct pack_item *item)
{
    char extra;
    ZSTD_outBuffer output = {&extra, 1, 0};
    if (read_body(reader, item, &reader->options, 0) && decompress(reader, &output) &&
        (output.pos || refill(reader)))
        fail(reader, "the pack is followed by other data");
    reader->finished = true;
}

bool pack_read(struct pack_reader *reader, struct pack_entry *entry)
{
    if (!reader->started)
        read_header(reader);
    bool new_source = false;
    struct pack_item item;
    while (!reader->error && !reader->finished && read_exactly(reader, &item, sizeof item)) {
        uint32_t kind = le32toh(item.kind);
        if (kind == PACK_SOURCE && !new_source) {
            new_source = read_body(reader, &item, &reader->source, SHADERD_MAX_MODULE_BYTES);
        } else if (kind == PACK_END && !new_source) {
            read_end(reader, &item);
        } else if (kind != PACK_OPTIONS || !reader->source.data) {
            fail(reader, damaged);
        } else if (read_body(reader, &item, &reader->options, CANONICAL_MAX_BYTES)) {
            *entry =
                (struct pack_entry){reader->source.data, reader->source.size_bytes,
                                    reader->options.data, reader->options.size_bytes, new_source};
            return true;
        }
    }
    return false;
}
