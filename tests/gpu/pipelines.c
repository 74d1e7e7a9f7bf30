/* A trial's "stages", as a pipeline or a shader object. */
#include "tests/gpu/gpu.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_STAGES = 5 };

/* `info` points into the other members. */
struct stage {
    VkPipelineShaderStageCreateInfo info;
    VkShaderModuleCreateInfo module;
    VkSpecializationInfo specialization;
    VkSpecializationMapEntry *entries;
    uint64_t *values;
    struct file code;
};

static bool goes_via(const struct trial *trial, const char *way)
{
    return strcmp(text_at(trial->description, "via"), way) == 0;
}

static void read_specialization(struct stage *stage, const json_t *specs)
{
    uint32_t count = (uint32_t)json_array_size(specs);
    stage->entries = allocate(count, sizeof *stage->entries);
    stage->values = allocate(count, sizeof *stage->values);
    for (uint32_t i = 0; i < count; i++) {
        const json_t *spec = json_array_get(specs, i);
        stage->entries[i] = (VkSpecializationMapEntry){
            number_at(spec, "id"), i * sizeof *stage->values, number_at(spec, "size")};
        stage->values[i] = strtoull(text_at(spec, "bits"), NULL, 0);
    }
    stage->specialization =
        (VkSpecializationInfo){count, stage->entries, count * sizeof *stage->values, stage->values};
}

static void stage_init(struct stage *stage, const struct trial *trial, size_t index)
{
    const json_t *description =
        json_array_get(json_object_get(trial->description, "stages"), index);
    stage->code = file_read(text_at(description, "path"));
    read_specialization(stage, json_object_get(description, "specs"));
    stage->module = (VkShaderModuleCreateInfo){.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                               .codeSize = stage->code.size_bytes,
                                               .pCode = stage->code.words};
    stage->info = (VkPipelineShaderStageCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .pNext = goes_via(trial, "inline") ? &stage->module : NULL,
        .stage = number_at(description, "stage"),
        .pName = text_at(description, "entry"),
        .pSpecializationInfo = stage->specialization.mapEntryCount ? &stage->specialization : NULL,
    };
    if (goes_via(trial, "module")) {
        CHECK(vkCreateShaderModule(trial->gpu->device, &stage->module, NULL, &stage->info.module));
        DEFER(trial->gpu, vkDestroyShaderModule, stage->info.module);
    }
}

static void stage_finish(struct stage *stage)
{
    free(stage->code.words);
    free(stage->entries);
    free(stage->values);
}

static void bind_shader_object(const struct trial *trial, const struct stage *stage)
{
#ifdef VK_EXT_shader_object
    struct gpu *gpu = trial->gpu;
    VkShaderCreateInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
        .stage = stage->info.stage,
        .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
        .codeSize = stage->code.size_bytes,
        .pCode = stage->code.words,
        .pName = stage->info.pName,
        .setLayoutCount = trial->set_count,
        .pSetLayouts = trial->set_layouts,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &trial->push_range,
        .pSpecializationInfo = stage->info.pSpecializationInfo,
    };
    PFN_vkCreateShadersEXT create_shaders = DEVICE_FUNCTION(gpu, vkCreateShadersEXT);
    if (!create_shaders)
        errx(1, "the device has no shader objects");
    VkShaderEXT shader;
    CHECK(create_shaders(gpu->device, 1, &info, NULL, &shader));
    DEFER(gpu, DEVICE_FUNCTION(gpu, vkDestroyShaderEXT), shader);
    DEVICE_FUNCTION(gpu, vkCmdBindShadersEXT)(gpu->commands, 1, &info.stage, &shader);
#else
    (void)trial, (void)stage;
    errx(1, "built with Vulkan headers that have no shader objects");
#endif
}

static void bind_pipeline(const struct trial *trial, VkPipeline pipeline)
{
    DEFER(trial->gpu, vkDestroyPipeline, pipeline);
    vkCmdBindPipeline(trial->gpu->commands, trial->bind_point, pipeline);
}

void compute_pipeline_bind(const struct trial *trial)
{
    struct stage stage;
    stage_init(&stage, trial, 0);
    if (goes_via(trial, "object")) {
        bind_shader_object(trial, &stage);
    } else {
        VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                            .stage = stage.info,
                                            .layout = trial->layout};
        VkPipeline pipeline;
        CHECK(vkCreateComputePipelines(trial->gpu->device, NULL, 1, &info, NULL, &pipeline));
        bind_pipeline(trial, pipeline);
    }
    stage_finish(&stage);
}

/* Each attribute has a vertex buffer of its own. `info` points into the other members. */
struct vertex_input {
    VkPipelineVertexInputStateCreateInfo info;
    VkVertexInputBindingDescription bindings[MAX_ATTRIBUTES];
    VkVertexInputAttributeDescription attributes[MAX_ATTRIBUTES];
};

static void vertex_input_init(struct vertex_input *input, const json_t *attributes)
{
    uint32_t count = (uint32_t)json_array_size(attributes);
    for (uint32_t i = 0; i < count; i++) {
        const json_t *attribute = json_array_get(attributes, i);
        input->bindings[i] =
            (VkVertexInputBindingDescription){i, VERTEX_STRIDE, VK_VERTEX_INPUT_RATE_VERTEX};
        input->attributes[i] = (VkVertexInputAttributeDescription){
            number_at(attribute, "location"), i, number_at(attribute, "format"), 0};
    }
    input->info = (VkPipelineVertexInputStateCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
        .vertexBindingDescriptionCount = count,
        .pVertexBindingDescriptions = input->bindings,
        .vertexAttributeDescriptionCount = count,
        .pVertexAttributeDescriptions = input->attributes,
    };
}

/* `rendering` and `blend` point into the other members. */
struct color_output {
    VkPipelineRenderingCreateInfo rendering;
    VkPipelineColorBlendStateCreateInfo blend;
    VkFormat formats[MAX_TARGETS];
    VkPipelineColorBlendAttachmentState attachments[MAX_TARGETS];
};

static void color_output_init(struct color_output *output, const json_t *description)
{
    const json_t *targets = json_object_get(description, "targets");
    uint32_t count = (uint32_t)json_array_size(targets);
    for (uint32_t i = 0; i < count; i++) {
        output->formats[i] = number_at(json_array_get(targets, i), "format");
        output->attachments[i] = (VkPipelineColorBlendAttachmentState){
            .colorWriteMask = number_at(json_array_get(targets, i), "components")};
    }
    output->rendering = (VkPipelineRenderingCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
        .colorAttachmentCount = count,
        .pColorAttachmentFormats = output->formats,
        .depthAttachmentFormat = number_at(json_object_get(description, "depth"), "format"),
    };
    output->blend = (VkPipelineColorBlendStateCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = count,
        .pAttachments = output->attachments,
    };
}

static const VkPipelineViewportStateCreateInfo viewport_state = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
    .viewportCount = 1,
    .pViewports = &(const VkViewport){0, 0, IMAGE_SIDE, IMAGE_SIDE, 0, 1},
    .scissorCount = 1,
    .pScissors = &(const VkRect2D){.extent = {IMAGE_SIDE, IMAGE_SIDE}},
};

static const VkPipelineMultisampleStateCreateInfo multisample_state = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
    .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT,
};

static const VkPipelineDepthStencilStateCreateInfo depth_state = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
    .depthTestEnable = VK_TRUE,
    .depthWriteEnable = VK_TRUE,
    .depthCompareOp = VK_COMPARE_OP_ALWAYS,
};

static const VkPipelineInputAssemblyStateCreateInfo assembly_state = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
    .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,
};

static const VkPipelineInputAssemblyStateCreateInfo patch_assembly_state = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
    .topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST,
};

static const VkPipelineTessellationStateCreateInfo tessellation_state = {
    .sType = VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
    .patchControlPoints = 3,
};

uint32_t trial_stages(const struct trial *trial)
{
    const json_t *stages = json_object_get(trial->description, "stages");
    uint32_t flags = 0;
    for (size_t i = 0; i < json_array_size(stages); i++)
        flags |= number_at(json_array_get(stages, i), "stage");
    return flags;
}

void graphics_pipeline_bind(const struct trial *trial)
{
    uint32_t count = (uint32_t)json_array_size(json_object_get(trial->description, "stages"));
    if (count > MAX_STAGES)
        errx(1, "too many stages");
    bool tessellates = trial_stages(trial) & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT;
    struct stage stages[MAX_STAGES];
    VkPipelineShaderStageCreateInfo stage_infos[MAX_STAGES];
    for (uint32_t i = 0; i < count; i++) {
        stage_init(&stages[i], trial, i);
        stage_infos[i] = stages[i].info;
    }
    struct vertex_input input;
    vertex_input_init(&input, json_object_get(trial->description, "attributes"));
    struct color_output output;
    color_output_init(&output, trial->description);
    VkPipelineRasterizationStateCreateInfo rasterization = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
        .rasterizerDiscardEnable = !(trial_stages(trial) & VK_SHADER_STAGE_FRAGMENT_BIT),
        .lineWidth = 1,
    };
    VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = &output.rendering,
        .stageCount = count,
        .pStages = stage_infos,
        .pVertexInputState = &input.info,
        .pInputAssemblyState = tessellates ? &patch_assembly_state : &assembly_state,
        .pTessellationState = &tessellation_state,
        .pViewportState = &viewport_state,
        .pRasterizationState = &rasterization,
        .pMultisampleState = &multisample_state,
        .pDepthStencilState = &depth_state,
        .pColorBlendState = &output.blend,
        .layout = trial->layout,
    };
    VkPipeline pipeline;
    CHECK(vkCreateGraphicsPipelines(trial->gpu->device, NULL, 1, &info, NULL, &pipeline));
    bind_pipeline(trial, pipeline);
    for (uint32_t i = 0; i < count; i++)
        stage_finish(&stages[i]);
}
