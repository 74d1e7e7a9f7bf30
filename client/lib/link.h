/* The socket to the daemon, and what is known of the daemon behind it. */
#ifndef CLIENT_LIB_LINK_H
#define CLIENT_LIB_LINK_H

#include "client/lib/launch.h"
#include "proto/wire.h"

/* Unless the daemon is expected, whoever can do without it does not wait for it. */
enum presence {
    DAEMON_EXPECTED,
    DAEMON_SILENT, /* It is starting or hung, and has said nothing since patience ran out. */
    DAEMON_ABSENT, /* The last try at reaching one failed. */
};

/* For callers who could do without the daemon, but are in no hurry. */
#define GREETING_PATIENCE_MS 3000u

struct link {
    int socket;      /* -1 while disconnected. */
    uint64_t serial; /* Counts connections. */
    uint64_t last_handle;
    uint32_t workers; /* The daemon's; 0 until it has said. */
    struct frame_reader reader;
    struct frame_writer writer;
    struct frame_descriptors descriptors;

    bool welcomed;
    unsigned setbacks; /* Launches and connections in a row that brought no Welcome. */

    /* While disconnected. */
    uint64_t retry_ns;
    uint64_t grace_end_ns;      /* Until then, a daemon that went away may still come back. */
    uint64_t starting_until_ns; /* Until then, a daemon that was launched may be silent. */
    struct launch launch;

    enum presence presence;
    uint64_t back_off_ns, next_probe_ns;
    char absence[MESSAGE_MAX_BYTES]; /* Why the daemon is not expected. */
};

enum attempt { CONNECTED, ABSENT, CONGESTED, REFUSED };

void client_link_init(struct link *link);

/* Does not wait. Writes `reason` unless it connects. */
enum attempt client_link_open(struct link *link, const char *path, char reason[MESSAGE_MAX_BYTES]);
void client_link_close(struct link *link);

/* Has callers stop waiting for the daemon until it next says something. */
void client_link_mark_silent(struct link *link);

/* Only closes our descriptors, so it suits a forked child too. */
void client_link_finish(struct link *link);

/* Queues a request, if there is a connection. `cargo` needs one, and may be NULL. */
void client_link_queue(struct link *link, const Shaderd__Request *request,
                       const struct frame_cargo *cargo);

#endif
