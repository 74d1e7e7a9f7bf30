/* Every request but Compile, and the choice among them. */
#include "daemon/requests.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/message.h"
#include "compiler/compiler.h"
#include "daemon/compile_request.h"
#include "daemon/export.h"
#include "daemon/inheritance.h"
#include "daemon/listing.h"
#include "daemon/process.h"
#include "daemon/server.h"
#include "proto/outbox.h"

_Static_assert(CACHE_GRANT_MAX_DESCRIPTORS <= FRAME_MAX_DESCRIPTORS, "a grant is one frame");

static void identify(struct connection *connection, ProtobufCBinaryData name)
{
    struct program *program = &connection->program;
    struct process process;
    program->pid = process_at(connection->socket).pid;
    if (name.len > 0)
        snprintf(program->name, sizeof program->name, "%.*s", (int)name.len, name.data);
    else
        snprintf(program->name, sizeof program->name, "%s",
                 process_read(program->pid, &process) ? process.name : "?");
}

static void serve_hello(struct connection *connection, uint64_t id, const Shaderd__Hello *hello)
{
    if (hello->version != PROTOCOL_VERSION) {
        char message[MESSAGE_MAX_BYTES];
        message_format(message, "the client speaks protocol %u, but the daemon speaks protocol %u",
                       hello->version, PROTOCOL_VERSION);
        connection_reject(connection, SHADERD_PROTOCOL_ERROR, message);
        return;
    }
    if (hello->can_start && inheritance_is_better_from(connection->socket)) {
        server_stop(connection->server, "the arrival of a client that is less restricted");
        return;
    }
    if (!connection->greeted)
        identify(connection, hello->program);
    connection->greeted = true;
    Shaderd__Welcome welcome = SHADERD__WELCOME__INIT;
    welcome.version = PROTOCOL_VERSION;
    welcome.workers = connection->server->settings->jobs;
    welcome.compiler = (char *)compiler_identity();
    welcome.outbox_layout = OUTBOX_LAYOUT;
    welcome.knows_bundles = true;
    if (connection->server->team)
        welcome.team_cache = connection->server->settings->remote_always
                                 ? SHADERD__TEAM_CACHE__TEAM_CACHE_ALWAYS
                                 : SHADERD__TEAM_CACHE__TEAM_CACHE_IF_QUICKER;
    Shaderd__Response response = SHADERD__RESPONSE__INIT;
    response.body_case = SHADERD__RESPONSE__BODY_WELCOME;
    response.welcome = &welcome;
    connection_send(connection, id, &response, NULL);
}

static void serve_map(struct connection *connection, uint64_t id, const Shaderd__Map *map)
{
    if (process_at(connection->socket).uid != geteuid())
        cache_store_distrust_marks(connection->server->store);

    struct cache_grant grant;
    if (!cache_store_grant(connection->server->store, map->cursor, &grant)) {
        connection_send_status(connection, id, SHADERD_BUSY, "the cache cannot be mapped now");
        return;
    }
    Shaderd__Grant body = SHADERD__GRANT__INIT;
    body.manifest = (ProtobufCBinaryData){grant.manifest_bytes, grant.manifest};

    Shaderd__Response response = SHADERD__RESPONSE__INIT;
    response.body_case = SHADERD__RESPONSE__BODY_GRANT;
    response.grant = &body;

    /* The connection takes the descriptors, which leaves nothing of the grant to finish. */
    struct frame_cargo cargo = {.descriptors = grant.descriptors,
                                .descriptor_count = grant.descriptor_count};
    connection_send(connection, id, &response, &cargo);
}

static void clear_store(struct task *task)
{
    task->error = cache_store_clear(task->server->store);
}

static void answer_clear(struct task *task)
{
    int error = quarantine_clear(&task->server->quarantine);
    error = task->error ? task->error : error;
    char message[MESSAGE_MAX_BYTES];
    message_format(message, "cannot delete the cache's files in %s: %s",
                   task->server->settings->cache_dir, cache_strerror(error));
    connection_send_status(task->connection, task->id, error ? SHADERD_IO_ERROR : SHADERD_OK,
                           message);
}

static void serve_stop(struct connection *connection, uint64_t id)
{
    connection->awaits_exit = true;
    connection_send_status(connection, id, SHADERD_OK, NULL);
    server_stop(connection->server, "a client's request");
}

static void dispatch(struct connection *connection, const Shaderd__Request *request,
                     const struct frame *frame)
{
    switch (request->body_case) {
    case SHADERD__REQUEST__BODY_HELLO:
        serve_hello(connection, request->id, request->hello);
        break;
    case SHADERD__REQUEST__BODY_COMPILE:
        compile_request_serve(connection, request->id, request->compile, frame);
        break;
    case SHADERD__REQUEST__BODY_CANCEL:
        flights_cancel(connection, request->id);
        break;
    case SHADERD__REQUEST__BODY_CLOSE_HANDLE:
        handles_close(&connection->server->handles, &connection->handles, request->close_handle);
        break;
    case SHADERD__REQUEST__BODY_MAP:
        serve_map(connection, request->id, request->map);
        break;
    case SHADERD__REQUEST__BODY_STATS:
        stats_reply(connection, request->id);
        break;
    case SHADERD__REQUEST__BODY_CLEAR:
        connection_run_task(connection, request->id, clear_store, answer_clear);
        break;
    case SHADERD__REQUEST__BODY_STOP:
        serve_stop(connection, request->id);
        break;
    case SHADERD__REQUEST__BODY_EXPORT_PACK:
        export_serve(connection, request->id);
        break;
    case SHADERD__REQUEST__BODY_WATCH:
        events_serve_watch(connection, request->id);
        break;
    case SHADERD__REQUEST__BODY_LIST:
        listing_serve(connection, request->id);
        break;
    case SHADERD__REQUEST__BODY_OUTBOX:
        handover_serve_offer(connection, request->id);
        break;
    case SHADERD__REQUEST__BODY_READ_OUTBOX:
        handover_serve_read(connection, request->read_outbox);
        break;
    case SHADERD__REQUEST__BODY_FLUSH:
        handover_serve_flush(connection, request->id);
        break;
    default:
        connection_send_status(connection, request->id, SHADERD_PROTOCOL_ERROR,
                               "this daemon does not know the request");
    }
}

void request_serve(struct connection *connection, const struct frame *frame)
{
    struct wire_arena arena;
    const Shaderd__Request *request = wire_unpack(&arena, &shaderd__request__descriptor, frame);
    if (!request)
        connection_reject(connection, SHADERD_PROTOCOL_ERROR, "a message is not a Request");
    else if (request->body_case != SHADERD__REQUEST__BODY_HELLO && !connection->greeted)
        connection_reject(connection, SHADERD_PROTOCOL_ERROR, "the first request must be Hello");
    else if (request->body_case != SHADERD__REQUEST__BODY_HELLO && request->id == 0)
        connection_reject(connection, SHADERD_PROTOCOL_ERROR, "only Hello may have the id 0");
    else
        dispatch(connection, request, frame);
    wire_arena_finish(&arena);
}
