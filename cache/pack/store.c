/* The pack of a whole cache. */
#include <errno.h>
#include <unistd.h>

#include "cache/pack.h"

struct export
{
    struct pack_writer *writer;
    uint64_t entry_count;
};

static bool add_entry(void *context, const struct cache_query *entry, bool new_source)
{
    (void)new_source;
    struct export *export = context;
    pack_writer_add_request(export->writer, entry->source, entry->source_bytes, entry->options,
                            entry->options_bytes);
    export->entry_count++;
    return !pack_writer_error(export->writer);
}

static int write_all(int descriptor, const char *bytes, size_t size_bytes)
{
    for (size_t done = 0; done < size_bytes;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, bytes + done, size_bytes - done));
        if (written <= 0)
            return written ? errno : ENOSPC;
        done += (size_t)written;
    }
    return 0;
}

int pack_write(struct cache_store *store, int descriptor, uint64_t *entry_count)
{
    struct export export = {pack_writer_create(), 0};
    const void *bytes;
    size_t size_bytes;
    int error = ENOMEM;
    if (export.writer && cache_store_visit(store, add_entry, &export) &&
        pack_writer_finish(export.writer, &bytes, &size_bytes))
        error = write_all(descriptor, bytes, size_bytes);
    pack_writer_free(export.writer);
    *entry_count = export.entry_count;
    return error;
}
