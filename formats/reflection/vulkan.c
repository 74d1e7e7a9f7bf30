#include "formats/reflection/vulkan.h"

#include <spirv/unified1/spirv.h>

struct named {
    uint32_t value;
    const char *name;
};

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* clang-format off */
#define FORMAT(name) {VK_FORMAT_##name, #name}
#define FORMATS(n, kind)                                                                           \
    {FORMAT(R##n##_##kind), FORMAT(R##n##G##n##_##kind), FORMAT(R##n##G##n##B##n##_##kind),        \
     FORMAT(R##n##G##n##B##n##A##n##_##kind)}

enum { UNSIGNED_ROW = 0, SIGNED_ROW = 4, FLOAT_ROW = 8, MAX_COMPONENTS = 4 };

/* A row for each kind of number and each width from 8 to 64 bits. */
static const struct named vector_formats[][MAX_COMPONENTS] = {
    FORMATS(8, UINT), FORMATS(16, UINT),   FORMATS(32, UINT),   FORMATS(64, UINT),
    FORMATS(8, SINT), FORMATS(16, SINT),   FORMATS(32, SINT),   FORMATS(64, SINT),
    {{0}},            FORMATS(16, SFLOAT), FORMATS(32, SFLOAT), FORMATS(64, SFLOAT),
};

#define IMAGE(spirv, vulkan) [SpvImageFormat##spirv] = FORMAT(vulkan)
static const struct named image_formats[] = {
    IMAGE(Unknown, UNDEFINED),
    IMAGE(R8, R8_UNORM),        IMAGE(Rg8, R8G8_UNORM),         IMAGE(Rgba8, R8G8B8A8_UNORM),
    IMAGE(R8Snorm, R8_SNORM),   IMAGE(Rg8Snorm, R8G8_SNORM),    IMAGE(Rgba8Snorm, R8G8B8A8_SNORM),
    IMAGE(R8ui, R8_UINT),       IMAGE(Rg8ui, R8G8_UINT),        IMAGE(Rgba8ui, R8G8B8A8_UINT),
    IMAGE(R8i, R8_SINT),        IMAGE(Rg8i, R8G8_SINT),         IMAGE(Rgba8i, R8G8B8A8_SINT),
    IMAGE(R16, R16_UNORM),      IMAGE(Rg16, R16G16_UNORM),      IMAGE(Rgba16, R16G16B16A16_UNORM),
    IMAGE(R16Snorm, R16_SNORM), IMAGE(Rg16Snorm, R16G16_SNORM),
    IMAGE(Rgba16Snorm, R16G16B16A16_SNORM),
    IMAGE(R16ui, R16_UINT),     IMAGE(Rg16ui, R16G16_UINT),     IMAGE(Rgba16ui, R16G16B16A16_UINT),
    IMAGE(R16i, R16_SINT),      IMAGE(Rg16i, R16G16_SINT),      IMAGE(Rgba16i, R16G16B16A16_SINT),
    IMAGE(R16f, R16_SFLOAT),    IMAGE(Rg16f, R16G16_SFLOAT),    IMAGE(Rgba16f, R16G16B16A16_SFLOAT),
    IMAGE(R32ui, R32_UINT),     IMAGE(Rg32ui, R32G32_UINT),     IMAGE(Rgba32ui, R32G32B32A32_UINT),
    IMAGE(R32i, R32_SINT),      IMAGE(Rg32i, R32G32_SINT),      IMAGE(Rgba32i, R32G32B32A32_SINT),
    IMAGE(R32f, R32_SFLOAT),    IMAGE(Rg32f, R32G32_SFLOAT),    IMAGE(Rgba32f, R32G32B32A32_SFLOAT),
    IMAGE(R64ui, R64_UINT),     IMAGE(R64i, R64_SINT),
    IMAGE(Rgb10A2, A2B10G10R10_UNORM_PACK32),
    IMAGE(Rgb10a2ui, A2B10G10R10_UINT_PACK32),
    IMAGE(R11fG11fB10f, B10G11R11_UFLOAT_PACK32),
};

#define DESCRIPTOR(name) {VK_DESCRIPTOR_TYPE_##name, #name}
static const struct named descriptor_types[] = {
    DESCRIPTOR(SAMPLER),                    DESCRIPTOR(COMBINED_IMAGE_SAMPLER),
    DESCRIPTOR(SAMPLED_IMAGE),              DESCRIPTOR(STORAGE_IMAGE),
    DESCRIPTOR(UNIFORM_TEXEL_BUFFER),       DESCRIPTOR(STORAGE_TEXEL_BUFFER),
    DESCRIPTOR(UNIFORM_BUFFER),             DESCRIPTOR(STORAGE_BUFFER),
    DESCRIPTOR(ACCELERATION_STRUCTURE_KHR), DESCRIPTOR(ACCELERATION_STRUCTURE_NV),
    DESCRIPTOR(SAMPLE_WEIGHT_IMAGE_QCOM),   DESCRIPTOR(BLOCK_MATCH_IMAGE_QCOM),
    DESCRIPTOR(INPUT_ATTACHMENT),           {VULKAN_DESCRIPTOR_TYPE_TENSOR_ARM, "TENSOR_ARM"},
};
/* clang-format on */

uint32_t vulkan_vector_format(const shaderd_reflect_type *scalar, uint32_t component_count)
{
    uint32_t width = scalar->width_bits;
    bool is_number = scalar->kind == SHADERD_TYPE_INT || scalar->kind == SHADERD_TYPE_FLOAT;
    if (!is_number || width < 8 || width > 64 || width & (width - 1) || !component_count ||
        component_count > MAX_COMPONENTS)
        return VK_FORMAT_UNDEFINED;
    unsigned row = scalar->kind == SHADERD_TYPE_FLOAT       ? FLOAT_ROW
                   : scalar->flags & SHADERD_REFLECT_SIGNED ? SIGNED_ROW
                                                            : UNSIGNED_ROW;
    return vector_formats[row + __builtin_ctz(width / 8)][component_count - 1].value;
}

uint32_t vulkan_image_format(uint32_t spirv_format)
{
    return spirv_format < COUNT(image_formats) ? image_formats[spirv_format].value
                                               : VK_FORMAT_UNDEFINED;
}

static const char *find_name(const struct named *table, size_t count, uint32_t value)
{
    for (size_t i = 0; i < count; i++)
        if (table[i].value == value)
            return table[i].name;
    return NULL;
}

const char *vulkan_format_name(uint32_t format)
{
    const char *name = find_name(image_formats, COUNT(image_formats), format);
    for (size_t row = 0; !name && row < COUNT(vector_formats); row++)
        name = find_name(vector_formats[row], MAX_COMPONENTS, format);
    return name;
}

const char *vulkan_descriptor_type_name(uint32_t type)
{
    return find_name(descriptor_types, COUNT(descriptor_types), type);
}
