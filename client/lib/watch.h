/* The descriptor for a caller's own event loop: an epoll set of the socket, a timer for deadlines
 * and reconnecting, and an eventfd that is set while results wait. */
#ifndef CLIENT_LIB_WATCH_H
#define CLIENT_LIB_WATCH_H

#include <stdbool.h>
#include <stdint.h>

#include "shaderd/status.h"

/* What must end a sleep. */
struct interest {
    int socket;
    short events;
    uint64_t serial;
    uint64_t wake_ns;
};

/* Its descriptors are -1 until it is opened. */
struct watch {
    int epoll, ready, timer;
    bool is_ready;
    struct interest interest;
};

void watch_init(struct watch *watch);

/* Sets the thread's last error if it fails. */
shaderd_status watch_open(struct watch *watch);

/* For an open watch. */
void watch_update(struct watch *watch, struct interest now, bool is_ready);

void watch_forget_socket(struct watch *watch);
void watch_finish(struct watch *watch);

#endif
