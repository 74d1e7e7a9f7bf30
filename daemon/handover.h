/* Reading clients' outboxes (proto/outbox.h). Each is served as a connection of its own, which has
 * no socket and outlives the client's: its records become prefetches whose replies go nowhere. */
#ifndef DAEMON_HANDOVER_H
#define DAEMON_HANDOVER_H

#include <stdbool.h>
#include <sys/queue.h>
#include <uv.h>

struct connection;
struct handover;
struct server;

struct handovers {
    LIST_HEAD(, handover) all;
    LIST_HEAD(, flush) flushes;
    size_t count, flush_count;
    uv_timer_t tick;
    uv_idle_t next_turn;
};

void handovers_init(struct server *server);

/* The requests of a client: Outbox, ReadOutbox and Flush. */
void handover_serve_offer(struct connection *client, uint64_t id);
void handover_serve_read(struct connection *client, bool at_once);
void handover_serve_flush(struct connection *client, uint64_t id);

/* Serves some records. Returns false once there will be no more, and all are finished. */
bool handover_attend(struct handover *handover);

/* For every connection that closes, a client's or an outbox's. */
void handovers_forget(struct connection *connection);

#endif
