#include "daemon/flights.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "cache/query.h"
#include "daemon/connection.h"
#include "daemon/remote.h"
#include "daemon/server.h"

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

void flights_init(struct server *server)
{
    server->flights = (struct flights){.next_deadline_ms = NEVER};
    uv_timer_init(&server->loop, &server->flights.deadline_timer);
}

static struct flight_list *bucket_of(struct server *server, const struct cache_query *query)
{
    return &server->flights.buckets[query->key.low % FLIGHT_BUCKETS];
}

static bool same_query(const struct cache_query *a, const struct cache_query *b)
{
    return a->key.high == b->key.high &&
           cache_same_bytes(a->options, a->options_bytes, b->options, b->options_bytes) &&
           cache_same_bytes(a->source, a->source_bytes, b->source, b->source_bytes);
}

struct flight *flight_find(struct server *server, const struct cache_query *query)
{
    struct flight *flight;
    LIST_FOREACH(flight, bucket_of(server, query), in_bucket)
        if (!flight->stop && same_query(&flight->query, query))
            break;
    return flight;
}

struct flight *flight_create(struct server *server, struct source *source,
                             const struct cache_query *query)
{
    struct flight *flight = malloc(sizeof *flight + query->options_bytes);
    if (!flight)
        return NULL;
    *flight = (struct flight){.source = source_retain(source), .query = *query};
    TAILQ_INIT(&flight->waiters);
    flight->query.source = source->bytes;
    flight->query.source_memo = &source->memo;
    flight->query.options = memcpy(flight->options, query->options, query->options_bytes);
    struct flight_list *bucket = bucket_of(server, query);
    LIST_INSERT_HEAD(bucket, flight, in_bucket);
    server->flights.count++;
    flight->fetching = remote_fetch(server, flight);
    return flight;
}

static void flight_free(struct server *server, struct flight *flight)
{
    LIST_REMOVE(flight, in_bucket);
    server->flights.count--;
    source_release(flight->source);
    outcome_release(flight->outcome);
    free(flight);
}

/* A flight that has started is its worker's until the scheduler hands it back. */
static void free_flight_if_unwanted(struct server *server, struct flight *flight)
{
    if (!TAILQ_EMPTY(&flight->waiters) || flight->fetching)
        return;
    if (scheduler_has_started(&server->scheduler, flight))
        flight->stop = true;
    else
        flight_free(server, flight);
}

static void waiter_free(struct waiter *waiter)
{
    struct connection *connection = waiter->connection;
    scheduler_withdraw(&connection->server->scheduler, waiter);
    TAILQ_REMOVE(&waiter->flight->waiters, waiter, in_flight);
    TAILQ_REMOVE(&connection->waiters, waiter, in_connection);
    connection->waiter_count--;
    connection->waiter_bytes -= waiter->charged_bytes;
    free(waiter);
}

static void waiter_report(const struct waiter *waiter, shaderd_status status, const char *how,
                          const struct outcome *outcome)
{
    events_report(&(struct ending){waiter->connection, &waiter->flight->query, waiter->arrival,
                                   status, how, outcome ? outcome->bytes : NULL,
                                   outcome ? outcome->size_bytes : 0});
}

static void waiter_give_up(struct waiter *waiter, shaderd_status status)
{
    struct server *server = waiter->connection->server;
    struct flight *flight = waiter->flight;
    server->counts.cancelled++;
    waiter_report(waiter, status, NULL, NULL);
    connection_send_status(waiter->connection, waiter->id, status, NULL);
    waiter_free(waiter);
    free_flight_if_unwanted(server, flight);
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
    server->flights.next_deadline_ms = NEVER;
    watch_deadline(server, earliest_ms);
}

static void watch_deadline(struct server *server, uint64_t deadline_ms)
{
    if (deadline_ms >= server->flights.next_deadline_ms)
        return;
    server->flights.next_deadline_ms = deadline_ms;
    uv_timer_start(&server->flights.deadline_timer, on_deadline,
                   deadline_ms - uv_now(&server->loop), 0);
}

static void count_flight(struct server *server, const struct flight *flight);
static void answer_waiters(struct server *server, struct flight *flight, bool joined);

/* A result that the loop could not store without waiting. */
struct late_put {
    uv_work_t work;
    struct server *server;
    struct flight *flight;
};

static void put_on_pool(uv_work_t *work)
{
    const struct late_put *put = work->data;
    const struct outcome *outcome = put->flight->outcome;
    cache_store_put(put->server->store, &put->flight->query, outcome->bytes, outcome->size_bytes);
}

static void on_put(uv_work_t *work, int status)
{
    (void)status;
    struct late_put *put = work->data;
    answer_waiters(put->server, put->flight, true);
    flight_free(put->server, put->flight);
    free(put);
}

/* The client has its answer before the store gets the result. A repeat cannot come between, or else
 * finds the flight still there. */
static void deliver_at_once(struct connection *connection, struct flight *flight)
{
    struct server *server = connection->server;
    count_flight(server, flight);
    answer_waiters(server, flight, false);
    connection_flush(connection);

    const struct outcome *outcome = flight->outcome;
    bool is_done =
        flight->status != SHADERD_OK ||
        cache_store_try_put(server->store, &flight->query, outcome->bytes, outcome->size_bytes);
    struct late_put *put = is_done ? NULL : malloc(sizeof *put);
    if (!put) {
        flight_free(server, flight);
        return;
    }
    *put = (struct late_put){{.data = put}, server, flight};
    flight->fetching = true;
    uv_queue_work(&server->loop, &put->work, put_on_pool, on_put);
}

void flight_await(struct flight *flight, struct connection *connection, uint64_t id,
                  const Shaderd__Compile *request, struct arrival arrival, size_t charged_bytes)
{
    struct server *server = connection->server;
    struct waiter *waiter = malloc(sizeof *waiter);
    if (!waiter) {
        server->counts.errors++;
        connection_send_status(connection, id, SHADERD_OUT_OF_MEMORY, NULL);
        free_flight_if_unwanted(server, flight);
        return;
    }

    /* The loop's clock is rounded down, and a deadline must not come early. */
    uint64_t deadline_ms =
        request->timeout_ms ? uv_now(&server->loop) + request->timeout_ms + 1 : NEVER;
    *waiter = (struct waiter){.flight = flight,
                              .connection = connection,
                              .id = id,
                              .deadline_ms = deadline_ms,
                              .arrival = arrival,
                              .charged_bytes = charged_bytes};
    TAILQ_INSERT_TAIL(&flight->waiters, waiter, in_flight);
    TAILQ_INSERT_TAIL(&connection->waiters, waiter, in_connection);
    connection->waiter_count++;
    connection->waiter_bytes += charged_bytes;
    watch_deadline(server, deadline_ms);

    bool urgent = request->priority == SHADERD__PRIORITY__PRIORITY_URGENT;
    waiter->wanted_lane = &connection->lanes[urgent ? URGENT : PREFETCH];
    if (flight->fetching)
        return;
    if (urgent && shortcut_suits(waiter) && shortcut_run(&server->shortcut, flight))
        deliver_at_once(connection, flight);
    else
        scheduler_enqueue(&server->scheduler, waiter->wanted_lane, waiter);
}

void flight_resume(struct server *server, struct flight *flight, bool fetched)
{
    flight->fetching = false;
    flight->fetched = fetched;
    if (fetched) {
        flight_deliver(server, flight);
        return;
    }
    struct waiter *waiter;
    TAILQ_FOREACH(waiter, &flight->waiters, in_flight)
        scheduler_enqueue(&server->scheduler, waiter->wanted_lane, waiter);
    free_flight_if_unwanted(server, flight);
    scheduler_dispatch(&server->scheduler);
}

static void answer(struct server *server, const struct waiter *waiter, bool joined)
{
    struct outcome *outcome = waiter->flight->outcome;
    const char *how = waiter->flight->fetched ? "fetched" : "compiled";
    waiter_report(waiter, waiter->flight->status, joined ? "joined" : how, outcome);
    if (waiter->flight->status != SHADERD_OK) {
        server->counts.errors++;
        connection_send_status(waiter->connection, waiter->id, waiter->flight->status,
                               outcome ? outcome->bytes : NULL);
        return;
    }

    server->counts.hits += joined || waiter->flight->fetched;
    server->counts.joined += joined;
    Shaderd__Response response = SHADERD__RESPONSE__INIT;
    response.origin = joined ? SHADERD__ORIGIN__ORIGIN_CACHE : SHADERD__ORIGIN__ORIGIN_COMPILED;
    if (waiter->flight->fetched)
        response.origin = SHADERD__ORIGIN__ORIGIN_REMOTE;
    outcome->references++;
    struct frame_cargo cargo = {.payload = outcome->bytes,
                                .payload_bytes = outcome->size_bytes,
                                .release = outcome_release,
                                .owner = outcome};
    connection_send(waiter->connection, waiter->id, &response, &cargo);
}

static void count_give_ups(shaderd_stats *counts, const struct give_ups *give_ups)
{
    counts->give_ups_budget += give_ups->counts[GIVE_UP_BUDGET];
    counts->give_ups_nesting += give_ups->counts[GIVE_UP_NESTING];
    counts->give_ups_invalid += give_ups->counts[GIVE_UP_INVALID_INPUT];
    counts->give_ups_bug += give_ups->counts[GIVE_UP_BUG];
}

static void count_flight(struct server *server, const struct flight *flight)
{
    if (flight->fetched) {
        server->counts.remote_hits++;
    } else if (flight->status == SHADERD_OK) {
        remote_offer(server, flight);
        server->counts.compiles++;
        count_give_ups(&server->counts, &flight->give_ups);
        histogram_add(&server->compile_times, flight->compile_ns);
    }
}

static void answer_waiters(struct server *server, struct flight *flight, bool joined)
{
    for (; !TAILQ_EMPTY(&flight->waiters); joined = true) {
        answer(server, TAILQ_FIRST(&flight->waiters), joined);
        waiter_free(TAILQ_FIRST(&flight->waiters));
    }
}

void flight_deliver(struct server *server, struct flight *flight)
{
    count_flight(server, flight);
    answer_waiters(server, flight, false);
    flight_free(server, flight);
}

void flights_cancel(struct connection *connection, uint64_t id)
{
    struct waiter *waiter;
    TAILQ_FOREACH(waiter, &connection->waiters, in_connection)
        if (waiter->id == id)
            break;
    if (waiter)
        waiter_give_up(waiter, SHADERD_CANCELLED);
}

void flights_cancel_all(struct connection *connection)
{
    while (!TAILQ_EMPTY(&connection->waiters))
        waiter_give_up(TAILQ_FIRST(&connection->waiters), SHADERD_CANCELLED);
}
