/* The Vulkan device, and the life of one trial's objects on it. */
#include "tests/gpu/gpu.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

struct deferred {
    void (*destroy)(VkDevice, uint64_t, const VkAllocationCallbacks *);
    uint64_t handle;
    struct deferred *next;
};

/* A feature struct of any type: its members after the header are all VkBool32. */
struct features {
    VkStructureType type;
    void *next;
    VkBool32 enabled[64];
};

/* Enabled with all their features where the device has them. Numbers stand for the structure types
 * that older headers lack. */
static const struct {
    const char *name;
    VkStructureType features;
    bool robust;
} extensions[] = {
    {"VK_EXT_robustness2", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT, true},
    {"VK_EXT_transform_feedback", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT,
     false},
    {"VK_EXT_mesh_shader", VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT, false},
    {"VK_EXT_shader_object", 1000482000, false},
    {"VK_KHR_maintenance5", 1000470000, false},
    /* OpSRem and OpSMod of negative operands are defined only with this one. */
    {"VK_KHR_maintenance8", 1000574000, false},
};

void gpu_check(VkResult result, const char *call)
{
    if (result != VK_SUCCESS)
        errx(1, "%.*s returned %d", (int)strcspn(call, "("), call, result);
}

static bool has_extension(VkPhysicalDevice physical, const char *name)
{
    uint32_t count;
    CHECK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, NULL));
    VkExtensionProperties *list = allocate(count, sizeof *list);
    CHECK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, list));
    bool found = false;
    for (uint32_t i = 0; i < count && !found; i++)
        found = strcmp(list[i].extensionName, name) == 0;
    free(list);
    return found;
}

static uint32_t find_family(VkPhysicalDevice physical)
{
    const VkQueueFlags wanted = VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT;
    VkQueueFamilyProperties families[16];
    uint32_t count = COUNT_OF(families);
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    for (uint32_t i = 0; i < count; i++)
        if ((families[i].queueFlags & wanted) == wanted)
            return i;
    errx(1, "the device has no queue for both graphics and compute");
}

static void create_device(struct gpu *gpu, bool robust)
{
    const char *names[COUNT_OF(extensions)];
    struct features extension_features[COUNT_OF(extensions)];
    uint32_t count = 0;
    void *chain = NULL;
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        if ((extensions[i].robust && !robust) || !has_extension(gpu->physical, extensions[i].name))
            continue;
        names[count] = extensions[i].name;
        extension_features[count] = (struct features){extensions[i].features, chain, {0}};
        chain = &extension_features[count++];
    }
    VkPhysicalDeviceVulkan13Features features13 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .pNext = chain};
    VkPhysicalDeviceVulkan12Features features12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .pNext = &features13};
    VkPhysicalDeviceVulkan11Features features11 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .pNext = &features12};
    VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                          .pNext = &features11};
    vkGetPhysicalDeviceFeatures2(gpu->physical, &features);
    features.features.robustBufferAccess = robust;
    features13.robustImageAccess = robust;

    VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
        .queueFamilyIndex = gpu->family,
        .queueCount = 1,
        .pQueuePriorities = &(float){1},
    };
    VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &features,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = count,
        .ppEnabledExtensionNames = names,
    };
    CHECK(vkCreateDevice(gpu->physical, &info, NULL, &gpu->device));
    vkGetDeviceQueue(gpu->device, gpu->family, 0, &gpu->queue);
}

void gpu_open(struct gpu *gpu, bool robust)
{
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application};
    CHECK(vkCreateInstance(&info, NULL, &gpu->instance));

    uint32_t count = 1;
    if (vkEnumeratePhysicalDevices(gpu->instance, &count, &gpu->physical) < 0 || count == 0)
        errx(1, "no Vulkan device");
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(gpu->physical, &properties);
    if (properties.apiVersion < VK_API_VERSION_1_3)
        errx(1, "%s lacks Vulkan 1.3", properties.deviceName);
    uint32_t push_limit = properties.limits.maxPushConstantsSize;
    gpu->push_bytes = push_limit < PUSH_BYTES ? push_limit : PUSH_BYTES;
    gpu->family = find_family(gpu->physical);
    create_device(gpu, robust);
}

void gpu_defer(struct gpu *gpu, PFN_vkVoidFunction destroy, uint64_t handle)
{
    struct deferred *deferred = allocate(1, sizeof *deferred);
    *deferred = (struct deferred){(__typeof__(deferred->destroy))destroy, handle, gpu->deferred};
    gpu->deferred = deferred;
}

void gpu_begin_trial(struct gpu *gpu)
{
    VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                         .queueFamilyIndex = gpu->family};
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandBufferCount = 1};
    CHECK(vkCreateCommandPool(gpu->device, &pool_info, NULL, &info.commandPool));
    DEFER(gpu, vkDestroyCommandPool, info.commandPool);
    CHECK(vkAllocateCommandBuffers(gpu->device, &info, &gpu->commands));
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(vkBeginCommandBuffer(gpu->commands, &begin));
}

void gpu_barrier(const struct gpu *gpu)
{
    VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask =
            VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT,
    };
    vkCmdPipelineBarrier(gpu->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &barrier, 0, NULL, 0, NULL);
}

void gpu_submit(const struct gpu *gpu)
{
    gpu_barrier(gpu);
    CHECK(vkEndCommandBuffer(gpu->commands));
    VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                           .commandBufferCount = 1,
                           .pCommandBuffers = &gpu->commands};
    CHECK(vkQueueSubmit(gpu->queue, 1, &submit, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(gpu->queue));
}

void gpu_end_trial(struct gpu *gpu)
{
    while (gpu->deferred) {
        struct deferred *deferred = gpu->deferred;
        deferred->destroy(gpu->device, deferred->handle, NULL);
        gpu->deferred = deferred->next;
        free(deferred);
    }
}
