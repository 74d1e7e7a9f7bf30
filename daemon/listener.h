/* The listening socket: inherited from systemd, or made at a path that a lock makes ours. */
#ifndef DAEMON_LISTENER_H
#define DAEMON_LISTENER_H

#include <limits.h>
#include <stdbool.h>
#include <sys/un.h>
#include <uv.h>

struct server;
struct settings;

struct listener {
    char path[PATH_MAX];
    char lock_path[PATH_MAX + sizeof ".lock"];
    struct sockaddr_un address;
    int lock;   /* Held until the cache is closed; -1 for an inherited socket. */
    int socket; /* -1 while not listening. */
    size_t max_connections;
    struct server *server;
    uv_poll_t poll;
    uv_timer_t pause;
};

/* Makes this the one daemon of its socket, waiting for another that is on its way out. Logs why if
 * it cannot, and then there is nothing to finish. */
bool listener_claim(struct listener *listener, const struct settings *settings);

/* Starts handing connections to the server. Logs why if it cannot. */
bool listener_listen(struct listener *listener, struct server *server);

/* Accepts no more. */
void listener_stop(struct listener *listener);

/* Gives up the claim. */
void listener_finish(struct listener *listener);

#endif
