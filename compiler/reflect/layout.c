/* The one layout of a pipeline, merged from its stages' records. */
#include <inttypes.h>

#include "compiler/ir/entry_points.h"
#include "compiler/reflect/reflector.h"
#include "formats/reflection/vulkan.h"

enum {
    USE_FLAGS = SHADERD_REFLECT_USED | SHADERD_REFLECT_READ | SHADERD_REFLECT_WRITTEN |
                SHADERD_REFLECT_ATOMIC | SHADERD_REFLECT_COMPARISON,
};

static int compare_bindings(const void *left, const void *right)
{
    const shaderd_reflect_layout_binding *a = left, *b = right;
    if (a->set != b->set)
        return reflect_compare(a->set, b->set);
    return a->binding != b->binding ? reflect_compare(a->binding, b->binding)
                                    : reflect_compare(a->record, b->record);
}

static void add_bindings(struct reflector *reflector, const shaderd_reflect_entry *entry)
{
    for (uint32_t i = entry->bindings.first; i < entry->bindings.first + entry->bindings.count;
         i++) {
        const shaderd_reflect_binding *each = &reflector->bindings.items[i];
        if (each->binding != NONE && each->descriptor_type != NONE)
            *vector_push(reflector->job, &reflector->layout_bindings) =
                (shaderd_reflect_layout_binding){each->binding,
                                                 each->descriptor_type,
                                                 each->count.value,
                                                 entry->stage,
                                                 each->set,
                                                 each->flags & USE_FLAGS,
                                                 i};
    }
}

static const char *binding_name(const struct reflector *reflector, uint32_t record)
{
    const shaderd_reflect_binding *binding = &reflector->bindings.items[record];
    return reflector->strings.items +
           (binding->name ? binding->name : reflector->types.items[binding->type].name);
}

static _Noreturn void refuse_bindings(const struct reflector *reflector,
                                      const shaderd_reflect_layout_binding *a,
                                      const shaderd_reflect_layout_binding *b)
{
    job_fail(reflector->job, SHADERD_INVALID_MODULE,
             "set %" PRIu32 " binding %" PRIu32
             " has resources of different types: \"%.200s\" (%s) in the %s stage and \"%.200s\" "
             "(%s) in the %s stage",
             a->set, a->binding, binding_name(reflector, a->record),
             vulkan_descriptor_type_name(a->descriptor_type), stage_name(a->stages),
             binding_name(reflector, b->record), vulkan_descriptor_type_name(b->descriptor_type),
             stage_name(b->stages));
}

static _Noreturn void refuse_rebinding(const struct reflector *reflector,
                                       const shaderd_reflect_layout_binding *a,
                                       const shaderd_reflect_layout_binding *b)
{
    const shaderd_reflect_slot *slots = reflector->original_slots.items;
    job_fail(reflector->job, SHADERD_INVALID_OPTIONS,
             "set %" PRIu32 " binding %" PRIu32
             " would have resources of different types: \"%.200s\" (%s) from %" PRIu32 ":%" PRIu32
             " and \"%.200s\" (%s) from %" PRIu32 ":%" PRIu32,
             a->set, a->binding, binding_name(reflector, a->record),
             vulkan_descriptor_type_name(a->descriptor_type), slots[a->record].set,
             slots[a->record].binding, binding_name(reflector, b->record),
             vulkan_descriptor_type_name(b->descriptor_type), slots[b->record].set,
             slots[b->record].binding);
}

/* Types that shared a binding before are the shader's own affair. */
void reflect_check_rebinding(struct reflector *reflector)
{
    const shaderd_reflect_slot *slots = reflector->original_slots.items;
    shaderd_reflect_layout_binding *all =
        job_scratch(reflector->job, reflector->bindings.count * sizeof *all);
    size_t count = 0;
    for (uint32_t i = 0; i < reflector->bindings.count; i++) {
        const shaderd_reflect_binding *each = &reflector->bindings.items[i];
        if (each->binding != NONE && each->descriptor_type != NONE)
            all[count++] = (shaderd_reflect_layout_binding){each->binding, each->descriptor_type,
                                                            .set = each->set, .record = i};
    }
    job_sort(reflector->job, all, count, sizeof *all, compare_bindings);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const shaderd_reflect_layout_binding *other_type = NULL, *other_origin = NULL;
        for (; end < count && all[end].set == all[first].set &&
               all[end].binding == all[first].binding;
             end++) {
            bool differs = all[end].descriptor_type != all[first].descriptor_type;
            bool came_apart =
                memcmp(&slots[all[end].record], &slots[all[first].record], sizeof *slots) != 0;
            if (differs && came_apart)
                refuse_rebinding(reflector, &all[first], &all[end]);
            other_type = differs ? &all[end] : other_type;
            other_origin = came_apart ? &all[end] : other_origin;
        }
        if (other_type && other_origin)
            refuse_rebinding(reflector, other_type, other_origin);
    }
}

/* Vulkan lets an image and a sampler each take their half of a combined descriptor. */
static bool fits_combined(uint32_t type)
{
    return type == VK_DESCRIPTOR_TYPE_SAMPLER || type == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE ||
           type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
}

/* `first` and what follows it up to `end` are the records of one binding. */
static shaderd_reflect_layout_binding merge_binding(const struct reflector *reflector,
                                                    const shaderd_reflect_layout_binding *first,
                                                    const shaderd_reflect_layout_binding *end)
{
    /* A variable that was kept although it is unused yields to those of another type. */
    const shaderd_reflect_layout_binding *leader = first;
    while (leader < end && !(leader->flags & SHADERD_REFLECT_USED))
        leader++;
    leader = leader < end ? leader : first;

    shaderd_reflect_layout_binding merged = *leader;
    for (const shaderd_reflect_layout_binding *each = first; each < end; each++) {
        if (each->descriptor_type != leader->descriptor_type) {
            if (!(each->flags & SHADERD_REFLECT_USED))
                continue;
            if (!fits_combined(each->descriptor_type) || !fits_combined(leader->descriptor_type))
                refuse_bindings(reflector, leader, each);
            merged.descriptor_type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
        }
        if (merged.descriptor_count &&
            (!each->descriptor_count || each->descriptor_count > merged.descriptor_count)) {
            merged.descriptor_count = each->descriptor_count;
            merged.record = each->record;
        }
        merged.stages |= each->stages;
        merged.flags |= each->flags;
    }
    return merged;
}

static void merge_bindings(struct reflector *reflector)
{
    shaderd_reflect_layout_binding *all = reflector->layout_bindings.items;
    size_t count = reflector->layout_bindings.count;
    job_sort(reflector->job, all, count, sizeof *all, compare_bindings);
    uint32_t kept = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && all[end].set == all[first].set &&
               all[end].binding == all[first].binding)
            end++;
        all[kept] = merge_binding(reflector, all + first, all + end);
        if (!kept || all[kept].set != all[kept - 1].set)
            *vector_push(reflector->job, &reflector->layout_sets) =
                (shaderd_reflect_set){all[kept].set, {kept, 0}};
        vector_last(&reflector->layout_sets)->bindings.count++;
        kept++;
    }
    reflector->layout_bindings.count = kept;
}

/* Stages with the same range share it. */
static void add_push_range(struct reflector *reflector, const shaderd_reflect_entry *entry)
{
    uint64_t start = UINT32_MAX, end = 0;
    for (uint32_t i = 0; i < entry->push_constants.count; i++) {
        const shaderd_reflect_push_constant *block =
            &reflector->push_constants.items[entry->push_constants.first + i];
        uint64_t block_end = (uint64_t)block->offset_bytes + block->size_bytes;
        start = block->offset_bytes < start ? block->offset_bytes : start;
        end = block_end > end ? block_end : end;
    }
    if (end <= start)
        return;
    shaderd_reflect_push_range range = {entry->stage, (uint32_t)start, reflect_narrow(end - start)};
    for (size_t i = 0; i < reflector->push_ranges.count; i++) {
        shaderd_reflect_push_range *earlier = &reflector->push_ranges.items[i];
        if (earlier->offset_bytes == range.offset_bytes &&
            earlier->size_bytes == range.size_bytes) {
            earlier->stages |= range.stages;
            return;
        }
    }
    *vector_push(reflector->job, &reflector->push_ranges) = range;
}

/* The scalar or vector inside a type's arrays and matrices. */
static uint32_t vector_inside(const struct reflector *reflector, uint32_t type)
{
    uint32_t core = reflector->facts.items[type].core;
    return reflector->types.items[core].kind == SHADERD_TYPE_MATRIX
               ? reflector->types.items[core].element
               : core;
}

static void add_locations(struct reflector *reflector, struct location_table *table, uint32_t index)
{
    const shaderd_reflect_variable *variable = &reflector->variables.items[index];
    uint32_t inner = vector_inside(reflector, variable->type);
    const shaderd_reflect_type *type = &reflector->types.items[inner];
    if (variable->location == NONE || !variable->format)
        return;
    uint32_t count = type->kind == SHADERD_TYPE_VECTOR ? type->length.value : 1;
    uint32_t first = variable->component % 4 / (type->width_bits > 32 ? 2 : 1);
    uint32_t step = reflector->facts.items[inner].location_count;
    for (uint32_t at = 0; step && at < variable->location_count; at += step) {
        reflect_count_records(reflector, 1);
        *vector_push(reflector->job, table) =
            (shaderd_reflect_location){.location = variable->location + at,
                                       .index = variable->index,
                                       .components = ((1u << count) - 1) << first & 0xf,
                                       .variable = index};
    }
}

static int compare_locations(const void *left, const void *right)
{
    const shaderd_reflect_location *a = left, *b = right;
    if (a->location != b->location)
        return reflect_compare(a->location, b->location);
    return a->index != b->index ? reflect_compare(a->index, b->index)
                                : reflect_compare(a->variable, b->variable);
}

static void choose_format(const struct reflector *reflector, shaderd_reflect_location *location)
{
    const shaderd_reflect_type *types = reflector->types.items;
    const shaderd_reflect_type *type =
        &types[vector_inside(reflector, reflector->variables.items[location->variable].type)];
    const shaderd_reflect_type *scalar =
        type->kind == SHADERD_TYPE_VECTOR ? &types[type->element] : type;
    uint32_t count = 32 - (uint32_t)__builtin_clz(location->components | 1);
    location->format = vulkan_vector_format(scalar, count);
    location->size_bytes = count * (scalar->width_bits / 8);
}

static void list_locations(struct reflector *reflector, struct location_table *table,
                           shaderd_reflect_range variables)
{
    for (uint32_t i = 0; i < variables.count; i++)
        add_locations(reflector, table, variables.first + i);
    job_sort(reflector->job, table->items, table->count, sizeof *table->items, compare_locations);
    size_t kept = 0;
    for (size_t i = 0; i < table->count; i++) {
        shaderd_reflect_location each = table->items[i];
        if (!kept || table->items[kept - 1].location != each.location ||
            table->items[kept - 1].index != each.index)
            table->items[kept++] = each;
        table->items[kept - 1].components |= each.components;
        choose_format(reflector, &table->items[kept - 1]);
    }
    table->count = kept;
}

void reflect_layout(struct reflector *reflector)
{
    for (size_t i = 0; i < reflector->entries.count; i++) {
        const shaderd_reflect_entry *entry = &reflector->entries.items[i];
        reflector->appendix.stages |= entry->stage;
        add_bindings(reflector, entry);
        add_push_range(reflector, entry);
        if (entry->stage == SHADERD_STAGE_VERTEX)
            list_locations(reflector, &reflector->vertex_attributes, entry->inputs);
        if (entry->stage == SHADERD_STAGE_FRAGMENT)
            list_locations(reflector, &reflector->color_outputs, entry->outputs);
    }
    merge_bindings(reflector);
}
