#include "cache/pack.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

#include "cache/pack/format.h"

#define COMPRESSION_LEVEL 6

struct pack_writer {
    FILE *stream;
    char *bytes;
    size_t size_bytes;
    ZSTD_CCtx *compressor;
    uint64_t entry_count;
    int error;
};

static void write_bytes(struct pack_writer *writer, const void *data, size_t size_bytes)
{
    if (fwrite(data, 1, size_bytes, writer->stream) != size_bytes)
        writer->error = ENOMEM;
}

static void compress(struct pack_writer *writer, const void *data, size_t size_bytes,
                     ZSTD_EndDirective directive)
{
    ZSTD_inBuffer input = {data, size_bytes, 0};
    for (bool done = false; !done && !writer->error;) {
        char buffer[32 << 10];
        ZSTD_outBuffer output = {buffer, sizeof buffer, 0};
        size_t unflushed = ZSTD_compressStream2(writer->compressor, &output, &input, directive);
        if (ZSTD_isError(unflushed))
            writer->error = ENOMEM;
        write_bytes(writer, buffer, output.pos);
        done = directive == ZSTD_e_end ? !unflushed : input.pos == input.size;
    }
}

static void write_item(struct pack_writer *writer, enum pack_item_kind kind, const void *data,
                       size_t size_bytes)
{
    struct pack_item item = pack_item_make(kind, data, (uint32_t)size_bytes);
    compress(writer, &item, sizeof item, ZSTD_e_continue);
    compress(writer, data, size_bytes, kind == PACK_END ? ZSTD_e_end : ZSTD_e_continue);
}

static bool write_entry(void *context, const struct cache_query *entry, bool new_source)
{
    struct pack_writer *writer = context;
    if (new_source)
        write_item(writer, PACK_SOURCE, entry->source, entry->source_bytes);
    write_item(writer, PACK_OPTIONS, entry->options, entry->options_bytes);
    writer->entry_count++;
    return !writer->error;
}

struct pack_writer *pack_writer_create(void)
{
    struct pack_writer *writer = calloc(1, sizeof *writer);
    if (!writer || !(writer->compressor = ZSTD_createCCtx()) ||
        !(writer->stream = open_memstream(&writer->bytes, &writer->size_bytes))) {
        pack_writer_free(writer);
        return NULL;
    }
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_windowLog, PACK_WINDOW_LOG);
    /* The shaders of one game repeat long stretches of each other. */
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_enableLongDistanceMatching, 1);
    struct pack_header header = {PACK_MAGIC, htole32(PACK_VERSION)};
    write_bytes(writer, &header, sizeof header);
    return writer;
}

void pack_writer_free(struct pack_writer *writer)
{
    if (!writer)
        return;
    if (writer->stream)
        fclose(writer->stream);
    ZSTD_freeCCtx(writer->compressor);
    free(writer->bytes);
    free(writer);
}

void pack_writer_add_request(struct pack_writer *writer, const void *source, size_t source_bytes,
                             const void *options, size_t options_bytes)
{
    write_item(writer, PACK_SOURCE, source, source_bytes);
    write_item(writer, PACK_OPTIONS, options, options_bytes);
}

bool pack_writer_finish(struct pack_writer *writer, const void **bytes, size_t *size_bytes)
{
    write_item(writer, PACK_END, "", 0);
    bool whole = fflush(writer->stream) == 0 && !writer->error;
    *bytes = writer->bytes;
    *size_bytes = writer->size_bytes;
    return whole;
}

int pack_write(struct cache_store *store, int descriptor, uint64_t *entry_count)
{
    struct pack_writer *writer = pack_writer_create();
    const void *bytes;
    size_t size_bytes;
    int error = ENOMEM;
    if (writer && cache_store_visit(store, write_entry, writer) &&
        pack_writer_finish(writer, &bytes, &size_bytes)) {
        *entry_count = writer->entry_count;
        error = write(descriptor, bytes, size_bytes) == (ssize_t)size_bytes ? 0 : ENOSPC;
    }
    pack_writer_free(writer);
    return error;
}
