#include "daemon/service.h"

#include <inttypes.h>
#include <systemd/sd-daemon.h>

#include "daemon/server.h"

static void on_signal(uv_signal_t *handle, int number)
{
    server_stop(handle->data, number == SIGTERM ? "SIGTERM" : "SIGINT");
    /* For whoever cannot wait, a second Ctrl-C has its usual effect. */
    if (number == SIGINT)
        uv_signal_stop(handle);
}

static void watch_signal(uv_signal_t *handle, struct server *server, int number)
{
    uv_signal_init(&server->loop, handle);
    handle->data = server;
    uv_signal_start(handle, on_signal, number);
}

static void on_watchdog(uv_timer_t *timer)
{
    (void)timer;
    sd_notify(false, "WATCHDOG=1");
}

void service_start(struct service *service, struct server *server)
{
    watch_signal(&service->terminate, server, SIGTERM);
    watch_signal(&service->interrupt, server, SIGINT);

    uint64_t limit_us;
    if (sd_watchdog_enabled(false, &limit_us) > 0) {
        uv_timer_init(&server->loop, &service->watchdog);
        uv_timer_start(&service->watchdog, on_watchdog, 0, limit_us / 3000 + 1);
    }
}

void service_report_ready(void)
{
    sd_notify(false, "READY=1\nSTATUS=Ready");
}

void service_report_status(struct server *server)
{
    shaderd_stats stats;
    stats_collect(server, &stats);
    sd_notifyf(false,
               "STATUS=%" PRIu64 " clients; %" PRIu64 " requests, %" PRIu64 " hits, %" PRIu64
               " compiles, %" PRIu64 " errors",
               stats.connections, stats.requests, stats.hits, stats.compiles, stats.errors);
}

void service_report_stopping(void)
{
    sd_notify(false, "STOPPING=1\nSTATUS=Finishing accepted work");
}
