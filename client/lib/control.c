#include "client/lib/control.h"

#include <stdlib.h>

#include "client/lib/result.h"
#include "client/lib/wait.h"

#define FLUSH_TIMEOUT_MS 1000u

bool errand_start(shaderd_client *client, struct errand *errand, struct call settings)
{
    shaderd_result_release(&errand->result);
    errand->result = result_failure(SHADERD_OUT_OF_MEMORY, NULL);
    struct call *call = malloc(sizeof *call);
    if (!call)
        return false;
    *call = settings;
    call->destination = &errand->result;
    call->unfinished = &errand->unfinished;
    call->message = &errand->request;
    return call_start(&client->calls, call);
}

void errand_set_hello(struct errand *errand)
{
    errand->hello = (Shaderd__Hello)SHADERD__HELLO__INIT;
    errand->hello.version = PROTOCOL_VERSION;
    errand->request = (Shaderd__Request)SHADERD__REQUEST__INIT;
    errand->request.body_case = SHADERD__REQUEST__BODY_HELLO;
    errand->request.hello = &errand->hello;
}

static void run_errand(shaderd_client *client, struct errand *errand, struct call settings)
{
    client_lock(client);
    if (errand_start(client, errand, settings))
        client_wait_for_calls(client, &errand->unfinished, NEVER);
    client_unlock(client);
}

/* It may fail, since the request that follows finds out what is wrong. */
static void flush(shaderd_client *client, uint64_t latest_ns)
{
    struct errand errand = {.request = SHADERD__REQUEST__INIT, .empty = SHADERD__EMPTY__INIT};
    errand.request.body_case = SHADERD__REQUEST__BODY_FLUSH;
    errand.request.flush = &errand.empty;
    uint64_t deadline_ns = client_deadline(client, monotonic_ns(), FLUSH_TIMEOUT_MS);
    run_errand(client, &errand,
               (struct call){.deadline_ns = deadline_ns < latest_ns ? deadline_ns : latest_ns});
    shaderd_result_release(&errand.result);
}

shaderd_status client_call(shaderd_client *client, Shaderd__Request *message, uint32_t timeout_ms,
                           reply_handler *on_reply, void *context)
{
    if (!client)
        return error_set(SHADERD_INVALID_ARGUMENT, "the client is NULL");
    uint64_t start_ns = monotonic_ns(), deadline_ns = client_deadline(client, start_ns, timeout_ms);
    if (message->body_case != SHADERD__REQUEST__BODY_HELLO)
        flush(client, start_ns + (deadline_ns - start_ns) / 2);

    struct errand errand = {.request = *message};
    run_errand(client, &errand,
               (struct call){.deadline_ns = deadline_ns, .on_reply = on_reply, .context = context});
    if (errand.result.status != SHADERD_OK)
        error_set(errand.result.status, "%s", errand.result.message);
    shaderd_result_release(&errand.result);
    return errand.result.status;
}
