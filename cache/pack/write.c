#include "cache/pack.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>

#include "cache/pack/format.h"

#define COMPRESSION_LEVEL 6

struct pack_writer {
    int descriptor;
    ZSTD_CCtx *compressor;
    uint64_t entry_count;
    int error;
};

static void write_bytes(struct pack_writer *writer, const void *data, size_t size_bytes)
{
    for (size_t done = 0; !writer->error && done < size_bytes;) {
        ssize_t written = write(writer->descriptor, (const char *)data + done, size_bytes - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            writer->error = written ? errno : ENOSPC;
    }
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

int pack_write(struct cache_store *store, int descriptor, uint64_t *entry_count)
{
    struct pack_writer writer = {.descriptor = descriptor, .compressor = ZSTD_createCCtx()};
    if (!writer.compressor)
        return ENOMEM;
    ZSTD_CCtx_setParameter(writer.compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(writer.compressor, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(writer.compressor, ZSTD_c_windowLog, PACK_WINDOW_LOG);
    /* The shaders of one game repeat long stretches of each other. */
    ZSTD_CCtx_setParameter(writer.compressor, ZSTD_c_enableLongDistanceMatching, 1);

    struct pack_header header = {PACK_MAGIC, htole32(PACK_VERSION)};
    write_bytes(&writer, &header, sizeof header);
    if (!cache_store_visit(store, write_entry, &writer) && !writer.error)
        writer.error = ENOMEM;
    write_item(&writer, PACK_END, "", 0);
    ZSTD_freeCCtx(writer.compressor);
    *entry_count = writer.entry_count;
    return writer.error;
}
