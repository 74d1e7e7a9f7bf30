/* Vulkan's numbers for what SPIR-V declares, and their names without the prefix. */
#ifndef FORMATS_REFLECTION_VULKAN_H
#define FORMATS_REFLECTION_VULKAN_H

#include <stdbool.h>
#include <stdint.h>

#include "formats/reflection/vulkan_numbers.h"
#include "shaderd/reflection.h"

#define VULKAN_FORMAT(name, number) VK_FORMAT_##name = (number),
#define VULKAN_DESCRIPTOR_TYPE(name, number) VK_DESCRIPTOR_TYPE_##name = (number),
enum { VULKAN_FORMAT_LIST(VULKAN_FORMAT) VULKAN_DESCRIPTOR_TYPE_LIST(VULKAN_DESCRIPTOR_TYPE) };

/* Newer than the oldest headers that this builds with. */
enum { VULKAN_DESCRIPTOR_TYPE_TENSOR_ARM = 1000460000 };

/* Both answer VK_FORMAT_UNDEFINED where Vulkan has no such format. */
uint32_t vulkan_vector_format(const shaderd_reflect_type *scalar, uint32_t component_count);
uint32_t vulkan_image_format(uint32_t spirv_format);

/* The descriptor type that a decoration gives its image, or SHADERD_REFLECT_NONE. */
static inline uint32_t vulkan_decorated_descriptor_type(uint32_t decoration)
{
    enum { WEIGHT_TEXTURE_QCOM = 4487, BLOCK_MATCH_TEXTURE_QCOM = 4488 };
    switch (decoration) {
    case WEIGHT_TEXTURE_QCOM:
        return VK_DESCRIPTOR_TYPE_SAMPLE_WEIGHT_IMAGE_QCOM;
    case BLOCK_MATCH_TEXTURE_QCOM:
        return VK_DESCRIPTOR_TYPE_BLOCK_MATCH_IMAGE_QCOM;
    default:
        return SHADERD_REFLECT_NONE;
    }
}

const char *vulkan_format_name(uint32_t format);

/* NULL for SHADERD_REFLECT_NONE. */
const char *vulkan_descriptor_type_name(uint32_t type);

#endif
