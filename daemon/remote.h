/* Puts the team cache between a flight's creation and its place in the scheduler. With no team
 * cache configured, each of these does nothing. */
#ifndef DAEMON_REMOTE_H
#define DAEMON_REMOTE_H

#include "daemon/flights.h"
#include "shaderd/stats.h"

/* Returns false when out of memory. */
bool remote_start(struct server *server);

/* Runs the loop for as long as the last uploads take. No flight may be left. */
void remote_drain(struct server *server);

/* Returns whether the flight is being fetched, in which case flight_resume() follows. */
bool remote_fetch(struct server *server, struct flight *flight);

/* Takes a flight that was compiled successfully. */
void remote_offer(struct server *server, const struct flight *flight);

void remote_collect_stats(const struct server *server, shaderd_stats *out);

#endif
