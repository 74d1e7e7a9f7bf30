/* Inputs, outputs, built-ins and the other variables that need no descriptor. */
#include "compiler/reflect/reflector.h"
#include "shaderd/compile.h"

enum group { INPUTS, OUTPUTS, BUILT_INS, OTHERS };

struct placed_variable {
    uint64_t place;    /* Group and location. */
    uint64_t sequence; /* Variable and member, as the module declares them. */
    shaderd_reflect_variable record;
};

static bool is_input_or_output(uint32_t storage_class)
{
    return storage_class == SpvStorageClassInput || storage_class == SpvStorageClassOutput;
}

/* GLSL's qualifiers of a block, or of an array of blocks, arrive on each member. */
static uint32_t shared_qualifiers(const struct reflector *reflector, uint32_t type)
{
    const struct type_facts *facts = reflector->facts.items;
    return facts[facts[type].core].flags_of_every_member;
}

/* Whether the outer array is the stage's own, with an element for each vertex or primitive. It
 * takes no locations. */
static bool is_arrayed(const struct reflector *reflector, uint32_t stage,
                       const struct variable *variable)
{
    uint32_t built_in = variable->declared.values[DECLARED_BUILT_IN];
    uint32_t flags = variable->declared.flags | shared_qualifiers(reflector, variable->type);
    if (reflector->types.items[variable->type].kind != SHADERD_TYPE_ARRAY ||
        flags & (SHADERD_REFLECT_PATCH | SHADERD_REFLECT_PER_TASK) ||
        built_in == SpvBuiltInTessLevelOuter || built_in == SpvBuiltInTessLevelInner ||
        built_in == SpvBuiltInPrimitiveIndicesNV)
        return false;
    if (variable->storage_class == SpvStorageClassOutput)
        return stage & (SHADERD_STAGE_TESS_CONTROL | SHADERD_STAGE_MESH);
    return variable->storage_class == SpvStorageClassInput &&
           (flags & SHADERD_REFLECT_PER_VERTEX ||
            stage & (SHADERD_STAGE_TESS_CONTROL | SHADERD_STAGE_TESS_EVALUATION |
                     SHADERD_STAGE_GEOMETRY));
}

/* Inline, since a record that is copied just after its fields were written stalls the processor. */
static always_inline void place(struct reflector *reflector, shaderd_reflect_variable record,
                                uint32_t variable, uint32_t member)
{
    const struct type_facts *facts = &reflector->facts.items[record.type];
    enum group group = record.built_in != NONE                         ? BUILT_INS
                       : record.storage_class == SpvStorageClassInput  ? INPUTS
                       : record.storage_class == SpvStorageClassOutput ? OUTPUTS
                                                                       : OTHERS;
    uint32_t location = group <= OUTPUTS ? record.location : 0;
    record.location_count = group <= OUTPUTS ? facts->location_count : 0;
    record.format = group <= BUILT_INS ? facts->format : 0;
    reflect_count_records(reflector, 1);
    *vector_push(reflector->job, &reflector->placed) = (struct placed_variable){
        (uint64_t)group << 32 | location, (uint64_t)variable << 32 | member, record};
}

static bool is_writable(uint32_t storage_class)
{
    return storage_class != SpvStorageClassInput &&
           storage_class != SpvStorageClassUniformConstant &&
           storage_class != SpvStorageClassShaderRecordBufferKHR;
}

/* A member without a location of its own follows the one before it. */
static void place_members(struct reflector *reflector, shaderd_reflect_variable whole,
                          struct use use)
{
    const shaderd_reflect_type *type = &reflector->types.items[whole.type];
    uint32_t location = whole.location;
    for (uint32_t i = 0; i < type->members.count; i++) {
        const shaderd_reflect_member *member = &reflector->members.items[type->members.first + i];
        location = reflect_or(member->location, location);
        shaderd_reflect_variable record = whole;
        record.name = member->name;
        record.parent = whole.name ? whole.name : type->name;
        record.semantic = member->semantic;
        record.type = member->type;
        /* A location must be matched or fed even if idle. An idle built-in asks for nothing. */
        uint32_t if_idle = member->built_in == NONE ? use.flags & SHADERD_REFLECT_USED : 0;
        record.flags = reflect_use_flags(use.members & reflect_member_bit(i) ? use.flags : if_idle,
                                         whole.flags | member->flags |
                                             shared_qualifiers(reflector, member->type),
                                         is_writable(whole.storage_class));
        record.built_in = member->built_in;
        record.location = member->built_in == NONE ? location : NONE;
        record.component = member->component;
        place(reflector, record, use.variable, i);
        location = reflect_narrow((uint64_t)location +
                                  reflector->facts.items[member->type].location_count);
    }
}

void reflect_add_variable(struct reflector *reflector, uint32_t stage, struct use use)
{
    const struct variable *variable = &reflector->globals.items[use.variable];
    const struct declared *declared = &variable->declared;
    shaderd_reflect_variable record = {
        .name = declared->name,
        .semantic = declared->semantic,
        .type = variable->type,
        .flags = declared->flags,
        .storage_class = variable->storage_class,
        .built_in = declared->values[DECLARED_BUILT_IN],
        .location = declared->values[DECLARED_LOCATION],
        .component = reflect_or(declared->values[DECLARED_COMPONENT], 0),
        .index = reflect_or(declared->values[DECLARED_INDEX], 0),
    };
    if (is_arrayed(reflector, stage, variable)) {
        record.type = reflector->types.items[record.type].element;
        record.flags |= SHADERD_REFLECT_ARRAYED;
    }
    if (is_input_or_output(record.storage_class) && record.built_in == NONE &&
        reflector->types.items[record.type].kind == SHADERD_TYPE_STRUCT) {
        place_members(reflector, record, use);
        return;
    }
    const shaderd_reflect_type *core =
        &reflector->types.items[reflector->facts.items[record.type].core];
    if (core->members.count) {
        record.flags |= shared_qualifiers(reflector, record.type);
        record.location =
            reflect_or(record.location, reflector->members.items[core->members.first].location);
    }
    record.flags = reflect_use_flags(use.flags, record.flags, is_writable(record.storage_class));
    place(reflector, record, use.variable, 0);
}

static int compare_placed(const void *left, const void *right)
{
    const struct placed_variable *a = left, *b = right;
    return a->place != b->place ? reflect_compare(a->place, b->place)
                                : reflect_compare(a->sequence, b->sequence);
}

void reflect_finish_variables(struct reflector *reflector, shaderd_reflect_entry *entry)
{
    shaderd_reflect_range *groups[] = {[INPUTS] = &entry->inputs,
                                       [OUTPUTS] = &entry->outputs,
                                       [BUILT_INS] = &entry->built_ins,
                                       [OTHERS] = &entry->others};
    job_sort(reflector->job, reflector->placed.items, reflector->placed.count,
             sizeof(struct placed_variable), compare_placed);
    for (size_t i = 0; i < reflector->placed.count; i++) {
        const struct placed_variable *placed = &reflector->placed.items[i];
        shaderd_reflect_range *group = groups[placed->place >> 32];
        if (!group->count++)
            group->first = (uint32_t)reflector->variables.count;
        *vector_push(reflector->job, &reflector->variables) = placed->record;
    }
    reflector->placed.count = 0;
}
