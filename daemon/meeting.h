/* Where the daemons of one cache folder meet. Only one can have the folder, yet clients may look
 * for it under several paths: a container's, a program's private one, or one that was deleted.
 *
 * The first daemon, the host, binds an abstract socket named for the user and the folder. Those
 * that come later connect to it:
 *
 *     a detached one         leaves its listening socket to the host, and exits;
 *     any other              asks for the folder, which a detached host gives up by stopping.
 *
 * A newcomer waits for a host that is stopping. One that the host turns down serves without the
 * folder until that is free. */
#ifndef DAEMON_MEETING_H
#define DAEMON_MEETING_H

#include "daemon/listener.h"

struct meeting {
    struct sockaddr_un address;
    int socket; /* -1 unless this daemon is the host. */
    struct server *server;
    uv_poll_t poll;
};

enum meeting_outcome { MEETING_SERVE, MEETING_LEAVE, MEETING_FAIL };

/* For a daemon that has claimed its path and not yet opened the cache. */
enum meeting_outcome meeting_attend(struct meeting *meeting, const struct settings *settings,
                                    struct listener *listener);

/* Starts receiving newcomers, if this daemon is the host or can now become it. */
void meeting_host(struct meeting *meeting, struct server *server);

/* Lets those who wait go on. Call it once the cache is closed. */
void meeting_finish(struct meeting *meeting);

#endif
