/* What the layer keeps for each VkDevice, and the device functions that it stands in for. */
#ifndef CLIENT_LAYER_DEVICE_H
#define CLIENT_LAYER_DEVICE_H

#include "client/layer/handle_map.h"
#include "client/layer/newer_vulkan.h"
#include "client/layer/session.h"
#include "shaderd.h"

/* Each vkNAME here is answered by layer_NAME. */
#define DEVICE_HOOK_LIST(X)                                                                        \
    X(DestroyDevice)                                                                               \
    X(CreateShaderModule)                                                                          \
    X(DestroyShaderModule)                                                                         \
    X(CreateGraphicsPipelines)                                                                     \
    X(CreateComputePipelines)                                                                      \
    X(CreateRayTracingPipelinesKHR)                                                                \
    X(CreateRayTracingPipelinesNV)                                                                 \
    X(CreateShadersEXT)                                                                            \
    X(GetPipelineKeyKHR)                                                                           \
    X(CreatePipelineBinariesKHR)                                                                   \
    X(SetDebugUtilsObjectNameEXT)                                                                  \
    X(DebugMarkerSetObjectNameEXT)                                                                 \
    X(DeferredOperationJoinKHR)                                                                    \
    X(GetDeferredOperationResultKHR)                                                               \
    X(GetDeferredOperationMaxConcurrencyKHR)                                                       \
    X(BuildAccelerationStructuresKHR)                                                              \
    X(CopyAccelerationStructureKHR)                                                                \
    X(CopyAccelerationStructureToMemoryKHR)                                                        \
    X(CopyMemoryToAccelerationStructureKHR)                                                        \
    X(BuildMicromapsEXT)                                                                           \
    X(CopyMicromapEXT)                                                                             \
    X(CopyMicromapToMemoryEXT)                                                                     \
    X(CopyMemoryToMicromapEXT)                                                                     \
    X(DestroyDeferredOperationKHR)                                                                 \
    X(GetDeviceProcAddr)

#define DEVICE_CALL_LIST(X) DEVICE_HOOK_LIST(X) X(DestroyPipeline) X(DestroyShaderEXT)

#define DECLARE_HOOK(name) __typeof__(*(PFN_vk##name)0) layer_##name;
DEVICE_HOOK_LIST(DECLARE_HOOK)
#undef DECLARE_HOOK

struct device {
    VkDevice handle;
    struct {
#define DECLARE_CALL(name) PFN_vk##name name;
        DEVICE_CALL_LIST(DECLARE_CALL)
#undef DECLARE_CALL
    } next; /* The next layer's functions, or the driver's. NULL where it lacks one. */

    struct layer_settings settings;
    struct tally *tally; /* May be NULL. */
    shaderd_client *client;

    struct handle_map modules; /* modules.c: by VkShaderModule. */
    pthread_mutex_t names_lock;
    struct handle_map deferred; /* deferred.c: by VkDeferredOperationKHR. */
};

/* The loader's dispatch table, which an instance shares with its physical devices. */
static inline uint64_t dispatch_key(const void *dispatchable_handle)
{
    return *(const uintptr_t *)dispatchable_handle;
}

/* Returns false when out of memory. */
bool device_register(struct device *device);
struct device *device_unregister(VkDevice handle);
struct device *device_find(VkDevice handle);

/* The first structure of a type in a pNext chain, or NULL. */
const void *chain_find(const void *chain, VkStructureType type);

#endif
