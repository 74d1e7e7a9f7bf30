/* Made-up entries, and a store and readers to put them through. */
#ifndef TESTS_SUPPORT_STORE_FIXTURE_H
#define TESTS_SUPPORT_STORE_FIXTURE_H

#include <glob.h>

#include "cache/store.h"

#define SAMPLE_MAX_BYTES 8192

#define assert_soon(condition)                                                                     \
    for (unsigned waited_ms = 0; !(condition); waited_ms++) {                                      \
        assert_true(waited_ms < 30000);                                                            \
        usleep(1000);                                                                              \
    }

/* Everything in it follows from its number and variant. Sizes vary, and average 3 kB. */
struct sample {
    struct cache_query query;
    size_t result_bytes;
    uint32_t options;
    unsigned char source[SAMPLE_MAX_BYTES];
    unsigned char result[SAMPLE_MAX_BYTES];
};

void sample_init(struct sample *sample, uint32_t number, uint32_t variant);
/* Aborts unless the view holds the sample's result. */
void sample_check(const struct sample *sample, const struct cache_view *view);

/* Lines logged so far by the stores that fixture_open() opened. */
extern _Atomic unsigned fixture_log_lines;

struct cache_store_config fixture_config(const char *directory, uint64_t limit_bytes);
struct cache_store *fixture_open(const char *directory, uint64_t limit_bytes);
struct cache_stats fixture_stats(struct cache_store *store);

/* Waits until everything put so far is in the files. */
void fixture_flush(struct cache_store *store);

/* Opens a file of the store to damage it, whatever its mode. */
int fixture_open_to_write(const char *path);

/* Puts variant 0 of `count` samples from `first` on, and waits for the disk. */
void fixture_fill(struct cache_store *store, uint32_t first, uint32_t count);

/* Lookups that abort on a wrong result. The reader's asks for a grant when it needs one. */
bool fixture_store_hits(struct cache_store *store, const struct sample *sample);
bool fixture_reader_hits(struct cache_store *store, struct cache_reader *reader,
                         const struct sample *sample);
/* How many of the samples hit, through the reader or, if that is NULL, the store. */
uint32_t fixture_count_hits(struct cache_store *store, struct cache_reader *reader, uint32_t first,
                            uint32_t count);

bool fixture_attach(struct cache_store *store, struct cache_reader *reader);

/* The files that match, oldest first. The caller calls globfree(). */
glob_t fixture_files(const char *directory, const char *pattern);
void fixture_remove_folder(const char *directory);

#endif
