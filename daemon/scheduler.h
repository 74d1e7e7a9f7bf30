/* Decides which flight runs next, and runs it on a worker thread.
 *
 * What is queued is requests, not flights: each connection has a lane for each priority, and the
 * lanes of a priority take turns. So a flood fills only its own lane, and a flight that several
 * clients want starts when the first of their turns comes. Urgent lanes always go first, and have
 * one worker beyond the limit for when prefetches occupy the others. While every running compile is
 * a long one, a lane that has none of them gets a spare worker. */
#ifndef DAEMON_SCHEDULER_H
#define DAEMON_SCHEDULER_H

#include <pthread.h>

#include "daemon/flights.h"

enum priority { URGENT, PREFETCH, PRIORITY_COUNT };

struct lane {
    TAILQ_HEAD(, waiter) waiters;
    TAILQ_ENTRY(lane) in_rotation;
    enum priority priority;
    bool in_turn; /* It is in the rotation: it has waiters and is not held. */
    bool held;
};

struct scheduler {
    struct server *server;
    uv_async_t finished_signal;
    uv_timer_t overdue_timer;
    pthread_t *threads; /* Started as they are needed. */
    unsigned thread_count, limit;
    unsigned polite_limit; /* Of prefetches, while they give way. */
    _Atomic uint64_t polite_until_ns;
    bool has_news; /* Work may have become runnable since scheduler_dispatch(). */

    pthread_mutex_t lock; /* Guards the rest, and the lanes. */
    pthread_cond_t work_ready;
    TAILQ_HEAD(, lane) rotation[PRIORITY_COUNT];
    STAILQ_HEAD(flight_queue, flight) finished;
    LIST_HEAD(, flight) running_flights; /* Newest first. */
    size_t queued_count, finished_bytes;
    unsigned running[PRIORITY_COUNT];
    bool exiting;
};

/* All of these are for the loop's thread. */

bool scheduler_init(struct scheduler *scheduler, struct server *server, unsigned limit);
void scheduler_finish(struct scheduler *scheduler);

void lane_init(struct lane *lane, enum priority priority);

/* Has prefetches, and the writing of their results, give way for a while: more are likely to come.
 */
void scheduler_note_urgent(struct scheduler *scheduler);

/* Wakes no worker: call scheduler_dispatch() once a batch of requests is in. */
void scheduler_enqueue(struct scheduler *scheduler, struct lane *lane, struct waiter *waiter);
void scheduler_dispatch(struct scheduler *scheduler);

/* Takes the waiter out of its lane, if it is still there. */
void scheduler_withdraw(struct scheduler *scheduler, struct waiter *waiter);

/* A held lane starts no flight, so that results do not pile up for a client that is not reading. */
void scheduler_hold(struct scheduler *scheduler, struct lane *lane, bool held);

bool scheduler_has_started(struct scheduler *scheduler, const struct flight *flight);

#endif
