/* Module handles. The library keeps the code, so it can send it to any daemon that lacks it. */
#include <stdlib.h>
#include <string.h>

#include "client/lib/client.h"
#include "client/lib/result.h"
#include "compiler/api/request.h"

static void close_module(shaderd_module *module)
{
    shaderd_client *client = module->client;
    client_lock(client);
    module_release(module);
    client_advance(client);
    client_unlock(client);
}

shaderd_status shaderd_module_open(shaderd_client *client, const void *code, size_t size_bytes,
                                   shaderd_module **out)
{
    if (!client || !out)
        return error_set_phrase(SHADERD_INVALID_ARGUMENT);
    *out = NULL;
    const char *complaint;
    shaderd_status status = request_check_code(code, size_bytes, &complaint);
    if (status != SHADERD_OK)
        return error_set(status, "%s", complaint);

    shaderd_module *module = malloc(sizeof *module + size_bytes);
    if (!module)
        return error_set_phrase(SHADERD_OUT_OF_MEMORY);
    *module = (shaderd_module){.head = {close_module, client, module->code, size_bytes, {NULL}},
                               .client = client,
                               .size_bytes = size_bytes,
                               .references = 1};
    if (size_bytes > 0)
        memcpy(module->code, code, size_bytes);
    module->hash = hash_bytes(module->code, size_bytes);
    *out = module;
    return SHADERD_OK;
}

void module_release(shaderd_module *module)
{
    if (--module->references > 0)
        return;
    if (module->connection == module->client->link.serial) {
        Shaderd__Request request = SHADERD__REQUEST__INIT;
        request.id = module->handle;
        request.body_case = SHADERD__REQUEST__BODY_CLOSE_HANDLE;
        request.close_handle = module->handle;
        client_link_notify(module->client, &request);
    }
    module_head_finish(&module->head);
    free(module);
}
