#include "client/lib/local.h"

#include "client/lib/control.h"
#include "client/lib/exchange.h"
#include "client/lib/module.h"
#include "client/lib/recording.h"
#include "client/lib/result.h"
#include "client/lib/source/source.h"
#include "client/lib/wait.h"
#include "compiler/api/pool.h"
#include "proto/canonical.h"

bool local_is_allowed(const shaderd_client *client)
{
    return !(client->flags & SHADERD_DAEMON_ONLY);
}

bool local_expects_daemon(shaderd_client *client)
{
    const struct link *link = &client->link;
    if (link->presence == DAEMON_EXPECTED)
        return true;
    client_catch_up(client);
    uint64_t now_ns = monotonic_ns();
    if (link->socket < 0 && !calls_need_daemon(&client->calls) && now_ns >= link->next_probe_ns) {
        errand_set_hello(&client->probe);
        errand_start(client, &client->probe, (struct call){.deadline_ns = NEVER});
    }
    client_advance(client);
    return link->presence == DAEMON_EXPECTED;
}

/* ---- Handing over ---- */

static shaderd_status on_outbox_taken(shaderd_client *client, struct reply *reply, void *unused)
{
    (void)reply, (void)unused;
    client->outbox_serial = client->link.serial;
    outbox_close_descriptor(&client->outbox);
    return SHADERD_OK;
}

/* The outbox can be written to at once, and is read when the offer arrives. */
static void offer_outbox(shaderd_client *client)
{
    if (!outbox_open(&client->outbox))
        return;
    struct errand *offer = &client->offer;
    offer->empty = (Shaderd__Empty)SHADERD__EMPTY__INIT;
    offer->request = (Shaderd__Request)SHADERD__REQUEST__INIT;
    offer->request.body_case = SHADERD__REQUEST__BODY_OUTBOX;
    offer->request.outbox = &offer->empty;
    if (errand_start(client, offer,
                     (struct call){.deadline_ns = NEVER,
                                   .descriptor = &client->outbox.descriptor,
                                   .on_reply = on_outbox_taken}))
        client_advance(client);
}

/* Lets go of an outbox that no daemon reads. */
static void check_outbox(shaderd_client *client)
{
    if (!client->outbox.memory)
        return;
    if (client->offer.unfinished && outbox_was_closed(&client->outbox))
        client_catch_up(client);
    if (client->offer.unfinished)
        return;
    shaderd_status answer = client->offer.result.status;
    if (answer != SHADERD_OK && answer != SHADERD_UNAVAILABLE)
        client->daemon_takes_outbox = false;
    if (answer != SHADERD_OK || client->outbox_serial != client->link.serial ||
        client->link.socket < 0 || outbox_was_closed(&client->outbox))
        outbox_finish(&client->outbox);
}

bool local_is_repeat(shaderd_client *client, const struct cache_query *query)
{
    check_outbox(client);
    if (!client->outbox.memory || !outbox_holds(&client->outbox, query->key))
        return false;
    exchange_announce_outbox(client, true);
    return true;
}

bool local_hand_over(shaderd_client *client, const struct cache_query *query,
                     shaderd_module *module)
{
    check_outbox(client);
    if (!client->outbox.memory && client->daemon_takes_outbox &&
        client->link.presence != DAEMON_ABSENT)
        offer_outbox(client);
    if (!client->outbox.memory || query->source_bytes == 0 ||
        !outbox_add(&client->outbox, query, module ? &module->binding : NULL))
        return false;
    if (client->outbox.wants_announcing)
        client_advance(client);
    return true;
}

/* ---- Compiling ---- */

/* From the canonical options, as the daemon does, so that both give the same bytes. */
shaderd_result local_compile(shaderd_client *client, const struct cache_query *query,
                             shaderd_module *module, uint64_t deadline_ns)
{
    struct options options;
    shaderd_status status = canonical_decode(query->options, query->options_bytes, &options);
    if (status != SHADERD_OK)
        return result_failure(status, NULL);
    struct pool_task task = {.code = query->source_bytes ? query->source : "",
                             .size_bytes = query->source_bytes,
                             .module = module_head(module),
                             .options = &options};
    shaderd_result result =
        source_is_bundle(task.code, task.size_bytes)
            ? source_compile_here(client, task.code, task.size_bytes, &options, deadline_ns)
            : pool_run(client->compiler, &task);
    canonical_finish(&options);
    if (module && module->is_source)
        source_result_unwrap(&module->folders, &result);
    recording_note(client->recording, query, &result);
    return result;
}
