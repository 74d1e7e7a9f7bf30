/* The daemon's own counts. They belong to the loop's thread. */
#ifndef DAEMON_STATS_H
#define DAEMON_STATS_H

#include "shaderd/stats.h"

struct connection;
struct server;

/* Sixteen buckets to each power of two, so that a percentile is at most a sixteenth too high. */
struct histogram {
    uint64_t buckets[64 * 16];
    uint64_t count, max;
};

void histogram_add(struct histogram *histogram, uint64_t value);
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);

/* Adds what the store and the scheduler know to the server's counts. */
void stats_collect(struct server *server, shaderd_stats *out);

void stats_reply(struct connection *connection, uint64_t id);

#endif
