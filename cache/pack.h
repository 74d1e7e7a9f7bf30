/* Packs: the sources and options of a cache in one file. A pack holds no results, so it outlives
 * any compiler and cannot plant a result. docs/cache.md has the format. */
#ifndef CACHE_PACK_H
#define CACHE_PACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cache/store.h"

struct pack_writer;

/* Returns NULL when out of memory. */
struct pack_writer *pack_writer_create(void);
void pack_writer_free(struct pack_writer *writer);

/* Adds a request, with canonical options, for an import to repeat. Copies both. */
void pack_writer_add_request(struct pack_writer *writer, const void *source, size_t source_bytes,
                             const void *options, size_t options_bytes);

/* Gives the pack's bytes, which the writer owns. False if memory ran out at any point. */
bool pack_writer_finish(struct pack_writer *writer, const void **bytes, size_t *size_bytes);

/* Writes the pack of a store at the descriptor's offset. Returns 0 or an errno value. */
int pack_write(struct cache_store *store, int descriptor, uint64_t *entry_count);

struct pack_reader;

/* Points into the reader. The options last until the next read, the source until the next entry
 * with `new_source`. The options are as the file has them, and may be anything. */
struct pack_entry {
    const void *source;
    size_t source_bytes;
    const void *options;
    size_t options_bytes;
    bool new_source;
};

/* Borrows the descriptor, and reads from its offset. Returns NULL when out of memory. */
struct pack_reader *pack_reader_create(int descriptor);
void pack_reader_free(struct pack_reader *reader);

/* Gives the next entry, which has passed its checksum. Returns false at the end or on an error. */
bool pack_read(struct pack_reader *reader, struct pack_entry *entry);

/* Why reading stopped early, as a static string; NULL if it did not. */
const char *pack_reader_error(const struct pack_reader *reader);

#endif
