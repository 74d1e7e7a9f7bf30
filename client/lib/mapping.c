#include "client/lib/mapping.h"

#include "client/lib/control.h"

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

bool mapping_refresh(shaderd_client *client, size_t request_count, uint64_t patience_ns)
{
    bool is_worth_it = client->has_asked || request_count > REQUESTS_WORTH_MAPPING;
    client->has_asked = true;
    if (!is_worth_it || (client->flags & SHADERD_NO_MAPPING) ||
        (client->link.socket >= 0 && client->unmappable_serial == client->link.serial))
        return false;
    struct errand *grant = &client->grant;
    if (grant->unfinished > 0)
        return true;

    grant->map = (Shaderd__Map)SHADERD__MAP__INIT;
    grant->map.cursor = cache_reader_cursor(client->reader);
    grant->request = (Shaderd__Request)SHADERD__REQUEST__INIT;
    grant->request.body_case = SHADERD__REQUEST__BODY_MAP;
    grant->request.map = &grant->map;
    return errand_start(client, grant,
                        (struct call){.deadline_ns = client_deadline(client, monotonic_ns(), 0),
                                      .patience_ns = patience_ns,
                                      .on_reply = attach});
}
