/* Descriptor bindings and push constants: what a pipeline layout is made from. */
#include "compiler/reflect/reflector.h"
#include "formats/reflection/vulkan.h"

/* GLSL's qualifiers of a whole block arrive on each of its members. */
enum {
    MEMORY_QUALIFIERS = SHADERD_REFLECT_NON_READABLE | SHADERD_REFLECT_NON_WRITABLE |
                        SHADERD_REFLECT_COHERENT | SHADERD_REFLECT_VOLATILE |
                        SHADERD_REFLECT_RESTRICT,
};

enum { STORAGE_CLASS_TILE_ATTACHMENT = 4491 }; /* Newer than Debian 12's spirv.h. */

struct placed_binding {
    uint64_t slot;     /* Set and binding. */
    uint64_t sequence; /* Name and variable, which follow the module's order. */
    struct use use;
};

static uint32_t image_descriptor_type(const shaderd_reflect_type *image)
{
    bool storage = image->flags & SHADERD_REFLECT_STORAGE;
    if (image->image_dimension == SpvDimSubpassData)
        return VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
    if (image->image_dimension == SpvDimBuffer)
        return storage ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER
                       : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    return storage ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
}

static uint32_t handle_descriptor_type(const struct reflector *reflector,
                                       const shaderd_reflect_type *type)
{
    switch (type->kind) {
    case SHADERD_TYPE_SAMPLER:
        return VK_DESCRIPTOR_TYPE_SAMPLER;
    case SHADERD_TYPE_IMAGE:
        return image_descriptor_type(type);
    case SHADERD_TYPE_SAMPLED_IMAGE:
        return reflector->types.items[type->element].image_dimension == SpvDimBuffer
                   ? VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER
                   : VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    case SHADERD_TYPE_ACCELERATION_STRUCTURE:
        return reflector->has_nv_ray_tracing && !reflector->has_khr_ray_tracing
                   ? VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_NV
                   : VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR;
    case SHADERD_TYPE_TENSOR:
        return VULKAN_DESCRIPTOR_TYPE_TENSOR_ARM;
    default:
        return NONE;
    }
}

static uint32_t descriptor_type(const struct reflector *reflector, const struct variable *variable)
{
    const shaderd_reflect_type *type =
        &reflector->types.items[reflector->facts.items[variable->type].core];
    switch (variable->storage_class) {
    case SpvStorageClassStorageBuffer:
        return VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    case SpvStorageClassUniform:
        return type->flags & SHADERD_REFLECT_BUFFER_BLOCK ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                                                          : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    case SpvStorageClassUniformConstant:
    case STORAGE_CLASS_TILE_ATTACHMENT:
        return reflect_or(variable->declared.values[DECLARED_DESCRIPTOR_TYPE],
                          handle_descriptor_type(reflector, type));
    default:
        return NONE;
    }
}

bool reflect_is_resource(const struct reflector *reflector, const struct variable *variable)
{
    const uint32_t *values = variable->declared.values;
    return variable->storage_class == SpvStorageClassPushConstant ||
           (values[DECLARED_BUILT_IN] == NONE &&
            (values[DECLARED_SET] != NONE || descriptor_type(reflector, variable) != NONE));
}

uint32_t reflect_use_flags(uint32_t use_flags, uint32_t declared_flags, bool writable)
{
    if (!writable || declared_flags & SHADERD_REFLECT_NON_WRITABLE)
        use_flags &= ~(uint32_t)SHADERD_REFLECT_WRITTEN;
    if (declared_flags & SHADERD_REFLECT_NON_READABLE)
        use_flags &= ~(uint32_t)SHADERD_REFLECT_READ;
    return use_flags | declared_flags;
}

static bool is_writable(uint32_t descriptor)
{
    return descriptor == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ||
           descriptor == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE ||
           descriptor == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER ||
           descriptor == VULKAN_DESCRIPTOR_TYPE_TENSOR_ARM || descriptor == NONE;
}

static uint64_t existing_members(const struct reflector *reflector, uint32_t type, uint64_t members)
{
    uint32_t count = reflector->types.items[type].members.count;
    return count < 64 ? members & (((uint64_t)1 << count) - 1) : members;
}

static void find_counter(const struct reflector *reflector, ir_ref counter,
                         shaderd_reflect_binding *binding)
{
    binding->counter_set = binding->counter_binding = NONE;
    if (!ir_has_trait(reflector->module, counter, OP_VARIABLE) || !reflector->index[counter])
        return;
    const uint32_t *values =
        reflector->globals.items[reflector->index[counter] - 1].declared.values;
    binding->counter_set = reflect_or(values[DECLARED_SET], 0);
    binding->counter_binding = values[DECLARED_BINDING];
}

static void add_binding(struct reflector *reflector, struct use use)
{
    struct variable *variable = &reflector->globals.items[use.variable];
    variable->record = (uint32_t)reflector->bindings.count;
    if (reflector->is_rebound)
        *vector_push(reflector->job, &reflector->original_slots) = variable->original;
    const struct declared *declared = &variable->declared;
    const struct type_facts *facts = &reflector->facts.items[variable->type];
    uint32_t descriptor = descriptor_type(reflector, variable);
    uint32_t qualifiers =
        reflector->facts.items[facts->core].flags_of_every_member & MEMORY_QUALIFIERS;
    shaderd_reflect_binding *binding = reflect_push(reflector, bindings);
    *binding = (shaderd_reflect_binding){
        .used_members = existing_members(reflector, facts->core, use.members),
        .name = declared->name,
        .type = facts->core,
        .flags =
            reflect_use_flags(use.flags, declared->flags | qualifiers, is_writable(descriptor)),
        .set = reflect_or(declared->values[DECLARED_SET], 0),
        .binding = declared->values[DECLARED_BINDING],
        .descriptor_type = descriptor,
        .count = facts->core_count,
        .input_attachment_index = declared->values[DECLARED_ATTACHMENT],
        .user_type = declared->user_type,
        .variable_type = variable->type,
    };
    find_counter(reflector, declared->counter, binding);
}

static void add_push_constant(struct reflector *reflector, const struct variable *variable,
                              struct use use)
{
    const uint32_t whole_words = ~3u;
    uint32_t start = reflect_or(reflector->facts.items[variable->type].lowest_offset_bytes, 0);
    uint32_t end = reflect_narrow(reflector->types.items[variable->type].size_bytes + 3);
    *reflect_push(reflector, push_constants) = (shaderd_reflect_push_constant){
        .used_members = existing_members(reflector, variable->type, use.members),
        .name = variable->declared.name,
        .type = variable->type,
        .flags = reflect_use_flags(use.flags, variable->declared.flags, false),
        .offset_bytes = start & whole_words,
        .size_bytes = (end & whole_words) - (start & whole_words),
    };
}

void reflect_add_resource(struct reflector *reflector, struct use use)
{
    const struct variable *variable = &reflector->globals.items[use.variable];
    if (variable->storage_class == SpvStorageClassPushConstant) {
        add_push_constant(reflector, variable, use);
        return;
    }
    const uint32_t *values = variable->declared.values;
    *vector_push(reflector->job, &reflector->placed_bindings) = (struct placed_binding){
        (uint64_t)reflect_or(values[DECLARED_SET], 0) << 32 | values[DECLARED_BINDING],
        (uint64_t)variable->declared.name << 32 | use.variable, use};
}

static int compare_bindings(const void *left, const void *right)
{
    const struct placed_binding *a = left, *b = right;
    return a->slot != b->slot ? reflect_compare(a->slot, b->slot)
                              : reflect_compare(a->sequence, b->sequence);
}

void reflect_finish_bindings(struct reflector *reflector, shaderd_reflect_entry *entry)
{
    size_t first = reflector->bindings.count, first_set = reflector->sets.count;
    job_sort(reflector->job, reflector->placed_bindings.items, reflector->placed_bindings.count,
             sizeof(struct placed_binding), compare_bindings);
    for (size_t i = 0; i < reflector->placed_bindings.count; i++)
        add_binding(reflector, reflector->placed_bindings.items[i].use);
    reflector->placed_bindings.count = 0;
    entry->bindings = reflect_since(reflector->bindings, first);
    for (size_t i = first; i < reflector->bindings.count; i++) {
        uint32_t set = reflector->bindings.items[i].set;
        if (i == first || vector_last(&reflector->sets)->set != set)
            *reflect_push(reflector, sets) = (shaderd_reflect_set){set, {(uint32_t)i, 0}};
        vector_last(&reflector->sets)->bindings.count++;
    }
    entry->sets = reflect_since(reflector->sets, first_set);
}
