/* Compiles for a caller's own event loop. */
#include <stdlib.h>
#include <string.h>

#include "client/lib/exchange.h"
#include "client/lib/input.h"
#include "client/lib/local.h"
#include "client/lib/mapping.h"
#include "client/lib/module.h"
#include "client/lib/result.h"
#include "client/lib/wait.h"

/* With no daemon, a poll starts no further compile after this long. */
#define POLL_SLICE_NS (1 * NS_PER_MS)

/* A request that is answered already goes through a call as well, to get its ticket and its turn.
 */
static shaderd_status start(shaderd_client *client, struct input *input, shaderd_status refusal,
                            shaderd_ticket *ticket)
{
    shaderd_result result = {0};
    enum cache_lookup lookup = CACHE_HIT;
    if (refusal == SHADERD_OK) {
        lookup = input_look_up(input, client, &result);
    } else {
        result = result_failure(refusal, input->complaint);
        input->query.options = "";
        input->query.options_bytes = 0;
    }
    struct call *call =
        input_to_call(input, client_deadline(client, monotonic_ns(), input->request->timeout_ms));
    if (call && lookup != CACHE_HIT)
        call->can_strand = local_is_allowed(client);

    client_lock(client);
    bool strands = call && call->can_strand && !local_expects_daemon(client);
    if (call && call->can_strand && !client->link.welcomed)
        call->patience_ns = monotonic_ns() + GREETING_PATIENCE_MS * NS_PER_MS;
    if (!strands && cache_lookup_is_stale(lookup))
        mapping_refresh(client, 1, 0);
    bool started = call && call_start(&client->calls, call);
    if (started && ticket)
        *ticket = call->ticket;
    if (started && lookup == CACHE_HIT)
        call_complete(&client->calls, call, result);
    else if (started && strands)
        call_strand(&client->calls, call);
    else
        client_advance(client);
    client_unlock(client);

    if (started)
        return SHADERD_OK;
    shaderd_result_release(&result);
    return error_set_phrase(SHADERD_OUT_OF_MEMORY);
}

shaderd_status shaderd_submit(shaderd_client *client, const shaderd_request *request,
                              shaderd_ticket *ticket)
{
    struct input input;
    shaderd_status status = input_init(&input, client, request);
    if (status == SHADERD_INVALID_ARGUMENT)
        error_set(status, "%s", input.complaint);
    else
        status = start(client, &input, status, ticket);
    input_finish(&input);
    return status;
}

static bool has_nothing_to_wait_for(const void *subject)
{
    const struct calls *calls = subject;
    return calls_are_ready(calls) || calls->submitted_count == 0;
}

/* Lets go of the lock meanwhile. Another thread may then end the call and free its code, so this
 * works on a copy. */
static void compile_stranded(shaderd_client *client, struct call *call)
{
    shaderd_ticket ticket = call->ticket;
    uint64_t deadline_ns = call->deadline_ns;
    shaderd_module *module = call->module;
    size_t copied_bytes = module ? 0 : call->size_bytes;
    unsigned char *copy = malloc(copied_bytes + call->options_bytes);
    if (!copy) {
        call_fail(&client->calls, call, SHADERD_OUT_OF_MEMORY, NULL);
        return;
    }
    struct cache_query query = {
        .source = copied_bytes ? memcpy(copy, call->code, copied_bytes) : call->code,
        .source_bytes = call->size_bytes,
        .options = memcpy(copy + copied_bytes, call->options, call->options_bytes),
        .options_bytes = call->options_bytes};
    if (module)
        module->references++;
    local_hand_over(client, &query, module);

    client_unlock(client);
    shaderd_result result = local_compile(client, &query, module, deadline_ns);
    free(copy);
    client_lock(client);

    if (module)
        module_release(module);
    if ((call = call_find(&client->calls, ticket)))
        call_complete(&client->calls, call, result);
    else
        shaderd_result_release(&result);
}

static size_t collect(shaderd_client *client, shaderd_result *results, size_t capacity)
{
    struct calls *calls = &client->calls;
    size_t count = calls_collect(calls, results, capacity);
    uint64_t slice_end_ns = monotonic_ns() + POLL_SLICE_NS;
    for (struct call *call; count < capacity && (call = calls_take_stranded(calls));) {
        compile_stranded(client, call);
        count += calls_collect(calls, results + count, capacity - count);
        if (monotonic_ns() >= slice_end_ns)
            break;
    }
    calls->has_progress |= count > 0; /* Another thread may have been waiting for these. */
    return count;
}

size_t shaderd_poll(shaderd_client *client, shaderd_result *results, size_t capacity,
                    uint32_t timeout_ms)
{
    if (!client)
        return 0;
    client_lock(client);
    /* With nothing in flight the socket matters only in that it could keep the descriptor ready. */
    if (!TAILQ_EMPTY(&client->calls.sent) || client->watch.epoll >= 0)
        client_catch_up(client);
    client_wait(client, has_nothing_to_wait_for, &client->calls,
                monotonic_ns() + timeout_ms * NS_PER_MS);
    size_t count = collect(client, results, results ? capacity : 0);
    client_unlock(client);
    return count;
}

shaderd_status shaderd_poll_descriptor(shaderd_client *client, int *descriptor)
{
    if (!client || !descriptor)
        return error_set_phrase(SHADERD_INVALID_ARGUMENT);
    client_lock(client);
    shaderd_status status = client->watch.epoll >= 0 ? SHADERD_OK : watch_open(&client->watch);
    *descriptor = client->watch.epoll;
    client_unlock(client);
    return status;
}

void shaderd_cancel(shaderd_client *client, shaderd_ticket ticket)
{
    if (!client)
        return;
    client_lock(client);
    struct call *call = call_find(&client->calls, ticket);
    if (call && !call->unfinished) {
        exchange_abandon(client, call, SHADERD_CANCELLED);
        client_advance(client);
    }
    client_unlock(client);
}
