/* shaderctl run --strict -- layer FILE...: what a warm layer adds to creating a compute pipeline.
 *
 * Each file has a "main" with one storage buffer at set 0, binding 0, as those of tests/cases do.
 * One process holds a device with the layer and one without, and times them in turn. It prints the
 * geometric mean over the files of the best time, in ns, to create a module and its pipeline:
 *
 *   original   the file, without the layer
 *   optimized  what shaderd makes of the file, without the layer
 *   layer      the file, through the layer
 *
 * layer / original is what a program sees, and layer / optimized is the layer's own cost. */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "shaderd.h"
#include "tests/gpu/gpu.h"

enum { RUNS = 25 };
enum way { ORIGINAL, OPTIMIZED, LAYER, WAY_COUNT };

struct target {
    struct gpu gpu;
    VkPipelineLayout layout;
};

static void target_init(struct target *target)
{
    gpu_open(&target->gpu, false);
    VkDescriptorSetLayoutCreateInfo set_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = 1,
        .pBindings = &(VkDescriptorSetLayoutBinding){0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                     VK_SHADER_STAGE_COMPUTE_BIT, NULL},
    };
    VkDescriptorSetLayout set;
    CHECK(vkCreateDescriptorSetLayout(target->gpu.device, &set_info, NULL, &set));
    VkPipelineLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &set,
    };
    CHECK(vkCreatePipelineLayout(target->gpu.device, &info, NULL, &target->layout));
}

static uint64_t time_creation(const struct target *target, const void *code, size_t size_bytes)
{
    VkDevice device = target->gpu.device;
    VkShaderModuleCreateInfo module_info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = size_bytes,
        .pCode = code,
    };
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"},
        .layout = target->layout,
    };
    VkPipeline pipeline;
    uint64_t start_ns = clock_now_ns();
    CHECK(vkCreateShaderModule(device, &module_info, NULL, &info.stage.module));
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    vkDestroyShaderModule(device, info.stage.module, NULL);
    uint64_t elapsed_ns = clock_now_ns() - start_ns;
    vkDestroyPipeline(device, pipeline, NULL);
    return elapsed_ns;
}

static void add_file(const char *path, shaderd_client *client, const struct target *plain,
                     const struct target *layered, double *log_sums)
{
    struct file file = file_read(path);
    shaderd_request request = {
        .code = file.words,
        .size_bytes = file.size_bytes,
        .emit = SHADERD_EMIT_SPIRV,
        .flags = SHADERD_OPTIMIZE | SHADERD_FREEZE_SPECS,
        .entry_name = "main",
        .entry_stage = SHADERD_STAGE_COMPUTE,
    };
    shaderd_result optimized;
    if (shaderd_compile(client, &request, &optimized) != SHADERD_OK)
        errx(1, "%s: %s", path, optimized.message);

    double best_ns[WAY_COUNT] = {INFINITY, INFINITY, INFINITY};
    for (int turn = 0; turn < RUNS * WAY_COUNT; turn++) {
        enum way way = turn % WAY_COUNT;
        uint64_t elapsed_ns =
            way == OPTIMIZED
                ? time_creation(plain, optimized.data, optimized.size_bytes)
                : time_creation(way == LAYER ? layered : plain, file.words, file.size_bytes);
        best_ns[way] = fmin(best_ns[way], (double)elapsed_ns);
    }
    for (int way = 0; way < WAY_COUNT; way++)
        log_sums[way] += log(best_ns[way]);
    shaderd_result_release(&optimized);
    free(file.words);
}

int main(int argc, char **argv)
{
    if (argc < 2 || !getenv("SHADERD_LAYER_TALLY"))
        errx(2, "usage: shaderctl run --strict -- layer FILE...");
    struct target layered = {0}, plain = {0};
    target_init(&layered);
    unsetenv("VK_INSTANCE_LAYERS");
    target_init(&plain);

    shaderd_client *client;
    if (shaderd_client_create(NULL, &client) != SHADERD_OK)
        errx(1, "%s", shaderd_last_error());
    double log_sums[WAY_COUNT] = {0};
    struct input_list inputs = input_list_create(argv + 1, (size_t)argc - 1);
    for (size_t i = 0; i < inputs.count; i++)
        add_file(inputs.items[i].path, client, &plain, &layered, log_sums);

    static const char *const names[WAY_COUNT] = {"original", "optimized", "layer"};
    for (int way = 0; way < WAY_COUNT; way++)
        printf("%s\t%.0f\n", names[way], exp(log_sums[way] / (double)inputs.count));
    input_list_free(&inputs);
    shaderd_client_free(client);
    return 0;
}
