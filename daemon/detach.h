/* Running in the background, with as little as possible of the process that started the daemon. */
#ifndef DAEMON_DETACH_H
#define DAEMON_DETACH_H

#include <stdbool.h>
#include <uv.h>

struct server;

/* Leaves the starting process nothing to wait for, and nothing of its own that we hold on to. Logs
 * why if it cannot. */
bool detach(void);

/* A launcher such as Steam's adopts its orphaned descendants, and takes a game for running until
 * all of them have ended. */
struct launcher_watch {
    uv_timer_t timer; /* Closed with the server's loop. */
    pid_t sibling;    /* Another child of our parent, when last seen. */
    unsigned lonely_ticks;
};

/* Stops the server once the daemon is all that its parent has left to wait for. */
void launcher_watch_start(struct launcher_watch *watch, struct server *server);

#endif
