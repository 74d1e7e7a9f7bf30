/* The team cache: a Redis or Valkey server behind the local store. Whatever the server does, the
 * worst outcome is a compile that could have been saved. Every call belongs on the loop's thread.
 */
#ifndef DAEMON_TEAM_TEAM_H
#define DAEMON_TEAM_TEAM_H

#include <uv.h>

#include "cache/store.h"
#include "daemon/team/address.h"

struct team;

struct team_config {
    uv_loop_t *loop;
    const struct team_address *address; /* Borrowed for the team's life. */
    const char *identity;               /* The compiler's; borrowed too. */
    bool always;                        /* Ask for every module, and wait for the answer. */
    cache_log_function *log;
};

/* Compiles of one class take about the same time for each byte of source. */
#define TEAM_COST_CLASSES 33
#define TEAM_GLSL_CLASS (TEAM_COST_CLASSES - 1)

/* The caller keeps it, and what the query points to, from team_fetch() until `done`. */
struct team_fetch {
    struct cache_query query;
    unsigned cost_class;
    /* Called off the loop with a result whose checksum, source and options are right. Returns
     * whether it is well formed, and if so copies what it needs. */
    bool (*accept)(struct team_fetch *fetch, const void *result, size_t result_bytes);
    /* Called once, on the loop, and never from within team_fetch(). */
    void (*done)(struct team_fetch *fetch, bool accepted);
};

struct team_stats {
    const char *state; /* Static text. */
    uint64_t misses;
    uint64_t rejected;
    uint64_t timeouts;
    uint64_t skipped;
    uint64_t uploads;
    uint64_t uploads_dropped;
    uint64_t uploads_waiting;
    uint64_t round_trip_ns;
};

/* Starts connecting. Returns NULL when out of memory. */
struct team *team_create(const struct team_config *config);

/* Finishes the fetches, gives waiting uploads a few seconds, and then leaves the loop alone. */
void team_stop(struct team *team);
bool team_is_uploading(const struct team *team);

/* Only after team_stop(), once the loop has run out. Accepts NULL. */
void team_free(struct team *team);

/* Returns false, and calls nothing, if the server is away or compiling is expected to be quicker.
 */
bool team_fetch(struct team *team, struct team_fetch *fetch);

/* Learns from a compile how long its class takes, and queues a copy for upload if there is room. */
void team_offer(struct team *team, const struct cache_query *query, unsigned cost_class,
                uint64_t compile_ns, const void *result, size_t result_bytes);

void team_stats(const struct team *team, struct team_stats *out);

#endif
