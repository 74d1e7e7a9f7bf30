/* Builds a Vulkan graphics pipeline from two GLSL files and libshaderd alone, draws a triangle into
 * a picture, and draws again whenever the shaders or anything that they include changes.
 *
 *     cc graphics_pipeline.c $(pkg-config --cflags --libs shaderd) -lvulkan -o graphics_pipeline
 *     ./graphics_pipeline triangle/triangle.vert triangle/triangle.frag picture.ppm [FRAMES]
 *
 * The layout and the vertex input state come from the pipeline's reflection. The attribute at
 * location 0 gets the triangle's corners, and any other gets (1, 0, 0), (0, 1, 0) and (0, 0, 1).
 * Uniform buffers and push constants are full of 1.0. The device is left for the exit to free. */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

#include <shaderd.h>

enum { SIDE = 64, STAGES = 2, MAX_SETS = 4, MAX_BINDINGS = 16, MAX_ATTRIBUTES = 16 };
enum { UNIFORM_BYTES = 4096, POLL_US = 50000 };

#define COLOR_FORMAT VK_FORMAT_R8G8B8A8_UNORM
#define CHECK(call) check((call), #call)

struct vertex {
    float corner[4], weights[4];
};

struct buffer {
    VkBuffer handle;
    void *bytes;
};

struct gpu {
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    VkCommandBuffer commands;
    VkDescriptorPool descriptors;
    VkImage image;
    VkImageView view;
    struct buffer vertices, ones, pixels;
};

/* All that is made anew when the shaders change. */
struct pipeline {
    const shaderd_linked *linked;
    const shaderd_reflection *reflection;
    uint32_t set_count;
    VkDescriptorSetLayout set_layouts[MAX_SETS];
    VkPipelineLayout layout;
    VkPipeline handle;
};

static void check(VkResult result, const char *call)
{
    if (result < 0)
        errx(1, "%.*s returned %d", (int)strcspn(call, "("), call, result);
}

/* ---- The shaders ---- */

/* One request gives both stages' SPIR-V and their layout. Returns false if a file cannot be read,
 * as happens for a moment when an editor replaces it. */
static bool link_shaders(shaderd_client *client, char *const paths[STAGES], shaderd_result *result)
{
    shaderd_pipeline_stage stages[STAGES] = {0};
    shaderd_request request = {.emit = SHADERD_EMIT_SPIRV, .flags = SHADERD_FREEZE_SPECS};
    bool is_open = true;
    for (int i = 0; i < STAGES && is_open; i++)
        is_open = shaderd_source_open(client, &(shaderd_source){.path = paths[i]},
                                      &stages[i].module) == SHADERD_OK;
    is_open =
        is_open && shaderd_pipeline_open(client, stages, STAGES, &request.module) == SHADERD_OK;
    if (is_open)
        shaderd_compile(client, &request, result);
    else
        warnx("%s", shaderd_last_error());
    shaderd_module_close(request.module);
    for (int i = 0; i < STAGES; i++)
        shaderd_module_close(stages[i].module);
    return is_open;
}

/* Changes when one of the result's files does. */
static uint64_t stamp_of(const shaderd_result *result)
{
    uint64_t stamp = 0;
    for (const char *const *path = shaderd_result_files(result, NULL); *path; path++) {
        struct stat file = {0};
        stat(*path, &file);
        stamp = stamp * 31 + (uint64_t)file.st_mtim.tv_sec * 1000000000 +
                (uint64_t)file.st_mtim.tv_nsec + (uint64_t)file.st_size;
    }
    return stamp;
}

/* ---- From reflection to Vulkan ---- */

static VkDescriptorSetLayout create_set_layout(const struct gpu *gpu,
                                               const shaderd_reflection *reflection, uint32_t set)
{
    VkDescriptorSetLayoutBinding bindings[MAX_BINDINGS];
    VkDescriptorSetLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .pBindings = bindings};
    uint32_t count;
    const shaderd_reflect_layout_binding *each =
        shaderd_reflect_layout_bindings(reflection, &count);
    for (; count > 0; count--, each++)
        if (each->set == set)
            bindings[info.bindingCount++] = (VkDescriptorSetLayoutBinding){
                each->binding, (VkDescriptorType)each->descriptor_type, each->descriptor_count,
                each->stages, NULL};
    VkDescriptorSetLayout layout;
    CHECK(vkCreateDescriptorSetLayout(gpu->device, &info, NULL, &layout));
    return layout;
}

static void create_layout(const struct gpu *gpu, struct pipeline *pipeline)
{
    uint32_t count;
    const shaderd_reflect_layout_binding *bindings =
        shaderd_reflect_layout_bindings(pipeline->reflection, &count);
    for (uint32_t i = 0; i < count; i++) {
        if (i == MAX_BINDINGS || bindings[i].set >= MAX_SETS || bindings[i].descriptor_count != 1 ||
            bindings[i].descriptor_type != VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER)
            errx(1, "this example binds only a few single uniform buffers");
        pipeline->set_count = bindings[i].set + 1;
    }
    for (uint32_t set = 0; set < pipeline->set_count; set++)
        pipeline->set_layouts[set] = create_set_layout(gpu, pipeline->reflection, set);

    VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                       .setLayoutCount = pipeline->set_count,
                                       .pSetLayouts = pipeline->set_layouts};
    info.pPushConstantRanges = (const VkPushConstantRange *)shaderd_reflect_push_ranges(
        pipeline->reflection, &info.pushConstantRangeCount);
    CHECK(vkCreatePipelineLayout(gpu->device, &info, NULL, &pipeline->layout));
}

static uint32_t describe_attributes(const shaderd_reflection *reflection,
                                    VkVertexInputAttributeDescription out[MAX_ATTRIBUTES])
{
    uint32_t count;
    const shaderd_reflect_location *attributes =
        shaderd_reflect_vertex_attributes(reflection, &count);
    for (uint32_t i = 0; i < count; i++) {
        if (i == MAX_ATTRIBUTES || attributes[i].size_bytes > 4 * sizeof(float))
            errx(1, "this example has only a few attributes, of up to four floats");
        out[i] = (VkVertexInputAttributeDescription){
            attributes[i].location, 0, (VkFormat)attributes[i].format,
            attributes[i].location ? offsetof(struct vertex, weights) : 0};
    }
    return count;
}

static VkPipelineShaderStageCreateInfo create_stage(const struct gpu *gpu,
                                                    const shaderd_linked *linked, uint32_t index)
{
    VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = linked->stages[index].size_bytes,
                                       .pCode = shaderd_linked_output(linked, index)};
    VkPipelineShaderStageCreateInfo stage = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .stage = (VkShaderStageFlagBits)linked->stages[index].stage,
        .pName = shaderd_linked_entry_name(linked, index)};
    CHECK(vkCreateShaderModule(gpu->device, &module, NULL, &stage.module));
    return stage;
}

static const VkPipelineInputAssemblyStateCreateInfo assembly_state = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
    .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
};
static const VkPipelineViewportStateCreateInfo viewport_state = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
    .viewportCount = 1,
    .pViewports = &(const VkViewport){0, 0, SIDE, SIDE, 0, 1},
    .scissorCount = 1,
    .pScissors = &(const VkRect2D){.extent = {SIDE, SIDE}},
};
static const VkPipelineRasterizationStateCreateInfo rasterization_state = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
    .lineWidth = 1,
};
static const VkPipelineMultisampleStateCreateInfo multisample_state = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
    .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT,
};
static const VkPipelineRenderingCreateInfo rendering_state = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
    .colorAttachmentCount = 1,
    .pColorAttachmentFormats = &(const VkFormat){COLOR_FORMAT},
};

static struct pipeline create_pipeline(const struct gpu *gpu, const shaderd_result *result)
{
    struct pipeline pipeline = {.linked = shaderd_linked_view(result->data, result->size_bytes)};
    pipeline.reflection = shaderd_linked_reflection(pipeline.linked);
    create_layout(gpu, &pipeline);

    VkVertexInputAttributeDescription attributes[MAX_ATTRIBUTES];
    VkPipelineVertexInputStateCreateInfo vertex_state = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
        .vertexBindingDescriptionCount = 1,
        .pVertexBindingDescriptions =
            &(VkVertexInputBindingDescription){.stride = sizeof(struct vertex)},
        .vertexAttributeDescriptionCount = describe_attributes(pipeline.reflection, attributes),
        .pVertexAttributeDescriptions = attributes,
    };
    uint32_t color_count;
    const shaderd_reflect_location *colors =
        shaderd_reflect_color_outputs(pipeline.reflection, &color_count);
    VkPipelineColorBlendStateCreateInfo blend_state = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = 1,
        .pAttachments =
            &(VkPipelineColorBlendAttachmentState){
                .colorWriteMask = color_count && colors->location == 0 ? colors->components : 0},
    };
    VkPipelineShaderStageCreateInfo stages[STAGES];
    for (uint32_t i = 0; i < STAGES; i++)
        stages[i] = create_stage(gpu, pipeline.linked, i);
    VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = &rendering_state,
        .stageCount = STAGES,
        .pStages = stages,
        .pVertexInputState = &vertex_state,
        .pInputAssemblyState = &assembly_state,
        .pViewportState = &viewport_state,
        .pRasterizationState = &rasterization_state,
        .pMultisampleState = &multisample_state,
        .pColorBlendState = &blend_state,
        .layout = pipeline.layout,
    };
    CHECK(vkCreateGraphicsPipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline.handle));
    for (uint32_t i = 0; i < STAGES; i++)
        vkDestroyShaderModule(gpu->device, stages[i].module, NULL);
    return pipeline;
}

static void destroy_pipeline(const struct gpu *gpu, const struct pipeline *pipeline)
{
    CHECK(vkResetDescriptorPool(gpu->device, gpu->descriptors, 0));
    vkDestroyPipeline(gpu->device, pipeline->handle, NULL);
    vkDestroyPipelineLayout(gpu->device, pipeline->layout, NULL);
    for (uint32_t set = 0; set < pipeline->set_count; set++)
        vkDestroyDescriptorSetLayout(gpu->device, pipeline->set_layouts[set], NULL);
}

static void bind_descriptors(const struct gpu *gpu, const struct pipeline *pipeline)
{
    VkDescriptorSet sets[MAX_SETS];
    VkDescriptorSetAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = gpu->descriptors,
                                        .descriptorSetCount = pipeline->set_count,
                                        .pSetLayouts = pipeline->set_layouts};
    CHECK(vkAllocateDescriptorSets(gpu->device, &info, sets));
    uint32_t count;
    const shaderd_reflect_layout_binding *each =
        shaderd_reflect_layout_bindings(pipeline->reflection, &count);
    for (; count > 0; count--, each++) {
        VkWriteDescriptorSet write = {
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstSet = sets[each->set],
            .dstBinding = each->binding,
            .descriptorCount = 1,
            .descriptorType = (VkDescriptorType)each->descriptor_type,
            .pBufferInfo = &(VkDescriptorBufferInfo){gpu->ones.handle, 0, VK_WHOLE_SIZE}};
        vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
    }
    vkCmdBindDescriptorSets(gpu->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline->layout, 0,
                            pipeline->set_count, sets, 0, NULL);
}

/* Vulkan wants each word pushed for exactly the stages whose ranges hold it. */
static void push_constants(const struct gpu *gpu, const struct pipeline *pipeline)
{
    uint32_t count;
    const shaderd_reflect_push_range *ranges =
        shaderd_reflect_push_ranges(pipeline->reflection, &count);
    for (uint32_t offset = 0; offset < UNIFORM_BYTES; offset += sizeof(float)) {
        VkShaderStageFlags stages = 0;
        for (uint32_t i = 0; i < count; i++)
            stages |= offset - ranges[i].offset_bytes < ranges[i].size_bytes ? ranges[i].stages : 0;
        if (stages)
            vkCmdPushConstants(gpu->commands, pipeline->layout, stages, offset, sizeof(float),
                               gpu->ones.bytes);
    }
}

/* ---- Plain Vulkan ---- */

static VkDeviceMemory allocate(const struct gpu *gpu, VkMemoryRequirements needs,
                               VkMemoryPropertyFlags wanted)
{
    VkPhysicalDeviceMemoryProperties kinds;
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &kinds);
    VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                 .allocationSize = needs.size};
    while (!(needs.memoryTypeBits >> info.memoryTypeIndex & 1) ||
           (kinds.memoryTypes[info.memoryTypeIndex].propertyFlags & wanted) != wanted)
        info.memoryTypeIndex++;
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(gpu->device, &info, NULL, &memory));
    return memory;
}

static struct buffer create_buffer(const struct gpu *gpu, size_t size_bytes,
                                   VkBufferUsageFlags usage)
{
    struct buffer buffer;
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size_bytes, .usage = usage};
    CHECK(vkCreateBuffer(gpu->device, &info, NULL, &buffer.handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->device, buffer.handle, &needs);
    VkDeviceMemory memory = allocate(
        gpu, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    CHECK(vkBindBufferMemory(gpu->device, buffer.handle, memory, 0));
    CHECK(vkMapMemory(gpu->device, memory, 0, VK_WHOLE_SIZE, 0, &buffer.bytes));
    return buffer;
}

static const VkImageSubresourceRange whole_image = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

static void create_resources(struct gpu *gpu)
{
    static const struct vertex vertices[] = {
        {{0, -1, 0, 1}, {1, 0, 0, 1}}, {{-1, 1, 0, 1}, {0, 1, 0, 1}}, {{1, 1, 0, 1}, {0, 0, 1, 1}}};
    gpu->vertices = create_buffer(gpu, sizeof vertices, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT);
    memcpy(gpu->vertices.bytes, vertices, sizeof vertices);
    gpu->ones = create_buffer(gpu, UNIFORM_BYTES, VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT);
    for (size_t i = 0; i < UNIFORM_BYTES / sizeof(float); i++)
        ((float *)gpu->ones.bytes)[i] = 1;
    gpu->pixels = create_buffer(gpu, (size_t)SIDE * SIDE * 4, VK_BUFFER_USAGE_TRANSFER_DST_BIT);

    VkImageCreateInfo image = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = COLOR_FORMAT,
                               .extent = {SIDE, SIDE, 1},
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
                                        VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    CHECK(vkCreateImage(gpu->device, &image, NULL, &gpu->image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(gpu->device, gpu->image, &needs);
    CHECK(vkBindImageMemory(gpu->device, gpu->image, allocate(gpu, needs, 0), 0));
    VkImageViewCreateInfo view = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                  .image = gpu->image,
                                  .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                  .format = COLOR_FORMAT,
                                  .subresourceRange = whole_image};
    CHECK(vkCreateImageView(gpu->device, &view, NULL, &gpu->view));

    VkDescriptorPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = MAX_SETS,
        .poolSizeCount = 1,
        .pPoolSizes = &(VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, MAX_BINDINGS}};
    CHECK(vkCreateDescriptorPool(gpu->device, &pool, NULL, &gpu->descriptors));
}

static uint32_t find_graphics_family(VkPhysicalDevice physical)
{
    VkQueueFamilyProperties families[16];
    uint32_t count = 16;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    for (uint32_t i = 0; i < count; i++)
        if (families[i].queueFlags & VK_QUEUE_GRAPHICS_BIT)
            return i;
    errx(1, "the device cannot draw");
}

static void open_gpu(struct gpu *gpu)
{
    VkInstance instance;
    VkInstanceCreateInfo about = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &(VkApplicationInfo){.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                                 .apiVersion = VK_API_VERSION_1_3}};
    CHECK(vkCreateInstance(&about, NULL, &instance));
    uint32_t count = 1;
    if (vkEnumeratePhysicalDevices(instance, &count, &gpu->physical) < 0 || count == 0)
        errx(1, "there is no Vulkan device");

    uint32_t family = find_graphics_family(gpu->physical);
    VkPhysicalDeviceVulkan13Features features = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
        .dynamicRendering = VK_TRUE};
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                 .pNext = &features,
                                 .queueCreateInfoCount = 1,
                                 .pQueueCreateInfos = &queue};
    CHECK(vkCreateDevice(gpu->physical, &device, NULL, &gpu->device));
    vkGetDeviceQueue(gpu->device, family, 0, &gpu->queue);

    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                    .queueFamilyIndex = family};
    VkCommandBufferAllocateInfo commands = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandBufferCount = 1};
    CHECK(vkCreateCommandPool(gpu->device, &pool, NULL, &commands.commandPool));
    CHECK(vkAllocateCommandBuffers(gpu->device, &commands, &gpu->commands));
    create_resources(gpu);
}

/* Everything so far happens before everything to come. */
static void barrier(const struct gpu *gpu, VkImageLayout old_layout)
{
    const VkAccessFlags any = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, any,
                              any | VK_ACCESS_HOST_READ_BIT};
    VkImageMemoryBarrier image = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                  .srcAccessMask = any,
                                  .dstAccessMask = any,
                                  .oldLayout = old_layout,
                                  .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                  .image = gpu->image,
                                  .subresourceRange = whole_image};
    vkCmdPipelineBarrier(gpu->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &memory, 0, NULL, 1, &image);
}

static void draw(const struct gpu *gpu, const struct pipeline *pipeline)
{
    VkRenderingAttachmentInfo target = {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                        .imageView = gpu->view,
                                        .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
    VkRenderingInfo rendering = {.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                 .renderArea.extent = {SIDE, SIDE},
                                 .layerCount = 1,
                                 .colorAttachmentCount = 1,
                                 .pColorAttachments = &target};
    VkBufferImageCopy copy = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                              .imageExtent = {SIDE, SIDE, 1}};
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                           .commandBufferCount = 1,
                           .pCommandBuffers = &gpu->commands};

    CHECK(vkBeginCommandBuffer(gpu->commands, &begin));
    barrier(gpu, VK_IMAGE_LAYOUT_UNDEFINED);
    vkCmdBeginRendering(gpu->commands, &rendering);
    vkCmdBindPipeline(gpu->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline->handle);
    if (pipeline->set_count > 0)
        bind_descriptors(gpu, pipeline);
    push_constants(gpu, pipeline);
    vkCmdBindVertexBuffers(gpu->commands, 0, 1, &gpu->vertices.handle, &(VkDeviceSize){0});
    vkCmdDraw(gpu->commands, 3, 1, 0, 0);
    vkCmdEndRendering(gpu->commands);
    barrier(gpu, VK_IMAGE_LAYOUT_GENERAL);
    vkCmdCopyImageToBuffer(gpu->commands, gpu->image, VK_IMAGE_LAYOUT_GENERAL, gpu->pixels.handle,
                           1, &copy);
    barrier(gpu, VK_IMAGE_LAYOUT_GENERAL);
    CHECK(vkEndCommandBuffer(gpu->commands));
    CHECK(vkQueueSubmit(gpu->queue, 1, &submit, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(gpu->queue));
}

static void save_picture(const struct gpu *gpu, const char *path)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        err(1, "%s", path);
    fprintf(file, "P6 %d %d 255\n", SIDE, SIDE);
    for (size_t i = 0; i < (size_t)SIDE * SIDE; i++)
        fwrite((const char *)gpu->pixels.bytes + 4 * i, 1, 3, file);
    if (ferror(file) || fclose(file) != 0)
        err(1, "%s", path);
}

/* ---- The loop ---- */

static bool is_news(const shaderd_result *result, const shaderd_result *last)
{
    if (result->status != SHADERD_OK)
        return !last->message || strcmp(result->message, last->message) != 0;
    return result->size_bytes != last->size_bytes ||
           memcmp(result->data, last->data, result->size_bytes) != 0;
}

/* Returns whether it drew. After an error, the last picture stays. */
static bool show(const struct gpu *gpu, const shaderd_result *result, const char *path)
{
    fputs(shaderd_result_log(result), stderr);
    if (result->status != SHADERD_OK) {
        if (result->status != SHADERD_INVALID_SOURCE)
            warnx("%s", result->message);
        return false;
    }
    struct pipeline pipeline = create_pipeline(gpu, result);
    draw(gpu, &pipeline);
    save_picture(gpu, path);
    printf("drew %s; varyings: %u\n", path,
           shaderd_reflect_entries(pipeline.reflection)->outputs.count);
    fflush(stdout);
    destroy_pipeline(gpu, &pipeline);
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 4 || argc > 5)
        errx(2, "usage: graphics_pipeline SHADER.vert SHADER.frag PICTURE.ppm [FRAMES]");
    unsigned long frames_left = argc > 4 ? strtoul(argv[4], NULL, 10) : -1ul;
    shaderd_client *client;
    if (shaderd_client_create(NULL, &client) != SHADERD_OK)
        errx(1, "%s", shaderd_last_error());
    struct gpu gpu;
    open_gpu(&gpu);

    shaderd_result last = {0}, result;
    while (frames_left > 0) {
        /* Taken before the files are read, so that no edit slips between. */
        uint64_t stamp = stamp_of(&last);
        if (link_shaders(client, argv + 1, &result)) {
            frames_left -= is_news(&result, &last) && show(&gpu, &result, argv[3]);
            shaderd_result_release(&last);
            last = result;
        } else if (!last.message) {
            return 1;
        }
        /* Stages that do not fit each other leave no files to watch, so they are simply tried
         * again. */
        do
            usleep(POLL_US);
        while (frames_left > 0 && stamp && stamp_of(&last) == stamp);
    }
    shaderd_result_release(&last);
    shaderd_client_free(client);
    return 0;
}
