/* One draw call: into a job's "targets" and "depth", or into its "feedback" buffers. */
#include "tests/gpu/gpu.h"

#include <err.h>

static VkRenderingAttachmentInfo create_attachment(struct job *job, const json_t *description,
                                                   VkImageUsageFlags usage)
{
    bool used = number_at(description, "format") != VK_FORMAT_UNDEFINED;
    return (VkRenderingAttachmentInfo){
        .sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
        .imageView = used ? image_create(job, description, usage, 0).view : VK_NULL_HANDLE,
        .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
    };
}

static void begin_rendering(struct job *job, const json_t *targets)
{
    VkRenderingAttachmentInfo colors[MAX_TARGETS];
    for (size_t i = 0; i < json_array_size(targets); i++)
        colors[i] =
            create_attachment(job, json_array_get(targets, i), VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
    VkRenderingAttachmentInfo depth =
        create_attachment(job, json_object_get(job->description, "depth"),
                          VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);
    VkRenderingInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
        .renderArea.extent = {IMAGE_SIDE, IMAGE_SIDE},
        .layerCount = 1,
        .colorAttachmentCount = (uint32_t)json_array_size(targets),
        .pColorAttachments = colors,
        .pDepthAttachment = &depth,
    };
    gpu_barrier(job->gpu);
    vkCmdBeginRendering(job->gpu->commands, &info);
}

static void begin_feedback(struct job *job, const json_t *buffers)
{
    const struct gpu *gpu = job->gpu;
    PFN_vkCmdBindTransformFeedbackBuffersEXT bind_buffers =
        DEVICE_FUNCTION(gpu, vkCmdBindTransformFeedbackBuffersEXT);
    for (uint32_t i = 0; i < json_array_size(buffers); i++) {
        struct resource resource = buffer_create(job, json_array_get(buffers, i));
        bind_buffers(gpu->commands, i, 1, &resource.buffer, &(VkDeviceSize){0}, NULL);
    }
    DEVICE_FUNCTION(gpu, vkCmdBeginTransformFeedbackEXT)(gpu->commands, 0, 0, NULL, NULL);
}

void draw(struct job *job)
{
    const struct gpu *gpu = job->gpu;
    const json_t *attributes = json_object_get(job->description, "attributes");
    const json_t *targets = json_object_get(job->description, "targets");
    const json_t *feedback = json_object_get(job->description, "feedback");
    if (json_array_size(attributes) > MAX_ATTRIBUTES || json_array_size(targets) > MAX_TARGETS)
        errx(1, "too many attributes or targets");

    graphics_pipeline_bind(job);
    for (uint32_t i = 0; i < json_array_size(attributes); i++) {
        struct resource resource = buffer_create(job, json_array_get(attributes, i));
        vkCmdBindVertexBuffers(gpu->commands, i, 1, &resource.buffer, &(VkDeviceSize){0});
    }
    begin_rendering(job, targets);
    if (feedback)
        begin_feedback(job, feedback);
    vkCmdDraw(gpu->commands, number_at(job->description, "vertices"),
              number_at(job->description, "instances"), 0, 0);
    if (feedback)
        DEVICE_FUNCTION(gpu, vkCmdEndTransformFeedbackEXT)(gpu->commands, 0, 0, NULL, NULL);
    vkCmdEndRendering(gpu->commands);
}
