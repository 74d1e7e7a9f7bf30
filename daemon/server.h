/* The daemon's state, and its event loop. Workers touch only the settings, the store, the prepared
 * set and the scheduler; the rest belongs to the loop's thread. */
#ifndef DAEMON_SERVER_H
#define DAEMON_SERVER_H

#include "cache/store.h"
#include "daemon/events.h"
#include "daemon/flights.h"
#include "daemon/handles.h"
#include "daemon/handover.h"
#include "daemon/helpers.h"
#include "daemon/prepared.h"
#include "daemon/quarantine.h"
#include "daemon/scheduler.h"
#include "daemon/settings.h"
#include "daemon/shortcut.h"
#include "daemon/stats.h"
#include "daemon/team/team.h"

struct server {
    const struct settings *settings;
    uv_loop_t loop;
    uv_prepare_t before_sleep;
    uv_timer_t housekeeping, idle_exit, last_call;
    struct listener *listener; /* Both NULL if connections come from elsewhere. */
    struct meeting *meeting;
    bool stopping;

    struct cache_store *store;
    struct team *team; /* NULL without a team cache. */
    uint64_t key_seed;
    struct events events;
    struct flights flights;
    struct scheduler scheduler;
    struct shortcut shortcut;
    struct handles handles;
    struct handovers handovers;
    struct prepared_set prepared;
    struct helpers helpers;
    struct quarantine quarantine;

    TAILQ_HEAD(, connection) connections, due;
    size_t connection_count;
    size_t held_bytes; /* For connections: frames, waiting requests and unsent replies. */
    size_t
        starved_at_bytes; /* `held_bytes` when a connection last found no room; 0 if none waits. */

    shaderd_stats counts;
    struct histogram compile_times;
    uint64_t started_ms, last_active_ms;
};

/* Opens the cache. Logs why if it fails, and then there is nothing to finish. Serve by running
 * server->loop, which returns once the server has stopped. */
bool server_init(struct server *server, const struct settings *settings);

/* Takes no more requests, and stops the loop once those that it took are answered or, after a
 * second, dropped. */
void server_stop(struct server *server, const char *reason);

/* Closes the cache and every handle of the loop. No connection may be left. */
void server_finish(struct server *server);

#endif
