/* The team cache's state. Fetches and uploads each have a connection, so that no fetch waits behind
 * a large upload. */
#ifndef DAEMON_TEAM_STATE_H
#define DAEMON_TEAM_STATE_H

#include <sys/queue.h>

#include "base/clock.h"
#include "daemon/team/link.h"
#include "daemon/team/team.h"
#include "daemon/team/value.h"

/* Running averages, from which to tell whether asking pays. */
struct costs {
    double compile_ns_per_byte[TEAM_COST_CLASSES]; /* 0 until a compile of the class is seen. */
    double transfer_ns_per_byte; /* Of source, for receiving and checking a hit. */
    double round_trip_ns;        /* 0 until measured. */
};

struct fetches {
    struct link link;
    TAILQ_HEAD(, lookup) unsent; /* Waiting for the first connection. */
    TAILQ_HEAD(, lookup) sent;
    uv_timer_t deadline;
    uint64_t last_deadline_ms;
    uint64_t last_probe_ms;
    unsigned late_count; /* Of fetches in a row. */
    bool slow;
};

STAILQ_HEAD(upload_list, upload);

struct uploads {
    struct link link;
    struct upload_list waiting;
    struct upload_list batch; /* The thread pool's while `encoding`. */
    bool encoding;
    uv_work_t work;
    size_t queued_count; /* Waiting or in the batch. */
    size_t queued_bytes;
    size_t unconfirmed;
    uint64_t backoff_ms; /* Not 0 while the server refuses writes. */
    uint64_t paused_until_ms;
    uv_timer_t farewell;
};

enum trouble {
    TROUBLE_FETCH_LINK = 1 << 0,
    TROUBLE_UPLOAD_LINK = 1 << 1,
    TROUBLE_SLOW = 1 << 2,
    TROUBLE_WRITES = 1 << 3,
};

struct team {
    uv_loop_t *loop;
    const char *identity;
    bool always;
    bool stopping;
    cache_log_function *log;
    const struct team_address *address;
    struct costs costs;
    struct fetches fetches;
    struct uploads uploads;
    struct team_stats counts;

    unsigned troubles;
    bool complained; /* About the present troubles. */
    uint64_t quiet_until_ms;
};

/* team.c. An outage gets one line when it starts and one when it ends, whatever it breaks. */
void team_report_trouble(struct team *team, enum trouble trouble, const char *reason);
void team_report_relief(struct team *team, enum trouble trouble);

/* costs.c */
void costs_note_compile(struct costs *costs, unsigned cost_class, size_t source_bytes, uint64_t ns);
void costs_note_round_trip(struct costs *costs, uint64_t ns);
void costs_note_hit(struct costs *costs, size_t source_bytes, uint64_t ns);
double costs_compile_ns(const struct costs *costs, unsigned cost_class, size_t source_bytes);
double costs_fetch_ns(const struct costs *costs, size_t source_bytes);

/* fetch.c */
void fetches_init(struct team *team);
void fetches_stop(struct team *team);

/* upload.c */
void uploads_init(struct team *team);
void uploads_add(struct team *team, const struct cache_query *query, const void *result,
                 size_t result_bytes);
void uploads_stop(struct team *team);

#endif
