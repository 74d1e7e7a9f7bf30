/* What a service manager expects: signals, readiness, a status line and the watchdog. Without
 * systemd the notifications do nothing. */
#ifndef DAEMON_SERVICE_H
#define DAEMON_SERVICE_H

#include <uv.h>

struct server;

/* Its handles are closed with the server's loop. */
struct service {
    uv_signal_t terminate, interrupt;
    uv_timer_t watchdog;
};

void service_start(struct service *service, struct server *server);
void service_report_ready(void);
void service_report_status(struct server *server);
void service_report_stopping(void);

#endif
