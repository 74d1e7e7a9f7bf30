/* Whatever needs the daemon becomes a call. A call waits in a queue, is sent when the link has room
 * for it, and goes back to its queue if the link breaks. */
#ifndef CLIENT_LIB_CALLS_H
#define CLIENT_LIB_CALLS_H

#include <sys/queue.h>

#include "base/clock.h"
#include "client/lib/slab.h"
#include "proto/wire.h"
#include "shaderd.h"

/* A response and its descriptors, which are closed afterwards unless a handler sets them to -1.
 * Some may have been lost on the way: compare their count with the response's. */
struct reply {
    const Shaderd__Response *response;
    struct frame_descriptors descriptors;
};

/* Takes what a control call wants from its successful response, with the client's lock held. */
typedef shaderd_status reply_handler(shaderd_client *client, struct reply *reply, void *context);

TAILQ_HEAD(call_queue, call);

struct call {
    TAILQ_ENTRY(call) in_queue;
    struct call_queue *queue;
    shaderd_ticket ticket; /* Also its id on the wire. */
    uint64_t deadline_ns;
    /* If not 0, the caller can do without the daemon, and from then on would rather. */
    uint64_t patience_ns;
    shaderd_priority priority;
    unsigned losses;    /* Connections that broke while it was in flight. */
    bool in_writer;     /* An unsent frame still points at its code. */
    bool acknowledged;  /* It is a Stop that the daemon took; it ends with the connection. */
    bool can_strand;    /* It was submitted, and with no daemon shaderd_poll() compiles it. */
    bool discards_data; /* Its result has a status and an origin, but no data. */
    size_t sent_bytes;

    /* Where a blocking call's result goes, and the count that its thread is waiting to see at 0.
     * With neither, the call was submitted, and keeps its result until it is polled. */
    shaderd_result *destination;
    size_t *unfinished;
    shaderd_result result;

    /* A control call has a message; a compile has the rest. */
    Shaderd__Request *message;
    const int *descriptor; /* NULL, or one of which a copy goes with the message. */
    reply_handler *on_reply;
    void *context;

    const void *code;
    size_t size_bytes;
    shaderd_module *module; /* Retained. */
    struct slab **slab;     /* Its batch's, or NULL. */
    uint64_t handle;
    size_t options_bytes;
    unsigned char options[];
};

struct calls {
    struct call_queue waiting[2], stranded[2]; /* By priority. */
    struct call_queue sent, compiling, finished;
    size_t unfinished_count, submitted_count;
    struct tally {
        size_t count, size_bytes;
    } in_flight[2];            /* What is in `sent`, by priority. */
    uint64_t next_deadline_ns; /* No call's deadline or patience ends earlier. */
    bool has_progress;         /* Threads that wait have not been told of the latest change. */

    /* A ticket is a serial number above an index into `slots`. */
    struct call_slot {
        struct call *call;
        uint32_t next_free;
    } * slots;
    uint32_t slot_count, first_free, serial;
};

void calls_init(struct calls *calls);

/* Frees every call, and answers none. */
void calls_finish(struct calls *calls);

/* Takes a call from malloc() with its request filled in. False, with the call freed, when out of
 * memory. */
bool call_start(struct calls *calls, struct call *call);

struct call *call_find(struct calls *calls, shaderd_ticket ticket);
void call_mark_sent(struct calls *calls, struct call *call, size_t size_bytes);

/* Puts a sent call back at the front of its queue. */
void call_requeue(struct calls *calls, struct call *call);

/* Leaves a submitted call for shaderd_poll() to compile. */
void call_strand(struct calls *calls, struct call *call);

/* For want of a daemon, strands the call if it allows that, and otherwise fails it. */
void call_do_without(struct calls *calls, struct call *call, const char *reason);

/* Moves the most urgent stranded call to `compiling`. NULL if there is none. */
struct call *calls_take_stranded(struct calls *calls);

/* These end the call, and take the result. A NULL message stands for the status's own phrase. */
void call_complete(struct calls *calls, struct call *call, shaderd_result result);
void call_fail(struct calls *calls, struct call *call, shaderd_status status, const char *message);

/* Fails the calls that need the daemon. SHADERD_UNAVAILABLE is as call_do_without(). */
void calls_fail_all(struct calls *calls, shaderd_status status, const char *message);

/* Moves up to `capacity` results of submitted calls out. */
size_t calls_collect(struct calls *calls, shaderd_result *results, size_t capacity);

static inline uint64_t earlier(uint64_t a_ns, uint64_t b_ns)
{
    return a_ns < b_ns ? a_ns : b_ns;
}

static inline uint64_t later(uint64_t a_ns, uint64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

static inline struct call *call_queues_first(const struct call_queue by_priority[2])
{
    struct call *urgent = TAILQ_FIRST(&by_priority[SHADERD_PRIORITY_URGENT]);
    return urgent ? urgent : TAILQ_FIRST(&by_priority[SHADERD_PRIORITY_PREFETCH]);
}

static inline bool call_is_stranded(const struct calls *calls, const struct call *call)
{
    return call->queue == &calls->stranded[call->priority] || call->queue == &calls->compiling;
}

static inline bool calls_need_daemon(const struct calls *calls)
{
    return call_queues_first(calls->waiting) || !TAILQ_EMPTY(&calls->sent);
}

/* Whether shaderd_poll() would have a result without waiting. */
static inline bool calls_are_ready(const struct calls *calls)
{
    return !TAILQ_EMPTY(&calls->finished) || call_queues_first(calls->stranded);
}

#endif
