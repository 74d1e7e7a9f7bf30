/* The specialization constants of modules that a client is given as bytes, so that a request whose
 * values need their normal form does not read its module anew for each hit. Any thread may use it.
 *
 * A hash finds a table, and proves nothing. A table counts only for the stored module that it names
 * by serial, which a hit has compared with the request's. */
#ifndef CLIENT_LIB_TABLE_MEMORY_H
#define CLIENT_LIB_TABLE_MEMORY_H

#include <stdatomic.h>

#include "base/hash.h"
#include "compiler/specialize/normal_form.h"

struct remembered_table {
    struct hash128 hash;
    size_t size_bytes;
    _Atomic uint64_t serial;
    struct spec_table *table;
};

/* Starts zeroed. Nothing leaves it, and once it is crowded nothing more enters. */
struct table_memory {
    _Atomic(struct table_slots *) slots;
};

void table_memory_finish(struct table_memory *memory);

/* NULL if there is none. */
const struct remembered_table *table_memory_find(struct table_memory *memory, struct hash128 hash,
                                                 size_t size_bytes);

/* Takes the table, which was read from a module that equals the stored one with this serial. */
void table_memory_add(struct table_memory *memory, struct hash128 hash, size_t size_bytes,
                      uint64_t serial, struct spec_table *table);

#endif
