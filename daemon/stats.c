#include "daemon/stats.h"

#include <unistd.h>

#include "base/message.h"
#include "compiler/compiler.h"
#include "daemon/connection.h"
#include "daemon/remote.h"
#include "daemon/server.h"

void histogram_add(struct histogram *histogram, uint64_t value)
{
    unsigned shift = value < 32 ? 0 : 59 - (unsigned)__builtin_clzll(value);
    histogram->buckets[shift * 16 + (value >> shift)]++;
    histogram->count++;
    if (value > histogram->max)
        histogram->max = value;
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
    uint64_t rank = (histogram->count * percent + 99) / 100;
    unsigned bucket = 0;
    for (uint64_t seen = 0; (seen += histogram->buckets[bucket]) < rank;)
        bucket++;
    unsigned shift = bucket < 32 ? 0 : bucket / 16 - 1;
    uint64_t top = ((uint64_t)(bucket - shift * 16 + 1) << shift) - 1;
    return top < histogram->max ? top : histogram->max;
}

void stats_collect(struct server *server, shaderd_stats *out)
{
    struct cache_stats cache;
    cache_store_stats(server->store, &cache);

    *out = server->counts;
    out->requests += cache.mapped_hits;
    out->hits += cache.mapped_hits;
    out->mapped_hits = cache.mapped_hits;
    out->entries = cache.entries;
    out->bytes = cache.bytes;
    out->capacity_bytes = cache.limit_bytes;
    out->evictions = cache.evictions;
    out->compile_p50_ns = histogram_percentile(&server->compile_times, 50);
    out->compile_p90_ns = histogram_percentile(&server->compile_times, 90);
    out->compile_p99_ns = histogram_percentile(&server->compile_times, 99);
    out->compile_max_ns = server->compile_times.max;
    out->prepares = server->prepared.prepare_count;
    out->connections = server->connection_count - server->handovers.count;
    out->queued = server->flights.count;
    out->workers = server->settings->jobs;
    out->uptime_ms = uv_now(&server->loop) - server->started_ms;
    out->pid = (uint64_t)getpid();
    out->compiler = compiler_identity();
    out->cache_dir = server->settings->cache_dir;
    out->damaged = cache.damaged;
    remote_collect_stats(server, out);
}

#define COUNTER_ENTRY(name, meaning)                                                               \
    &(Shaderd__Stats__CountersEntry){                                                              \
        PROTOBUF_C_MESSAGE_INIT(&shaderd__stats__counters_entry__descriptor), (char *)#name,       \
        stats.name},
#define LABEL_ENTRY(name, meaning)                                                                 \
    &(Shaderd__Stats__LabelsEntry){                                                                \
        PROTOBUF_C_MESSAGE_INIT(&shaderd__stats__labels_entry__descriptor), (char *)#name,         \
        (char *)stats.name},

void stats_reply(struct connection *connection, uint64_t id)
{
    shaderd_stats stats;
    stats_collect(connection->server, &stats);

    /* A path can be any bytes, but a protobuf string must be UTF-8. */
    char cache_dir[MESSAGE_MAX_BYTES];
    message_format(cache_dir, "%s", stats.cache_dir);
    stats.cache_dir = cache_dir;

    Shaderd__Stats__CountersEntry *counters[] = {SHADERD_COUNTER_LIST(COUNTER_ENTRY)};
    Shaderd__Stats__LabelsEntry *labels[] = {SHADERD_LABEL_LIST(LABEL_ENTRY)};
    Shaderd__Stats body = SHADERD__STATS__INIT;
    body.counters = counters;
    body.n_counters = sizeof counters / sizeof *counters;
    body.labels = labels;
    body.n_labels = sizeof labels / sizeof *labels;

    Shaderd__Response response = SHADERD__RESPONSE__INIT;
    response.body_case = SHADERD__RESPONSE__BODY_STATS;
    response.stats = &body;
    connection_send(connection, id, &response, NULL);
}
