/* A device's life, and the shader modules that the application makes on it. */
#include "client/layer/device.h"

#include <stdlib.h>
#include <string.h>

#include "client/layer/rewrite.h"

/* A game would rather have the original shader than wait long. A test would rather wait. */
enum { DEFAULT_TIMEOUT_MS = 1000 };

static struct handle_map devices = HANDLE_MAP_INITIALIZER;

struct device *device_find(VkDevice handle)
{
    return handle_map_find(&devices, dispatch_key(handle));
}

/* What the application leaked goes too. */
static void device_free(struct device *device)
{
    for (struct rewrite *rewrite; (rewrite = handle_map_pop(&device->deferred));)
        rewrite_free(rewrite);
    for (shaderd_module *module; (module = handle_map_pop(&device->modules));)
        shaderd_module_close(module);
    shaderd_client_free(device->client);
    session_leave(device->tally);
    free(device);
}

bool device_adopt(VkDevice handle, PFN_vkGetDeviceProcAddr next_lookup)
{
    struct device *device = malloc(sizeof *device);
    if (!device)
        return false;
    *device = (struct device){
        .handle = handle,
        .modules = HANDLE_MAP_INITIALIZER,
        .deferred = HANDLE_MAP_INITIALIZER,
    };
#define LOOK_UP(name) device->next.name = (PFN_vk##name)next_lookup(handle, "vk" #name);
    DEVICE_CALL_LIST(LOOK_UP)
    device->next.GetDeviceProcAddr = next_lookup;

    device->tally = session_join(&device->settings);
    if (!device->settings.timeout_ms && !device->settings.strict)
        device->settings.timeout_ms = DEFAULT_TIMEOUT_MS;
    shaderd_config config = {.flags = device->settings.client_flags,
                             .timeout_ms = device->settings.timeout_ms};
    /* Without a client, or a daemon, each shader says why it was passed through. */
    if (shaderd_client_create(&config, &device->client) == SHADERD_OK)
        shaderd_client_connect(device->client);

    if (!handle_map_insert(&devices, dispatch_key(handle), device)) {
        device_free(device);
        return false;
    }
    tally_add(device->tally, devices, 1);
    return true;
}

void layer_DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator)
{
    if (!handle)
        return;
    struct device *device = handle_map_remove(&devices, dispatch_key(handle));
    PFN_vkDestroyDevice destroy = device->next.DestroyDevice;
    device_free(device);
    destroy(handle, allocator);
}

/* The driver gets the original too: it is the fallback, and the handle is the application's. */
VkResult layer_CreateShaderModule(VkDevice handle, const VkShaderModuleCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkShaderModule *out)
{
    struct device *device = device_find(handle);
    VkResult result = device->next.CreateShaderModule(handle, info, allocator, out);
    shaderd_module *module;
    if (result == VK_SUCCESS && device->client &&
        shaderd_module_open(device->client, info->pCode, info->codeSize, &module) == SHADERD_OK &&
        handle_map_insert(&device->modules, (uint64_t)*out, module) != module)
        shaderd_module_close(module);
    return result;
}

void layer_DestroyShaderModule(VkDevice handle, VkShaderModule module,
                               const VkAllocationCallbacks *allocator)
{
    struct device *device = device_find(handle);
    /* First, since once the driver has it back it may give the handle to another thread. */
    shaderd_module_close(handle_map_remove(&device->modules, (uint64_t)module));
    device->next.DestroyShaderModule(handle, module, allocator);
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
