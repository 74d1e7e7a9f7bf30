/* A trial's "bindings" and "push" data, as a pipeline layout and what is bound to it. */
#include "tests/gpu/gpu.h"

#include <err.h>
#include <stdlib.h>

/* The elements of a descriptor array take turns at this many resources. */
enum { DISTINCT_ELEMENTS = 3, IMAGE_SHIFT_BYTES = 48 };

/* What VkWriteDescriptorSet takes for each kind of descriptor. */
struct descriptor {
    VkDescriptorImageInfo image;
    VkDescriptorBufferInfo buffer;
    VkBufferView texels;
};

static VkSampler create_sampler(struct gpu *gpu, const json_t *binding)
{
    VkFormat format = number_at(binding, "format");
    bool integer = format == VK_FORMAT_R32G32B32A32_UINT || format == VK_FORMAT_R32G32B32A32_SINT;
    VkSamplerCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
        .magFilter = integer ? VK_FILTER_NEAREST : VK_FILTER_LINEAR,
        .minFilter = integer ? VK_FILTER_NEAREST : VK_FILTER_LINEAR,
        .compareEnable = format == VK_FORMAT_D32_SFLOAT,
        .compareOp = VK_COMPARE_OP_LESS,
        .maxLod = VK_LOD_CLAMP_NONE,
    };
    VkSampler sampler;
    CHECK(vkCreateSampler(gpu->device, &info, NULL, &sampler));
    DEFER(gpu, vkDestroySampler, sampler);
    return sampler;
}

static VkBufferView create_texel_view(struct trial *trial, const json_t *binding)
{
    VkBufferViewCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
        .buffer = buffer_create(trial, binding).buffer,
        .format = number_at(binding, "format"),
        .range = VK_WHOLE_SIZE,
    };
    VkBufferView view;
    CHECK(vkCreateBufferView(trial->gpu->device, &info, NULL, &view));
    DEFER(trial->gpu, vkDestroyBufferView, view);
    return view;
}

static struct descriptor create_descriptor(struct trial *trial, const json_t *binding,
                                           size_t element)
{
    struct descriptor descriptor = {.image.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    VkImageUsageFlags usage = 0;
    switch (number_at(binding, "type")) {
    case VK_DESCRIPTOR_TYPE_SAMPLER:
        descriptor.image.sampler = create_sampler(trial->gpu, binding);
        break;
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
        descriptor.image.sampler = create_sampler(trial->gpu, binding);
        usage = VK_IMAGE_USAGE_SAMPLED_BIT;
        break;
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
        usage = VK_IMAGE_USAGE_SAMPLED_BIT;
        break;
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
        usage = VK_IMAGE_USAGE_STORAGE_BIT;
        break;
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
        /* Lavapipe reads it through the descriptor, so it need not be among the attachments. */
        usage = VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
        break;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
        descriptor.texels = create_texel_view(trial, binding);
        break;
    default:
        descriptor.buffer.buffer = buffer_create(trial, binding).buffer;
        descriptor.buffer.range = VK_WHOLE_SIZE;
    }
    if (usage)
        descriptor.image.imageView =
            image_create(trial, binding, usage, element * IMAGE_SHIFT_BYTES).view;
    return descriptor;
}

static void write_binding(struct trial *trial, const json_t *binding, VkDescriptorSet set)
{
    struct descriptor descriptors[DISTINCT_ELEMENTS];
    for (uint32_t element = 0; element < number_at(binding, "count"); element++) {
        struct descriptor *descriptor = &descriptors[element % DISTINCT_ELEMENTS];
        if (element < DISTINCT_ELEMENTS)
            *descriptor = create_descriptor(trial, binding, element);
        VkWriteDescriptorSet write = {
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstSet = set,
            .dstBinding = number_at(binding, "binding"),
            .dstArrayElement = element,
            .descriptorCount = 1,
            .descriptorType = number_at(binding, "type"),
            .pImageInfo = &descriptor->image,
            .pBufferInfo = &descriptor->buffer,
            .pTexelBufferView = &descriptor->texels,
        };
        vkUpdateDescriptorSets(trial->gpu->device, 1, &write, 0, NULL);
    }
}

static VkDescriptorSet allocate_set(struct gpu *gpu, const VkDescriptorPoolSize *sizes,
                                    uint32_t size_count, VkDescriptorSetLayout layout)
{
    VkDescriptorPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                            .maxSets = 1,
                                            .poolSizeCount = size_count,
                                            .pPoolSizes = sizes};
    VkDescriptorSetAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorSetCount = 1,
                                        .pSetLayouts = &layout};
    CHECK(vkCreateDescriptorPool(gpu->device, &pool_info, NULL, &info.descriptorPool));
    DEFER(gpu, vkDestroyDescriptorPool, info.descriptorPool);
    VkDescriptorSet set;
    CHECK(vkAllocateDescriptorSets(gpu->device, &info, &set));
    return set;
}

static VkDescriptorSet create_set(struct trial *trial, const json_t *bindings,
                                  VkDescriptorSetLayout *layout)
{
    uint32_t count = (uint32_t)json_array_size(bindings);
    VkDescriptorSetLayoutBinding *entries = allocate(count, sizeof *entries);
    VkDescriptorPoolSize *sizes = allocate(count, sizeof *sizes);
    for (uint32_t i = 0; i < count; i++) {
        const json_t *binding = json_array_get(bindings, i);
        sizes[i] = (VkDescriptorPoolSize){number_at(binding, "type"), number_at(binding, "count")};
        entries[i] =
            (VkDescriptorSetLayoutBinding){number_at(binding, "binding"), sizes[i].type,
                                           sizes[i].descriptorCount, VK_SHADER_STAGE_ALL, NULL};
    }
    VkDescriptorSetLayoutCreateInfo info = {.sType =
                                                VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                            .bindingCount = count,
                                            .pBindings = entries};
    CHECK(vkCreateDescriptorSetLayout(trial->gpu->device, &info, NULL, layout));
    DEFER(trial->gpu, vkDestroyDescriptorSetLayout, *layout);

    VkDescriptorSet set = allocate_set(trial->gpu, sizes, count, *layout);
    for (uint32_t i = 0; i < count; i++)
        write_binding(trial, json_array_get(bindings, i), set);
    free(entries);
    free(sizes);
    return set;
}

void descriptors_bind(struct trial *trial)
{
    struct gpu *gpu = trial->gpu;
    const json_t *descriptions = json_object_get(trial->description, "sets");
    trial->set_count = (uint32_t)json_array_size(descriptions);
    if (trial->set_count > MAX_SETS)
        errx(1, "more than %d descriptor sets", MAX_SETS);
    VkDescriptorSet sets[MAX_SETS];
    for (uint32_t i = 0; i < trial->set_count; i++)
        sets[i] = create_set(trial, json_array_get(descriptions, i), &trial->set_layouts[i]);

    trial->push_range = (VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, gpu->push_bytes};
    VkPipelineLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = trial->set_count,
        .pSetLayouts = trial->set_layouts,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &trial->push_range,
    };
    CHECK(vkCreatePipelineLayout(gpu->device, &info, NULL, &trial->layout));
    DEFER(gpu, vkDestroyPipelineLayout, trial->layout);
    if (trial->set_count)
        vkCmdBindDescriptorSets(gpu->commands, trial->bind_point, trial->layout, 0,
                                trial->set_count, sets, 0, NULL);

    const json_t *push = json_object_get(trial->description, "push");
    if (push)
        vkCmdPushConstants(gpu->commands, trial->layout, VK_SHADER_STAGE_ALL, 0, gpu->push_bytes,
                           buffer_create(trial, push).bytes);
}
