/* Getting the cache's descriptors from the daemon, for mapped hits. */
#include <stdlib.h>

#include "client/lib/client.h"

/* Mapping costs more than this many hits over the socket, so a process that asks once, for no more
 * than that, is better off without. */
#define REQUESTS_WORTH_MAPPING 4

static shaderd_status attach(shaderd_client *client, struct reply *reply, void *unused)
{
    (void)unused;
    const Shaderd__Response *response = reply->response;
    if (response->body_case == SHADERD__RESPONSE__BODY_GRANT &&
        reply->descriptors.count == response->descriptor_count &&
        cache_reader_attach(client->reader, response->grant->manifest.data,
                            response->grant->manifest.len, reply->descriptors.items,
                            reply->descriptors.count))
        client->mapped = true;
    else
        client->unmappable_serial = client->link.serial;
    return SHADERD_OK;
}

bool mapping_refresh(shaderd_client *client, size_t request_count)
{
    bool is_worth_it = client->has_asked || request_count > REQUESTS_WORTH_MAPPING;
    client->has_asked = true;
    if (!is_worth_it || (client->flags & SHADERD_NO_MAPPING) ||
        (client->link.socket >= 0 && client->unmappable_serial == client->link.serial))
        return false;
    if (client->grants_unfinished > 0)
        return true;

    struct call *call = malloc(sizeof *call);
    if (!call)
        return false;
    shaderd_result_release(&client->grant_result);
    client->grant_body = (Shaderd__Map)SHADERD__MAP__INIT;
    client->grant_body.cursor = cache_reader_cursor(client->reader);
    client->grant_request = (Shaderd__Request)SHADERD__REQUEST__INIT;
    client->grant_request.body_case = SHADERD__REQUEST__BODY_MAP;
    client->grant_request.map = &client->grant_body;
    *call = (struct call){.deadline_ns = client_deadline(client, monotonic_ns(), 0),
                          .destination = &client->grant_result,
                          .unfinished = &client->grants_unfinished,
                          .message = &client->grant_request,
                          .on_reply = attach};
    return call_start(client, call);
}
