/* trace_ray FILE.spv VALUE: builds a ray-tracing pipeline, as a deferred operation, from a library
 * that holds the file's ray generation shader. Runs it once with specialization constant 3 set to
 * VALUE, and prints the first word of its storage buffer. Written for lavapipe. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/gpu/gpu.h"

/* One buffer holds the result and, further on, the shader binding table. */
enum { TABLE_OFFSET = 256, HANDLE_BYTES = 32, BUFFER_BYTES = 512 };

#define INFO(name) .sType = VK_STRUCTURE_TYPE_##name

/* Replaces the device with one that can trace rays. */
static void open_ray_device(struct gpu *gpu)
{
    static const char *const extensions[] = {
        "VK_KHR_ray_tracing_pipeline", "VK_KHR_acceleration_structure",
        "VK_KHR_deferred_host_operations", "VK_KHR_pipeline_library", "VK_KHR_push_descriptor"};
    VkPhysicalDeviceRayTracingPipelineFeaturesKHR rays = {
        INFO(PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR), .rayTracingPipeline = VK_TRUE};
    VkPhysicalDeviceVulkan12Features features = {INFO(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), &rays,
                                                 .bufferDeviceAddress = VK_TRUE};
    gpu_open(gpu, false);
    vkDestroyDevice(gpu->device, NULL);
    VkDeviceQueueCreateInfo queue = {INFO(DEVICE_QUEUE_CREATE_INFO),
                                     .queueFamilyIndex = gpu->family, 1, &(float){1}};
    VkDeviceCreateInfo info = {INFO(DEVICE_CREATE_INFO),
                               &features,
                               0,
                               1,
                               &queue,
                               .enabledExtensionCount = COUNT_OF(extensions),
                               extensions};
    CHECK(vkCreateDevice(gpu->physical, &info, NULL, &gpu->device));
    vkGetDeviceQueue(gpu->device, gpu->family, 0, &gpu->queue);
}

static VkPipelineLayout create_layout(const struct gpu *gpu)
{
    VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                            VK_SHADER_STAGE_RAYGEN_BIT_KHR, NULL};
    VkDescriptorSetLayoutCreateInfo set_info = {
        INFO(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
        .flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR, 1, &binding};
    VkDescriptorSetLayout set;
    CHECK(vkCreateDescriptorSetLayout(gpu->device, &set_info, NULL, &set));
    VkPipelineLayoutCreateInfo info = {INFO(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1,
                                       &set};
    VkPipelineLayout layout;
    CHECK(vkCreatePipelineLayout(gpu->device, &info, NULL, &layout));
    return layout;
}

static VkPipeline create_deferred(const struct gpu *gpu, VkRayTracingPipelineCreateInfoKHR info)
{
    VkDeferredOperationKHR operation;
    VkPipeline pipeline;
    info.sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR;
    info.pLibraryInterface = &(VkRayTracingPipelineInterfaceCreateInfoKHR){
        INFO(RAY_TRACING_PIPELINE_INTERFACE_CREATE_INFO_KHR)};
    CHECK(DEVICE_FUNCTION(gpu, vkCreateDeferredOperationKHR)(gpu->device, NULL, &operation));
    VkResult result = DEVICE_FUNCTION(gpu, vkCreateRayTracingPipelinesKHR)(
        gpu->device, operation, VK_NULL_HANDLE, 1, &info, NULL, &pipeline);
    if (result == VK_OPERATION_DEFERRED_KHR)
        CHECK(DEVICE_FUNCTION(gpu, vkDeferredOperationJoinKHR)(gpu->device, operation));
    else if (result != VK_OPERATION_NOT_DEFERRED_KHR)
        CHECK(result);
    DEVICE_FUNCTION(gpu, vkDestroyDeferredOperationKHR)(gpu->device, operation, NULL);
    return pipeline;
}

static VkPipeline create_pipeline(const struct gpu *gpu, VkPipelineLayout layout, struct file code,
                                  uint32_t value)
{
    VkSpecializationInfo specialization = {1, &(VkSpecializationMapEntry){3, 0, sizeof value},
                                           sizeof value, &value};
    VkPipelineShaderStageCreateInfo stage = {INFO(PIPELINE_SHADER_STAGE_CREATE_INFO),
                                             .stage = VK_SHADER_STAGE_RAYGEN_BIT_KHR,
                                             .pName = "main", &specialization};
    VkShaderModuleCreateInfo module = {INFO(SHADER_MODULE_CREATE_INFO), .codeSize = code.size_bytes,
                                       code.words};
    CHECK(vkCreateShaderModule(gpu->device, &module, NULL, &stage.module));
    VkRayTracingShaderGroupCreateInfoKHR group = {INFO(RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR),
                                                  .closestHitShader = VK_SHADER_UNUSED_KHR,
                                                  VK_SHADER_UNUSED_KHR, VK_SHADER_UNUSED_KHR};
    VkPipeline library = create_deferred(
        gpu,
        (VkRayTracingPipelineCreateInfoKHR){
            .flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR, 1, &stage, 1, &group, .layout = layout});
    VkPipelineLibraryCreateInfoKHR libraries = {INFO(PIPELINE_LIBRARY_CREATE_INFO_KHR),
                                                .libraryCount = 1, &library};
    return create_deferred(
        gpu, (VkRayTracingPipelineCreateInfoKHR){.pLibraryInfo = &libraries, .layout = layout});
}

static VkBuffer create_buffer(const struct gpu *gpu, void **bytes)
{
    VkBufferCreateInfo info = {INFO(BUFFER_CREATE_INFO), .size = BUFFER_BYTES,
                               VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                   VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR |
                                   VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateFlagsInfo flags = {INFO(MEMORY_ALLOCATE_FLAGS_INFO),
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo memory_info = {INFO(MEMORY_ALLOCATE_INFO), &flags, BUFFER_BYTES, 0};
    VkBuffer buffer;
    VkDeviceMemory memory;
    CHECK(vkCreateBuffer(gpu->device, &info, NULL, &buffer));
    CHECK(vkAllocateMemory(gpu->device, &memory_info, NULL, &memory));
    CHECK(vkBindBufferMemory(gpu->device, buffer, memory, 0));
    CHECK(vkMapMemory(gpu->device, memory, 0, VK_WHOLE_SIZE, 0, bytes));
    return buffer;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: trace_ray FILE.spv VALUE");
    struct gpu gpu = {0};
    open_ray_device(&gpu);
    VkPipelineLayout layout = create_layout(&gpu);
    VkPipeline pipeline =
        create_pipeline(&gpu, layout, file_read(argv[1]), (uint32_t)strtoul(argv[2], NULL, 0));

    void *bytes;
    VkBuffer buffer = create_buffer(&gpu, &bytes);
    CHECK(DEVICE_FUNCTION(&gpu, vkGetRayTracingShaderGroupHandlesKHR)(
        gpu.device, pipeline, 0, 1, HANDLE_BYTES, (char *)bytes + TABLE_OFFSET));
    VkBufferDeviceAddressInfo address = {INFO(BUFFER_DEVICE_ADDRESS_INFO), .buffer = buffer};
    VkStridedDeviceAddressRegionKHR none = {0};
    VkStridedDeviceAddressRegionKHR table = {
        vkGetBufferDeviceAddress(gpu.device, &address) + TABLE_OFFSET, HANDLE_BYTES, HANDLE_BYTES};
    VkWriteDescriptorSet write = {
        INFO(WRITE_DESCRIPTOR_SET), .descriptorCount = 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        .pBufferInfo = &(VkDescriptorBufferInfo){buffer, 0, TABLE_OFFSET}};

    const VkPipelineBindPoint point = VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR;
    gpu_begin_trial(&gpu);
    vkCmdBindPipeline(gpu.commands, point, pipeline);
    DEVICE_FUNCTION(&gpu, vkCmdPushDescriptorSetKHR)(gpu.commands, point, layout, 0, 1, &write);
    DEVICE_FUNCTION(&gpu, vkCmdTraceRaysKHR)(gpu.commands, &table, &none, &none, &none, 1, 1, 1);
    gpu_submit(&gpu);
    printf("%u\n", *(uint32_t *)bytes);
    return 0;
}
