/* A call that turns shaders into pipelines or shader objects. All kinds take one path, and differ
 * only in where their infos keep the shaders. */
#ifndef CLIENT_LAYER_CALL_H
#define CLIENT_LAYER_CALL_H

#include "client/layer/rewrite.h"

struct vulkan_call {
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
    VkResult (*call_driver)(const struct vulkan_call *call, const void *infos);
};

/* A pipeline's VkPipelineCreateFlags2. */
uint64_t pipeline_flags(const void *info);

size_t call_count_shaders(const struct vulkan_call *call);

/* Copies the infos and replaces their shaders, unless they are needed at once and only the daemon
 * can make them; see rewrite_is_put_off(). NULL when out of memory. `tally` may be NULL. */
struct rewrite *call_rewrite(const struct vulkan_call *call, struct tally *tally);

/* Gives the rewritten infos to the driver, or fails the call in its place. */
VkResult call_begin(const struct vulkan_call *call, struct rewrite *rewrite);

/* Takes the outcome of call_begin(), once it is final. If the driver failed, repeats the call with
 * the original shaders, undeferred. */
VkResult call_end(const struct vulkan_call *call, struct rewrite *rewrite, VkResult result);

/* Gives the driver the application's infos for want of memory, unless the layer is strict. */
VkResult call_without_rewrite(const struct vulkan_call *call);

/* All of the above, for a call that is not deferred. */
VkResult call_run(const struct vulkan_call *call);

#endif
