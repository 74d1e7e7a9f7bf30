/* Running a job on a thread that belongs to someone else. */
#ifndef COMPILER_JOB_RUN_H
#define COMPILER_JOB_RUN_H

#include "compiler/job/job.h"

/* Begins the job, calls `steps` in the default floating-point mode, and returns the job's status.
 * `steps` may be called more than once: a module that nests too deeply for a small stack starts
 * again on a larger one, so the answer never depends on the thread. */
shaderd_status job_run(struct job *job, void (*steps)(void *context), void *context);

#endif
