#include "client/lib/module.h"

#include <stdlib.h>

#include "client/lib/client.h"

void module_release(shaderd_module *module)
{
    if (--module->references > 0)
        return;
    if (module->connection == module->client->link.serial) {
        Shaderd__Request request = SHADERD__REQUEST__INIT;
        request.id = module->handle;
        request.body_case = SHADERD__REQUEST__BODY_CLOSE_HANDLE;
        request.close_handle = module->handle;
        client_link_queue(&module->client->link, &request, NULL);
    }
    outbox_unbind(&module->client->outbox, &module->binding);
    module_head_finish(&module->head);
    folders_finish(&module->folders);
    free(module);
}
