/* Compiles under way. A flight is one module under one set of options; every request for it waits
 * on the same flight. All of this belongs to the loop's thread, except where a field says
 * otherwise. */
#ifndef DAEMON_FLIGHTS_H
#define DAEMON_FLIGHTS_H

#include <sys/queue.h>
#include <uv.h>

#include "compiler/job/give_up.h"
#include "daemon/events.h"
#include "daemon/source.h"
#include "proto/wire.h"
#include "shaderd/status.h"

#define FLIGHT_BUCKETS 4096

struct connection;
struct server;

/* A result or a failure's message, shared by the replies that are sending it. */
struct outcome {
    size_t references;
    size_t size_bytes;
    char bytes[];
};

struct flight {
    LIST_ENTRY(flight) in_bucket;
    TAILQ_HEAD(, waiter) waiters;
    struct source *source;
    struct cache_query query; /* Points into `source` and `options`. */
    bool fetching; /* Or being stored by the pool. Its waiters are not queued meanwhile. */
    bool fetched;
    atomic_bool stop; /* Asks the compile to end, since nobody waits for it. */

    /* Under the scheduler's lock. */
    bool started;
    uint64_t started_ns;
    uintptr_t lane; /* Whose turn it took. That lane may be gone, so this is only compared. */
    LIST_ENTRY(flight) in_running;
    STAILQ_ENTRY(flight) in_finished;

    /* Written by the worker, and read once the scheduler has handed the flight back. */
    shaderd_status status;
    struct outcome *outcome; /* NULL for a failure with no message. */
    uint64_t compile_ns;
    struct give_ups give_ups;
    bool is_off_key; /* shaderc was upgraded after the key was made, so no cache may keep it. */

    unsigned char options[];
};

/* One request that is waiting for a flight. */
struct waiter {
    TAILQ_ENTRY(waiter) in_flight, in_connection;
    struct flight *flight;
    struct connection *connection;
    uint64_t id;
    uint64_t deadline_ms; /* On the loop's clock, or NEVER. */
    struct arrival arrival;
    size_t charged_bytes;
    struct lane *wanted_lane;

    /* Under the scheduler's lock. */
    TAILQ_ENTRY(waiter) in_lane;
    struct lane *lane; /* NULL when it is not queued. */
};

struct flights {
    LIST_HEAD(flight_list, flight) buckets[FLIGHT_BUCKETS];
    size_t count;
    uv_timer_t deadline_timer;
    uint64_t next_deadline_ms; /* No waiter's is earlier. */
};

void flights_init(struct server *server);

/* The flight for exactly this query, or NULL. */
struct flight *flight_find(struct server *server, const struct cache_query *query);

/* Retains the source. A new flight must be given a waiter at once. NULL when out of memory. */
struct flight *flight_create(struct server *server, struct source *source,
                             const struct cache_query *query);

/* Has the flight's outcome sent to the connection, unless the request ends first. `charged_bytes`
 * counts against the connection until then. The flight may be gone on return. */
void flight_await(struct flight *flight, struct connection *connection, uint64_t id,
                  const Shaderd__Compile *request, struct arrival arrival, size_t charged_bytes);

/* Ends a fetch: delivers the flight if it now has its outcome, and otherwise queues it. */
void flight_resume(struct server *server, struct flight *flight, bool fetched);

/* Answers the waiters of a flight that has run, and frees it. */
void flight_deliver(struct server *server, struct flight *flight);

void flights_cancel(struct connection *connection, uint64_t id);
void flights_cancel_all(struct connection *connection);

/* Any thread may call it. NULL when out of memory. */
struct outcome *outcome_create(const void *bytes, size_t size_bytes);

#endif
