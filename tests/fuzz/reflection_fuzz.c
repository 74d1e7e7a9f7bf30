/* Reflection structs from an untrusted file: whatever passes the check must be safe to walk. */
#include <stdlib.h>
#include <string.h>

#include "shaderd/reflection.h"
#include "tests/harness/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes);

static volatile size_t sink;

#define READ(record) read_every_byte(&(record), sizeof(record))
#define RECORDS_FOREACH(record, first, count)                                                      \
    for (__typeof__(first) record = (first), end = record + (count); record < end; record++)

static void read_name(const shaderd_reflection *r, shaderd_reflect_name name)
{
    sink += strlen(shaderd_reflect_string(r, name));
}

static void read_type(const shaderd_reflection *r, uint32_t type)
{
    READ(shaderd_reflect_types(r)[type]);
}

static void read_count(const shaderd_reflection *r, shaderd_reflect_count count)
{
    if (count.constant != SHADERD_REFLECT_NONE)
        READ(shaderd_reflect_constants(r)[count.constant]);
}

static void read_binding(const shaderd_reflection *r, const shaderd_reflect_binding *binding)
{
    READ(*binding);
    read_name(r, binding->name);
    read_name(r, binding->user_type);
    read_type(r, binding->type);
    read_type(r, binding->variable_type);
    read_count(r, binding->count);
    sink += shaderd_reflect_original(r, binding).binding;
}

static void read_variable(const shaderd_reflection *r, const shaderd_reflect_variable *variable)
{
    READ(*variable);
    read_name(r, variable->name);
    read_name(r, variable->parent);
    read_name(r, variable->semantic);
    read_type(r, variable->type);
}

static void read_entry(const shaderd_reflection *r, const shaderd_reflect_entry *entry)
{
    read_name(r, entry->name);
    for (size_t i = 0; i < COUNT_OF(entry->workgroup_size); i++)
        read_count(r, entry->workgroup_size[i]);
    RECORDS_FOREACH(mode, shaderd_reflect_modes(r, entry->modes), entry->modes.count)
        read_every_byte(mode->operands, mode->operand_count * sizeof *mode->operands);
    RECORDS_FOREACH(set, shaderd_reflect_sets(r, entry->sets), entry->sets.count)
        read_every_byte(shaderd_reflect_bindings(r, set->bindings),
                        set->bindings.count * sizeof(shaderd_reflect_binding));
    RECORDS_FOREACH(binding, shaderd_reflect_bindings(r, entry->bindings), entry->bindings.count)
        read_binding(r, binding);
    RECORDS_FOREACH(block, shaderd_reflect_push_constants(r, entry->push_constants),
                    entry->push_constants.count) {
        read_name(r, block->name);
        read_type(r, block->type);
    }
    shaderd_reflect_range ranges[] = {entry->inputs, entry->outputs, entry->built_ins,
                                      entry->others};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        RECORDS_FOREACH(variable, shaderd_reflect_variables(r, ranges[i]), ranges[i].count)
            read_variable(r, variable);
    }
}

static void read_types(const shaderd_reflection *r)
{
    RECORDS_FOREACH(type, shaderd_reflect_types(r), r->types.count) {
        read_name(r, type->name);
        read_count(r, type->length);
        if (type->element != SHADERD_REFLECT_NONE)
            read_type(r, type->element);
        for (uint32_t i = 0; i < type->members.count; i++) {
            const shaderd_reflect_member *member = &shaderd_reflect_members(r, type->members)[i];
            read_name(r, member->name);
            read_name(r, member->semantic);
            read_type(r, member->type);
        }
    }
}

static void read_appendix(const shaderd_reflection *r)
{
    uint32_t count;
    RECORDS_FOREACH(pair, shaderd_reflect_sampler_pairs(r, &count), count) {
        READ(shaderd_reflect_entries(r)[pair->entry]);
        read_binding(r, shaderd_reflect_binding_at(r, pair->image));
        read_binding(r, shaderd_reflect_binding_at(r, pair->sampler));
    }
    RECORDS_FOREACH(binding, shaderd_reflect_layout_bindings(r, &count), count)
        read_binding(r, shaderd_reflect_binding_at(r, binding->record));
    const shaderd_reflect_layout_binding *bindings = shaderd_reflect_layout_bindings(r, &count);
    RECORDS_FOREACH(set, shaderd_reflect_layout_sets(r, &count), count)
        read_every_byte(bindings + set->bindings.first, set->bindings.count * sizeof *bindings);
    RECORDS_FOREACH(range, shaderd_reflect_push_ranges(r, &count), count)
        READ(*range);
    RECORDS_FOREACH(location, shaderd_reflect_vertex_attributes(r, &count), count)
        read_variable(r, shaderd_reflect_variable_at(r, location->variable));
    RECORDS_FOREACH(location, shaderd_reflect_color_outputs(r, &count), count)
        read_variable(r, shaderd_reflect_variable_at(r, location->variable));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
    shaderd_reflection *copy = memcpy(malloc(size_bytes), data, size_bytes);
    if (size_bytes >= sizeof *copy)
        copy->size_bytes = (uint32_t)size_bytes;
    const shaderd_reflection *r;
    if (shaderd_reflection_check(copy, size_bytes, &r) == SHADERD_OK) {
        read_name(r, r->source_file);
        read_every_byte(shaderd_reflect_capabilities(r), r->capabilities.count * sizeof(uint32_t));
        RECORDS_FOREACH(name, shaderd_reflect_extensions(r), r->extensions.count)
            read_name(r, *name);
        RECORDS_FOREACH(constant, shaderd_reflect_constants(r), r->constants.count) {
            read_name(r, constant->name);
            read_type(r, constant->type);
        }
        RECORDS_FOREACH(entry, shaderd_reflect_entries(r), r->entries.count)
            read_entry(r, entry);
        read_types(r);
        read_appendix(r);
    }
    free(copy);
    return 0;
}
