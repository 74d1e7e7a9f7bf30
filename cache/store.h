/* The daemon's side of the cache: the one writer of a folder. A thread of the store's own does all
 * writing and eviction. Every call but open and close is safe from any thread. */
#ifndef CACHE_STORE_H
#define CACHE_STORE_H

#include <stdbool.h>

#include "cache/entry.h"
#include "cache/reader.h"

#define CACHE_DEFAULT_BYTES (UINT64_C(1) << 30)
#define CACHE_MIN_BYTES (UINT64_C(64) << 10)
#define CACHE_MAX_BYTES (UINT64_C(256) << 30)

struct cache_store;

/* Takes a syslog priority and one line. Called from any thread. */
typedef void cache_log_function(int priority, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

struct cache_store_config {
    const char *directory; /* Created, with its parents, if missing. */
    uint64_t limit_bytes;  /* From CACHE_MIN_BYTES to CACHE_MAX_BYTES. */
    cache_log_function *log;
    /* Installs a SIGBUS handler that turns an unreadable page of the store into a miss. For one
     * store in a process. */
    bool catch_bus_errors;
};

struct cache_stats {
    uint64_t entries;
    uint64_t bytes; /* On disk, or on the way there. */
    uint64_t limit_bytes;
    uint64_t mapped_hits; /* Requests that clients answered themselves. */
    uint64_t evictions;
    uint64_t damaged; /* Records and stretches of files that were dropped. */
};

/* What a client needs for cache_reader_attach(). */
struct cache_grant {
    unsigned char manifest[CACHE_GRANT_MAX_MANIFEST_BYTES];
    size_t manifest_bytes;
    int descriptors[CACHE_GRANT_MAX_DESCRIPTORS]; /* Owned, until cache_grant_finish(). */
    size_t descriptor_count;
};

/* Returns 0 or an errno value: EINVAL for a limit out of range. A folder that is damaged, full,
 * unwritable or another daemon's is logged and is no failure. Readers take the end of the calling
 * thread for the end of the daemon, so that thread also closes the store. */
int cache_store_open(const struct cache_store_config *config, struct cache_store **out);

/* Creates the folder as cache_store_open() would. Returns 0 or an errno value. */
int cache_make_folder(const char *directory);

/* Writes what is waiting. Views outlive the store. */
void cache_store_close(struct cache_store *store);

/* Never waits for a write or an eviction. On a hit the caller owns *view. */
bool cache_store_lookup(struct cache_store *store, const struct cache_query *query,
                        struct cache_view *view);

/* Copies the result, and the source if it is new. cache_store_lookup() finds it from now on; the
 * disk and the clients' readers get it within milliseconds. Waits only when the disk has fallen
 * far behind, so it belongs on a worker. An entry that cannot be kept is dropped. */
void cache_store_put(struct cache_store *store, const struct cache_query *query, const void *result,
                     size_t result_bytes);

/* The same, but returns false and does nothing where it would have to wait for anybody. */
bool cache_store_try_put(struct cache_store *store, const struct cache_query *query,
                         const void *result, size_t result_bytes);

/* Until this time, the store works in short steps and lets other threads run between them. */
void cache_store_give_way(struct cache_store *store, uint64_t until_ns);

/* Forgets every entry and deletes the files. Waits for the disk. Returns 0, or an errno value if
 * any file stays. */
int cache_store_clear(struct cache_store *store);

/* Words for an errno value that came from the store. */
const char *cache_strerror(int error);

void cache_store_stats(struct cache_store *store, struct cache_stats *out);

/* Gives what a reader at `cursor` lacks. Returns false, with nothing to finish, if it cannot. */
bool cache_store_grant(struct cache_store *store, uint64_t cursor, struct cache_grant *out);
void cache_grant_finish(struct cache_grant *grant);

/* Call it before another user gets a grant. That user could clear the marks which tell the store
 * what clients may be holding. */
void cache_store_distrust_marks(struct cache_store *store);

/* Calls `visit` with just the source and options of every intact entry, until it returns false.
 * What several compilers made of one request comes once. The variants of a source come together,
 * and `new_source` marks the first. Returns false if stopped or out of memory. */
typedef bool cache_visitor(void *context, const struct cache_query *entry, bool new_source);
bool cache_store_visit(struct cache_store *store, cache_visitor *visit, void *context);

/* The same walk for every result, of whichever compiler, with no checksums read. The entry has its
 * compiler too. */
typedef bool cache_lister(void *context, const struct cache_query *entry, const void *result,
                          size_t result_bytes, bool new_source);
bool cache_store_list(struct cache_store *store, cache_lister *list, void *context);

enum cache_absence {
    ABSENT_SOURCE,  /* Nothing is known of it. */
    ABSENT_OPTIONS, /* The source is or was stored, and this result was not. */
    ABSENT_EVICTED, /* Known for a while, and only to the daemon that evicted it. */
};

/* Why a query has just missed. */
enum cache_absence cache_store_explain(struct cache_store *store, const struct cache_query *query);

/* As cache_store_lookup(), but the entry does not count as used. */
bool cache_store_contains(struct cache_store *store, const struct cache_query *query);

#endif
