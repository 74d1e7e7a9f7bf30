/* Gathers the names and decorations of a target and its members, in one walk of its chain. */
#include "compiler/ir/decorations.h"
#include "compiler/reflect/reflector.h"
#include "formats/reflection/vulkan.h"

/* Newer than Debian 12's spirv.h. */
enum { DECORATION_ARRAY_STRIDE_ID = 5124, DECORATION_OFFSET_ID = 5125 };

shaderd_reflect_name reflect_string(struct reflector *reflector, const char *text)
{
    if (!*text)
        return 0;
    size_t size_bytes = strlen(text) + 1, offset = reflector->strings.count;
    while (reflector->strings.capacity - offset < size_bytes)
        reflector->strings.items =
            vector_grow(reflector->job, reflector->strings.items, &reflector->strings.capacity, 1);
    memcpy(reflector->strings.items + offset, text, size_bytes);
    reflector->strings.count += size_bytes;
    return (shaderd_reflect_name)offset;
}

static uint32_t flag_of(uint32_t decoration)
{
    switch (decoration) {
        /* clang-format off */
    case SpvDecorationNonReadable:      return SHADERD_REFLECT_NON_READABLE;
    case SpvDecorationNonWritable:      return SHADERD_REFLECT_NON_WRITABLE;
    case SpvDecorationCoherent:         return SHADERD_REFLECT_COHERENT;
    case SpvDecorationVolatile:         return SHADERD_REFLECT_VOLATILE;
    case SpvDecorationRestrict:         return SHADERD_REFLECT_RESTRICT;
    case SpvDecorationRelaxedPrecision: return SHADERD_REFLECT_RELAXED_PRECISION;
    case SpvDecorationRowMajor:         return SHADERD_REFLECT_ROW_MAJOR;
    case SpvDecorationFlat:             return SHADERD_REFLECT_FLAT;
    case SpvDecorationNoPerspective:    return SHADERD_REFLECT_NO_PERSPECTIVE;
    case SpvDecorationCentroid:         return SHADERD_REFLECT_CENTROID;
    case SpvDecorationSample:           return SHADERD_REFLECT_SAMPLE;
    case SpvDecorationInvariant:        return SHADERD_REFLECT_INVARIANT;
    case SpvDecorationPatch:            return SHADERD_REFLECT_PATCH;
    case SpvDecorationPerPrimitiveEXT:  return SHADERD_REFLECT_PER_PRIMITIVE;
    case SpvDecorationPerVertexKHR:     return SHADERD_REFLECT_PER_VERTEX;
    case SpvDecorationPerViewNV:        return SHADERD_REFLECT_PER_VIEW;
    case SpvDecorationPerTaskNV:        return SHADERD_REFLECT_PER_TASK;
    case SpvDecorationBlock:            return SHADERD_REFLECT_BLOCK;
    case SpvDecorationBufferBlock:      return SHADERD_REFLECT_BUFFER_BLOCK;
    default:                            return 0;
        /* clang-format on */
    }
}

/* DECLARED_VALUE_COUNT for a decoration whose parameter is not kept. */
static enum declared_value slot_of(uint32_t decoration)
{
    switch (decoration) {
        /* clang-format off */
    case SpvDecorationDescriptorSet:        return DECLARED_SET;
    case SpvDecorationBinding:              return DECLARED_BINDING;
    case SpvDecorationLocation:             return DECLARED_LOCATION;
    case SpvDecorationComponent:            return DECLARED_COMPONENT;
    case SpvDecorationIndex:                return DECLARED_INDEX;
    case SpvDecorationBuiltIn:              return DECLARED_BUILT_IN;
    case SpvDecorationOffset:               return DECLARED_OFFSET;
    case SpvDecorationArrayStride:          return DECLARED_ARRAY_STRIDE;
    case SpvDecorationMatrixStride:         return DECLARED_MATRIX_STRIDE;
    case SpvDecorationInputAttachmentIndex: return DECLARED_ATTACHMENT;
    case SpvDecorationSpecId:               return DECLARED_SPEC_ID;
    default:                                return DECLARED_VALUE_COUNT;
        /* clang-format on */
    }
}

/* An offset or a stride that a constant gives. */
static void read_distance(struct reflector *reflector, ir_ref constant, struct declared *declared,
                          enum declared_value slot)
{
    shaderd_reflect_count count = reflect_count_of(reflector, constant);
    if (count.source == SHADERD_REFLECT_UNKNOWN)
        declared->has_device_layout = true;
    else
        declared->values[slot] = count.value;
}

/* `at` is the operand that holds the decoration's number. */
static void read_decoration(struct reflector *reflector, ir_ref ref, uint32_t at,
                            struct declared *declared)
{
    const struct ir_module *module = reflector->module;
    uint32_t decoration = ir_operand(module, ref, at);
    uint32_t parameter_count = ir_operand_count(module, ref) - at - 1;
    if (!parameter_count) {
        declared->flags |= flag_of(decoration);
        if (vulkan_decorated_descriptor_type(decoration) != NONE)
            declared->values[DECLARED_DESCRIPTOR_TYPE] =
                vulkan_decorated_descriptor_type(decoration);
        return;
    }
    const uint32_t *parameters = ir_operands(module, ref) + at + 1;
    if (!ir_is_literal(ir_inst(module, ref), at + 1)) {
        if (decoration == SpvDecorationCounterBuffer)
            declared->counter = parameters[0];
        else if (decoration == DECORATION_ARRAY_STRIDE_ID)
            read_distance(reflector, parameters[0], declared, DECLARED_ARRAY_STRIDE);
        else if (decoration == DECORATION_OFFSET_ID)
            read_distance(reflector, parameters[0], declared, DECLARED_OFFSET);
    } else if (slot_of(decoration) != DECLARED_VALUE_COUNT) {
        declared->values[slot_of(decoration)] = parameters[0];
    } else if (decoration == SpvDecorationUserSemantic) {
        declared->semantic = reflect_string(reflector, (const char *)parameters);
    } else if (decoration == SpvDecorationUserTypeGOOGLE) {
        declared->user_type = reflect_string(reflector, (const char *)parameters);
    }
}

static void clear(struct declared *declared)
{
    *declared = (struct declared){0};
    memset(declared->values, 0xff, sizeof declared->values);
}

void reflect_read_declared(struct reflector *reflector, ir_ref target, struct declared *own,
                           struct declared *members, uint32_t member_count)
{
    const struct ir_module *module = reflector->module;
    clear(own);
    for (uint32_t i = 0; i < member_count; i++)
        clear(&members[i]);
    ir_for_each_decoration(module, target, ref) {
        unsigned op = ir_op(module, ref), at = ir_op_is_of_member(op);
        if (at && ir_operand(module, ref, 0) >= member_count)
            continue;
        struct declared *declared = at ? &members[ir_operand(module, ref, 0)] : own;
        if (!ir_op_is_name(op))
            read_decoration(reflector, ref, at, declared);
        else if (!declared->name)
            declared->name = reflect_string(reflector, ir_string(module, ref, at));
    }
}
