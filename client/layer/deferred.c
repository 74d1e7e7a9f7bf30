#include "client/layer/deferred.h"

#include <stdlib.h>

/* Lasts until its operation is used again or destroyed. */
struct deferral {
    struct vulkan_call call;
    pthread_mutex_t lock;    /* Guards the rest, since several threads may join one operation. */
    struct rewrite *rewrite; /* NULL once the call has ended. */
    VkResult drivers_result, result;
};

static void deferral_free(struct deferral *deferral)
{
    if (!deferral)
        return;
    if (deferral->rewrite)
        rewrite_settle(deferral->rewrite, VK_SUCCESS);
    rewrite_free(deferral->rewrite);
    pthread_mutex_destroy(&deferral->lock);
    free(deferral);
}

static struct device *forget(VkDevice handle, VkDeferredOperationKHR operation)
{
    struct device *device = device_find(handle);
    deferral_free(handle_map_remove(&device->deferred, (uint64_t)operation));
    return device;
}

void deferred_finish(struct device *device)
{
    for (struct deferral *deferral; (deferral = handle_map_pop(&device->deferred));)
        deferral_free(deferral);
}

static void end(struct deferral *deferral, VkResult drivers_result)
{
    deferral->drivers_result = drivers_result;
    deferral->result = call_end(&deferral->call, deferral->rewrite, drivers_result);
    rewrite_free(deferral->rewrite);
    deferral->rewrite = NULL;
}

VkResult deferred_run(const struct vulkan_call *call)
{
    struct device *device = forget(call->device->handle, call->operation);
    struct deferral *deferral = malloc(sizeof *deferral);
    if (!deferral)
        return call_without_rewrite(call);
    *deferral = (struct deferral){.call = *call, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!handle_map_insert(&device->deferred, (uint64_t)call->operation, deferral)) {
        deferral_free(deferral);
        return call_without_rewrite(call);
    }
    if (!(deferral->rewrite = call_rewrite(call, device->tally)))
        return call_without_rewrite(call);

    VkResult result = call_begin(call, deferral->rewrite);
    if (result == VK_OPERATION_DEFERRED_KHR)
        return result;
    end(deferral, result);
    return deferral->result == VK_SUCCESS ? VK_OPERATION_NOT_DEFERRED_KHR : deferral->result;
}

VkResult layer_GetDeferredOperationResultKHR(VkDevice handle, VkDeferredOperationKHR operation)
{
    struct device *device = device_find(handle);
    struct deferral *deferral = handle_map_find(&device->deferred, (uint64_t)operation);
    VkResult result = device->next.GetDeferredOperationResultKHR(handle, operation);
    if (!deferral || result == VK_NOT_READY)
        return result;
    pthread_mutex_lock(&deferral->lock);
    if (deferral->rewrite)
        end(deferral, result);
    if (result == deferral->drivers_result) /* Unless a command that we do not know has used it. */
        result = deferral->result;
    pthread_mutex_unlock(&deferral->lock);
    return result;
}

VkResult layer_DeferredOperationJoinKHR(VkDevice handle, VkDeferredOperationKHR operation)
{
    VkResult result = device_find(handle)->next.DeferredOperationJoinKHR(handle, operation);
    if (result == VK_SUCCESS)
        layer_GetDeferredOperationResultKHR(handle, operation);
    return result;
}

uint32_t layer_GetDeferredOperationMaxConcurrencyKHR(VkDevice handle,
                                                     VkDeferredOperationKHR operation)
{
    uint32_t threads =
        device_find(handle)->next.GetDeferredOperationMaxConcurrencyKHR(handle, operation);
    if (threads == 0)
        layer_GetDeferredOperationResultKHR(handle, operation);
    return threads;
}

void layer_DestroyDeferredOperationKHR(VkDevice handle, VkDeferredOperationKHR operation,
                                       const VkAllocationCallbacks *allocator)
{
    forget(handle, operation)->next.DestroyDeferredOperationKHR(handle, operation, allocator);
}

/* ---- The other commands that use an operation, after which its result is theirs ---- */

VkResult
layer_BuildAccelerationStructuresKHR(VkDevice handle, VkDeferredOperationKHR operation,
                                     uint32_t count,
                                     const VkAccelerationStructureBuildGeometryInfoKHR *infos,
                                     const VkAccelerationStructureBuildRangeInfoKHR *const *ranges)
{
    return forget(handle, operation)
        ->next.BuildAccelerationStructuresKHR(handle, operation, count, infos, ranges);
}

VkResult layer_BuildMicromapsEXT(VkDevice handle, VkDeferredOperationKHR operation, uint32_t count,
                                 const VkMicromapBuildInfoEXT *infos)
{
    return forget(handle, operation)->next.BuildMicromapsEXT(handle, operation, count, infos);
}

#define DEFINE_COPY(what, vendor)                                                                  \
    VkResult layer_Copy##what##vendor(VkDevice handle, VkDeferredOperationKHR operation,           \
                                      const VkCopy##what##Info##vendor *info)                      \
    {                                                                                              \
        return forget(handle, operation)->next.Copy##what##vendor(handle, operation, info);        \
    }
DEFINE_COPY(AccelerationStructure, KHR)
DEFINE_COPY(AccelerationStructureToMemory, KHR)
DEFINE_COPY(MemoryToAccelerationStructure, KHR)
DEFINE_COPY(Micromap, EXT)
DEFINE_COPY(MicromapToMemory, EXT)
DEFINE_COPY(MemoryToMicromap, EXT)
