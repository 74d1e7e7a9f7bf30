/* The daemon's hold on the shared index and usage map: it creates them and changes the index. */
#ifndef CACHE_WRITER_TABLE_H
#define CACHE_WRITER_TABLE_H

#include "cache/layout.h"
#include "cache/mapping.h"

struct table_entry {
    uint64_t tag;
    cache_location location;
};

struct entry_list {
    struct table_entry *entries; /* Owned. */
    size_t count;
    size_t capacity;
};

/* Returns false when out of memory. */
bool entry_list_add(struct entry_list *list, struct table_entry entry);
void entry_list_finish(struct entry_list *list);

struct shared_memory {
    struct region region;
    int descriptor; /* Owned; -1 if the memory cannot be shared. */
};

struct table {
    struct index *index;
    struct usage *usage;
    struct shared_memory index_memory;
    struct shared_memory usage_memory;
    unsigned max_slot_bits;

    pthread_mutex_t lock; /* Held for every change. Readers go without it. */
    /* Odd while entries change slots. A search that saw it even and unchanged missed nothing. */
    _Atomic uint32_t moves;
    uint64_t record_count;
    _Atomic uint64_t result_count;
};

/* Sized for a cache of `limit_bytes` whose segments hold `segment_bytes`. From here until
 * table_finish() on the same thread, readers see the daemon as alive. */
bool table_init(struct table *table, uint64_t limit_bytes, uint64_t segment_bytes);
void table_finish(struct table *table);

/* The caller of these holds the lock. */

/* Makes room for `count` more entries. Returns false if there can be none. */
bool table_reserve(struct table *table, uint64_t count);
void table_insert(struct table *table, struct table_entry entry);
/* Returns whether the entry was there. */
bool table_remove(struct table *table, struct table_entry entry);
void table_move(struct table *table, struct table_entry entry, cache_location to);
void table_remove_all(struct table *table);
/* Gives a segment number its tenant, or none if `salt` is 0. */
void table_set_segment(struct table *table, unsigned number, uint64_t salt, uint64_t size_bytes);

/* These take the lock if they need it. */

/* Lists the entries in segments `first` to `last`, by offset. Returns false when out of memory. */
bool table_collect(struct table *table, unsigned first, unsigned last, struct entry_list *list);

/* Removes the entries of a segment that end after `end`. Returns how many there were. */
uint64_t table_remove_beyond(struct table *table, unsigned number, uint64_t end);

/* A record's usage_marks, a bit for each. */
unsigned table_marks(const struct table *table, cache_location location);
void table_add_marks(struct table *table, cache_location location, unsigned marks);
void table_clear_marks(struct table *table, unsigned number, uint64_t size_bytes);
uint64_t table_count_marks(const struct table *table, unsigned number, uint64_t size_bytes);

/* Never 0. */
uint64_t random_word(void);

#endif
