/* The calls that turn shaders into pipelines and shader objects. All take one path, create(), and
 * differ only in where their infos keep the shaders. */
#include "client/layer/rewrite.h"

/* One call of the application's. */
struct call {
    const struct call_kind *kind;
    struct device *device;
    VkDeferredOperationKHR operation;
    VkPipelineCache cache;
    uint32_t count;
    const void *infos;
    const VkAllocationCallbacks *allocator;
    VkPipeline *pipelines; /* Either this */
    VkShaderEXT *objects;  /* or this. */
};

struct call_kind {
    size_t info_bytes;
    uint32_t (*count_shaders)(const void *info);
    void (*add_shaders)(struct rewrite *rewrite, void *info);
    VkResult (*call_driver)(const struct call *call, const void *infos);
};

static size_t count_shaders(const struct call *call)
{
    size_t total = 0;
    for (size_t i = 0; i < call->count; i++)
        total += call->kind->count_shaders((const char *)call->infos + i * call->kind->info_bytes);
    return total;
}

static bool is_given_as_binaries(const VkBaseInStructure *info)
{
    const VkPipelineBinaryInfoKHR *binaries =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR);
    return binaries && binaries->binaryCount > 0;
}

static struct rewrite *rewrite_call(const struct call *call, size_t shader_count)
{
    const struct call_kind *kind = call->kind;
    struct rewrite *rewrite =
        rewrite_create(call->device, call->infos, call->count * kind->info_bytes, shader_count);
    if (!rewrite) {
        tally_pass_through(call->device->tally, CAUSE_OTHER, shader_count, "out of memory");
        return NULL;
    }
    for (size_t i = 0; i < call->count; i++) {
        void *info = (char *)rewrite_infos(rewrite) + i * kind->info_bytes;
        if (is_given_as_binaries(info))
            tally_add(call->device->tally, left_alone, kind->count_shaders(info));
        else
            kind->add_shaders(rewrite, info);
    }
    rewrite_compile(rewrite);
    return rewrite;
}

static void clear_outputs(const struct call *call)
{
    for (uint32_t i = 0; i < call->count; i++) {
        if (call->objects)
            call->objects[i] = VK_NULL_HANDLE;
        else
            call->pipelines[i] = VK_NULL_HANDLE;
    }
}

/* A call that fails may still have made some of its objects. */
static void destroy_outputs(const struct call *call)
{
    const struct device *device = call->device;
    for (uint32_t i = 0; i < call->count; i++) {
        if (call->objects)
            device->next.DestroyShaderEXT(device->handle, call->objects[i], call->allocator);
        else
            device->next.DestroyPipeline(device->handle, call->pipelines[i], call->allocator);
    }
}

/* A deferred call goes on reading its infos, so the operation owns the rewrite until it is used
 * again or destroyed. */
static bool leave_to_operation(const struct call *call, struct rewrite *rewrite)
{
    struct handle_map *deferred = &call->device->deferred;
    rewrite_free(handle_map_remove(deferred, (uint64_t)call->operation));
    return handle_map_insert(deferred, (uint64_t)call->operation, rewrite);
}

static VkResult create_rewritten(const struct call *call, struct rewrite *rewrite)
{
    bool strict = call->device->settings.strict;
    clear_outputs(call);
    if (strict && !rewrite_is_complete(rewrite)) {
        rewrite_settle(rewrite, VK_SUCCESS);
        return VK_ERROR_UNKNOWN;
    }
    VkResult result = call->kind->call_driver(call, rewrite_infos(rewrite));
    size_t replaced = rewrite_settle(rewrite, result);
    if (result >= 0 || replaced == 0 || strict)
        return result;
    destroy_outputs(call);
    return call->kind->call_driver(call, call->infos);
}

static VkResult create(const struct call *call)
{
    size_t shader_count = count_shaders(call);
    if (shader_count == 0)
        return call->kind->call_driver(call, call->infos);

    struct rewrite *rewrite = rewrite_call(call, shader_count);
    if (rewrite && call->operation && !leave_to_operation(call, rewrite)) {
        rewrite_settle(rewrite, VK_ERROR_OUT_OF_HOST_MEMORY);
        rewrite_free(rewrite);
        rewrite = NULL;
    }
    if (!rewrite && call->device->settings.strict) {
        clear_outputs(call);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    if (!rewrite)
        return call->kind->call_driver(call, call->infos);

    VkResult result = create_rewritten(call, rewrite);
    if (!call->operation)
        rewrite_free(rewrite);
    return result;
}

static uint32_t count_one(const void *info)
{
    (void)info;
    return 1;
}

/* ---- Graphics ---- */

/* The parts of a pipeline that an info describes itself, rather than taking from libraries. */
static VkGraphicsPipelineLibraryFlagsEXT described_parts(const VkGraphicsPipelineCreateInfo *info)
{
    const VkGraphicsPipelineLibraryCreateInfoEXT *parts =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    if (parts)
        return parts->flags;
    const VkPipelineCreateFlags2CreateInfoKHR *wide_flags =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);
    const VkPipelineLibraryCreateInfoKHR *libraries =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    uint64_t flags = wide_flags ? wide_flags->flags : info->flags;
    bool links = libraries && libraries->libraryCount > 0;
    return links || flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR ? 0 : ~0u;
}

/* Where no part has shaders, pStages is ignored and may hold anything. */
static uint32_t count_graphics(const void *info)
{
    const VkGraphicsPipelineCreateInfo *graphics = info;
    VkFlags shader_parts = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                           VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
    return described_parts(graphics) & shader_parts ? graphics->stageCount : 0;
}

static void add_graphics(struct rewrite *rewrite, void *info)
{
    VkGraphicsPipelineCreateInfo *graphics = info;
    uint32_t count = count_graphics(info);
    /* The first of these groups must repeat the pipeline's own stages. */
    if (chain_find(graphics->pNext,
                   VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_SHADER_GROUPS_CREATE_INFO_NV))
        rewrite_pass_through(rewrite, CAUSE_UNSUPPORTED, count, "NVIDIA's graphics shader groups");
    else if (count > 0)
        rewrite_add_stages(rewrite, &graphics->pStages, count);
}

static VkResult call_graphics(const struct call *call, const void *infos)
{
    return call->device->next.CreateGraphicsPipelines(
        call->device->handle, call->cache, call->count, infos, call->allocator, call->pipelines);
}

VkResult layer_CreateGraphicsPipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                       const VkGraphicsPipelineCreateInfo *infos,
                                       const VkAllocationCallbacks *allocator, VkPipeline *out)
{
    static const struct call_kind kind = {sizeof *infos, count_graphics, add_graphics,
                                          call_graphics};
    return create(&(struct call){&kind, device_find(device), .cache = cache, count, infos,
                                 allocator, out, NULL});
}

/* ---- Compute ---- */

static void add_compute(struct rewrite *rewrite, void *info)
{
    rewrite_add_stage(rewrite, &((VkComputePipelineCreateInfo *)info)->stage);
}

static VkResult call_compute(const struct call *call, const void *infos)
{
    return call->device->next.CreateComputePipelines(call->device->handle, call->cache, call->count,
                                                     infos, call->allocator, call->pipelines);
}

VkResult layer_CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                      const VkComputePipelineCreateInfo *infos,
                                      const VkAllocationCallbacks *allocator, VkPipeline *out)
{
    static const struct call_kind kind = {sizeof *infos, count_one, add_compute, call_compute};
    return create(&(struct call){&kind, device_find(device), .cache = cache, count, infos,
                                 allocator, out, NULL});
}

/* ---- Ray tracing ---- */

static uint32_t count_rays(const void *info)
{
    return ((const VkRayTracingPipelineCreateInfoKHR *)info)->stageCount;
}

static void add_rays(struct rewrite *rewrite, void *info)
{
    VkRayTracingPipelineCreateInfoKHR *rays = info;
    rewrite_add_stages(rewrite, &rays->pStages, rays->stageCount);
}

static VkResult call_rays(const struct call *call, const void *infos)
{
    return call->device->next.CreateRayTracingPipelinesKHR(call->device->handle, call->operation,
                                                           call->cache, call->count, infos,
                                                           call->allocator, call->pipelines);
}

VkResult layer_CreateRayTracingPipelinesKHR(VkDevice device, VkDeferredOperationKHR operation,
                                            VkPipelineCache cache, uint32_t count,
                                            const VkRayTracingPipelineCreateInfoKHR *infos,
                                            const VkAllocationCallbacks *allocator, VkPipeline *out)
{
    static const struct call_kind kind = {sizeof *infos, count_rays, add_rays, call_rays};
    return create(&(struct call){&kind, device_find(device), operation, cache, count, infos,
                                 allocator, out, NULL});
}

void layer_DestroyDeferredOperationKHR(VkDevice handle, VkDeferredOperationKHR operation,
                                       const VkAllocationCallbacks *allocator)
{
    struct device *device = device_find(handle);
    rewrite_free(handle_map_remove(&device->deferred, (uint64_t)operation));
    device->next.DestroyDeferredOperationKHR(handle, operation, allocator);
}

static uint32_t count_rays_nv(const void *info)
{
    return ((const VkRayTracingPipelineCreateInfoNV *)info)->stageCount;
}

static void add_rays_nv(struct rewrite *rewrite, void *info)
{
    VkRayTracingPipelineCreateInfoNV *rays = info;
    rewrite_add_stages(rewrite, &rays->pStages, rays->stageCount);
}

static VkResult call_rays_nv(const struct call *call, const void *infos)
{
    return call->device->next.CreateRayTracingPipelinesNV(
        call->device->handle, call->cache, call->count, infos, call->allocator, call->pipelines);
}

VkResult layer_CreateRayTracingPipelinesNV(VkDevice device, VkPipelineCache cache, uint32_t count,
                                           const VkRayTracingPipelineCreateInfoNV *infos,
                                           const VkAllocationCallbacks *allocator, VkPipeline *out)
{
    static const struct call_kind kind = {sizeof *infos, count_rays_nv, add_rays_nv, call_rays_nv};
    return create(&(struct call){&kind, device_find(device), .cache = cache, count, infos,
                                 allocator, out, NULL});
}

/* ---- Shader objects ---- */

static void add_object(struct rewrite *rewrite, void *info)
{
    rewrite_add_object(rewrite, info);
}

static VkResult call_objects(const struct call *call, const void *infos)
{
    return call->device->next.CreateShadersEXT(call->device->handle, call->count, infos,
                                               call->allocator, call->objects);
}

VkResult layer_CreateShadersEXT(VkDevice device, uint32_t count, const VkShaderCreateInfoEXT *infos,
                                const VkAllocationCallbacks *allocator, VkShaderEXT *out)
{
    static const struct call_kind kind = {sizeof *infos, count_one, add_object, call_objects};
    return create(
        &(struct call){&kind, device_find(device), .count = count, infos, allocator, NULL, out});
}
