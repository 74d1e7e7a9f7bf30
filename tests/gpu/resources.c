/* Buffers and images: filled from a trial's data files, and saved when it has run. */
#include "tests/gpu/gpu.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLED_LEVELS = 3, LAYERS = 6, MAX_TEXEL_BYTES = 16 };

static VkDeviceMemory allocate_memory(struct gpu *gpu, VkMemoryRequirements needs,
                                      VkMemoryPropertyFlags wanted)
{
    VkPhysicalDeviceMemoryProperties properties;
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &properties);
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1) ||
           (properties.memoryTypes[type].propertyFlags & wanted) != wanted)
        if (++type == properties.memoryTypeCount)
            errx(1, "the device has no fitting memory");

    VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                 .pNext = &flags,
                                 .allocationSize = needs.size,
                                 .memoryTypeIndex = type};
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(gpu->device, &info, NULL, &memory));
    DEFER(gpu, vkFreeMemory, memory);
    return memory;
}

static void fill(const struct resource *resource, const char *path, size_t shift_bytes)
{
    struct file pattern = file_read(path);
    for (size_t at = 0; at < resource->size_bytes;) {
        size_t from = (at + shift_bytes) % pattern.size_bytes;
        size_t length = pattern.size_bytes - from;
        length = length < resource->size_bytes - at ? length : resource->size_bytes - at;
        memcpy((char *)resource->bytes + at, (char *)pattern.words + from, length);
        at += length;
    }
    free(pattern.words);
}

static struct resource create_filled(struct gpu *gpu, size_t size_bytes, VkBufferUsageFlags usage,
                                     const char *path, size_t shift_bytes)
{
    struct resource resource = {.size_bytes = size_bytes};
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size_bytes, .usage = usage};
    CHECK(vkCreateBuffer(gpu->device, &info, NULL, &resource.buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->device, resource.buffer, &needs);
    VkDeviceMemory memory = allocate_memory(
        gpu, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    DEFER(gpu, vkDestroyBuffer, resource.buffer);
    CHECK(vkBindBufferMemory(gpu->device, resource.buffer, memory, 0));
    CHECK(vkMapMemory(gpu->device, memory, 0, VK_WHOLE_SIZE, 0, &resource.bytes));
    fill(&resource, path, shift_bytes);
    return resource;
}

static struct resource note_result(struct trial *trial, const json_t *description,
                                   struct resource resource)
{
    if (json_is_true(json_object_get(description, "result"))) {
        resource.initial =
            memcpy(allocate(resource.size_bytes, 1), resource.bytes, resource.size_bytes);
        resource.label = json_string_value(json_object_get(description, "label"));
        resource.next_result = trial->results;
        trial->results = memcpy(allocate(1, sizeof resource), &resource, sizeof resource);
    }
    return resource;
}

static struct resource resolve_addresses(const struct trial *trial, struct resource resource)
{
    uint64_t *values = resource.bytes;
    for (size_t i = 0; trial->heap_address && i < resource.size_bytes / sizeof *values; i++)
        if (values[i] >> 32 == HEAP_TAG)
            values[i] = trial->heap_address + (uint32_t)values[i];
    return resource;
}

void heap_create(struct trial *trial, const json_t *description)
{
    struct resource heap =
        create_filled(trial->gpu, number_at(description, "size"),
                      VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT, text_at(description, "data"), 0);
    VkBufferDeviceAddressInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                      .buffer = heap.buffer};
    trial->heap_address = vkGetBufferDeviceAddress(trial->gpu->device, &info);
    note_result(trial, description, resolve_addresses(trial, heap));
}

struct resource buffer_create(struct trial *trial, const json_t *description)
{
    VkBufferUsageFlags usage =
        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
        VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
        VK_BUFFER_USAGE_VERTEX_BUFFER_BIT;
    if (trial->bind_point == VK_PIPELINE_BIND_POINT_GRAPHICS)
        usage |= VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT;
    struct resource resource = create_filled(trial->gpu, number_at(description, "size"), usage,
                                             text_at(description, "data"), 0);
    return note_result(trial, description, resolve_addresses(trial, resource));
}

static VkImageCreateInfo describe_image(const json_t *description, VkImageUsageFlags usage)
{
    VkImageViewType view = number_at(description, "view");
    bool line = view == VK_IMAGE_VIEW_TYPE_1D || view == VK_IMAGE_VIEW_TYPE_1D_ARRAY;
    bool volume = view == VK_IMAGE_VIEW_TYPE_3D;
    bool cube = view == VK_IMAGE_VIEW_TYPE_CUBE || view == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
    bool multisampled = json_is_true(json_object_get(description, "multisampled"));
    return (VkImageCreateInfo){
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .flags = cube ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0,
        .imageType = line     ? VK_IMAGE_TYPE_1D
                     : volume ? VK_IMAGE_TYPE_3D
                              : VK_IMAGE_TYPE_2D,
        .format = number_at(description, "format"),
        .extent = {IMAGE_SIDE, line ? 1 : IMAGE_SIDE, volume ? LAYERS : 1},
        .mipLevels = usage == VK_IMAGE_USAGE_SAMPLED_BIT && !multisampled ? SAMPLED_LEVELS : 1,
        .arrayLayers = view >= VK_IMAGE_VIEW_TYPE_CUBE ? LAYERS : 1,
        .samples = multisampled ? VK_SAMPLE_COUNT_4_BIT : VK_SAMPLE_COUNT_1_BIT,
        .usage = usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT,
    };
}

static uint32_t halve(uint32_t side)
{
    return side > 1 ? side / 2 : 1;
}

static void upload(const struct gpu *gpu, const struct resource *resource,
                   const VkImageCreateInfo *info, VkImageSubresourceRange range)
{
    VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .newLayout = VK_IMAGE_LAYOUT_GENERAL,
        .image = resource->image,
        .subresourceRange = range,
    };
    vkCmdPipelineBarrier(gpu->commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                         VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
    if (info->samples != VK_SAMPLE_COUNT_1_BIT) {
        /* Such an image cannot be copied to. */
        vkCmdClearColorImage(gpu->commands, resource->image, VK_IMAGE_LAYOUT_GENERAL,
                             resource->bytes, 1, &range);
        return;
    }
    VkBufferImageCopy region = resource->region;
    for (; region.imageSubresource.mipLevel < info->mipLevels; region.imageSubresource.mipLevel++) {
        vkCmdCopyBufferToImage(gpu->commands, resource->buffer, resource->image,
                               VK_IMAGE_LAYOUT_GENERAL, 1, &region);
        VkExtent3D extent = region.imageExtent;
        region.imageExtent =
            (VkExtent3D){halve(extent.width), halve(extent.height), halve(extent.depth)};
        region.bufferOffset += MAX_TEXEL_BYTES;
    }
}

struct resource image_create(struct trial *trial, const json_t *description,
                             VkImageUsageFlags usage, size_t shift_bytes)
{
    struct gpu *gpu = trial->gpu;
    VkImageCreateInfo info = describe_image(description, usage);
    size_t texels = info.extent.width * info.extent.height * info.extent.depth * info.arrayLayers;
    struct resource resource =
        create_filled(gpu, texels * MAX_TEXEL_BYTES,
                      VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
                      text_at(description, "data"), shift_bytes);

    CHECK(vkCreateImage(gpu->device, &info, NULL, &resource.image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(gpu->device, resource.image, &needs);
    CHECK(vkBindImageMemory(gpu->device, resource.image, allocate_memory(gpu, needs, 0), 0));
    DEFER(gpu, vkDestroyImage, resource.image);

    VkImageAspectFlags aspect =
        info.format == VK_FORMAT_D32_SFLOAT ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
    VkImageViewCreateInfo view_info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = resource.image,
        .viewType = number_at(description, "view"),
        .format = info.format,
        .subresourceRange = {aspect, 0, info.mipLevels, 0, info.arrayLayers},
    };
    CHECK(vkCreateImageView(gpu->device, &view_info, NULL, &resource.view));
    DEFER(gpu, vkDestroyImageView, resource.view);

    resource.region = (VkBufferImageCopy){.imageSubresource = {aspect, 0, 0, info.arrayLayers},
                                          .imageExtent = info.extent};
    upload(gpu, &resource, &info, view_info.subresourceRange);
    return note_result(trial, description, resource);
}

void results_download(const struct trial *trial)
{
    gpu_barrier(trial->gpu);
    for (const struct resource *result = trial->results; result; result = result->next_result)
        if (result->image)
            vkCmdCopyImageToBuffer(trial->gpu->commands, result->image, VK_IMAGE_LAYOUT_GENERAL,
                                   result->buffer, 1, &result->region);
}

/* Undoes resolve_addresses(), since the heap lies elsewhere in each run. */
static void hide_addresses(const struct trial *trial, const struct resource *resource)
{
    uint64_t *values = resource->bytes;
    for (size_t i = 0; trial->heap_address && i < resource->size_bytes / sizeof *values; i++)
        if (values[i] - trial->heap_address <= UINT32_MAX)
            values[i] = (uint64_t)HEAP_TAG << 32 | (values[i] - trial->heap_address);
}

static void save_layout(const struct trial *trial, const char *path)
{
    json_t *parts = json_array();
    for (const struct resource *result = trial->results; result; result = result->next_result)
        json_array_append_new(parts,
                              json_pack("[s?I]", result->label, (json_int_t)result->size_bytes));
    char *layout_path = format_text("%s.json", path);
    if (json_dump_file(parts, layout_path, 0) != 0)
        err(1, "%s", layout_path);
    free(layout_path);
    json_decref(parts);
}

bool results_save(struct trial *trial, const char *path)
{
    save_layout(trial, path);
    FILE *stream = fopen(path, "wbe");
    if (!stream)
        err(1, "%s", path);
    bool changed = false;
    while (trial->results) {
        struct resource *result = trial->results;
        changed |= memcmp(result->bytes, result->initial, result->size_bytes) != 0;
        hide_addresses(trial, result);
        if (fwrite(result->bytes, 1, result->size_bytes, stream) != result->size_bytes)
            err(1, "%s", path);
        trial->results = result->next_result;
        free(result->initial);
        free(result);
    }
    if (fclose(stream) != 0)
        err(1, "%s", path);
    return changed;
}
