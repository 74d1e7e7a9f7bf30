/* What the daemon counts. Part of shaderd.h. */
#ifndef SHADERD_STATS_H
#define SHADERD_STATS_H

#include <stdint.h>

/* Name and meaning. Counts run from the daemon's start. New ones go at the end. */
#define SHADERD_COUNTER_LIST(X)                                                                    \
    X(requests, "compile requests, mapped hits included")                                          \
    X(hits, "requests answered without a compile of their own")                                    \
    X(mapped_hits, "hits that clients took from the mapped cache")                                 \
    X(joined, "hits that shared a compile already under way")                                      \
    X(compiles, "compiles that succeeded")                                                         \
    X(errors, "requests that were refused or failed")                                              \
    X(cancelled, "requests that were cancelled or missed their deadline")                          \
    X(entries, "results in the cache")                                                             \
    X(bytes, "size of the cache")                                                                  \
    X(capacity_bytes, "largest size of the cache")                                                 \
    X(evictions, "results dropped to make room")                                                   \
    X(compile_p50_ns, "median compile time")                                                       \
    X(compile_p90_ns, "90th percentile of compile times")                                          \
    X(compile_p99_ns, "99th percentile of compile times")                                          \
    X(compile_max_ns, "longest compile time")                                                      \
    X(prepares, "times that a module was prepared for its variants")                               \
    X(connections, "clients connected now")                                                        \
    X(queued, "compiles waiting or running now")                                                   \
    X(workers, "most compiles that run at once")                                                   \
    X(uptime_ms, "time since the daemon started")                                                  \
    X(pid, "the daemon's process id")                                                              \
    X(remote_hits, "results taken from the team cache")                                            \
    X(remote_misses, "results that the team cache lacked")                                         \
    X(remote_rejected, "values from the team cache that failed their checks")                      \
    X(remote_timeouts, "requests that stopped waiting for the team cache")                         \
    X(remote_skipped, "compiles for which the team cache was not asked")                           \
    X(remote_uploads, "results given to the team cache")                                           \
    X(remote_uploads_dropped, "results that could not be given to it")                             \
    X(remote_uploads_waiting, "results on their way to it now")                                    \
    X(remote_round_trip_ns, "its measured round trip")                                             \
    X(damaged, "damaged parts of the cache that were dropped")                                     \
    X(in_process, "requests that clients compiled themselves and handed over")                     \
    X(give_ups_budget, "functions left unoptimized, being past the optimizer's budget")            \
    X(give_ups_nesting, "functions left unoptimized, since inlining would nest them too deep")     \
    X(give_ups_invalid, "functions left unoptimized, being invalid SPIR-V")                        \
    X(give_ups_bug, "functions left unoptimized by a bug in shaderd")

#define SHADERD_LABEL_LIST(X)                                                                      \
    X(compiler, "the compiler's identity")                                                         \
    X(cache_dir, "the cache's folder")                                                             \
    X(remote_state, "state of the team cache")

typedef struct shaderd_stats {
#define SHADERD_LABEL_FIELD(name, meaning) const char *name;
    SHADERD_LABEL_LIST(SHADERD_LABEL_FIELD) /* Never NULL. */
#undef SHADERD_LABEL_FIELD
#define SHADERD_COUNTER_FIELD(name, meaning) uint64_t name;
    SHADERD_COUNTER_LIST(SHADERD_COUNTER_FIELD)
#undef SHADERD_COUNTER_FIELD
} shaderd_stats;

#endif
