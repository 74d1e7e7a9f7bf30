#include "daemon/server/jobs.h"

#include <stdlib.h>
#include <string.h>

#include "cache/query.h"
#include "daemon/server/connection.h"
#include "daemon/server/remote.h"
#include "daemon/server/server.h"
#include "proto/clock.h"

struct outcome *outcome_create(const void *bytes, size_t size_bytes)
{
    struct outcome *outcome = malloc(sizeof *outcome + size_bytes);
    if (outcome) {
        *outcome = (struct outcome){.references = 1, .size_bytes = size_bytes};
        memcpy(outcome->bytes, bytes, size_bytes);
    }
    return outcome;
}

static void outcome_release(void *owner)
{
    struct outcome *outcome = owner;
    if (outcome && --outcome->references == 0)
        free(outcome);
}

void jobs_init(struct server *server)
{
    server->jobs = (struct jobs){.next_deadline_ms = NEVER};
    uv_timer_init(&server->loop, &server->jobs.deadline_timer);
}

static struct job_list *bucket_of(struct server *server, const struct cache_query *query)
{
    return &server->jobs.buckets[query->key.low % JOB_BUCKETS];
}

static bool same_query(const struct cache_query *a, const struct cache_query *b)
{
    return a->key.high == b->key.high &&
           cache_same_bytes(a->options, a->options_bytes, b->options, b->options_bytes) &&
           cache_same_bytes(a->source, a->source_bytes, b->source, b->source_bytes);
}

struct job *job_find(struct server *server, const struct cache_query *query)
{
    struct job *job;
    LIST_FOREACH(job, bucket_of(server, query), in_bucket)
        if (same_query(&job->query, query))
            break;
    return job;
}

struct job *job_create(struct server *server, struct source *source,
                       const struct cache_query *query)
{
    struct job *job = malloc(sizeof *job + query->options_bytes);
    if (!job)
        return NULL;
    *job = (struct job){.source = source_retain(source), .query = *query};
    TAILQ_INIT(&job->waiters);
    job->query.source = source->bytes;
    job->query.source_memo = &source->memo;
    job->query.options = memcpy(job->options, query->options, query->options_bytes);
    struct job_list *bucket = bucket_of(server, query);
    LIST_INSERT_HEAD(bucket, job, in_bucket);
    server->jobs.count++;
    job->fetching = remote_fetch(server, job);
    return job;
}

static void job_free(struct server *server, struct job *job)
{
    LIST_REMOVE(job, in_bucket);
    server->jobs.count--;
    source_release(job->source);
    outcome_release(job->outcome);
    free(job);
}

/* A job that has started runs to its end even with nobody waiting, and its result is cached. */
static void free_job_if_unwanted(struct server *server, struct job *job)
{
    if (TAILQ_EMPTY(&job->waiters) && !job->fetching &&
        !scheduler_has_started(&server->scheduler, job))
        job_free(server, job);
}

static void waiter_free(struct waiter *waiter)
{
    struct connection *connection = waiter->connection;
    scheduler_withdraw(&connection->server->scheduler, waiter);
    TAILQ_REMOVE(&waiter->job->waiters, waiter, in_job);
    TAILQ_REMOVE(&connection->waiters, waiter, in_connection);
    connection->waiter_count--;
    connection->waiter_bytes -= waiter->charged_bytes;
    free(waiter);
}

static void waiter_give_up(struct waiter *waiter, shaderd_status status)
{
    struct server *server = waiter->connection->server;
    struct job *job = waiter->job;
    server->counts.cancelled++;
    connection_send_status(waiter->connection, waiter->id, status, NULL);
    waiter_free(waiter);
    free_job_if_unwanted(server, job);
}

static void watch_deadline(struct server *server, uint64_t deadline_ms);

static void on_deadline(uv_timer_t *timer)
{
    struct server *server = timer->loop->data;
    uint64_t now_ms = uv_now(timer->loop), earliest_ms = NEVER;
    struct connection *connection;
    TAILQ_FOREACH(connection, &server->connections, in_server) {
        for (struct waiter *waiter = TAILQ_FIRST(&connection->waiters), *next; waiter;
             waiter = next) {
            next = TAILQ_NEXT(waiter, in_connection);
            if (waiter->deadline_ms <= now_ms)
                waiter_give_up(waiter, SHADERD_TIMED_OUT);
            else if (waiter->deadline_ms < earliest_ms)
                earliest_ms = waiter->deadline_ms;
        }
    }
    server->jobs.next_deadline_ms = NEVER;
    watch_deadline(server, earliest_ms);
}

static void watch_deadline(struct server *server, uint64_t deadline_ms)
{
    if (deadline_ms >= server->jobs.next_deadline_ms)
        return;
    server->jobs.next_deadline_ms = deadline_ms;
    uv_timer_start(&server->jobs.deadline_timer, on_deadline, deadline_ms - uv_now(&server->loop),
                   0);
}

void job_await(struct job *job, struct connection *connection, uint64_t id,
               const Shaderd__Compile *request, size_t charged_bytes)
{
    struct server *server = connection->server;
    struct waiter *waiter = malloc(sizeof *waiter);
    if (!waiter) {
        server->counts.errors++;
        connection_send_status(connection, id, SHADERD_OUT_OF_MEMORY, NULL);
        free_job_if_unwanted(server, job);
        return;
    }

    /* The loop's clock is rounded down, and a deadline must not come early. */
    uint64_t deadline_ms =
        request->timeout_ms ? uv_now(&server->loop) + request->timeout_ms + 1 : NEVER;
    *waiter = (struct waiter){.job = job,
                              .connection = connection,
                              .id = id,
                              .deadline_ms = deadline_ms,
                              .charged_bytes = charged_bytes};
    TAILQ_INSERT_TAIL(&job->waiters, waiter, in_job);
    TAILQ_INSERT_TAIL(&connection->waiters, waiter, in_connection);
    connection->waiter_count++;
    connection->waiter_bytes += charged_bytes;
    watch_deadline(server, deadline_ms);

    bool urgent = request->priority == SHADERD__PRIORITY__PRIORITY_URGENT;
    waiter->wanted_lane = &connection->lanes[urgent ? URGENT : PREFETCH];
    if (!job->fetching)
        scheduler_enqueue(&server->scheduler, waiter->wanted_lane, waiter);
}

void job_resume(struct server *server, struct job *job, bool fetched)
{
    job->fetching = false;
    job->fetched = fetched;
    if (fetched) {
        job_deliver(server, job);
        return;
    }
    struct waiter *waiter;
    TAILQ_FOREACH(waiter, &job->waiters, in_job)
        scheduler_enqueue(&server->scheduler, waiter->wanted_lane, waiter);
    free_job_if_unwanted(server, job);
    scheduler_dispatch(&server->scheduler);
}

static void answer(struct server *server, const struct waiter *waiter, bool joined)
{
    struct outcome *outcome = waiter->job->outcome;
    if (waiter->job->status != SHADERD_OK) {
        server->counts.errors++;
        connection_send_status(waiter->connection, waiter->id, waiter->job->status,
                               outcome ? outcome->bytes : NULL);
        return;
    }

    server->counts.hits += joined || waiter->job->fetched;
    server->counts.joined += joined;
    Shaderd__Response response = SHADERD__RESPONSE__INIT;
    response.origin = joined ? SHADERD__ORIGIN__ORIGIN_CACHE : SHADERD__ORIGIN__ORIGIN_COMPILED;
    if (waiter->job->fetched)
        response.origin = SHADERD__ORIGIN__ORIGIN_REMOTE;
    outcome->references++;
    struct frame_cargo cargo = {.payload = outcome->bytes,
                                .payload_bytes = outcome->size_bytes,
                                .release = outcome_release,
                                .owner = outcome};
    connection_send(waiter->connection, waiter->id, &response, &cargo);
}

void job_deliver(struct server *server, struct job *job)
{
    if (job->fetched) {
        server->counts.remote_hits++;
    } else if (job->status == SHADERD_OK) {
        remote_offer(server, job);
        server->counts.compiles++;
        histogram_add(&server->compile_times, job->compile_ns);
    }
    for (bool joined = false; !TAILQ_EMPTY(&job->waiters); joined = true) {
        answer(server, TAILQ_FIRST(&job->waiters), joined);
        waiter_free(TAILQ_FIRST(&job->waiters));
    }
    job_free(server, job);
}

void jobs_cancel(struct connection *connection, uint64_t id)
{
    struct waiter *waiter;
    TAILQ_FOREACH(waiter, &connection->waiters, in_connection)
        if (waiter->id == id)
            break;
    if (waiter)
        waiter_give_up(waiter, SHADERD_CANCELLED);
}

void jobs_cancel_all(struct connection *connection)
{
    while (!TAILQ_EMPTY(&connection->waiters))
        waiter_give_up(TAILQ_FIRST(&connection->waiters), SHADERD_CANCELLED);
}
