/* The blocking compile calls. Each request takes the quickest way: the mapped cache, this thread,
 * or the daemon. What the daemon does not answer for want of being there ends up on this thread. */
#include "client/lib/compile.h"

#include <stdlib.h>
#include <string.h>

#include "client/lib/input.h"
#include "client/lib/local.h"
#include "client/lib/mapping.h"
#include "client/lib/module.h"
#include "client/lib/result.h"
#include "client/lib/wait.h"
#include "proto/source.h"

/* A batch's results go into slabs once this much has come before them. */
#define SLAB_AFTER_BYTES ((size_t)1 << 20)

/* While this thread compiles, it keeps the daemon supplied. */
#define COMPILES_PER_EXCHANGE 16

/* A module's effort is about the nanoseconds that a compile of its size usually takes. */
#define EFFORT_PER_BYTE 1u
#define EFFORT_PER_OPTIMIZED_BYTE 8u
#define WORST_NS_PER_EFFORT 30u

/* From these on, it pays to ask: for the daemon's threads, for its team cache, and so that the
 * compile's memory is not the program's. */
#define OFFLOADED_EFFORT 50000u
#define TEAM_CACHE_EFFORT 400000u
#define MAX_LOCAL_BYTES ((size_t)8 << 20)

struct batch {
    shaderd_client *client;
    const shaderd_request *requests;
    shaderd_result *results;
    size_t count, miss_count;
    uint64_t start_ns;
    uint32_t patience_ms;

    bool has_calls;
    size_t unfinished, code_bytes; /* Of the calls. */
    uint64_t effort;
    struct slab *slab;

    size_t local_count, local_bytes; /* Of the results that this thread made. */
    struct slab *local_slab;
};

enum way { WAY_HERE, WAY_DAEMON, WAY_NONE };

/* A result has no message until its request is answered. */
static bool is_answered(const shaderd_result *result)
{
    return result->message != NULL;
}

static void answer(const shaderd_request *request, shaderd_result value, shaderd_result *result)
{
    *result = value;
    result->user_data = request ? request->user_data : NULL;
}

/* A request that is refused is answered too, and so counts as CACHE_HIT. End *input afterwards. */
static inline enum cache_lookup look_up(shaderd_client *client, const shaderd_request *request,
                                        struct input *input, shaderd_result *result)
{
    shaderd_status status = input_init(input, client, request);
    if (status == SHADERD_OK)
        return input_look_up(input, client, result);
    answer(request, result_failure(status, input->complaint), result);
    return CACHE_HIT;
}

/* ---- Choosing the way ---- */

static uint64_t effort_of(const shaderd_request *request)
{
    uint64_t size_bytes =
        request->module ? module_head(request->module)->size_bytes : request->size_bytes;
    return size_bytes *
           (request->flags & SHADERD_OPTIMIZE ? EFFORT_PER_OPTIMIZED_BYTE : EFFORT_PER_BYTE);
}

static uint64_t deadline_of(const struct batch *batch, const shaderd_request *request)
{
    return client_deadline(batch->client, batch->start_ns, request->timeout_ms);
}

static bool is_offloaded(const struct batch *batch, const shaderd_request *request)
{
    return request->priority == SHADERD_PRIORITY_PREFETCH ||
           (batch->miss_count > 1 && effort_of(request) >= OFFLOADED_EFFORT);
}

/* Nothing stops a compile on this thread, but a wait for the daemon ends on time. */
static bool might_miss_deadline(const struct batch *batch, const shaderd_request *request)
{
    return batch->start_ns + effort_of(request) * WORST_NS_PER_EFFORT > deadline_of(batch, request);
}

static bool is_quicker_here(const struct batch *batch, const struct input *input)
{
    const shaderd_request *request = input->request;
    Shaderd__TeamCache team = batch->client->team_cache;
    bool team_may_have_it =
        team == SHADERD__TEAM_CACHE__TEAM_CACHE_ALWAYS ||
        (team == SHADERD__TEAM_CACHE__TEAM_CACHE_IF_QUICKER && request->flags & SHADERD_OPTIMIZE &&
         effort_of(request) >= TEAM_CACHE_EFFORT);
    return !team_may_have_it && !source_is_bundle(input->query.source, input->query.source_bytes) &&
           input->query.source_bytes <= MAX_LOCAL_BYTES && !is_offloaded(batch, request) &&
           !might_miss_deadline(batch, request);
}

/* Hands the request over if it is to be compiled here. */
static enum way choose_way(const struct batch *batch, const struct input *input,
                           enum cache_lookup lookup)
{
    shaderd_client *client = batch->client;
    const struct cache_query *query = &input->query;
    enum way asking = batch->patience_ms ? WAY_DAEMON : WAY_NONE;
    if (!local_is_allowed(client))
        return asking;
    if (!local_expects_daemon(client) || (asking == WAY_NONE && !client_has_other_build(client))) {
        local_hand_over(client, query, input->request->module);
        return WAY_HERE;
    }
    /* Only a live daemon's map can show a miss, and the query has that daemon's compiler. */
    bool stays_here = lookup == CACHE_MISS && query->compiler == client->own_key_seed &&
                      is_quicker_here(batch, input) && !local_is_repeat(client, query) &&
                      local_hand_over(client, query, input->request->module);
    return stays_here ? WAY_HERE : asking;
}

/* ---- Taking it ---- */

static uint64_t patience_end(const struct batch *batch)
{
    return batch->start_ns + batch->patience_ms * NS_PER_MS + batch->effort * WORST_NS_PER_EFFORT;
}

static bool start_call(struct batch *batch, const struct input *input, shaderd_result *result)
{
    const shaderd_request *request = input->request;
    struct call *call = input_to_call(input, deadline_of(batch, request));
    if (!call)
        return false;
    call->destination = result;
    call->unfinished = &batch->unfinished;
    call->slab = batch->code_bytes > SLAB_AFTER_BYTES ? &batch->slab : NULL;
    batch->code_bytes += call->size_bytes;
    batch->effort += effort_of(request);
    batch->has_calls = true;
    if (request->priority == SHADERD_PRIORITY_URGENT && !might_miss_deadline(batch, request) &&
        local_is_allowed(batch->client))
        call->patience_ns = patience_end(batch);
    return call_start(&batch->client->calls, call);
}

static void compile_here(struct batch *batch, const struct input *input, shaderd_result *result)
{
    const shaderd_request *request = input->request;
    shaderd_result made =
        local_compile(batch->client, &input->query, request->module, deadline_of(batch, request));
    /* The result of GLSL has more to it than its data. */
    bool is_plain = made.data && !source_is_bundle(input->query.source, input->query.source_bytes);
    void *room = is_plain && batch->local_bytes > SLAB_AFTER_BYTES
                     ? slab_allocate(&batch->local_slab, made.size_bytes)
                     : NULL;
    batch->local_bytes += made.size_bytes;
    if (room) {
        made.data = memcpy(room, made.data, made.size_bytes);
        made.release(made.owner);
        made.owner = batch->local_slab;
        made.release = slab_release;
    }
    answer(request, made, result);
}

/* Answers a request that missed the cache, or starts its call. */
static void dispatch(struct batch *batch, const struct input *input, enum cache_lookup lookup,
                     shaderd_result *result)
{
    shaderd_client *client = batch->client;
    const shaderd_request *request = input->request;
    client_lock(client);
    enum way way = choose_way(batch, input, lookup);
    bool started = way == WAY_DAEMON && start_call(batch, input, result);
    if (way == WAY_HERE && batch->local_count++ % COMPILES_PER_EXCHANGE == 0 &&
        batch->unfinished > 0) {
        client_catch_up(client);
        client_advance(client);
    }
    client_unlock(client);

    if (way == WAY_HERE)
        compile_here(batch, input, result);
    else if (!started)
        answer(request,
               result_failure(way == WAY_NONE ? SHADERD_BUSY : SHADERD_OUT_OF_MEMORY, NULL),
               result);
}

/* Waits for a fresh view of the cache, though never past any request's deadline. Returns whether
 * there may be one. */
static bool refresh_view(const struct batch *batch)
{
    shaderd_client *client = batch->client;
    uint64_t deadline_ns = batch->patience_ms ? NEVER : 0;
    for (size_t i = 0; i < batch->count; i++)
        deadline_ns = earlier(deadline_ns, deadline_of(batch, &batch->requests[i]));
    bool needs_daemon = client->flags & SHADERD_DAEMON_ONLY;

    client_lock(client);
    if (!batch->patience_ms)
        client_catch_up(client);
    bool asked = (needs_daemon || local_expects_daemon(client)) &&
                 mapping_refresh(client, batch->count,
                                 needs_daemon || !batch->patience_ms ? 0 : patience_end(batch));
    if (asked)
        client_wait_for_calls(client, &client->grant.unfinished, deadline_ns);
    client_unlock(client);
    return asked;
}

static void compile_without_daemon(struct batch *batch, const shaderd_request *request,
                                   shaderd_result *result)
{
    shaderd_client *client = batch->client;
    struct input input;
    if (input_init(&input, client, request) == SHADERD_OK && local_is_allowed(client)) {
        client_lock(client);
        local_hand_over(client, &input.query, request->module);
        client_unlock(client);
        shaderd_result_release(result);
        compile_here(batch, &input, result);
    }
    input_finish(&input);
}

static void finish_calls(struct batch *batch)
{
    if (!batch->has_calls)
        return;
    client_lock(batch->client);
    client_wait_for_calls(batch->client, &batch->unfinished, NEVER); /* Each has its deadline. */
    client_unlock(batch->client);
    slab_release(batch->slab);
    for (size_t i = 0; i < batch->count; i++)
        if (batch->results[i].status == SHADERD_UNAVAILABLE)
            compile_without_daemon(batch, &batch->requests[i], &batch->results[i]);
}

/* ---- One request ---- */

static void compile_miss(shaderd_client *client, struct input *input, enum cache_lookup lookup,
                         shaderd_result *result)
{
    struct batch batch = {.client = client,
                          .requests = input->request,
                          .results = result,
                          .count = 1,
                          .miss_count = 1,
                          .start_ns = monotonic_ns(),
                          .patience_ms = DEFAULT_PATIENCE_MS};
    if (cache_lookup_is_stale(lookup) && refresh_view(&batch))
        lookup = input_look_up(input, client, result);
    if (lookup != CACHE_HIT)
        dispatch(&batch, input, lookup, result);
    finish_calls(&batch);
}

shaderd_status shaderd_compile(shaderd_client *client, const shaderd_request *request,
                               shaderd_result *result)
{
    if (!result)
        return error_set(SHADERD_INVALID_ARGUMENT, "there is nowhere to put the result");
    struct input input;
    enum cache_lookup lookup = look_up(client, request, &input, result);
    if (lookup != CACHE_HIT)
        compile_miss(client, &input, lookup, result);
    input_finish(&input);
    return result->status;
}

/* ---- A batch ---- */

/* Returns whether the view of the cache is out of date. */
static bool answer_hits(struct batch *batch)
{
    bool is_stale = false;
    batch->miss_count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        if (is_answered(&batch->results[i]))
            continue;
        struct input input;
        enum cache_lookup lookup =
            look_up(batch->client, &batch->requests[i], &input, &batch->results[i]);
        input_finish(&input);
        batch->miss_count += lookup != CACHE_HIT;
        is_stale |= cache_lookup_is_stale(lookup);
    }
    return is_stale;
}

/* Once a request has a call, another thread may write its result. So each is visited only once:
 * with those that are offloaded, or afterwards with the rest. */
static void dispatch_misses(struct batch *batch, bool offloaded)
{
    for (size_t i = 0; i < batch->count; i++) {
        if (is_offloaded(batch, &batch->requests[i]) != offloaded ||
            is_answered(&batch->results[i]))
            continue;
        struct input input;
        enum cache_lookup lookup =
            look_up(batch->client, &batch->requests[i], &input, &batch->results[i]);
        if (lookup != CACHE_HIT)
            dispatch(batch, &input, lookup, &batch->results[i]);
        input_finish(&input);
    }
}

void compile_batch_within(shaderd_client *client, const shaderd_request *requests, size_t count,
                          shaderd_result *results, uint32_t patience_ms)
{
    struct batch batch = {.client = client,
                          .requests = requests,
                          .results = results,
                          .count = count,
                          .patience_ms = patience_ms};
    for (size_t i = 0; i < count; i++)
        results[i].message = NULL;
    bool is_stale = answer_hits(&batch);
    if (batch.miss_count == 0)
        return;
    batch.start_ns = monotonic_ns();
    if (is_stale && refresh_view(&batch))
        answer_hits(&batch);
    dispatch_misses(&batch, true);
    dispatch_misses(&batch, false);
    finish_calls(&batch);
    slab_release(batch.local_slab);
}

shaderd_status shaderd_compile_batch(shaderd_client *client, const shaderd_request *requests,
                                     size_t count, shaderd_result *results)
{
    if (count > 0 && (!requests || !results))
        return error_set(SHADERD_INVALID_ARGUMENT, "the requests or the results are NULL");
    compile_batch_within(client, requests, count, results, DEFAULT_PATIENCE_MS);
    for (size_t i = 0; i < count; i++)
        if (results[i].status != SHADERD_OK)
            return results[i].status;
    return SHADERD_OK;
}
