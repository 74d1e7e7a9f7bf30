/* The store's state, and the steps that the files of this folder offer one another.
 *
 * A record is put in a staging buffer, written from there to a segment file on probation, and
 * either dropped with that file or, if it was hit, copied to a protected one.
 *
 * Locks are taken in this order: files.lock, staging.lock, table.lock. remains.lock is taken with
 * at most the first. */
#ifndef CACHE_WRITER_STATE_H
#define CACHE_WRITER_STATE_H

#include <syslog.h>

#include "base/clock.h"
#include "cache/search.h"
#include "cache/store.h"
#include "cache/writer/folder.h"
#include "cache/writer/table.h"

/* What a file's size is rounded up to when it is charged against the limit. */
#define DISK_BLOCK_BYTES UINT64_C(4096)
#define STAGING_BUFFER_BYTES (UINT64_C(2) << 20)
#define STAGING_SPARE_BUFFERS 4
#define BATCH_MAX_RECORDS 512
#define MAX_REMAINS 128

struct segment {
    struct file_id id; /* Its salt is 0 while the number is free. */
    unsigned number;
    int descriptor; /* Owned, read-only, and what clients get copies of. */
    uint64_t size_bytes;
    uint64_t record_count; /* Bounds the size of its table of contents. */
    uint32_t birth;        /* Where it stands in the order of grants. */
    bool deleted;
    bool has_unknown_readers; /* It was open elsewhere before this store kept marks for it. */
    /* What the table of contents on disk reflects. */
    uint64_t listed_bytes;
    uint64_t listed_marks;
};

/* The segment that a queue's records are appended to. */
struct tail {
    struct segment *segment;
    int descriptor; /* Owned; -1 until the first write. */
};

/* The thread that holds the lock does the writing. A segment's id, descriptor and birth change only
 * under table.lock as well, which is therefore enough to read them. */
struct files {
    pthread_mutex_t lock;
    struct folder folder;
    struct segment segments[FILE_SEGMENTS];
    struct tail tails[QUEUE_COUNT];
    uint64_t next_sequence;
    uint32_t births;
    /* For each number, a bit chosen by each salt that has borne it. */
    uint64_t past_salts[FILE_SEGMENTS];
    _Atomic uint64_t rescan_ns; /* When to look for files that others brought, or NEVER. */
    _Atomic uint64_t charged_bytes;
    bool failing;      /* The last write failed, and that was logged. */
    uint64_t retry_ns; /* When to try the disk again. */
};

/* A queue of buffers, which take the segment numbers above the files' in turn. */
struct staging {
    pthread_mutex_t lock;
    pthread_cond_t drained;
    uint64_t first; /* The oldest buffer, counting all that there ever were. */
    uint64_t end;
    uint64_t taken_bytes; /* How much of the oldest is written or dropped. */
    _Atomic uint64_t waiting_bytes;
    uint64_t last_serial;
    struct region spares[STAGING_SPARE_BUFFERS];
    unsigned spare_count;
    bool congested; /* Eviction is slow to find room, and no worker may wait for it. */
};

/* Under files.lock. */
struct eviction {
    _Atomic uint32_t *ghosts; /* Each at a place that its record's tag chooses. Any thread reads. */
    size_t ghost_count;
    uint64_t arrived_bytes; /* The ghosts' clock. */
    struct segment *victim;
    struct entry_list remaining;
    size_t next;
    uint64_t copied_bytes; /* Since there last was room. */
};

/* A deleted segment file that clients may still map. */
struct remnant {
    int descriptor;                /* Owned, and the store's only one for the file. */
    struct cache_mapping *mapping; /* Until the daemon's own last view of it is gone. */
    bool trimmable;
    struct entry_list kept; /* The results that a client may hold, by offset. */
};

struct remains {
    pthread_mutex_t lock;
    struct remnant items[MAX_REMAINS];
    unsigned count;
    _Atomic uint64_t size_bytes;
    _Atomic bool marks_distrusted;
};

struct cache_store {
    uint64_t limit_bytes;
    uint64_t segment_bytes;
    cache_log_function *log;
    uint32_t instance; /* Random; tells this store's grants from those of another. */

    struct table table;
    struct mapping_pool *pool; /* Mappings are created under table.lock. */
    mapping_holder mappings[ALL_SEGMENTS];
    struct files files;
    struct staging staging;
    struct eviction eviction;
    struct remains remains;

    pthread_t thread;
    int wakeup; /* An eventfd. */
    _Atomic bool sleeping;
    _Atomic bool stopping;
    _Atomic uint64_t gives_way_until_ns;

    _Atomic uint64_t evictions;
    _Atomic uint64_t damaged;
    _Atomic bool repaired[FILE_SEGMENTS]; /* Its table of contents lists a dropped record. */
};

/* Records that are written together. */
struct batch {
    struct table_entry entries[BATCH_MAX_RECORDS];
    size_t count;
    uint64_t size_bytes;
};

static inline struct search store_search(struct cache_store *store)
{
    return (struct search){.index = store->table.index, .segments = store->mappings};
}

static inline bool store_gives_way(const struct cache_store *store)
{
    return monotonic_ns() < store->gives_way_until_ns;
}

/* lookup.c */

/* A search that misses nothing, and drops the damaged records that it meets. */
bool lookup_exact(struct cache_store *store, const struct cache_query *query, struct search *search,
                  struct cache_view *view);
/* Returns whether the header is sound. */
bool lookup_header(struct cache_store *store, struct table_entry entry,
                   struct record_header *header);
/* The caller holds table.lock. */
void lookup_drop_damaged(struct cache_store *store, struct table_entry entry);

/* staging.c. The caller holds files.lock. */

/* Lists the oldest records that wait, if any. They stay until staging_advance(). */
bool staging_peek(struct cache_store *store, struct batch *batch);
void staging_advance(struct cache_store *store, const struct batch *batch);
void staging_mark_congested(struct cache_store *store);
/* Gives the buffers' memory back, unless records wait. */
void staging_trim(struct cache_store *store);
/* Forgets the records that wait, and all the index's entries with them. */
void staging_discard(struct cache_store *store);
/* Needs staging.lock too, unless no other thread is left. */
void staging_free(struct cache_store *store);

/* segments.c. The caller holds files.lock. */

/* Takes over the descriptor. Returns NULL and sets errno on failure. */
struct segment *segment_adopt(struct cache_store *store, const struct file_id *id, int descriptor,
                              uint64_t size_bytes, bool is_new);
void segment_resize(struct cache_store *store, struct segment *segment, uint64_t size_bytes);
/* Ends appending to the segment, if it is a tail. */
void segment_close_tail(struct cache_store *store, const struct segment *segment);
void segment_delete_files(struct cache_store *store, struct segment *segment);
/* Frees the number, which no entry may name any more. */
void segment_release(struct cache_store *store, struct segment *segment);
/* What a segment may come to occupy on disk, its table of contents included. */
uint64_t segment_charge(const struct segment *segment);
void segments_recount(struct cache_store *store);

/* append.c. The caller holds files.lock. */

/* Returns false if the batch is full. */
bool batch_add(const struct cache_store *store, struct batch *batch, struct table_entry entry);
/* The most that appending it adds to the charged bytes. */
uint64_t batch_charge(const struct batch *batch);
/* Copies the records to the queue's tail and points the index there. Returns false, having changed
 * no entry, if the disk refuses. */
bool batch_append(struct cache_store *store, const struct batch *batch, enum queue queue);

/* contents.c. The caller holds files.lock. */

uint64_t contents_size_bytes(uint64_t record_count);
/* Writes the segment's table of contents, unless the one on disk is current. */
void contents_save(struct cache_store *store, struct segment *segment);
/* Fills the list, with usage marks in place of the segment numbers, and gives how much of the file
 * it covers. Returns 0, ENOENT if there is no table, or another errno value. */
int contents_load(struct cache_store *store, const struct segment *segment, struct entry_list *list,
                  uint64_t *covered_bytes);

/* evict.c. The caller holds files.lock. */

bool evict_init(struct cache_store *store);
/* Counts a new record as hit if it keeps being dropped and wanted again. */
void evict_note_arrivals(struct cache_store *store, const struct batch *batch);
/* Drops records from the index for want of room. */
void evict_drop(struct cache_store *store, const struct batch *batch);
/* Whether a record with this tag was dropped. It needs no lock, and may be wrong. */
bool evict_remembers(const struct cache_store *store, uint64_t tag);
void evict_forget_ghosts(struct cache_store *store);
bool evict_has_room(const struct cache_store *store, uint64_t charge);
/* Does a short piece of work. Returns false if nothing is left to evict. */
bool evict_step(struct cache_store *store);
/* Frees a segment's number, ending its eviction if that is under way. The second also deletes it.
 */
void evict_abandon(struct cache_store *store, struct segment *segment);
void evict_segment_now(struct cache_store *store, struct segment *segment);

/* remains.c. Any thread. */

/* Whether the file is known to be open and mapped nowhere but through this descriptor. */
bool file_is_unshared(int descriptor);
/* Takes the reference to the mapping of a segment that has just been retired, whose marks are still
 * in the usage map. */
void remains_add(struct cache_store *store, const struct segment *segment,
                 struct cache_mapping *mapping);
/* Frees what can be freed. Returns whether the daemon's own views keep it from more. */
bool remains_tend(struct cache_store *store);
/* The part of the limit that is left for the folder. */
uint64_t remains_leave_bytes(const struct cache_store *store);
/* Whether they take all that they may, so that no client may map more. */
bool remains_are_excessive(struct cache_store *store);
void remains_free(struct cache_store *store);

/* recover.c. The caller holds files.lock. */

/* Makes the index agree with all the files that are in the folder. */
void recover_folder(struct cache_store *store);
/* Catches up with what has happened to the files since. */
void recover_from_changes(struct cache_store *store);

/* thread.c */

/* Returns 0 or an errno value. */
int thread_start(struct cache_store *store);
/* Writes what waits, on the calling thread. Returns whether it got anywhere. */
bool thread_drain(struct cache_store *store);
void thread_wake(struct cache_store *store);
void thread_stop(struct cache_store *store);

/* bus_error.c */

void bus_error_catch(struct cache_store *store);
void bus_error_forget(struct cache_store *store);

#endif
