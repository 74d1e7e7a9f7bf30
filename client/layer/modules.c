#include "client/layer/modules.h"

#include <stdlib.h>
#include <string.h>

struct kept_module {
    shaderd_module *code;

    /* Under the device's `names_lock`. */
    char *name;
    bool name_is_marker; /* It came through VK_EXT_debug_marker. */
};

static void kept_module_free(struct kept_module *kept)
{
    if (!kept)
        return;
    shaderd_module_close(kept->code);
    free(kept->name);
    free(kept);
}

VkResult layer_CreateShaderModule(VkDevice handle, const VkShaderModuleCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkShaderModule *out)
{
    struct device *device = device_find(handle);
    VkResult result = device->next.CreateShaderModule(handle, info, allocator, out);
    struct kept_module *kept = result == VK_SUCCESS ? calloc(1, sizeof *kept) : NULL;
    if (!kept ||
        shaderd_module_open(device->client, info->pCode, info->codeSize, &kept->code) !=
            SHADERD_OK ||
        handle_map_insert(&device->modules, (uint64_t)*out, kept) != kept)
        kept_module_free(kept);
    return result;
}

void layer_DestroyShaderModule(VkDevice handle, VkShaderModule module,
                               const VkAllocationCallbacks *allocator)
{
    struct device *device = device_find(handle);
    /* First, since once the driver has it back it may give the handle to another thread. */
    kept_module_free(handle_map_remove(&device->modules, (uint64_t)module));
    device->next.DestroyShaderModule(handle, module, allocator);
}

shaderd_module *modules_find(struct device *device, VkShaderModule original)
{
    const struct kept_module *kept = handle_map_find(&device->modules, (uint64_t)original);
    return kept ? kept->code : NULL;
}

void modules_finish(struct device *device)
{
    for (struct kept_module *kept; (kept = handle_map_pop(&device->modules));)
        kept_module_free(kept);
}

/* ---- Debug names ---- */

static void keep_name(struct device *device, uint64_t module, const char *name, bool is_marker)
{
    struct kept_module *kept = handle_map_find(&device->modules, module);
    if (!kept)
        return;
    pthread_mutex_lock(&device->names_lock);
    free(kept->name);
    kept->name = name && *name ? strdup(name) : NULL;
    kept->name_is_marker = is_marker;
    pthread_mutex_unlock(&device->names_lock);
}

/* The loader offers this even where nothing below the layer has it. */
static VkResult set_name(const struct device *device, const VkDebugUtilsObjectNameInfoEXT *info)
{
    PFN_vkSetDebugUtilsObjectNameEXT next = device->next.SetDebugUtilsObjectNameEXT;
    return next ? next(device->handle, info) : VK_SUCCESS;
}

VkResult layer_SetDebugUtilsObjectNameEXT(VkDevice handle,
                                          const VkDebugUtilsObjectNameInfoEXT *info)
{
    struct device *device = device_find(handle);
    if (info->objectType == VK_OBJECT_TYPE_SHADER_MODULE)
        keep_name(device, info->objectHandle, info->pObjectName, false);
    return set_name(device, info);
}

VkResult layer_DebugMarkerSetObjectNameEXT(VkDevice handle,
                                           const VkDebugMarkerObjectNameInfoEXT *info)
{
    struct device *device = device_find(handle);
    if (info->objectType == VK_DEBUG_REPORT_OBJECT_TYPE_SHADER_MODULE_EXT)
        keep_name(device, info->object, info->pObjectName, true);
    return device->next.DebugMarkerSetObjectNameEXT(handle, info);
}

static void name_module(const struct device *device, VkShaderModule module, const char *name,
                        bool is_marker)
{
    if (is_marker)
        device->next.DebugMarkerSetObjectNameEXT(
            device->handle, &(VkDebugMarkerObjectNameInfoEXT){
                                .sType = VK_STRUCTURE_TYPE_DEBUG_MARKER_OBJECT_NAME_INFO_EXT,
                                .objectType = VK_DEBUG_REPORT_OBJECT_TYPE_SHADER_MODULE_EXT,
                                .object = (uint64_t)module,
                                .pObjectName = name});
    else
        set_name(device, &(VkDebugUtilsObjectNameInfoEXT){
                             .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                             .objectType = VK_OBJECT_TYPE_SHADER_MODULE,
                             .objectHandle = (uint64_t)module,
                             .pObjectName = name});
}

void modules_pass_name(struct device *device, const VkPipelineShaderStageCreateInfo *stage,
                       VkShaderModule replacement)
{
    const struct kept_module *kept = handle_map_find(&device->modules, (uint64_t)stage->module);
    const VkDebugUtilsObjectNameInfoEXT *chained =
        chain_find(stage->pNext, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    pthread_mutex_lock(&device->names_lock);
    if (kept && kept->name)
        name_module(device, replacement, kept->name, kept->name_is_marker);
    else if (chained && chained->pObjectName)
        name_module(device, replacement, chained->pObjectName, false);
    pthread_mutex_unlock(&device->names_lock);
}
