/* One client's socket, and the bounds on what the client can make the daemon hold.
 *
 * Sending only queues a frame and marks the connection as due. Before the loop sleeps it attends to
 * each due connection once: reading, writing and closing all happen there, so replies share system
 * calls and no connection disappears under a caller. */
#ifndef DAEMON_CONNECTION_H
#define DAEMON_CONNECTION_H

#include "daemon/handles.h"
#include "daemon/scheduler.h"

/* Work that would block the loop, done for a request on libuv's thread pool. */
struct task {
    uv_work_t work;
    struct server *server;
    struct connection *connection;
    uint64_t id;
    void (*run)(struct task *task);    /* On the pool. */
    void (*answer)(struct task *task); /* Afterwards, on the loop. */
    shaderd_status status;             /* These are for `run` to tell `answer`. */
    void *product;
    int error, descriptor;
    uint64_t count;
};

struct program {
    pid_t pid;
    char name[32];
};

struct connection {
    struct server *server;
    struct program program; /* Known from its Hello on. */
    TAILQ_ENTRY(connection) in_server, in_due;
    int socket;                /* -1 in an outbox's connection, */
    struct handover *handover; /* which has this instead. */
    uv_poll_t poll; /* Set up on first use: a short visit can be answered sooner without it. */
    int polled_events;
    struct frame_reader reader;
    struct frame_writer writer;
    struct frame_descriptors descriptors; /* At most one, which may be an outbox. */

    TAILQ_HEAD(waiter_list, waiter) waiters;
    size_t waiter_count, waiter_bytes;
    struct lane lanes[PRIORITY_COUNT];
    struct handle_list handles;
    struct task task; /* While it runs, later requests wait. */

    size_t admitted_bytes; /* The size of the frame being received, once there is room for it. */
    size_t held_bytes;     /* This connection's share of server->held_bytes. */
    uint64_t admitted_ms, last_write_ms;

    bool greeted, due, readable, task_running;
    bool starved;     /* It waits for other connections to let go of memory. */
    bool ending;      /* It closes the next time that it is attended to. */
    bool awaits_exit; /* Its socket is left for the process's exit to close. */
};

/* Both take the socket. */
void connection_open(struct server *server, int socket);
void connection_turn_away(int socket, shaderd_status status, const char *message);

/* One with no socket, for the client's outbox. NULL when out of memory. */
struct connection *connection_open_for_outbox(const struct connection *client);

/* Whether the daemon has the memory for a request of this size. */
bool connection_can_hold(struct connection *connection, size_t size_bytes);

/* Queues a response under `id`, and takes the cargo, which may be NULL. */
void connection_send(struct connection *connection, uint64_t id, Shaderd__Response *response,
                     const struct frame_cargo *cargo);

/* A NULL message stands for the status's own phrase. */
void connection_send_status(struct connection *connection, uint64_t id, shaderd_status status,
                            const char *message);

/* Says why, and ends the connection. */
void connection_reject(struct connection *connection, shaderd_status status, const char *message);

/* Sends what is queued now, without waiting for the connection's turn to end. */
void connection_flush(struct connection *connection);

/* Whether the client has sent more than the frame that is being served. */
bool connection_has_more(const struct connection *connection);

void connection_run_task(struct connection *connection, uint64_t id, void (*run)(struct task *),
                         void (*answer)(struct task *));

void connection_mark_due(struct connection *connection);
void connections_attend(struct server *server);

/* Ends the connections that sit on memory which others are waiting for, or on the daemon's exit. */
void connections_drop_stalled(struct server *server);

/* Ends those that wait for a compile. Their clients ask the next daemon. */
void connections_drop_waiting(struct server *server);

#endif
