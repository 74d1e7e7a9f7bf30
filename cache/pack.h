/* Packs, for the programs and libshaderd. Games read them through shaderd_pack.h instead.
 *
 * A pack holds modules by name, and may list requests for each: options with which an import
 * compiles it. It holds nothing that an import would take as a result, so it outlives any compiler
 * and cannot plant one. */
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

/* Adds a module under a name that no other has. Copies both, and keeps equal modules once. */
void pack_writer_add_module(struct pack_writer *writer, const char *name, const void *code,
                            size_t size_bytes);

/* Adds a request, with canonical options, unless it is there already. Its source is named by its
 * hash. */
void pack_writer_add_request(struct pack_writer *writer, const void *source, size_t source_bytes,
                             const void *options, size_t options_bytes);

/* Gives the pack's bytes, which the writer owns. They do not depend on the order of the additions,
 * and have been read back. False if this or any addition failed. */
bool pack_writer_finish(struct pack_writer *writer, const void **bytes, size_t *size_bytes);

/* Why, as a static string. */
const char *pack_writer_error(const struct pack_writer *writer);

/* Writes the pack of a store at the descriptor's offset. Returns 0 or an errno value. */
int pack_write(struct cache_store *store, int descriptor, uint64_t *entry_count);

/* Goes through a pack of any version, in memory that does not grow with what it has passed. */
struct pack_reader;

/* A name or a request. Points into the reader: the source lasts until the next entry with
 * `new_source`, and the rest until the next read. Name and options may be anything. */
struct pack_entry {
    const void *source;
    size_t source_bytes;
    bool new_source;

    const char *name; /* NULL for a request. A source's names come before its requests. */
    bool has_requests;
    const void *options;
    size_t options_bytes;
};

/* Borrows the bytes. Returns NULL when out of memory. */
struct pack_reader *pack_reader_create(const void *bytes, size_t size_bytes);
void pack_reader_free(struct pack_reader *reader);

/* Gives the next entry, which has passed its checksum. Returns false at the end or on an error. */
bool pack_read(struct pack_reader *reader, struct pack_entry *entry);

/* Why reading stopped early, as a static string; NULL if it did not. */
const char *pack_reader_error(const struct pack_reader *reader);

/* What a source is called that was given no name. */
enum { PACK_HASH_NAME_BYTES = 16 + sizeof ".spv" };
void pack_hash_name(const void *source, size_t source_bytes, char name[PACK_HASH_NAME_BYTES]);

#endif
