/* What a worker thread does with a flight: compile it, store the result and keep a copy to send. */
#ifndef DAEMON_WORKER_H
#define DAEMON_WORKER_H

#include <signal.h>

#include "daemon/flights.h"

struct worker {
    struct server *server;
    struct compiler *compiler; /* NULL until it is needed. */
    stack_t earlier_signal_stack;
    char signal_stack[64 << 10]; /* So that a stack overflow can still be blamed on its module. */
};

/* On the worker's own thread. */
void worker_init(struct worker *worker, struct server *server);
void worker_finish(struct worker *worker);

/* Sets the flight's status and outcome. Ends soon, with SHADERD_CANCELLED, once *stop is true. */
void worker_compile(struct worker *worker, struct flight *flight, const atomic_bool *stop);

/* Compiles for as long as the flight is wanted, and stores the result. */
void worker_run(struct worker *worker, struct flight *flight);

/* Gives back the memory of earlier flights. */
void worker_trim(struct worker *worker);

/* Roughly what the flight takes, as the size of a module that takes as long to translate. */
size_t worker_effort(const struct flight *flight);

#endif
