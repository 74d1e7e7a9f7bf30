#include "daemon/server.h"

#include <errno.h>
#include <string.h>

#include "daemon/connection.h"
#include "daemon/heap.h"
#include "daemon/listener.h"
#include "daemon/log.h"
#include "daemon/meeting.h"
#include "daemon/remote.h"
#include "daemon/service.h"

#define HOUSEKEEPING_MS 1000
#define LAST_CALL_REPEAT_MS 50 /* Outboxes can still bring new work. */

/* Runs while clients are active or hold memory, so that an idle daemon never wakes. */
static void on_housekeeping(uv_timer_t *timer)
{
    struct server *server = timer->loop->data;
    connections_drop_stalled(server);
    if (server->stopping)
        return;
    service_report_status(server);
    if (server->meeting)
        meeting_host(server->meeting, server);
    if (uv_now(timer->loop) - server->last_active_ms >= HOUSEKEEPING_MS &&
        server->flights.count == 0) {
        worker_trim(&server->shortcut.worker);
        heap_trim();
        if (server->starved_at_bytes == 0)
            uv_timer_stop(timer);
    }
}

static void on_idle_exit(uv_timer_t *timer)
{
    server_stop(timer->loop->data, "idleness");
}

static void on_before_sleep(uv_prepare_t *handle)
{
    struct server *server = handle->loop->data;
    bool active = !TAILQ_EMPTY(&server->due);
    if (active) {
        connections_attend(server);
        server->last_active_ms = uv_now(handle->loop);
        if (!uv_is_active((uv_handle_t *)&server->housekeeping))
            uv_timer_start(&server->housekeeping, on_housekeeping, HOUSEKEEPING_MS,
                           HOUSEKEEPING_MS);
    }

    scheduler_dispatch(&server->scheduler);

    bool idle = server->connection_count == 0 && server->flights.count == 0;
    if (active)
        uv_timer_stop(&server->idle_exit);
    if (idle && server->stopping)
        uv_stop(handle->loop);
    else if (idle && server->settings->idle_exit_ms &&
             !uv_is_active((uv_handle_t *)&server->idle_exit))
        uv_timer_start(&server->idle_exit, on_idle_exit, server->settings->idle_exit_ms, 0);
}

static bool open_store(struct server *server)
{
    struct cache_store_config config = {
        .directory = server->settings->cache_dir,
        .limit_bytes = server->settings->cache_bytes,
        .log = log_line,
        .catch_bus_errors = true,
    };
    int error = cache_store_open(&config, &server->store);
    if (error != 0)
        log_line(LOG_ERR, "cannot open the cache in %s: %s", config.directory, strerror(error));
    return error == 0;
}

static void start_loop_handles(struct server *server)
{
    server->loop.data = server;
    server->started_ms = uv_now(&server->loop);
    uv_timer_init(&server->loop, &server->housekeeping);
    uv_timer_init(&server->loop, &server->idle_exit);
    uv_timer_init(&server->loop, &server->last_call);
    uv_prepare_init(&server->loop, &server->before_sleep);
    uv_prepare_start(&server->before_sleep, on_before_sleep);
}

bool server_init(struct server *server, const struct settings *settings)
{
    *server = (struct server){.settings = settings, .key_seed = key_seed(compiler_identity())};
    TAILQ_INIT(&server->connections);
    TAILQ_INIT(&server->due);
    if (!open_store(server))
        return false;
    int error = uv_loop_init(&server->loop);
    if (error != 0) {
        log_line(LOG_ERR, "cannot make an event loop: %s", uv_strerror(error));
        cache_store_close(server->store);
        return false;
    }

    start_loop_handles(server);
    events_init(server);
    flights_init(server);
    shortcut_init(&server->shortcut, server);
    handles_init(&server->handles);
    handovers_init(server);
    prepared_set_init(&server->prepared);
    quarantine_init(&server->quarantine, settings->cache_dir, server->key_seed);
    if (scheduler_init(&server->scheduler, server, settings->jobs) && helpers_init(server) &&
        remote_start(server))
        return true;
    log_line(LOG_ERR, "cannot start a worker thread");
    server_finish(server);
    return false;
}

static void on_last_call(uv_timer_t *timer)
{
    connections_drop_waiting(timer->loop->data);
}

void server_stop(struct server *server, const char *reason)
{
    if (server->stopping)
        return;
    server->stopping = true;
    log_line(LOG_INFO, "stopping on %s", reason);
    service_report_stopping();
    uv_timer_start(&server->last_call, on_last_call, server->settings->stop_grace_ms,
                   LAST_CALL_REPEAT_MS);
    if (server->listener)
        listener_stop(server->listener);
    struct connection *connection;
    TAILQ_FOREACH(connection, &server->connections, in_server)
        connection_mark_due(connection);
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

void server_finish(struct server *server)
{
    events_finish(server);
    scheduler_finish(&server->scheduler);
    shortcut_finish(&server->shortcut);
    helpers_finish(server);
    cache_store_close(server->store);
    if (server->meeting)
        meeting_finish(server->meeting);

    /* Closing a signal's handle restores its default action, and we are exiting anyway. */
    sigset_t terminate;
    sigemptyset(&terminate);
    sigaddset(&terminate, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &terminate, NULL);

    uv_prepare_stop(&server->before_sleep);
    remote_drain(server);
    uv_walk(&server->loop, close_handle, NULL);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    uv_loop_close(&server->loop);
    team_free(server->team);
}
