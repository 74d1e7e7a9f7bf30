/* Builds and runs a Vulkan compute pipeline from nothing but libshaderd's SPIR-V and reflection.
 *
 *     cc compute_pipeline.c $(pkg-config --cflags --libs shaderd) -lvulkan -o compute_pipeline
 *     ./compute_pipeline SHADER.spv [CONSTANT_NAME=VALUE]...
 *
 * The shader may use any uniform buffers, storage buffers and push constants. In each, word i
 * starts as i. At least 16 invocations run, and then each buffer that the shader writes is printed.
 * Vulkan's objects are left for the end of the process to free. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#include <shaderd.h>

enum { INVOCATIONS = 16, MAX_SETS = 4, MAX_BINDINGS = 32, MAX_CONSTANTS = 32, PUSH_WORDS = 32 };

#define CHECK(call) check((call), #call)

struct app {
    const shaderd_reflection *reflection;
    const shaderd_reflect_entry *entry;
    const shaderd_reflect_binding *bindings;

    VkPhysicalDevice physical;
    VkDevice device;
    uint32_t family;
    uint32_t set_count;
    VkDescriptorSetLayout set_layouts[MAX_SETS];
    VkDescriptorSet sets[MAX_SETS];
    VkPushConstantRange push_range;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    uint32_t *words[MAX_BINDINGS]; /* Each binding's buffer, mapped. */
};

static void check(VkResult result, const char *call)
{
    if (result < 0)
        errx(1, "%.*s returned %d", (int)strcspn(call, "("), call, result);
}

static void *read_file(const char *path, size_t *size_bytes)
{
    FILE *file = fopen(path, "rb");
    long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    if (length < 0)
        err(1, "%s", path);
    rewind(file);
    void *bytes = malloc((size_t)length + 1);
    if (!bytes)
        err(1, "%s", path);
    *size_bytes = fread(bytes, 1, (size_t)length, file);
    fclose(file);
    return bytes;
}

/* Both requests carry the same values, so the reflection describes the specialized shader. */
static void compile(const char *path, char **settings, size_t count, shaderd_result results[2])
{
    shaderd_spec_text values[MAX_CONSTANTS];
    for (size_t i = 0; i < count; i++) {
        char *equals = strchr(settings[i], '=');
        if (!equals || i == MAX_CONSTANTS)
            errx(2, "expected up to %d of CONSTANT_NAME=VALUE", MAX_CONSTANTS);
        *equals = '\0';
        values[i] = (shaderd_spec_text){.name = settings[i], .value = equals + 1};
    }
    size_t size_bytes;
    void *code = read_file(path, &size_bytes);
    shaderd_request requests[2] = {{
        .code = code,
        .size_bytes = size_bytes,
        .emit = SHADERD_EMIT_SPIRV,
        .flags = SHADERD_OPTIMIZE | SHADERD_FREEZE_SPECS,
        .spec_texts = values,
        .spec_text_count = count,
    }};
    requests[1] = requests[0];
    requests[1].emit = SHADERD_EMIT_REFLECT;

    shaderd_client *client;
    if (shaderd_client_create(NULL, &client) != SHADERD_OK)
        errx(1, "%s", shaderd_last_error());
    if (shaderd_compile_batch(client, requests, 2, results) != SHADERD_OK)
        errx(1, "%s: %s", path, results[results[0].status == SHADERD_OK].message);
    shaderd_client_free(client);
    free(code);
}

static void read_reflection(struct app *app, const shaderd_result *result)
{
    app->reflection = shaderd_reflection_view(result->data, result->size_bytes);
    if (!app->reflection)
        errx(1, "the daemon's reflection is of another version");
    app->entry = shaderd_reflect_entries(app->reflection);
    if (app->reflection->entries.count != 1 || app->entry->stage != SHADERD_STAGE_COMPUTE)
        errx(1, "expected one entry point, of a compute shader");

    app->bindings = shaderd_reflect_bindings(app->reflection, app->entry->bindings);
    for (uint32_t i = 0; i < app->entry->bindings.count; i++) {
        const shaderd_reflect_binding *binding = &app->bindings[i];
        if (i == MAX_BINDINGS || binding->set >= MAX_SETS || binding->count.value != 1 ||
            (binding->descriptor_type != VK_DESCRIPTOR_TYPE_STORAGE_BUFFER &&
             binding->descriptor_type != VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER))
            errx(1, "this example binds only a few single buffers");
        app->set_count = binding->set + 1;
    }
    if (app->entry->push_constants.count) {
        const shaderd_reflect_push_constant *push =
            shaderd_reflect_push_constants(app->reflection, app->entry->push_constants);
        app->push_range =
            (VkPushConstantRange){app->entry->stage, push->offset_bytes, push->size_bytes};
        if ((uint64_t)push->offset_bytes + push->size_bytes > 4 * PUSH_WORDS)
            errx(1, "this example has only %d bytes of push constants", 4 * PUSH_WORDS);
    }
}

static void open_device(struct app *app)
{
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                          .pApplicationInfo = &application};
    VkInstance instance;
    CHECK(vkCreateInstance(&instance_info, NULL, &instance));
    uint32_t count = 1;
    CHECK(vkEnumeratePhysicalDevices(instance, &count, &app->physical));
    if (!count)
        errx(1, "no Vulkan device");

    VkQueueFamilyProperties families[16];
    count = 16;
    vkGetPhysicalDeviceQueueFamilyProperties(app->physical, &count, families);
    while (app->family + 1 < count && !(families[app->family].queueFlags & VK_QUEUE_COMPUTE_BIT))
        app->family++;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = app->family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .pEnabledFeatures = &(VkPhysicalDeviceFeatures){.robustBufferAccess = VK_TRUE},
    };
    CHECK(vkCreateDevice(app->physical, &info, NULL, &app->device));
}

static void create_layout(struct app *app)
{
    for (uint32_t set = 0; set < app->set_count; set++) {
        VkDescriptorSetLayoutBinding bindings[MAX_BINDINGS];
        VkDescriptorSetLayoutCreateInfo info = {
            .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .pBindings = bindings};
        for (uint32_t i = 0; i < app->entry->bindings.count; i++)
            if (app->bindings[i].set == set)
                bindings[info.bindingCount++] = (VkDescriptorSetLayoutBinding){
                    .binding = app->bindings[i].binding,
                    .descriptorType = (VkDescriptorType)app->bindings[i].descriptor_type,
                    .descriptorCount = app->bindings[i].count.value,
                    .stageFlags = app->entry->stage,
                };
        CHECK(vkCreateDescriptorSetLayout(app->device, &info, NULL, &app->set_layouts[set]));
    }
    VkPipelineLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = app->set_count,
        .pSetLayouts = app->set_layouts,
        .pushConstantRangeCount = app->push_range.size ? 1 : 0,
        .pPushConstantRanges = &app->push_range,
    };
    CHECK(vkCreatePipelineLayout(app->device, &info, NULL, &app->layout));
}

static void create_pipeline(struct app *app, const shaderd_result *spirv)
{
    VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = spirv->size_bytes,
                                       .pCode = spirv->data};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = (VkShaderStageFlagBits)app->entry->stage,
                  .pName = shaderd_reflect_string(app->reflection, app->entry->name)},
        .layout = app->layout,
    };
    CHECK(vkCreateShaderModule(app->device, &module, NULL, &info.stage.module));
    CHECK(vkCreateComputePipelines(app->device, VK_NULL_HANDLE, 1, &info, NULL, &app->pipeline));
}

/* The block's words, with one element for each invocation if it ends in a runtime array. */
static size_t word_count(const struct app *app, const shaderd_reflect_binding *binding)
{
    const shaderd_reflect_type *types = shaderd_reflect_types(app->reflection);
    const shaderd_reflect_type *block = &types[binding->type];
    const shaderd_reflect_member *members =
        shaderd_reflect_members(app->reflection, block->members);
    size_t size_bytes = block->size_bytes;
    for (uint32_t i = 0; i < block->members.count; i++)
        if (types[members[i].type].length.source == SHADERD_REFLECT_RUNTIME)
            size_bytes += (size_t)INVOCATIONS * types[members[i].type].stride_bytes;
    return (size_bytes + 3) / 4;
}

static VkBuffer create_buffer(const struct app *app, size_t count, uint32_t **words)
{
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = 4 * count,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                        VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT};
    VkBuffer buffer;
    CHECK(vkCreateBuffer(app->device, &info, NULL, &buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(app->device, buffer, &needs);
    VkPhysicalDeviceMemoryProperties heaps;
    vkGetPhysicalDeviceMemoryProperties(app->physical, &heaps);

    /* Vulkan promises that every buffer has a host-coherent memory type. */
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1) ||
           !(heaps.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
        type++;
    VkMemoryAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                       .allocationSize = needs.size,
                                       .memoryTypeIndex = type};
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(app->device, &allocation, NULL, &memory));
    CHECK(vkBindBufferMemory(app->device, buffer, memory, 0));
    CHECK(vkMapMemory(app->device, memory, 0, VK_WHOLE_SIZE, 0, (void **)words));
    for (size_t i = 0; i < count; i++)
        (*words)[i] = (uint32_t)i;
    return buffer;
}

static void create_descriptors(struct app *app)
{
    VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, MAX_BINDINGS},
                                    {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, MAX_BINDINGS}};
    VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = MAX_SETS,
                                       .poolSizeCount = 2,
                                       .pPoolSizes = sizes};
    VkDescriptorSetAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorSetCount = app->set_count,
                                        .pSetLayouts = app->set_layouts};
    CHECK(vkCreateDescriptorPool(app->device, &pool, NULL, &info.descriptorPool));
    CHECK(vkAllocateDescriptorSets(app->device, &info, app->sets));

    for (uint32_t i = 0; i < app->entry->bindings.count; i++) {
        const shaderd_reflect_binding *binding = &app->bindings[i];
        VkBuffer buffer = create_buffer(app, word_count(app, binding), &app->words[i]);
        VkWriteDescriptorSet write = {
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstSet = app->sets[binding->set],
            .dstBinding = binding->binding,
            .descriptorCount = 1,
            .descriptorType = (VkDescriptorType)binding->descriptor_type,
            .pBufferInfo = &(VkDescriptorBufferInfo){buffer, 0, VK_WHOLE_SIZE},
        };
        vkUpdateDescriptorSets(app->device, 1, &write, 0, NULL);
    }
}

static void record(const struct app *app, VkCommandBuffer commands)
{
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(vkBeginCommandBuffer(commands, &begin));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, app->pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, app->layout, 0,
                            app->set_count, app->sets, 0, NULL);
    uint32_t counting[PUSH_WORDS];
    for (uint32_t i = 0; i < PUSH_WORDS; i++)
        counting[i] = i;
    if (app->push_range.size)
        vkCmdPushConstants(commands, app->layout, app->entry->stage, app->push_range.offset,
                           app->push_range.size, &counting[app->push_range.offset / 4]);

    uint32_t group_size = app->entry->workgroup_size[0].value;
    vkCmdDispatch(commands, (INVOCATIONS + group_size - 1) / group_size, 1, 1);
    VkMemoryBarrier to_host = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                         0, 1, &to_host, 0, NULL, 0, NULL);
    CHECK(vkEndCommandBuffer(commands));
}

static void run(const struct app *app)
{
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = app->family};
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandBufferCount = 1};
    CHECK(vkCreateCommandPool(app->device, &pool, NULL, &info.commandPool));
    VkCommandBuffer commands;
    CHECK(vkAllocateCommandBuffers(app->device, &info, &commands));
    record(app, commands);

    VkQueue queue;
    vkGetDeviceQueue(app->device, app->family, 0, &queue);
    VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                           .commandBufferCount = 1,
                           .pCommandBuffers = &commands};
    CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));
}

static void print_written_buffers(const struct app *app)
{
    for (uint32_t i = 0; i < app->entry->bindings.count; i++) {
        const shaderd_reflect_binding *binding = &app->bindings[i];
        if (!(binding->flags & SHADERD_REFLECT_WRITTEN))
            continue;
        printf("set %u, binding %u:", binding->set, binding->binding);
        for (size_t word = 0; word < word_count(app, binding); word++)
            printf(" %u", app->words[i][word]);
        putchar('\n');
    }
}

int main(int argc, char **argv)
{
    if (argc < 2)
        errx(2, "usage: compute_pipeline SHADER.spv [CONSTANT_NAME=VALUE]...");
    shaderd_result results[2];
    compile(argv[1], argv + 2, (size_t)argc - 2, results);

    struct app app = {0};
    read_reflection(&app, &results[1]);
    if (!app.set_count)
        errx(1, "the shader has no buffer to show a result in");
    open_device(&app);
    create_layout(&app);
    create_pipeline(&app, &results[0]);
    create_descriptors(&app);
    run(&app);
    print_written_buffers(&app);

    shaderd_result_release(&results[0]);
    shaderd_result_release(&results[1]);
    return 0;
}
