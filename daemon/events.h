/* Tells of each compile request as it ends: to the clients that watch, and to the log if it failed.
 * All of it belongs to the loop's thread. */
#ifndef DAEMON_EVENTS_H
#define DAEMON_EVENTS_H

#include <sys/queue.h>
#include <uv.h>

#include "cache/entry.h"
#include "shaderd/status.h"

struct connection;
struct server;

struct events {
    LIST_HEAD(, watcher) watchers;
    struct miss_memory *misses; /* NULL while nobody watches. */

    uv_timer_t log_period;
    unsigned failure_count; /* In this period, logged or not. */
};

/* What is noted of a request when it is read. All zero if nobody was watching then. */
struct arrival {
    uint64_t time_ns;
    const char *miss_reason; /* Static, or NULL. */
};

struct ending {
    struct connection *connection;
    const struct cache_query *query; /* Its parts may be empty if the request was refused. */
    struct arrival arrival;
    shaderd_status status;
    const char *how; /* If it succeeded: a word for Event.result. */
    /* The result, or else why it failed, as a string that may be NULL. */
    const void *bytes;
    size_t size_bytes;
};

void events_init(struct server *server);
void events_finish(struct server *server);

void events_serve_watch(struct connection *connection, uint64_t id);
void events_forget(struct connection *connection);

struct arrival events_note_arrival(const struct server *server);
void events_note_miss(struct server *server, const struct cache_query *query,
                      struct arrival *arrival);
void events_report(const struct ending *ending);

#endif
