/* Compiles for a caller's own event loop. */
#include "client/lib/client.h"
#include "client/lib/input.h"
#include "client/lib/result.h"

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

    client_lock(client);
    if (lookup != CACHE_HIT && lookup != CACHE_MISS)
        mapping_refresh(client, 1);
    bool started = call && call_start(client, call);
    if (started && ticket)
        *ticket = call->ticket;
    if (started && lookup == CACHE_HIT)
        call_complete(client, call, result);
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
    return !TAILQ_EMPTY(&calls->finished) || calls->submitted_count == 0;
}

size_t shaderd_poll(shaderd_client *client, shaderd_result *results, size_t capacity,
                    uint32_t timeout_ms)
{
    if (!client)
        return 0;
    client_lock(client);
    /* With nothing in flight the socket matters only in that it could keep the descriptor ready. */
    if (!client->polling && (!TAILQ_EMPTY(&client->calls.sent) || client->watch.epoll >= 0))
        client_link_receive(client);
    client_wait(client, has_nothing_to_wait_for, &client->calls,
                monotonic_ns() + timeout_ms * NS_PER_MS);
    size_t count = calls_collect(&client->calls, results, results ? capacity : 0);
    client->has_progress |= count > 0; /* Another thread may have been waiting for these. */
    client_unlock(client);
    return count;
}

void shaderd_cancel(shaderd_client *client, shaderd_ticket ticket)
{
    if (!client)
        return;
    client_lock(client);
    struct call *call = call_find(&client->calls, ticket);
    if (call && !call->unfinished) {
        call_abandon(client, call, SHADERD_CANCELLED);
        client_advance(client);
    }
    client_unlock(client);
}
