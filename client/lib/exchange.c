#include "client/lib/exchange.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/lib/dial.h"
#include "client/lib/module.h"
#include "client/lib/recording.h"
#include "client/lib/result.h"
#include "client/lib/source/source.h"

/* How much of each priority may be in flight. Together it is less than makes the daemon stop
 * reading, so a cancellation or an urgent request is never stuck in the socket behind prefetches.
 */
#define WINDOW_CALLS 500
#define WINDOW_BYTES ((size_t)24 << 20)

/* Once every worker has a few calls, more than this would only have the daemon touch fresh memory.
 */
#define AMPLE_BYTES ((size_t)1024 << 10)
#define AMPLE_CALLS_PER_WORKER 4

/* Enough for one system call. What is still in the queues can be overtaken or cancelled for free.
 */
#define MAX_UNSENT_BYTES (256u << 10)

/* After this many losses a call travels alone, so that it cannot take others down with it. */
#define SUSPECT_LOSSES 2

#define READS_PER_TURN 16

/* Only a daemon of another build can give that build's answers, so it is given longer. */
#define OTHER_BUILD_PATIENCE_NS (10 * NS_PER_SECOND)

/* ---- Sending ---- */

void exchange_announce_outbox(shaderd_client *client, bool at_once)
{
    Shaderd__Request request = SHADERD__REQUEST__INIT;
    request.id = UINT64_MAX;
    request.body_case = SHADERD__REQUEST__BODY_READ_OUTBOX;
    request.read_outbox = at_once;
    client_link_queue(&client->link, &request, NULL);
    client->outbox.wants_announcing = false;
}

static bool has_room(const struct link *link, const struct tally *in_flight)
{
    if (in_flight->count >= WINDOW_CALLS || in_flight->size_bytes >= WINDOW_BYTES)
        return false;
    return in_flight->size_bytes < AMPLE_BYTES ||
           in_flight->count <= (size_t)AMPLE_CALLS_PER_WORKER * link->workers;
}

static struct call *next_to_send(const shaderd_client *client)
{
    const struct calls *calls = &client->calls;
    struct call *call = call_queues_first(calls->waiting);
    if (!call || client->link.writer.held_bytes >= MAX_UNSENT_BYTES)
        return NULL;
    if (TAILQ_EMPTY(&calls->sent))
        return call;
    if (call->losses >= SUSPECT_LOSSES || TAILQ_FIRST(&calls->sent)->losses >= SUSPECT_LOSSES)
        return NULL;
    return has_room(&client->link, &calls->in_flight[call->priority]) ? call : NULL;
}

static void on_code_sent(void *owner)
{
    ((struct call *)owner)->in_writer = false;
}

/* Returns whether the code must go along: it has no handle, or the daemon lacks the handle. */
static bool choose_handle(struct link *link, struct call *call)
{
    shaderd_module *module = call->module;
    if (!module || module->size_bytes == 0)
        return true;
    bool fresh = module->connection != link->serial;
    if (fresh) {
        module->connection = link->serial;
        module->handle = ++link->last_handle;
    }
    call->handle = module->handle;
    return fresh;
}

static void send_compile(shaderd_client *client, struct call *call, uint64_t now_ns)
{
    struct frame_cargo cargo = {0};
    if (choose_handle(&client->link, call) && call->size_bytes > 0) {
        cargo = (struct frame_cargo){.payload = call->code,
                                     .payload_bytes = call->size_bytes,
                                     .release = on_code_sent,
                                     .owner = call};
        call->in_writer = true;
    }

    /* The daemon gets the deadline too, since the caller may not come back to cancel. */
    Shaderd__Compile compile = SHADERD__COMPILE__INIT;
    compile.form_case = SHADERD__COMPILE__FORM_CANONICAL_OPTIONS;
    compile.canonical_options = (ProtobufCBinaryData){call->options_bytes, call->options};
    compile.handle = call->handle;
    compile.priority = (Shaderd__Priority)call->priority;
    if (call->deadline_ns > now_ns)
        compile.timeout_ms = (uint32_t)((call->deadline_ns - now_ns + NS_PER_MS - 1) / NS_PER_MS);

    Shaderd__Request request = SHADERD__REQUEST__INIT;
    request.id = call->ticket;
    request.body_case = SHADERD__REQUEST__BODY_COMPILE;
    request.compile = &compile;
    if (frame_writer_add(&client->link.writer, &request.base, &cargo))
        call_mark_sent(&client->calls, call, cargo.payload_bytes + call->options_bytes);
    else
        call_fail(&client->calls, call, SHADERD_OUT_OF_MEMORY, NULL);
}

static void send_control(shaderd_client *client, struct call *call)
{
    call->message->id = call->ticket;
    int copy = call->descriptor ? fcntl(*call->descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    client_link_queue(&client->link, call->message,
                      &(struct frame_cargo){.descriptors = &copy, .descriptor_count = copy >= 0});
    call_mark_sent(&client->calls, call, 0);
}

void exchange_send(shaderd_client *client, uint64_t now_ns)
{
    struct link *link = &client->link;
    while (link->socket >= 0) {
        for (struct call *call; (call = next_to_send(client));) {
            if (call->message)
                send_control(client, call);
            else
                send_compile(client, call, now_ns);
        }
        if (client->outbox.wants_announcing)
            exchange_announce_outbox(client, false);
        if (frame_writer_flush(&link->writer, link->socket) != 0) {
            /* The daemon's last answers, or its reason for hanging up, are still to be read. */
            shutdown(link->socket, SHUT_RDWR);
            while (link->socket >= 0)
                exchange_receive(client);
        } else if (!frame_writer_is_empty(&link->writer) || !next_to_send(client)) {
            return;
        }
    }
}

/* ---- Receiving ---- */

static void run_out_of_memory(shaderd_client *client)
{
    frame_writer_finish(&client->link.writer);
    calls_fail_all(&client->calls, SHADERD_OUT_OF_MEMORY, NULL);
    dial_lose(client);
}

static void take_welcome(shaderd_client *client, const Shaderd__Welcome *welcome)
{
    client->front_end_identity = 0;
    client->key_seed = key_seed(welcome->compiler);
    client->daemon_takes_outbox = welcome->outbox_layout == OUTBOX_LAYOUT;
    client->daemon_knows_bundles = welcome->knows_bundles;
    client->team_cache = welcome->team_cache;
    client->link.workers = welcome->workers;
    client->link.welcomed = true;
    client->link.setbacks = 0;
    client->link.back_off_ns = client->link.starting_until_ns = 0;
}

/* A daemon from before an upgrade may still be running, and takes GLSL for bad SPIR-V. */
static void do_without_daemon(shaderd_client *client, struct call *call)
{
    if (call->can_strand)
        call_strand(&client->calls, call);
    else
        call_fail(&client->calls, call, SHADERD_UNAVAILABLE,
                  "the running daemon is too old to compile GLSL; `shaderctl stop` ends it");
}

static void take_result(shaderd_client *client, struct call *call,
                        const Shaderd__Response *response, const struct frame *frame)
{
    shaderd_result result = {.origin = (shaderd_origin)response->origin,
                             .size_bytes = frame->payload_bytes,
                             .message = ""};
    void *room =
        call->slab && frame->payload ? slab_allocate(call->slab, frame->payload_bytes) : NULL;
    if (room) {
        result.data = memcpy(room, frame->payload, frame->payload_bytes);
        result.owner = *call->slab;
        result.release = slab_release;
    } else {
        result.data = result.owner = frame_reader_keep_payload(&client->link.reader, frame);
        result.release = free;
    }
    if (result.data && call->module && call->module->is_source) {
        source_result_unwrap(&call->module->folders, &result);
        if (source_result_report(&result))
            client->front_end_identity = source_result_report(&result)->front_end;
    } else if (!result.data) {
        result = result_failure(SHADERD_OUT_OF_MEMORY, NULL);
    }
    struct cache_query query = {.source = call->code,
                                .source_bytes = call->size_bytes,
                                .options = call->options,
                                .options_bytes = call->options_bytes};
    recording_note(client->recording, &query, &result);
    call_complete(&client->calls, call, result);
}

static void take_control_reply(shaderd_client *client, struct call *call, struct reply *reply)
{
    call->acknowledged = call->message->body_case == SHADERD__REQUEST__BODY_STOP;
    if (call->acknowledged)
        return;
    shaderd_status status =
        call->on_reply ? call->on_reply(client, reply, call->context) : SHADERD_OK;
    call_complete(&client->calls, call, result_failure(status, NULL));
}

/* Returns what is wrong with the connection, or NULL. */
static const char *take_response(shaderd_client *client, struct reply *reply,
                                 const struct frame *frame)
{
    const Shaderd__Response *response = reply->response;
    if (response->id == 0 && response->status != SHADERD__STATUS__STATUS_OK)
        return response->message;
    if (response->body_case == SHADERD__RESPONSE__BODY_WELCOME)
        take_welcome(client, response->welcome);
    client->link.presence = DAEMON_EXPECTED;

    struct call *call = call_find(&client->calls, response->id);
    if (!call || call_is_stranded(&client->calls, call))
        return NULL; /* It was taken back. */
    if (call->queue != &client->calls.sent || call->in_writer)
        return "the daemon answered a request that it had not been sent";

    if (response->status == SHADERD__STATUS__STATUS_UNKNOWN_HANDLE && call->module) {
        if (call->module->handle == call->handle)
            call->module->connection = 0;
        call_requeue(&client->calls, call);
    } else if (!client->daemon_knows_bundles && source_is_bundle(call->code, call->size_bytes)) {
        do_without_daemon(client, call);
    } else if (response->status != SHADERD__STATUS__STATUS_OK) {
        call_fail(&client->calls, call, (shaderd_status)response->status, response->message);
    } else if (call->message) {
        take_control_reply(client, call, reply);
    } else if (call->discards_data) {
        call_complete(&client->calls, call,
                      (shaderd_result){.origin = (shaderd_origin)response->origin, .message = ""});
    } else {
        take_result(client, call, response, frame);
    }
    return NULL;
}

static const char *take_reply(shaderd_client *client, const Shaderd__Response *response,
                              const struct frame *frame)
{
    struct reply reply;
    reply.response = response;
    frame_descriptors_take(&client->link.descriptors, response->descriptor_count,
                           &reply.descriptors);
    const char *complaint = take_response(client, &reply, frame);
    frame_descriptors_close(&reply.descriptors);
    return complaint;
}

static void take_frames(shaderd_client *client)
{
    static const char garbled[] =
        "what is listening on the socket does not speak shaderd's protocol";
    struct link *link = &client->link;
    struct frame frame;
    enum frame_state state;
    while ((state = frame_reader_peek(&link->reader, &frame)) == FRAME_READY) {
        struct wire_arena arena;
        const Shaderd__Response *response =
            wire_unpack(&arena, &shaderd__response__descriptor, &frame);
        const char *complaint = response ? take_reply(client, response, &frame) : garbled;
        if (complaint)
            dial_give_up(client, complaint);
        else
            frame_reader_consume(&link->reader, &frame);
        wire_arena_finish(&arena);
    }
    if (state == FRAME_TOO_LARGE)
        dial_give_up(client, garbled);
}

void exchange_receive(shaderd_client *client)
{
    struct link *link = &client->link;
    bool drained = false;
    for (int reads = 0; link->socket >= 0 && !drained && reads < READS_PER_TURN; reads++) {
        ssize_t got = frame_reader_fill(&link->reader, link->socket, &drained);
        if (got > 0)
            take_frames(client);
        else if (got == -ENOMEM)
            run_out_of_memory(client);
        else if (got != -EAGAIN)
            dial_lose(client);
    }
}

/* ---- Ending early ---- */

static void take_back(shaderd_client *client, struct call *call)
{
    /* A frame cannot be taken back, since part of it may have gone. */
    if (call->in_writer && !frame_writer_detach(&client->link.writer, call)) {
        call->losses = client->link.setbacks = 0;
        dial_lose(client);
    }
    if (call->queue == &client->calls.sent && !call->message) {
        Shaderd__Empty empty = SHADERD__EMPTY__INIT;
        Shaderd__Request request = SHADERD__REQUEST__INIT;
        request.id = call->ticket;
        request.body_case = SHADERD__REQUEST__BODY_CANCEL;
        request.cancel = &empty;
        client_link_queue(&client->link, &request, NULL);
    }
}

void exchange_abandon(shaderd_client *client, struct call *call, shaderd_status status)
{
    take_back(client, call);
    call_fail(&client->calls, call, status, NULL);
}

static uint64_t patience_end(const shaderd_client *client, const struct call *call)
{
    /* A daemon that has greeted us may have a long queue of what was submitted, and of GLSL, which
     * also costs 100 ms more here. */
    bool may_be_queued = call->can_strand || source_is_bundle(call->code, call->size_bytes);
    if (!call->patience_ns || (client->link.welcomed && may_be_queued))
        return NEVER;
    if (client_has_other_build(client))
        return call->patience_ns + OTHER_BUILD_PATIENCE_NS;
    return earlier(later(call->patience_ns, client->link.starting_until_ns), call->deadline_ns);
}

static void lose_patience(shaderd_client *client, struct call *call)
{
    client_link_mark_silent(&client->link);
    take_back(client, call);
    call_do_without(&client->calls, call, client->link.absence);
}

void exchange_expire(shaderd_client *client, uint64_t now_ns)
{
    struct calls *calls = &client->calls;
    if (now_ns < calls->next_deadline_ns)
        return;
    uint64_t earliest_ns = NEVER;
    for (uint32_t i = 0; i < calls->slot_count; i++) {
        struct call *call = calls->slots[i].call;
        if (!call)
            continue;
        uint64_t patience_ns = patience_end(client, call);
        if (patience_ns <= now_ns)
            lose_patience(client, call);
        else if (call->deadline_ns <= now_ns)
            exchange_abandon(client, call, SHADERD_TIMED_OUT);
        else
            earliest_ns = earlier(earliest_ns, earlier(patience_ns, call->deadline_ns));
    }
    calls->next_deadline_ns = earliest_ns;
}
