/* Puts the team cache between a job's creation and its place in the scheduler. With no team cache
 * configured, each of these does nothing. */
#ifndef SERVER_REMOTE_H
#define SERVER_REMOTE_H

#include "daemon/server/jobs.h"
#include "proto/public/stats.h"

/* Returns false when out of memory. */
bool remote_start(struct server *server);

/* Runs the loop for as long as the last uploads take. No job may be left. */
void remote_drain(struct server *server);

/* Returns whether the job is being fetched, in which case job_resume() follows. */
bool remote_fetch(struct server *server, struct job *job);

/* Takes a job that was compiled successfully. */
void remote_offer(struct server *server, const struct job *job);

void remote_collect_stats(const struct server *server, shaderd_stats *out);

#endif
