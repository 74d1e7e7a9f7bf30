#include "client/layer/hooks.h"

#include <stdlib.h>
#include <string.h>

#include "client/layer/deferred.h"
#include "client/layer/modules.h"
#include "client/lib/compile.h"

/* What the application leaked goes too. */
static void device_free(struct device *device)
{
    deferred_finish(device);
    modules_finish(device);
    shaderd_client_free(device->client);
    session_leave(device->tally);
    layer_settings_finish(&device->settings);
    free(device);
}

static bool open_client(struct device *device)
{
    /* A daemon that is starting gets longer than one that is at work. */
    enum { CONNECT_TIMEOUT_MS = 1000 };
    struct layer_settings *settings = &device->settings;
    shaderd_config config = {
        .flags = settings->client_flags &
                 (SHADERD_NO_AUTOSTART | SHADERD_NO_MAPPING | SHADERD_NO_DAEMON),
        .timeout_ms = settings->timeout_ms ? settings->timeout_ms : CONNECT_TIMEOUT_MS};
    if (!settings->timeout_ms)
        settings->timeout_ms = DEFAULT_PATIENCE_MS;
    if (shaderd_client_create(&config, &device->client) != SHADERD_OK)
        return false;
    shaderd_client_connect(device->client);
    return true;
}

bool device_adopt(VkDevice handle, PFN_vkGetDeviceProcAddr next_lookup)
{
    struct device *device = malloc(sizeof *device);
    if (!device)
        return false;
    *device = (struct device){
        .handle = handle,
        .modules = HANDLE_MAP_INITIALIZER,
        .names_lock = PTHREAD_MUTEX_INITIALIZER,
        .deferred = HANDLE_MAP_INITIALIZER,
    };
#define LOOK_UP(name) device->next.name = (PFN_vk##name)next_lookup(handle, "vk" #name);
    DEVICE_CALL_LIST(LOOK_UP)
    device->next.GetDeviceProcAddr = next_lookup;

    device->tally = session_join();
    if (session_read_settings(&device->settings) && open_client(device) && device_register(device))
        return true;
    device_free(device);
    return false;
}

void layer_DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator)
{
    if (!handle)
        return;
    struct device *device = device_unregister(handle);
    PFN_vkDestroyDevice destroy = device->next.DestroyDevice;
    device_free(device);
    destroy(handle, allocator);
}

PFN_vkVoidFunction device_hook(const char *name)
{
#define MATCH(hook)                                                                                \
    if (strcmp(name, "vk" #hook) == 0)                                                             \
        return (PFN_vkVoidFunction)layer_##hook;
    DEVICE_HOOK_LIST(MATCH)
    return NULL;
}

PFN_vkVoidFunction layer_GetDeviceProcAddr(VkDevice handle, const char *name)
{
    PFN_vkVoidFunction next = device_find(handle)->next.GetDeviceProcAddr(handle, name);
    PFN_vkVoidFunction hook = next ? device_hook(name) : NULL;
    return hook ? hook : next;
}
