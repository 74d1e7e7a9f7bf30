#include "daemon/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/message.h"
#include "daemon/log.h"
#include "daemon/requests.h"
#include "daemon/server.h"
#include "shaderd/compile.h"

/* Past any of these a connection is not read from, so that its client's writes block. */
#define MAX_WAITERS 1024
#define MAX_WAITER_BYTES ((size_t)64 << 20)
#define MAX_UNSENT_BYTES ((size_t)4 << 20)

/* What all connections together may hold. Each may always hold the allowance, so that small
 * requests go through whatever others do. */
#define MEMORY_BUDGET_BYTES ((size_t)256 << 20)
#define ALLOWANCE_BYTES ((size_t)64 << 10)

#define STALL_MS 2000
#define READS_PER_TURN 4

void connection_mark_due(struct connection *connection)
{
    if (!connection->due)
        TAILQ_INSERT_TAIL(&connection->server->due, connection, in_due);
    connection->due = true;
}

static void end(struct connection *connection)
{
    connection->ending = true;
    connection_mark_due(connection);
}

/* ---- Sending ---- */

void connection_send(struct connection *connection, uint64_t id, Shaderd__Response *response,
                     const struct frame_cargo *cargo)
{
    connection_mark_due(connection);
    if (connection->handover) {
        if (cargo && cargo->release)
            cargo->release(cargo->owner);
        return;
    }
    if (frame_writer_is_empty(&connection->writer))
        connection->last_write_ms = uv_now(&connection->server->loop);
    response->id = id;
    response->descriptor_count = cargo ? (uint32_t)cargo->descriptor_count : 0;
    if (!frame_writer_add(&connection->writer, &response->base, cargo))
        end(connection); /* The client must not wait for an answer that will never come. */
}

static Shaderd__Response status_response(shaderd_status status, const char *message)
{
    Shaderd__Response response = SHADERD__RESPONSE__INIT;
    response.status = (Shaderd__Status)status;
    if (status != SHADERD_OK)
        response.message = (char *)(message ? message : status_phrase(status));
    return response;
}

void connection_send_status(struct connection *connection, uint64_t id, shaderd_status status,
                            const char *message)
{
    Shaderd__Response response = status_response(status, message);
    connection_send(connection, id, &response, NULL);
}

void connection_reject(struct connection *connection, shaderd_status status, const char *message)
{
    connection_send_status(connection, 0, status, message);
    end(connection);
}

void connection_turn_away(int socket, shaderd_status status, const char *message)
{
    Shaderd__Response response = status_response(status, message);
    struct frame_writer writer = {0};
    frame_writer_add(&writer, &response.base, NULL);
    frame_writer_flush(&writer, socket);
    frame_writer_finish(&writer);
    close(socket);
}

void connection_flush(struct connection *connection)
{
    size_t before = connection->writer.held_bytes - connection->writer.first_sent_bytes;
    if (frame_writer_flush(&connection->writer, connection->socket) != 0)
        connection->ending = true;
    if (connection->writer.held_bytes - connection->writer.first_sent_bytes != before)
        connection->last_write_ms = uv_now(&connection->server->loop);
}

/* ---- Back-pressure ---- */

static void account(struct connection *connection)
{
    size_t held_bytes =
        connection->admitted_bytes + connection->waiter_bytes + connection->writer.held_bytes;
    connection->server->held_bytes += held_bytes - connection->held_bytes;
    connection->held_bytes = held_bytes;
}

static bool is_backlogged(const struct connection *connection)
{
    bool memory_short = connection->server->held_bytes > MEMORY_BUDGET_BYTES;
    return connection->writer.held_bytes > (memory_short ? ALLOWANCE_BYTES : MAX_UNSENT_BYTES) ||
           connection->writer.held_descriptors > 0;
}

static bool takes_requests(const struct connection *connection)
{
    return !connection->ending && !connection->task_running && !connection->server->stopping &&
           !is_backlogged(connection) && connection->waiter_count < MAX_WAITERS &&
           connection->waiter_bytes < MAX_WAITER_BYTES;
}

bool connection_can_hold(struct connection *connection, size_t size_bytes)
{
    account(connection);
    return connection->server->held_bytes + size_bytes <= MEMORY_BUDGET_BYTES ||
           connection->held_bytes + size_bytes <= ALLOWANCE_BYTES;
}

/* Reserves room for all of a frame at once, so that half-read frames cannot block each other. */
static bool admit(struct connection *connection, const struct frame *frame)
{
    struct server *server = connection->server;
    size_t size_bytes = frame->message_bytes + frame->payload_bytes;
    if (connection->admitted_bytes > 0 || size_bytes == 0)
        return true;
    if (!connection_can_hold(connection, size_bytes)) {
        connection->starved = true;
        server->starved_at_bytes = server->held_bytes;
        return false;
    }
    connection->admitted_bytes = size_bytes;
    connection->admitted_ms = uv_now(&server->loop);
    return true;
}

static void retry_starved(struct server *server)
{
    if (server->held_bytes >= server->starved_at_bytes)
        return;
    server->starved_at_bytes = 0;
    struct connection *connection;
    TAILQ_FOREACH(connection, &server->connections, in_server)
        if (connection->starved)
            connection_mark_due(connection);
}

static bool is_stalled(const struct connection *connection)
{
    uint64_t now_ms = uv_now(&connection->server->loop);
    if (!frame_writer_is_empty(&connection->writer) &&
        now_ms - connection->last_write_ms > STALL_MS)
        return true;
    return connection->admitted_bytes > 0 && takes_requests(connection) &&
           now_ms - connection->admitted_ms > STALL_MS;
}

void connections_drop_stalled(struct server *server)
{
    if (!server->stopping && server->starved_at_bytes == 0)
        return;
    struct connection *connection;
    TAILQ_FOREACH(connection, &server->connections, in_server) {
        if (!connection->ending && is_stalled(connection) &&
            (server->stopping || connection->held_bytes > ALLOWANCE_BYTES)) {
            log_line(LOG_NOTICE, "dropping a stalled client that holds %zu bytes",
                     connection->held_bytes);
            end(connection);
        }
    }
}

void connections_drop_waiting(struct server *server)
{
    struct connection *connection;
    TAILQ_FOREACH(connection, &server->connections, in_server)
        if (connection->waiter_count > 0)
            end(connection);
}

/* ---- Receiving ---- */

bool connection_has_more(const struct connection *connection)
{
    const struct frame_reader *reader = &connection->reader;
    return reader->end - reader->start > FRAME_HEADER_BYTES + connection->admitted_bytes;
}

static void receive(struct connection *connection)
{
    bool drained;
    ssize_t got = frame_reader_fill(&connection->reader, connection->socket, &drained);
    connection->readable = !drained;
    while (connection->descriptors.count > 1)
        close(connection->descriptors.items[--connection->descriptors.count]);
    if (got == -ENOMEM)
        connection_reject(connection, SHADERD_OUT_OF_MEMORY, NULL);
    else if (got <= 0 && got != -EAGAIN)
        connection->ending = true;
}

/* Reads a bounded amount, so that other connections get their turn. */
static void serve_requests(struct connection *connection)
{
    connection->starved = false;
    for (int reads = 0; takes_requests(connection);) {
        struct frame frame;
        enum frame_state state = frame_reader_peek(&connection->reader, &frame);
        if (state == FRAME_TOO_LARGE) {
            connection_reject(connection, SHADERD_LIMIT_EXCEEDED,
                              "a frame may hold a message of 512 KiB and a module of 64 MiB");
        } else if (!admit(connection, &frame)) {
            return;
        } else if (state == FRAME_READY) {
            request_serve(connection, &frame);
            frame_reader_consume(&connection->reader, &frame);
            connection->admitted_bytes = 0;
        } else if (connection->readable && reads++ < READS_PER_TURN) {
            receive(connection);
        } else {
            return;
        }
    }
}

/* ---- Tasks ---- */

static void on_task_run(uv_work_t *work)
{
    struct task *task = work->data;
    task->run(task);
}

static void on_task_done(uv_work_t *work, int status)
{
    (void)status;
    struct task *task = work->data;
    task->answer(task);
    task->connection->task_running = false;
    connection_mark_due(task->connection);
}

void connection_run_task(struct connection *connection, uint64_t id, void (*run)(struct task *),
                         void (*answer)(struct task *))
{
    struct task *task = &connection->task;
    *task = (struct task){.work.data = task,
                          .server = connection->server,
                          .connection = connection,
                          .id = id,
                          .run = run,
                          .answer = answer,
                          .descriptor = -1};
    connection->task_running = true;
    uv_queue_work(&connection->server->loop, &task->work, on_task_run, on_task_done);
}

/* ---- Life cycle ---- */

static void on_poll(uv_poll_t *poll, int status, int events)
{
    struct connection *connection = poll->data;
    if (events & UV_READABLE)
        connection->readable = true;
    else if (status < 0 || (events & UV_DISCONNECT))
        connection->ending = true;
    connection_mark_due(connection);
}

static bool poll_for(struct connection *connection, int events)
{
    if (events == connection->polled_events)
        return true;
    if (!connection->poll.data) {
        if (uv_poll_init(&connection->server->loop, &connection->poll, connection->socket) != 0)
            return false;
        connection->poll.data = connection;
    }
    connection->polled_events = events;
    return uv_poll_start(&connection->poll, events, on_poll) == 0;
}

static void on_closed(uv_handle_t *poll)
{
    free(poll->data);
}

static void close_connection(struct connection *connection)
{
    struct server *server = connection->server;
    events_forget(connection);
    handovers_forget(connection);
    flights_cancel_all(connection);
    handles_close_all(&server->handles, &connection->handles);
    frame_reader_finish(&connection->reader);
    frame_writer_finish(&connection->writer);
    server->held_bytes -= connection->held_bytes;
    TAILQ_REMOVE(&server->connections, connection, in_server);
    server->connection_count--;

    int socket = connection->awaits_exit ? -1 : connection->socket;
    if (connection->poll.data)
        uv_close((uv_handle_t *)&connection->poll, on_closed);
    else
        free(connection);
    if (socket >= 0)
        close(socket);
}

static void attend_outbox(struct connection *connection)
{
    bool goes_on = !connection->ending && handover_attend(connection->handover);
    account(connection);
    if (goes_on && !connection->ending)
        connection->due = false;
    else
        close_connection(connection);
}

static void attend(struct connection *connection)
{
    struct server *server = connection->server;
    bool was_backlogged;
    do {
        serve_requests(connection);
        was_backlogged = is_backlogged(connection);
        connection_flush(connection);
    } while (was_backlogged && takes_requests(connection));

    account(connection);
    for (int priority = 0; priority < PRIORITY_COUNT; priority++)
        scheduler_hold(&server->scheduler, &connection->lanes[priority], is_backlogged(connection));

    bool unsent = !frame_writer_is_empty(&connection->writer);
    if (server->stopping && !unsent && connection->waiter_count == 0)
        connection->ending = true;
    int events =
        (takes_requests(connection) && !connection->starved ? UV_READABLE : UV_DISCONNECT) |
        (unsent ? UV_WRITABLE : 0);
    if (!connection->ending && !poll_for(connection, events))
        connection->ending = true;

    if (!connection->ending) {
        connection->due = false;
    } else if (connection->task_running) {
        poll_for(connection, 0);
        connection->due = false;
    } else {
        close_connection(connection);
    }
}

void connections_attend(struct server *server)
{
    /* A connection stays marked while it is attended to, so that its replies do not queue it. */
    for (struct connection *connection; (connection = TAILQ_FIRST(&server->due));) {
        TAILQ_REMOVE(&server->due, connection, in_due);
        if (connection->handover)
            attend_outbox(connection);
        else
            attend(connection);
        scheduler_dispatch(&server->scheduler);
        if (TAILQ_EMPTY(&server->due))
            retry_starved(server);
    }
}

static struct connection *connection_create(struct server *server, int socket)
{
    struct connection *connection = malloc(sizeof *connection);
    if (!connection)
        return NULL;
    *connection = (struct connection){.server = server,
                                      .socket = socket,
                                      .readable = true,
                                      .reader.max_payload_bytes = SHADERD_MAX_MODULE_BYTES};
    connection->reader.descriptors = &connection->descriptors;
    TAILQ_INIT(&connection->waiters);
    for (int priority = 0; priority < PRIORITY_COUNT; priority++)
        lane_init(&connection->lanes[priority], priority);
    TAILQ_INSERT_TAIL(&server->connections, connection, in_server);
    server->connection_count++;
    connection_mark_due(connection);
    return connection;
}

void connection_open(struct server *server, int socket)
{
    if (!connection_create(server, socket))
        connection_turn_away(socket, SHADERD_OUT_OF_MEMORY, NULL);
}

struct connection *connection_open_for_outbox(const struct connection *client)
{
    struct connection *connection = connection_create(client->server, -1);
    if (connection)
        connection->program = client->program;
    return connection;
}
