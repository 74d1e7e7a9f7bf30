/* The calls that concern the daemon itself. */
#include <stdlib.h>
#include <string.h>

#include "client/lib/control.h"
#include "client/lib/mapping.h"
#include "client/lib/result.h"
#include "client/lib/wait.h"

/* For the requests whose body is Empty, which share their place in the message. */
static shaderd_status call_plain(shaderd_client *client, Shaderd__Request__BodyCase kind,
                                 reply_handler *on_reply, void *context)
{
    Shaderd__Empty empty = SHADERD__EMPTY__INIT;
    Shaderd__Request request = SHADERD__REQUEST__INIT;
    request.body_case = kind;
    request.stats = &empty;
    return client_call(client, &request, 0, on_reply, context);
}

shaderd_status shaderd_client_connect(shaderd_client *client)
{
    uint64_t start_ns = monotonic_ns();
    struct errand greeting;
    errand_set_hello(&greeting);
    bool can_do_without = client && !(client->flags & SHADERD_DAEMON_ONLY) &&
                          client->timeout_ms > GREETING_PATIENCE_MS;
    shaderd_status status = client_call(client, &greeting.request,
                                        can_do_without ? GREETING_PATIENCE_MS : 0, NULL, NULL);
    if (status != SHADERD_OK && status != SHADERD_TIMED_OUT)
        return status;

    client_lock(client);
    if (status == SHADERD_TIMED_OUT)
        client_link_mark_silent(&client->link);
    else if (mapping_refresh(client, SIZE_MAX, 0))
        client_wait_for_calls(client, &client->grant.unfinished,
                              client_deadline(client, start_ns, 0));
    client_unlock(client);
    return status;
}

shaderd_status shaderd_client_status(shaderd_client *client)
{
    if (!client)
        return error_set(SHADERD_INVALID_ARGUMENT, "the client is NULL");
    client_lock(client);
    shaderd_status status = client->link.presence == DAEMON_EXPECTED
                                ? SHADERD_OK
                                : error_set(SHADERD_UNAVAILABLE, "%s", client->link.absence);
    client_unlock(client);
    return status;
}

/* A daemon of another version may lack a name, which then reads as 0 or "". */
static uint64_t counter_named(const Shaderd__Stats *stats, const char *name)
{
    for (size_t i = 0; i < stats->n_counters; i++)
        if (strcmp(stats->counters[i]->key, name) == 0)
            return stats->counters[i]->value;
    return 0;
}

static const char *label_named(const Shaderd__Stats *stats, const char *name)
{
    for (size_t i = 0; i < stats->n_labels; i++)
        if (strcmp(stats->labels[i]->key, name) == 0)
            return stats->labels[i]->value;
    return "";
}

static shaderd_status take_stats(shaderd_client *client, struct reply *reply, void *out)
{
    (void)client;
    const Shaderd__Response *response = reply->response;
    if (response->body_case != SHADERD__RESPONSE__BODY_STATS)
        return SHADERD_PROTOCOL_ERROR;
    const Shaderd__Stats *body = response->stats;
#define LABEL_BYTES(name, meaning) +strlen(label_named(body, #name)) + 1
    shaderd_stats *stats = malloc(sizeof *stats SHADERD_LABEL_LIST(LABEL_BYTES));
    if (!stats)
        return SHADERD_OUT_OF_MEMORY;

    char *text = (char *)(stats + 1);
#define TAKE_LABEL(name, meaning)                                                                  \
    stats->name = text;                                                                            \
    text = stpcpy(text, label_named(body, #name)) + 1;
#define TAKE_COUNTER(name, meaning) stats->name = counter_named(body, #name);
    SHADERD_LABEL_LIST(TAKE_LABEL)
    SHADERD_COUNTER_LIST(TAKE_COUNTER)
    *(shaderd_stats **)out = stats;
    return SHADERD_OK;
}

shaderd_status shaderd_stats_read(shaderd_client *client, shaderd_stats **out)
{
    if (!out)
        return error_set(SHADERD_INVALID_ARGUMENT, "there is nowhere to put the statistics");
    *out = NULL;
    return call_plain(client, SHADERD__REQUEST__BODY_STATS, take_stats, out);
}

void shaderd_stats_free(shaderd_stats *stats)
{
    free(stats);
}

shaderd_status shaderd_cache_clear(shaderd_client *client)
{
    return call_plain(client, SHADERD__REQUEST__BODY_CLEAR, NULL, NULL);
}

shaderd_status shaderd_daemon_stop(shaderd_client *client)
{
    return call_plain(client, SHADERD__REQUEST__BODY_STOP, NULL, NULL);
}
