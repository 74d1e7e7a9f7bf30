/* Checks that every index, range and name in a reflection leads to something inside it. */
#include "formats/reflection/check.h"

#include "shaderd/reflection.h"

/* A table is named by its place in the header and the appendix, taken as one. */
#define TABLE(name) offsetof(shaderd_reflection, name)
#define APPENDED(name) (sizeof(shaderd_reflection) + offsetof(shaderd_reflect_appendix, name))

enum link_kind { INDEX, OPTIONAL_INDEX, RANGE };

/* A field of each record of one table, and the table that it points into. */
struct link {
    size_t table, record_bytes, field;
    enum link_kind kind;
    size_t target;
};

#define LINK(table, record, field, kind, target)                                                   \
    {                                                                                              \
        TABLE(table), sizeof(shaderd_reflect_##record), offsetof(shaderd_reflect_##record, field), \
            kind, TABLE(target)                                                                    \
    }

#define APPENDED_LINK(table, record, field, kind, target)                                          \
    {                                                                                              \
        APPENDED(table), sizeof(shaderd_reflect_##record),                                         \
            offsetof(shaderd_reflect_##record, field), kind, target                                \
    }

static const struct link links[] = {
    LINK(entries, entry, name, INDEX, strings),
    LINK(entries, entry, workgroup_size[0].constant, OPTIONAL_INDEX, constants),
    LINK(entries, entry, workgroup_size[1].constant, OPTIONAL_INDEX, constants),
    LINK(entries, entry, workgroup_size[2].constant, OPTIONAL_INDEX, constants),
    LINK(entries, entry, modes, RANGE, modes),
    LINK(entries, entry, sets, RANGE, sets),
    LINK(entries, entry, bindings, RANGE, bindings),
    LINK(entries, entry, push_constants, RANGE, push_constants),
    LINK(entries, entry, inputs, RANGE, variables),
    LINK(entries, entry, outputs, RANGE, variables),
    LINK(entries, entry, built_ins, RANGE, variables),
    LINK(entries, entry, others, RANGE, variables),
    LINK(constants, constant, name, INDEX, strings),
    LINK(constants, constant, type, INDEX, types),
    {TABLE(extensions), sizeof(shaderd_reflect_name), 0, INDEX, TABLE(strings)},
    LINK(types, type, name, INDEX, strings),
    LINK(types, type, element, OPTIONAL_INDEX, types),
    LINK(types, type, length.constant, OPTIONAL_INDEX, constants),
    LINK(types, type, members, RANGE, members),
    LINK(members, member, name, INDEX, strings),
    LINK(members, member, semantic, INDEX, strings),
    LINK(members, member, type, INDEX, types),
    LINK(sets, set, bindings, RANGE, bindings),
    LINK(bindings, binding, name, INDEX, strings),
    LINK(bindings, binding, user_type, INDEX, strings),
    LINK(bindings, binding, type, INDEX, types),
    LINK(bindings, binding, variable_type, INDEX, types),
    LINK(bindings, binding, count.constant, OPTIONAL_INDEX, constants),
    LINK(push_constants, push_constant, name, INDEX, strings),
    LINK(push_constants, push_constant, type, INDEX, types),
    LINK(variables, variable, name, INDEX, strings),
    LINK(variables, variable, parent, INDEX, strings),
    LINK(variables, variable, semantic, INDEX, strings),
    LINK(variables, variable, type, INDEX, types),
    APPENDED_LINK(sampler_pairs, sampler_pair, entry, INDEX, TABLE(entries)),
    APPENDED_LINK(sampler_pairs, sampler_pair, image, INDEX, TABLE(bindings)),
    APPENDED_LINK(sampler_pairs, sampler_pair, sampler, INDEX, TABLE(bindings)),
    APPENDED_LINK(layout_sets, set, bindings, RANGE, APPENDED(layout_bindings)),
    APPENDED_LINK(layout_bindings, layout_binding, record, INDEX, TABLE(bindings)),
    APPENDED_LINK(vertex_attributes, location, variable, INDEX, TABLE(variables)),
    APPENDED_LINK(color_outputs, location, variable, INDEX, TABLE(variables)),
};

static bool table_fits(const shaderd_reflection *r, shaderd_reflect_table table,
                       size_t record_bytes)
{
    return table.offset_bytes % 8 == 0 &&
           table.offset_bytes + (uint64_t)table.count * record_bytes <= r->size_bytes;
}

static shaderd_reflect_table table_at(const shaderd_reflection *r, size_t offset)
{
    const char *place = offset < sizeof *r
                            ? (const char *)r + offset
                            : (const char *)shaderd_reflect_appendix_of(r) + (offset - sizeof *r);
    return *(const shaderd_reflect_table *)place;
}

/* The appendix lies before the entry points, so it is inside if they are. */
static bool appendix_fits(const shaderd_reflection *r)
{
    if (!table_fits(r, r->entries, sizeof(shaderd_reflect_entry)))
        return false;
    const shaderd_reflect_appendix *appendix = shaderd_reflect_appendix_of(r);
    shaderd_reflect_table slots = appendix->original_slots;
    return table_fits(r, appendix->push_ranges, sizeof(shaderd_reflect_push_range)) &&
           table_fits(r, slots, sizeof(shaderd_reflect_slot)) &&
           (!slots.count || slots.count == r->bindings.count);
}

static bool link_holds(const shaderd_reflection *r, const struct link *link)
{
    shaderd_reflect_table table = table_at(r, link->table);
    uint32_t bound = table_at(r, link->target).count;
    if (!table_fits(r, table, link->record_bytes))
        return false;
    for (size_t i = 0; i < table.count; i++) {
        const uint32_t *field = (const uint32_t *)((const char *)r + table.offset_bytes +
                                                   i * link->record_bytes + link->field);
        uint64_t end = (uint64_t)field[0] + (link->kind == RANGE ? field[1] : 1);
        if (end > bound && !(link->kind == OPTIONAL_INDEX && field[0] == SHADERD_REFLECT_NONE))
            return false;
    }
    return true;
}

/* A walk that does not follow pointers must end. Each member belongs to one type, which also keeps
 * this linear. */
static bool types_are_ordered(const shaderd_reflection *r)
{
    uint64_t member_count = 0;
    for (uint32_t i = 0; i < r->types.count; i++) {
        const shaderd_reflect_type *type = &shaderd_reflect_types(r)[i];
        member_count += type->members.count;
        if (member_count > r->members.count ||
            (type->kind != SHADERD_TYPE_POINTER && type->element != SHADERD_REFLECT_NONE &&
             type->element >= i))
            return false;
        for (uint32_t m = 0; m < type->members.count; m++) {
            if (shaderd_reflect_members(r, type->members)[m].type >= i)
                return false;
        }
    }
    return true;
}

static bool modes_fit(const shaderd_reflection *r)
{
    if (!table_fits(r, r->modes, sizeof(shaderd_reflect_mode)))
        return false;
    const shaderd_reflect_mode *modes = shaderd_reflect_modes(r, (shaderd_reflect_range){0});
    for (uint32_t i = 0; i < r->modes.count; i++) {
        if (modes[i].operand_count > sizeof modes[i].operands / sizeof *modes[i].operands)
            return false;
    }
    return true;
}

bool reflection_is_well_formed(const void *data, size_t size_bytes)
{
    const shaderd_reflection *r = shaderd_reflection_view(data, size_bytes);
    if (!r || !appendix_fits(r) || !table_fits(r, r->capabilities, sizeof(uint32_t)) ||
        !modes_fit(r) || !table_fits(r, r->strings, 1) || r->source_file >= r->strings.count ||
        *shaderd_reflect_string(r, r->strings.count - 1) != '\0')
        return false;
    for (size_t i = 0; i < sizeof links / sizeof *links; i++) {
        if (!link_holds(r, &links[i]))
            return false;
    }
    return types_are_ordered(r);
}
