/* The parts of run_shaders. Any failure of Vulkan ends the process, and so fails one trial. */
#ifndef TESTS_GPU_H
#define TESTS_GPU_H

#include <jansson.h>
#include <vulkan/vulkan.h>

#include "tests/harness/harness.h"

enum { MAX_SETS = 8, MAX_TARGETS = 8, MAX_ATTRIBUTES = 32, PUSH_BYTES = 256 };
enum { IMAGE_SIDE = 16, VERTEX_STRIDE = 32 };

/* In a trial with a heap, 64 bits of data with this upper half are an offset into it. */
#define HEAP_TAG 0x7ff9add2u

#define CHECK(call) gpu_check((call), #call)
#define DEVICE_FUNCTION(gpu, name) ((PFN_##name)vkGetDeviceProcAddr((gpu)->device, #name))

/* Has `destroy`, a vkDestroy or vkFree function, called on `handle` when the trial ends. */
#define DEFER(gpu, destroy, handle)                                                                \
    gpu_defer(gpu, (PFN_vkVoidFunction)(destroy), (uint64_t)(handle))

struct deferred;

struct gpu {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    uint32_t family;
    uint32_t push_bytes;
    VkCommandBuffer commands; /* Recording, from gpu_begin_trial() to gpu_submit(). */
    struct deferred *deferred;
};

/* A host-visible buffer, or an image together with the buffer that it is copied from and to. */
struct resource {
    VkBuffer buffer;
    void *bytes;
    size_t size_bytes;
    VkImage image;
    VkImageView view;
    VkBufferImageCopy region; /* The image's first level. */
    void *initial;            /* A result's bytes before the run. */
    const char *label;        /* Of a result, or NULL. */
    struct resource *next_result;
};

struct trial {
    struct gpu *gpu;
    const json_t *description;
    VkPipelineBindPoint bind_point;
    VkPipelineLayout layout;
    VkDescriptorSetLayout set_layouts[MAX_SETS];
    uint32_t set_count;
    VkPushConstantRange push_range;
    VkDeviceAddress heap_address; /* Of the trial's "heap", or 0. */
    struct resource *results;     /* What the shader may have written, latest first. */
};

void gpu_check(VkResult result, const char *call);

/* Opens the first device. Without `robust`, a stray address is not hidden. */
void gpu_open(struct gpu *gpu, bool robust);
void gpu_defer(struct gpu *gpu, PFN_vkVoidFunction destroy, uint64_t handle);
void gpu_begin_trial(struct gpu *gpu);
void gpu_barrier(const struct gpu *gpu);
void gpu_submit(const struct gpu *gpu);
void gpu_end_trial(struct gpu *gpu);

/* A member of a JSON object, or 0 where it is absent. */
uint32_t number_at(const json_t *object, const char *key);
const char *text_at(const json_t *object, const char *key);

/* Each is filled by repeating the file that "data" names; an image from `shift_bytes` into it. */
struct resource buffer_create(struct trial *trial, const json_t *description);
void heap_create(struct trial *trial, const json_t *description);
struct resource image_create(struct trial *trial, const json_t *description,
                             VkImageUsageFlags usage, size_t shift_bytes);
void results_download(const struct trial *trial);

/* Returns whether the run changed any of them. */
bool results_save(struct trial *trial, const char *path);

/* Makes the pipeline layout, and binds the descriptors and push constants. */
void descriptors_bind(struct trial *trial);

/* Both make and bind a pipeline. */
void compute_pipeline_bind(const struct trial *trial);
void graphics_pipeline_bind(const struct trial *trial);

/* The VkShaderStageFlags of its stages. */
uint32_t trial_stages(const struct trial *trial);

void draw(struct trial *trial);

#endif
