/* The loader's layer interface, version 2: negotiation, and the layer's place in the call chains.
 */
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

#include "client/layer/hooks.h"

enum { INTERFACE_VERSION = 2 };

struct instance {
    VkInstance handle;
    PFN_vkGetInstanceProcAddr next_lookup;
    PFN_vkDestroyInstance next_destroy;
};

static struct handle_map instances = HANDLE_MAP_INITIALIZER;

/* The loader's own link in a create info's chain, which each layer must advance. */
static void *find_link_info(const void *chain, VkStructureType type)
{
    /* The instance's and the device's kinds begin alike. */
    const VkLayerInstanceCreateInfo *link = chain;
    while (link && !(link->sType == type && link->function == VK_LAYER_LINK_INFO))
        link = link->pNext;
    return (void *)link;
}

static VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo *info,
                                           const VkAllocationCallbacks *allocator, VkInstance *out)
{
    VkLayerInstanceCreateInfo *link =
        find_link_info(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    if (!link)
        return VK_ERROR_INITIALIZATION_FAILED;
    PFN_vkGetInstanceProcAddr lookup = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    VkResult result =
        ((PFN_vkCreateInstance)lookup(NULL, "vkCreateInstance"))(info, allocator, out);
    if (result != VK_SUCCESS)
        return result;

    struct tally *tally = session_join();
    tally_add(tally, instances, 1);
    session_leave(tally);

    PFN_vkDestroyInstance destroy = (PFN_vkDestroyInstance)lookup(*out, "vkDestroyInstance");
    struct instance *instance = malloc(sizeof *instance);
    if (instance)
        *instance = (struct instance){*out, lookup, destroy};
    if (instance && handle_map_insert(&instances, dispatch_key(*out), instance))
        return VK_SUCCESS;
    free(instance);
    destroy(*out, allocator);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

static void VKAPI_CALL destroy_instance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
    struct instance *instance = handle ? handle_map_remove(&instances, dispatch_key(handle)) : NULL;
    if (instance)
        instance->next_destroy(handle, allocator);
    free(instance);
}

static VkResult VKAPI_CALL create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                         const VkAllocationCallbacks *allocator, VkDevice *out)
{
    const struct instance *instance = handle_map_find(&instances, dispatch_key(physical));
    VkLayerDeviceCreateInfo *link =
        find_link_info(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    if (!instance || !link)
        return VK_ERROR_INITIALIZATION_FAILED;
    const VkLayerDeviceLink *next = link->u.pLayerInfo;
    link->u.pLayerInfo = next->pNext;

    PFN_vkGetDeviceProcAddr lookup = next->pfnNextGetDeviceProcAddr;
    PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)next->pfnNextGetInstanceProcAddr(instance->handle, "vkCreateDevice");
    VkResult result = create(physical, info, allocator, out);
    if (result != VK_SUCCESS || device_adopt(*out, lookup))
        return result;
    ((PFN_vkDestroyDevice)lookup(*out, "vkDestroyDevice"))(*out, allocator);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

static PFN_vkVoidFunction VKAPI_CALL instance_lookup(VkInstance handle, const char *name)
{
    if (strcmp(name, "vkGetInstanceProcAddr") == 0)
        return (PFN_vkVoidFunction)instance_lookup;
    if (strcmp(name, "vkCreateInstance") == 0)
        return (PFN_vkVoidFunction)create_instance;
    if (strcmp(name, "vkDestroyInstance") == 0)
        return (PFN_vkVoidFunction)destroy_instance;
    if (strcmp(name, "vkCreateDevice") == 0)
        return (PFN_vkVoidFunction)create_device;

    const struct instance *instance =
        handle ? handle_map_find(&instances, dispatch_key(handle)) : NULL;
    PFN_vkVoidFunction next = instance ? instance->next_lookup(handle, name) : NULL;
    PFN_vkVoidFunction hook = next ? device_hook(name) : NULL;
    return hook ? hook : next;
}

__attribute__((visibility("default"))) VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    if (pVersionStruct->sType != LAYER_NEGOTIATE_INTERFACE_STRUCT ||
        pVersionStruct->loaderLayerInterfaceVersion < INTERFACE_VERSION)
        return VK_ERROR_INITIALIZATION_FAILED;
    pVersionStruct->loaderLayerInterfaceVersion = INTERFACE_VERSION;
    pVersionStruct->pfnGetInstanceProcAddr = instance_lookup;
    pVersionStruct->pfnGetDeviceProcAddr = layer_GetDeviceProcAddr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
