/* What a worker thread does with a job: compile it, store the result and keep a copy to send. */
#ifndef SERVER_WORKER_H
#define SERVER_WORKER_H

#include <signal.h>

#include "daemon/server/jobs.h"

struct worker {
    struct server *server;
    struct compiler *compiler; /* NULL until it is needed. */
    stack_t earlier_signal_stack;
    char signal_stack[64 << 10]; /* So that a stack overflow can still be blamed on its module. */
};

/* On the worker's own thread. */
void worker_init(struct worker *worker, struct server *server);
void worker_finish(struct worker *worker);

void worker_run(struct worker *worker, struct job *job);

/* Gives back the memory of earlier jobs. */
void worker_trim(struct worker *worker);

/* Roughly what the job takes, as the size of a module that takes as long to translate. */
size_t worker_effort(const struct job *job);

#endif
