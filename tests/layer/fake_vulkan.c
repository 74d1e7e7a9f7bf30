/* See fake_vulkan.h. A module's handle points to a struct module. */
#include "tests/layer/fake_vulkan.h"

#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>
#include <xxhash.h>

#include "tests/harness/harness.h"

struct module {
    uint64_t code;
    char name[sizeof seen.names[0]];
};

/* A ray-tracing call, which a deferred operation works on only when it is joined. */
static _Thread_local struct {
    uint32_t count;
    const VkRayTracingPipelineCreateInfoKHR *infos;
    void **out;
} rays;

_Thread_local struct seen seen;
static _Thread_local struct fake_gpu *being_made;
static VkNegotiateLayerInterface layer = {.sType = LAYER_NEGOTIATE_INTERFACE_STRUCT,
                                          .loaderLayerInterfaceVersion = 3};

uint64_t digest(const void *code, size_t size_bytes)
{
    return XXH64(code, size_bytes, 0);
}

static struct fake_gpu *gpu_of(VkDevice device)
{
    return ((struct dispatchable *)device)->gpu;
}

static VkResult create_module(VkDevice device, const VkShaderModuleCreateInfo *info,
                              const void *allocator, VkShaderModule *out)
{
    (void)allocator;
    *out = gpu_of(device)->shared_module;
    if (!*out) {
        struct module *module = allocate(1, sizeof *module);
        module->code = digest(info->pCode, info->codeSize);
        *out = (VkShaderModule)module;
    }
    gpu_of(device)->live_modules++;
    return VK_SUCCESS;
}

static void destroy_module(VkDevice device, VkShaderModule module, const void *allocator)
{
    (void)allocator;
    gpu_of(device)->live_modules -= module != VK_NULL_HANDLE;
    if (module != gpu_of(device)->shared_module)
        free(module);
}

static void destroy_object(VkDevice device, const void *object, const void *allocator)
{
    (void)allocator;
    gpu_of(device)->live_objects -= object != NULL;
}

static void begin_call(const void *infos)
{
    seen = (struct seen){.calls = seen.calls + 1, .infos = infos};
}

static void see_stages(const VkPipelineShaderStageCreateInfo *stages, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const VkShaderModuleCreateInfo *link = stages[i].pNext;
        while (link && link->sType != VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO)
            link = link->pNext;
        uint64_t inline_code = link ? digest(link->pCode, link->codeSize) : 0;
        const struct module *module = (const struct module *)stages[i].module;
        if (module)
            memcpy(seen.names[seen.count], module->name, sizeof module->name);
        seen.code[seen.count++] = module ? module->code : inline_code;
    }
}

static VkResult make_objects(VkDevice device, uint32_t count, void **out)
{
    struct fake_gpu *gpu = gpu_of(device);
    bool fails = gpu->only_accepts && seen.code[0] != gpu->only_accepts;
    for (uint32_t i = 0; i < count; i++) {
        out[i] = fails && i > 0 ? NULL : gpu;
        gpu->live_objects += out[i] != NULL;
    }
    return fails ? VK_ERROR_INVALID_SHADER_NV : VK_SUCCESS;
}

static VkResult create_compute(VkDevice device, VkPipelineCache cache, uint32_t count,
                               const VkComputePipelineCreateInfo *infos, const void *allocator,
                               void **out)
{
    (void)cache, (void)allocator;
    begin_call(infos);
    for (uint32_t i = 0; i < count; i++)
        see_stages(&infos[i].stage, 1);
    return make_objects(device, count, out);
}

/* A misaligned pStages stands for one that Vulkan tells the driver to ignore. */
static VkResult create_graphics(VkDevice device, VkPipelineCache cache, uint32_t count,
                                const VkGraphicsPipelineCreateInfo *infos, const void *allocator,
                                void **out)
{
    (void)cache, (void)allocator;
    begin_call(infos);
    for (uint32_t i = 0; i < count; i++) {
        if ((uintptr_t)infos[i].pStages % 2 == 0)
            see_stages(infos[i].pStages, infos[i].stageCount);
    }
    return make_objects(device, count, out);
}

static VkResult finish_rays(VkDevice device)
{
    see_stages(rays.infos->pStages, rays.infos->stageCount);
    return make_objects(device, rays.count, rays.out);
}

static VkResult create_rays(VkDevice device, VkDeferredOperationKHR operation,
                            VkPipelineCache cache, uint32_t count, const void *infos,
                            const void *allocator, void **out)
{
    (void)cache, (void)allocator;
    begin_call(infos);
    rays.count = count, rays.infos = infos, rays.out = out;
    if (!operation)
        return finish_rays(device);
    gpu_of(device)->operation_result = VK_NOT_READY;
    return VK_OPERATION_DEFERRED_KHR;
}

static VkResult join_operation(VkDevice device, VkDeferredOperationKHR operation)
{
    (void)operation;
    if (gpu_of(device)->operation_result == VK_NOT_READY)
        gpu_of(device)->operation_result = finish_rays(device);
    return VK_SUCCESS;
}

static VkResult operation_result(VkDevice device, VkDeferredOperationKHR operation)
{
    (void)operation;
    return gpu_of(device)->operation_result;
}

static VkResult fail_deferred(VkDevice device, VkDeferredOperationKHR operation, const void *info)
{
    (void)operation, (void)info;
    gpu_of(device)->operation_result = VK_ERROR_INVALID_SHADER_NV;
    return VK_OPERATION_DEFERRED_KHR;
}

static VkResult name_module(uint64_t handle, const char *way, const char *name)
{
    struct module *module = (struct module *)(uintptr_t)handle; /* NOLINT: Vulkan's way. */
    snprintf(module->name, sizeof module->name, "%s%s", name ? way : "", name ? name : "");
    return VK_SUCCESS;
}

static VkResult set_name(VkDevice device, const VkDebugUtilsObjectNameInfoEXT *info)
{
    (void)device;
    return name_module(info->objectHandle, "", info->pObjectName);
}

static VkResult set_marker_name(VkDevice device, const VkDebugMarkerObjectNameInfoEXT *info)
{
    (void)device;
    return name_module(info->object, "marker ", info->pObjectName);
}

static void see_description(const VkPipelineCreateInfoKHR *info)
{
    begin_call(info);
    if (info)
        see_stages(&((const VkComputePipelineCreateInfo *)info->pNext)->stage, 1);
}

/* The global key is all zero. */
static VkResult get_key(VkDevice device, const VkPipelineCreateInfoKHR *info,
                        VkPipelineBinaryKeyKHR *key)
{
    (void)device;
    see_description(info);
    key->keySize = sizeof seen.code[0];
    memcpy(key->key, seen.code, key->keySize);
    return VK_SUCCESS;
}

static VkResult create_binaries(VkDevice device, const VkPipelineBinaryCreateInfoKHR *info,
                                const void *allocator, void *binaries)
{
    (void)device, (void)allocator, (void)binaries;
    see_description(info->pPipelineCreateInfo);
    return VK_SUCCESS;
}

static VkResult create_rays_nv(VkDevice device, VkPipelineCache cache, uint32_t count,
                               const VkRayTracingPipelineCreateInfoNV *infos, const void *allocator,
                               void **out)
{
    (void)cache, (void)allocator;
    begin_call(infos);
    see_stages(infos->pStages, infos->stageCount);
    return make_objects(device, count, out);
}

static VkResult create_shaders(VkDevice device, uint32_t count, const VkShaderCreateInfoEXT *infos,
                               const void *allocator, void **out)
{
    (void)allocator;
    begin_call(infos);
    for (uint32_t i = 0; i < count; i++)
        seen.code[seen.count++] = digest(infos[i].pCode, infos[i].codeSize);
    return make_objects(device, count, out);
}

static VkResult create_instance(const void *info, const void *allocator, void **out)
{
    (void)info, (void)allocator;
    *out = &being_made->instance;
    return VK_SUCCESS;
}

static VkResult create_device(const void *physical, const void *info, const void *allocator,
                              void **out)
{
    (void)physical, (void)info, (void)allocator;
    *out = &being_made->device;
    return VK_SUCCESS;
}

static void do_nothing(void)
{
}

static PFN_vkVoidFunction device_lookup(VkDevice device, const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } functions[] = {
        {"vkCreateInstance", create_instance},
        {"vkCreateDevice", create_device},
        {"vkCreateShaderModule", create_module},
        {"vkDestroyShaderModule", destroy_module},
        {"vkCreateComputePipelines", create_compute},
        {"vkCreateGraphicsPipelines", create_graphics},
        {"vkCreateRayTracingPipelinesKHR", create_rays},
        {"vkCreateRayTracingPipelinesNV", create_rays_nv},
        {"vkCreateShadersEXT", create_shaders},
        {"vkDeferredOperationJoinKHR", join_operation},
        {"vkGetDeferredOperationResultKHR", operation_result},
        {"vkCopyAccelerationStructureKHR", fail_deferred},
        {"vkSetDebugUtilsObjectNameEXT", set_name},
        {"vkDebugMarkerSetObjectNameEXT", set_marker_name},
        {"vkGetPipelineKeyKHR", get_key},
        {"vkCreatePipelineBinariesKHR", create_binaries},
        {"vkDestroyPipeline", destroy_object},
        {"vkDestroyShaderEXT", destroy_object},
    };
    if (device && gpu_of(device)->lacks_shader_objects && strstr(name, "EXT"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (strcmp(name, functions[i].name) == 0)
            return (PFN_vkVoidFunction)functions[i].function;
    }
    return do_nothing;
}

static PFN_vkVoidFunction instance_lookup(VkInstance instance, const char *name)
{
    return device_lookup((VkDevice)instance, name);
}

void fake_load_layer(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        errx(1, "%s", dlerror());
    PFN_vkNegotiateLoaderLayerInterfaceVersion negotiate =
        dlsym(library, "vkNegotiateLoaderLayerInterfaceVersion");
    if (!negotiate || negotiate(&layer) != VK_SUCCESS || layer.loaderLayerInterfaceVersion != 2)
        errx(1, "the layer does not agree to interface version 2");
}

#define INSTANCE_FUNCTION(instance, name)                                                          \
    ((PFN_##name)layer.pfnGetInstanceProcAddr(instance, #name))

void fake_gpu_init(struct fake_gpu *gpu)
{
    being_made = gpu;
    gpu->instance = gpu->physical = (struct dispatchable){&gpu->instance, gpu};
    gpu->device = (struct dispatchable){&gpu->device, gpu};

    VkLayerInstanceLink below = {.pfnNextGetInstanceProcAddr = instance_lookup};
    VkLayerInstanceCreateInfo link = {VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO,
                                      .function = VK_LAYER_LINK_INFO, .u.pLayerInfo = &below};
    VkLayerDeviceLink device_below = {NULL, instance_lookup, device_lookup};
    VkLayerDeviceCreateInfo device_link = {VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO,
                                           .function = VK_LAYER_LINK_INFO,
                                           .u.pLayerInfo = &device_below};
    VkInstance instance;
    if (INSTANCE_FUNCTION(NULL, vkCreateInstance)(&(VkInstanceCreateInfo){.pNext = &link}, NULL,
                                                  &instance) != VK_SUCCESS ||
        INSTANCE_FUNCTION(instance, vkCreateDevice)((VkPhysicalDevice)&gpu->physical,
                                                    &(VkDeviceCreateInfo){.pNext = &device_link},
                                                    NULL, &gpu->handle) != VK_SUCCESS)
        errx(1, "the layer failed to make a device");
    if (link.u.pLayerInfo || device_link.u.pLayerInfo)
        errx(1, "the layer did not advance the loader's chain");
}

void fake_gpu_finish(struct fake_gpu *gpu)
{
    CALL(gpu, vkDestroyDevice, NULL);
    VkInstance instance = (VkInstance)&gpu->instance;
    INSTANCE_FUNCTION(instance, vkDestroyInstance)(instance, NULL);
}

PFN_vkVoidFunction fake_lookup(const struct fake_gpu *gpu, const char *name)
{
    return layer.pfnGetDeviceProcAddr(gpu->handle, name);
}
