/* One draw call: into a trial's "targets" and "depth", or into its "feedback" buffers. */
#include "tests/gpu/gpu.h"

#include <err.h>

static VkRenderingAttachmentInfo create_attachment(struct trial *trial, const json_t *description,
                                                   VkImageUsageFlags usage)
{
    bool used = number_at(description, "format") != VK_FORMAT_UNDEFINED;
    return (VkRenderingAttachmentInfo){
        .sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
        .imageView = used ? image_create(trial, description, usage, 0).view : VK_NULL_HANDLE,
        .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
    };
}

static void begin_rendering(struct trial *trial, const json_t *targets)
{
    VkRenderingAttachmentInfo colors[MAX_TARGETS];
    for (size_t i = 0; i < json_array_size(targets); i++)
        colors[i] = create_attachment(trial, json_array_get(targets, i),
                                      VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
    VkRenderingAttachmentInfo depth =
        create_attachment(trial, json_object_get(trial->description, "depth"),
                          VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);
    VkRenderingInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
        .renderArea.extent = {IMAGE_SIDE, IMAGE_SIDE},
        .layerCount = 1,
        .colorAttachmentCount = (uint32_t)json_array_size(targets),
        .pColorAttachments = colors,
        .pDepthAttachment = &depth,
    };
    gpu_barrier(trial->gpu);
    vkCmdBeginRendering(trial->gpu->commands, &info);
}

static void begin_feedback(struct trial *trial, const json_t *buffers)
{
    const struct gpu *gpu = trial->gpu;
    PFN_vkCmdBindTransformFeedbackBuffersEXT bind_buffers =
        DEVICE_FUNCTION(gpu, vkCmdBindTransformFeedbackBuffersEXT);
    for (uint32_t i = 0; i < json_array_size(buffers); i++) {
        struct resource resource = buffer_create(trial, json_array_get(buffers, i));
        bind_buffers(gpu->commands, i, 1, &resource.buffer, &(VkDeviceSize){0}, NULL);
    }
    DEVICE_FUNCTION(gpu, vkCmdBeginTransformFeedbackEXT)(gpu->commands, 0, 0, NULL, NULL);
}

void draw(struct trial *trial)
{
    const struct gpu *gpu = trial->gpu;
    const json_t *attributes = json_object_get(trial->description, "attributes");
    const json_t *targets = json_object_get(trial->description, "targets");
    const json_t *feedback = json_object_get(trial->description, "feedback");
    if (json_array_size(attributes) > MAX_ATTRIBUTES || json_array_size(targets) > MAX_TARGETS)
        errx(1, "too many attributes or targets");

    graphics_pipeline_bind(trial);
    for (uint32_t i = 0; i < json_array_size(attributes); i++) {
        struct resource resource = buffer_create(trial, json_array_get(attributes, i));
        vkCmdBindVertexBuffers(gpu->commands, i, 1, &resource.buffer, &(VkDeviceSize){0});
    }
    begin_rendering(trial, targets);
    if (feedback)
        begin_feedback(trial, feedback);
    if (trial_stages(trial) & VK_SHADER_STAGE_MESH_BIT_EXT)
        DEVICE_FUNCTION(gpu, vkCmdDrawMeshTasksEXT)(gpu->commands, 1, 1, 1);
    else
        vkCmdDraw(gpu->commands, number_at(trial->description, "vertices"),
                  number_at(trial->description, "instances"), 0, 0);
    if (feedback)
        DEVICE_FUNCTION(gpu, vkCmdEndTransformFeedbackEXT)(gpu->commands, 0, 0, NULL, NULL);
    vkCmdEndRendering(gpu->commands);
}
