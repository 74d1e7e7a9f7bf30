#include "client/layer/pipelines.h"

#include "client/layer/deferred.h"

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
    const VkPipelineLibraryCreateInfoKHR *libraries =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    bool links = libraries && libraries->libraryCount > 0;
    return links || pipeline_flags(info) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR ? 0 : ~0u;
}

enum {
    SHADER_PARTS = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                   VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT,
};

/* Where no part has shaders, pStages is ignored and may hold anything. */
static uint32_t count_graphics(const void *info)
{
    const VkGraphicsPipelineCreateInfo *graphics = info;
    return described_parts(graphics) & SHADER_PARTS ? graphics->stageCount : 0;
}

static void add_graphics(struct rewrite *rewrite, void *info)
{
    VkGraphicsPipelineCreateInfo *graphics = info;
    uint32_t count = count_graphics(info);
    /* The first of these groups must repeat the pipeline's own stages. */
    if (chain_find(graphics->pNext,
                   VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_SHADER_GROUPS_CREATE_INFO_NV))
        rewrite_pass_through(rewrite, CAUSE_UNSUPPORTED, count, "NVIDIA's graphics shader groups");
    else if (count > 0 && (described_parts(graphics) & SHADER_PARTS) == SHADER_PARTS)
        rewrite_add_pipeline(rewrite, &graphics->pStages, count);
    else if (count > 0)
        rewrite_add_stages(rewrite, &graphics->pStages, count);
}

static VkResult call_graphics(const struct vulkan_call *call, const void *infos)
{
    return call->device->next.CreateGraphicsPipelines(
        call->device->handle, call->cache, call->count, infos, call->allocator, call->pipelines);
}

static const struct call_kind graphics_kind = {sizeof(VkGraphicsPipelineCreateInfo), count_graphics,
                                               add_graphics, call_graphics};

VkResult layer_CreateGraphicsPipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                       const VkGraphicsPipelineCreateInfo *infos,
                                       const VkAllocationCallbacks *allocator, VkPipeline *out)
{
    return call_run(&(struct vulkan_call){&graphics_kind, device_find(device), .cache = cache,
                                          count, infos, allocator, out, NULL});
}

/* ---- Compute ---- */

static void add_compute(struct rewrite *rewrite, void *info)
{
    rewrite_add_stage(rewrite, &((VkComputePipelineCreateInfo *)info)->stage);
}

static VkResult call_compute(const struct vulkan_call *call, const void *infos)
{
    return call->device->next.CreateComputePipelines(call->device->handle, call->cache, call->count,
                                                     infos, call->allocator, call->pipelines);
}

static const struct call_kind compute_kind = {sizeof(VkComputePipelineCreateInfo), count_one,
                                              add_compute, call_compute};

VkResult layer_CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                      const VkComputePipelineCreateInfo *infos,
                                      const VkAllocationCallbacks *allocator, VkPipeline *out)
{
    return call_run(&(struct vulkan_call){&compute_kind, device_find(device), .cache = cache, count,
                                          infos, allocator, out, NULL});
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

static VkResult call_rays(const struct vulkan_call *call, const void *infos)
{
    return call->device->next.CreateRayTracingPipelinesKHR(call->device->handle, call->operation,
                                                           call->cache, call->count, infos,
                                                           call->allocator, call->pipelines);
}

static const struct call_kind rays_kind = {sizeof(VkRayTracingPipelineCreateInfoKHR), count_rays,
                                           add_rays, call_rays};

VkResult layer_CreateRayTracingPipelinesKHR(VkDevice device, VkDeferredOperationKHR operation,
                                            VkPipelineCache cache, uint32_t count,
                                            const VkRayTracingPipelineCreateInfoKHR *infos,
                                            const VkAllocationCallbacks *allocator, VkPipeline *out)
{
    struct vulkan_call call = {&rays_kind, device_find(device), operation, cache, count,
                               infos,      allocator,           out,       NULL};
    return operation ? deferred_run(&call) : call_run(&call);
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

static VkResult call_rays_nv(const struct vulkan_call *call, const void *infos)
{
    return call->device->next.CreateRayTracingPipelinesNV(
        call->device->handle, call->cache, call->count, infos, call->allocator, call->pipelines);
}

VkResult layer_CreateRayTracingPipelinesNV(VkDevice device, VkPipelineCache cache, uint32_t count,
                                           const VkRayTracingPipelineCreateInfoNV *infos,
                                           const VkAllocationCallbacks *allocator, VkPipeline *out)
{
    static const struct call_kind kind = {sizeof *infos, count_rays_nv, add_rays_nv, call_rays_nv};
    return call_run(&(struct vulkan_call){&kind, device_find(device), .cache = cache, count, infos,
                                          allocator, out, NULL});
}

const struct call_kind *pipeline_kind(VkStructureType type)
{
    switch (type) {
    case VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO:
        return &graphics_kind;
    case VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO:
        return &compute_kind;
    case VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR:
        return &rays_kind;
    default:
        return NULL;
    }
}

/* ---- Shader objects ---- */

static void add_object(struct rewrite *rewrite, void *info)
{
    rewrite_add_object(rewrite, info);
}

static VkResult call_objects(const struct vulkan_call *call, const void *infos)
{
    return call->device->next.CreateShadersEXT(call->device->handle, call->count, infos,
                                               call->allocator, call->objects);
}

VkResult layer_CreateShadersEXT(VkDevice device, uint32_t count, const VkShaderCreateInfoEXT *infos,
                                const VkAllocationCallbacks *allocator, VkShaderEXT *out)
{
    static const struct call_kind kind = {sizeof *infos, count_one, add_object, call_objects};
    return call_run(&(struct vulkan_call){&kind, device_find(device), .count = count, infos,
                                          allocator, NULL, out});
}
