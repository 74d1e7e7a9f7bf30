/* The sockets that the daemon listens on: its own, inherited from systemd or made at its path, and
 * those that later daemons for the same cache have left to it. */
#ifndef DAEMON_LISTENER_H
#define DAEMON_LISTENER_H

#include <sys/queue.h>
#include <uv.h>

#include "daemon/socket_file.h"

struct server;
struct settings;

struct listener {
    struct socket_file own; /* Passes to a door in listener_listen(). */
    int lock;               /* From the claim until the socket listens; otherwise -1. */
    const char *path;       /* NULL for an inherited socket. */

    struct server *server;
    TAILQ_HEAD(, door) doors; /* The own one first, and then the oldest. */
    size_t door_count, max_connections;
    uv_timer_t pause, recheck;
    uv_fs_event_t watch; /* On the socket's file. */
};

/* Makes this the one daemon of its socket's path. Logs why if it cannot. */
bool listener_claim(struct listener *listener, const struct settings *settings);

/* Makes the socket, unless there is one. Clients may connect from then on. Logs why if it cannot.
 */
bool listener_bind(struct listener *listener);

/* Starts handing connections to the server. Logs why if it cannot. */
bool listener_listen(struct listener *listener, struct server *server);

/* Takes another daemon's socket, and serves it too. */
void listener_adopt(struct listener *listener, const struct socket_file *file);

/* If the path no longer leads to this daemon, listens there again or stops the server. */
void listener_check(struct listener *listener);

/* Accepts no more. */
void listener_stop(struct listener *listener);

/* Gives up whatever listener_listen() has not taken. */
void listener_finish(struct listener *listener);

#endif
