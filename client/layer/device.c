#include "client/layer/device.h"

static struct handle_map devices = HANDLE_MAP_INITIALIZER;

bool device_register(struct device *device)
{
    return handle_map_insert(&devices, dispatch_key(device->handle), device);
}

struct device *device_unregister(VkDevice handle)
{
    return handle_map_remove(&devices, dispatch_key(handle));
}

struct device *device_find(VkDevice handle)
{
    return handle_map_find(&devices, dispatch_key(handle));
}

const void *chain_find(const void *chain, VkStructureType type)
{
    const VkBaseInStructure *link = chain;
    while (link && link->sType != type)
        link = link->pNext;
    return link;
}
