/* The blocking compile calls: the mapped cache first, then the daemon for what is left. */
#include <stdlib.h>

#include "client/lib/client.h"
#include "client/lib/input.h"
#include "client/lib/result.h"

/* A batch's results go into slabs once this much code has come before them. */
#define SLAB_AFTER_BYTES ((size_t)1 << 20)

/* A result has no message until its request is answered. */
static bool is_answered(const shaderd_result *result)
{
    return result->message != NULL;
}

static void refuse(const shaderd_request *request, shaderd_status status, const char *complaint,
                   shaderd_result *result)
{
    *result = result_failure(status, complaint);
    result->user_data = request ? request->user_data : NULL;
}

/* A request that is refused is answered too, and so counts as CACHE_HIT. */
static enum cache_lookup answer_locally(shaderd_client *client, const shaderd_request *request,
                                        shaderd_result *result)
{
    struct input input;
    enum cache_lookup lookup = CACHE_HIT;
    shaderd_status status = input_init(&input, client, request);
    if (status != SHADERD_OK)
        refuse(request, status, input.complaint, result);
    else if ((lookup = input_look_up(&input, client, result)) != CACHE_HIT)
        result->message = NULL;
    input_finish(&input);
    return lookup;
}

struct batch {
    shaderd_client *client;
    const shaderd_request *requests;
    shaderd_result *results;
    size_t count;
    uint64_t start_ns;
    size_t unfinished, code_bytes; /* Of the calls. */
    struct slab *slab;
};

/* Waits for a fresh view of the cache, though never past any request's deadline, and looks again.
 */
static void retry_with_grant(const struct batch *batch)
{
    shaderd_client *client = batch->client;
    uint64_t deadline_ns = NEVER;
    for (size_t i = 0; i < batch->count; i++) {
        uint64_t own_ns = client_deadline(client, batch->start_ns, batch->requests[i].timeout_ms);
        deadline_ns = own_ns < deadline_ns ? own_ns : deadline_ns;
    }

    client_lock(client);
    bool asked = mapping_refresh(client, batch->count);
    if (asked)
        client_wait_for_calls(client, &client->grants_unfinished, deadline_ns);
    client_unlock(client);

    for (size_t i = 0; asked && i < batch->count; i++)
        if (!is_answered(&batch->results[i]))
            answer_locally(client, &batch->requests[i], &batch->results[i]);
}

static void start_call(struct batch *batch, size_t index)
{
    shaderd_client *client = batch->client;
    const shaderd_request *request = &batch->requests[index];
    struct input input;
    struct call *call = NULL;
    if (input_init(&input, client, request) == SHADERD_OK)
        call = input_to_call(&input, client_deadline(client, batch->start_ns, request->timeout_ms));
    input_finish(&input);
    if (call) {
        call->destination = &batch->results[index];
        call->unfinished = &batch->unfinished;
        call->slab = batch->code_bytes > SLAB_AFTER_BYTES ? &batch->slab : NULL;
        batch->code_bytes += call->size_bytes;
    }
    if (!call || !call_start(client, call))
        refuse(request, SHADERD_OUT_OF_MEMORY, NULL, &batch->results[index]);
}

static void ask_daemon(struct batch batch, bool view_is_stale)
{
    batch.start_ns = monotonic_ns();
    if (view_is_stale && !(batch.client->flags & SHADERD_NO_MAPPING))
        retry_with_grant(&batch);

    client_lock(batch.client);
    for (size_t i = 0; i < batch.count; i++)
        if (!is_answered(&batch.results[i]))
            start_call(&batch, i);
    client_wait_for_calls(batch.client, &batch.unfinished, NEVER); /* Each has its own deadline. */
    client_unlock(batch.client);
    slab_release(batch.slab);
}

shaderd_status shaderd_compile(shaderd_client *client, const shaderd_request *request,
                               shaderd_result *result)
{
    if (!result)
        return error_set(SHADERD_INVALID_ARGUMENT, "there is nowhere to put the result");
    enum cache_lookup lookup = answer_locally(client, request, result);
    if (lookup != CACHE_HIT)
        ask_daemon(
            (struct batch){.client = client, .requests = request, .results = result, .count = 1},
            lookup != CACHE_MISS);
    return result->status;
}

shaderd_status shaderd_compile_batch(shaderd_client *client, const shaderd_request *requests,
                                     size_t count, shaderd_result *results)
{
    if (count > 0 && (!requests || !results))
        return error_set(SHADERD_INVALID_ARGUMENT, "the requests or the results are NULL");
    bool all_answered = true, view_is_stale = false;
    for (size_t i = 0; i < count; i++) {
        enum cache_lookup lookup = answer_locally(client, &requests[i], &results[i]);
        all_answered &= lookup == CACHE_HIT;
        view_is_stale |= lookup != CACHE_HIT && lookup != CACHE_MISS;
    }
    if (!all_answered)
        ask_daemon(
            (struct batch){
                .client = client, .requests = requests, .results = results, .count = count},
            view_is_stale);

    for (size_t i = 0; i < count; i++)
        if (results[i].status != SHADERD_OK)
            return results[i].status;
    return SHADERD_OK;
}
