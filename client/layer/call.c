#include "client/layer/call.h"

static const void *info_at(const struct vulkan_call *call, const void *infos, size_t index)
{
    return (const char *)infos + index * call->kind->info_bytes;
}

uint64_t pipeline_flags(const void *info)
{
    /* Every kind of pipeline's info begins alike. */
    const VkComputePipelineCreateInfo *pipeline = info;
    const VkPipelineCreateFlags2CreateInfoKHR *wide =
        chain_find(pipeline->pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);
    return wide ? wide->flags : pipeline->flags;
}

size_t call_count_shaders(const struct vulkan_call *call)
{
    size_t total = 0;
    for (size_t i = 0; i < call->count; i++)
        total += call->kind->count_shaders(info_at(call, call->infos, i));
    return total;
}

static enum haste haste_of(const struct vulkan_call *call)
{
    size_t hasty = 0;
    for (size_t i = 0; call->pipelines && i < call->count; i++)
        hasty += (pipeline_flags(info_at(call, call->infos, i)) &
                  VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT) != 0;
    return hasty == 0 ? HASTE_NONE : hasty < call->count ? HASTE_SOME : HASTE_ALL;
}

static bool is_given_as_binaries(const VkBaseInStructure *info)
{
    const VkPipelineBinaryInfoKHR *binaries =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR);
    return binaries && binaries->binaryCount > 0;
}

struct rewrite *call_rewrite(const struct vulkan_call *call, struct tally *tally)
{
    const struct call_kind *kind = call->kind;
    struct rewrite *rewrite = rewrite_create(
        call->device, tally, call->infos, call->count * kind->info_bytes, call_count_shaders(call));
    if (!rewrite)
        return NULL;
    for (size_t i = 0; i < call->count; i++) {
        void *info = (void *)info_at(call, rewrite_infos(rewrite), i);
        if (is_given_as_binaries(info))
            tally_add(tally, left_alone, kind->count_shaders(info));
        else
            kind->add_shaders(rewrite, info);
    }
    rewrite_compile(rewrite, haste_of(call));
    return rewrite;
}

static void clear_outputs(const struct vulkan_call *call)
{
    for (uint32_t i = 0; i < call->count; i++) {
        if (call->objects)
            call->objects[i] = VK_NULL_HANDLE;
        else
            call->pipelines[i] = VK_NULL_HANDLE;
    }
}

/* A call that fails may still have made some of its objects. */
static void destroy_outputs(const struct vulkan_call *call)
{
    const struct device *device = call->device;
    for (uint32_t i = 0; i < call->count; i++) {
        if (call->objects)
            device->next.DestroyShaderEXT(device->handle, call->objects[i], call->allocator);
        else
            device->next.DestroyPipeline(device->handle, call->pipelines[i], call->allocator);
    }
    clear_outputs(call);
}

VkResult call_begin(const struct vulkan_call *call, struct rewrite *rewrite)
{
    clear_outputs(call);
    if (rewrite_is_put_off(rewrite))
        return VK_PIPELINE_COMPILE_REQUIRED;
    if (rewrite_is_refused(rewrite))
        return VK_ERROR_UNKNOWN;
    return call->kind->call_driver(call, rewrite_infos(rewrite));
}

VkResult call_end(const struct vulkan_call *call, struct rewrite *rewrite, VkResult result)
{
    size_t replaced = rewrite_settle(rewrite, rewrite_is_refused(rewrite) ? VK_SUCCESS : result);
    if (result >= 0 || replaced == 0 || call->device->settings.strict)
        return result;
    destroy_outputs(call);
    struct vulkan_call again = *call;
    again.operation = VK_NULL_HANDLE;
    return call->kind->call_driver(&again, call->infos);
}

VkResult call_without_rewrite(const struct vulkan_call *call)
{
    tally_pass_through(call->device->tally, CAUSE_OTHER, call_count_shaders(call), "out of memory");
    if (!call->device->settings.strict)
        return call->kind->call_driver(call, call->infos);
    clear_outputs(call);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

VkResult call_run(const struct vulkan_call *call)
{
    if (call_count_shaders(call) == 0)
        return call->kind->call_driver(call, call->infos);
    struct rewrite *rewrite = call_rewrite(call, call->device->tally);
    if (!rewrite)
        return call_without_rewrite(call);
    VkResult result = call_end(call, rewrite, call_begin(call, rewrite));
    rewrite_free(rewrite);
    return result;
}
