/* VK_KHR_pipeline_binary finds a pipeline's key and binaries from its create info. The driver must
 * see the same shaders there as when the pipeline is made. */
#include <string.h>

#include "base/hash.h"
#include "client/layer/pipelines.h"
#include "compiler/compiler.h"
#include "proto/key.h"

/* A copy of a VkPipelineCreateInfoKHR, with its shaders replaced. */
struct description {
    VkPipelineCreateInfoKHR info;
    struct rewrite *rewrite; /* NULL if there was nothing to replace. */
};

/* End it with rewrite_free(), even after a failure. Its shaders are counted with their pipeline. */
static VkResult describe(struct device *device, const VkPipelineCreateInfoKHR *original,
                         struct description *out)
{
    *out = (struct description){.info = *original};
    const VkBaseInStructure *pipeline = original->pNext;
    const struct call_kind *kind = pipeline ? pipeline_kind(pipeline->sType) : NULL;
    if (!kind)
        return VK_SUCCESS;
    struct vulkan_call call = {kind, device, .count = 1, .infos = pipeline};
    if (!(out->rewrite = call_rewrite(&call, NULL)))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    out->info.pNext = rewrite_infos(out->rewrite);
    return VK_SUCCESS;
}

/* An application keeps binaries for as long as the global key stays. Those that were made without
 * the layer, or under other settings, may differ in the last bit from what is made now. */
static void stamp_global_key(const struct device *device, VkPipelineBinaryKeyKHR *key)
{
    const struct layer_settings *settings = &device->settings;
    const uint32_t options[] = {settings->flags, settings->disabled_passes, settings->link};
    struct hash128 skipped = hash_bytes(settings->skipped, strlen(settings->skipped));
    uint64_t stamp =
        key_derive(key_seed(compiler_identity()), skipped, options, sizeof options).low;
    for (uint32_t i = 0; i < key->keySize && i < sizeof stamp; i++)
        key->key[i] ^= (uint8_t)(stamp >> 8 * i);
}

VkResult layer_GetPipelineKeyKHR(VkDevice handle, const VkPipelineCreateInfoKHR *info,
                                 VkPipelineBinaryKeyKHR *key)
{
    struct device *device = device_find(handle);
    struct description description = {0};
    VkResult result = info ? describe(device, info, &description) : VK_SUCCESS;
    if (result == VK_SUCCESS)
        result = device->next.GetPipelineKeyKHR(handle, info ? &description.info : NULL, key);
    if (result == VK_SUCCESS && !info)
        stamp_global_key(device, key);
    rewrite_free(description.rewrite);
    return result;
}

VkResult layer_CreatePipelineBinariesKHR(VkDevice handle, const VkPipelineBinaryCreateInfoKHR *info,
                                         const VkAllocationCallbacks *allocator,
                                         VkPipelineBinaryHandlesInfoKHR *binaries)
{
    struct device *device = device_find(handle);
    if (!info->pPipelineCreateInfo)
        return device->next.CreatePipelineBinariesKHR(handle, info, allocator, binaries);
    struct description description;
    VkPipelineBinaryCreateInfoKHR copy = *info;
    copy.pPipelineCreateInfo = &description.info;
    VkResult result = describe(device, info->pPipelineCreateInfo, &description);
    if (result == VK_SUCCESS)
        result = device->next.CreatePipelineBinariesKHR(handle, &copy, allocator, binaries);
    rewrite_free(description.rewrite);
    return result;
}
