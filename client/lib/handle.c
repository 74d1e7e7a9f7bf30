/* Opening and closing module handles. */
#include <stdlib.h>
#include <string.h>

#include "client/lib/module.h"
#include "client/lib/result.h"
#include "client/lib/wait.h"
#include "compiler/api/request.h"

static void close_module(shaderd_module *module)
{
    shaderd_client *client = module->client;
    client_lock(client);
    module_release(module);
    client_advance(client);
    client_unlock(client);
}

shaderd_module *module_allocate(shaderd_client *client, size_t size_bytes)
{
    shaderd_module *module = malloc(sizeof *module + size_bytes);
    if (!module)
        return NULL;
    *module = (shaderd_module){.head = {.close = close_module,
                                        .client = client,
                                        .code = module->code,
                                        .size_bytes = size_bytes},
                               .client = client,
                               .size_bytes = size_bytes,
                               .references = 1};
    return module;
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

    shaderd_module *module = module_allocate(client, size_bytes);
    if (!module)
        return error_set_phrase(SHADERD_OUT_OF_MEMORY);
    if (size_bytes > 0)
        memcpy(module->code, code, size_bytes);
    module->hash = hash_bytes(module->code, size_bytes);
    *out = module;
    return SHADERD_OK;
}
