/* The reflection as JSON, made from the structs alone. jansson's calls take NULL for a value that
 * could not be made, and free what they are given if they fail. */
#include "formats/reflection/json.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <spirv/unified1/spirv.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/bits.h"
#include "formats/grammar/grammar.h"
#include "formats/reflection/vulkan.h"
#include "formats/stages.h"

#define NONE SHADERD_REFLECT_NONE

/* The structs hold a name once, however many records share it. */
enum { MAX_NAME_BYTES = 64 << 20 };

struct writer {
    const shaderd_reflection *r;
    size_t name_bytes;
    uint32_t next_pair; /* The first of the entry point that is being written. */
    bool failed;
};

typedef json_t *record_writer(struct writer *writer, const void *record);

static void set(struct writer *writer, json_t *object, const char *key, json_t *value)
{
    writer->failed |= json_object_set_new_nocheck(object, key, value) != 0;
}

static void append(struct writer *writer, json_t *array, json_t *value)
{
    writer->failed |= json_array_append_new(array, value) != 0;
}

static void set_number(struct writer *writer, json_t *object, const char *key, uint64_t value)
{
    set(writer, object, key, json_integer((json_int_t)value));
}

static void set_if_present(struct writer *writer, json_t *object, const char *key, uint32_t value)
{
    if (value != NONE)
        set_number(writer, object, key, value);
}

static json_t *number_or_null(uint32_t value)
{
    return value == NONE ? json_null() : json_integer(value);
}

/* JSON holds only Unicode, so each byte past ASCII becomes U+FFFD. */
static json_t *with_replacements(const char *text, size_t length)
{
    static const char replacement[] = {'\xef', '\xbf', '\xbd'};
    char *copy = malloc(length * sizeof replacement + 1), *end = copy;
    if (!copy)
        return NULL;
    for (; *text; text++)
        end = *text & 0x80 ? mempcpy(end, replacement, sizeof replacement) : mempcpy(end, text, 1);
    json_t *string = json_stringn(copy, (size_t)(end - copy));
    free(copy);
    return string;
}

static json_t *write_name(struct writer *writer, const void *name)
{
    const char *text = shaderd_reflect_string(writer->r, *(const shaderd_reflect_name *)name);
    size_t length = strlen(text);
    writer->name_bytes += length;
    if (writer->name_bytes > MAX_NAME_BYTES)
        return NULL;
    json_t *string = json_stringn(text, length);
    return string ? string : with_replacements(text, length);
}

static void set_name(struct writer *writer, json_t *object, const char *key,
                     shaderd_reflect_name name)
{
    set(writer, object, key, write_name(writer, &name));
}

static void set_name_if_present(struct writer *writer, json_t *object, const char *key,
                                shaderd_reflect_name name)
{
    if (name)
        set_name(writer, object, key, name);
}

/* Its number, if it is newer than the grammar. */
static json_t *enumerant(unsigned kind, uint32_t value)
{
    const char *name = grammar_enumerant_name(kind, value);
    return name ? json_string(name) : json_integer(value);
}

static json_t *write_list(struct writer *writer, record_writer *write, const void *records,
                          size_t count, size_t record_bytes)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count && !writer->failed; i++)
        append(writer, array, write(writer, (const char *)records + i * record_bytes));
    return array;
}

#define write_records(writer, write, records, count)                                               \
    write_list(writer, write, records, count, sizeof *(records))
#define write_table(writer, write, table)                                                          \
    write_records(writer, write, shaderd_reflect_##table((writer)->r), (writer)->r->table.count)
#define write_range(writer, write, table, range)                                                   \
    write_records(writer, write, shaderd_reflect_##table((writer)->r, range), (range).count)

#define NAME_AT(id, index, name) [index] = name,
static const char *const flag_names[] = {SHADERD_REFLECT_FLAG_LIST(NAME_AT)};
static const char *const kind_names[] = {SHADERD_TYPE_KIND_LIST(NAME_AT)};

static void set_flags(struct writer *writer, json_t *object, uint32_t flags)
{
    json_t *array = json_array();
    for (; flags; flags &= flags - 1)
        append(writer, array, json_string(flag_names[__builtin_ctz(flags)]));
    set(writer, object, "flags", array);
}

static void set_use_and_flags(struct writer *writer, json_t *object, uint32_t flags)
{
    for (unsigned bit = 0; 1 << bit <= SHADERD_REFLECT_WRITTEN; bit++) {
        set(writer, object, flag_names[bit], json_boolean(flags >> bit & 1));
        flags &= ~(1u << bit);
    }
    set_flags(writer, object, flags);
}

static json_t *write_source(struct writer *writer, const void *record)
{
    static const char *const names[] = {
        [SHADERD_REFLECT_SPECIALIZABLE] = "specializable",
        [SHADERD_REFLECT_DERIVED] = "derived",
        [SHADERD_REFLECT_RUNTIME] = "runtime",
        [SHADERD_REFLECT_UNKNOWN] = "unknown",
    };
    const shaderd_reflect_count *count = record;
    if (count->source == SHADERD_REFLECT_FIXED)
        return json_null();
    json_t *object = json_pack("{ss}", "source", names[count->source]);
    if (count->constant != NONE)
        set_number(writer, object, "constant_id",
                   shaderd_reflect_constants(writer->r)[count->constant].id);
    return object;
}

static void set_count(struct writer *writer, json_t *object, const char *key,
                      const char *source_key, shaderd_reflect_count count)
{
    set_number(writer, object, key, count.value);
    if (count.source != SHADERD_REFLECT_FIXED)
        set(writer, object, source_key, write_source(writer, &count));
}

static const char *number_name(const shaderd_reflect_type *type)
{
    bool is_unsigned = type->kind == SHADERD_TYPE_INT && !(type->flags & SHADERD_REFLECT_SIGNED);
    return is_unsigned ? "uint" : kind_names[type->kind];
}

/* For people: "uint32", "float32x3", "float32x4x3" (columns, then rows), a name or else a kind. */
static json_t *write_type_name(struct writer *writer, const shaderd_reflect_type *type)
{
    const shaderd_reflect_type *types = shaderd_reflect_types(writer->r), *inner = type;
    char shape[sizeof "x4294967295x4294967295"] = "", *end = shape;
    for (unsigned kind = SHADERD_TYPE_MATRIX; kind >= SHADERD_TYPE_VECTOR; kind--) {
        if (inner->kind == kind) {
            end += sprintf(end, "x%" PRIu32, inner->length.value);
            inner = &types[inner->element];
        }
    }
    if (inner->kind == SHADERD_TYPE_INT || inner->kind == SHADERD_TYPE_FLOAT)
        return json_sprintf("%s%" PRIu32 "%s", number_name(inner), inner->width_bits, shape);
    return type->name ? write_name(writer, &type->name)
                      : json_sprintf("%s%s", kind_names[inner->kind], shape);
}

/* Every record that has a type begins alike. */
static json_t *begin_typed(struct writer *writer, shaderd_reflect_name name, uint32_t type)
{
    json_t *object = json_object();
    set_name(writer, object, "name", name);
    set_number(writer, object, "type", type);
    set(writer, object, "type_name",
        write_type_name(writer, &shaderd_reflect_types(writer->r)[type]));
    return object;
}

static json_t *write_member(struct writer *writer, const void *record)
{
    const shaderd_reflect_member *member = record;
    json_t *object = begin_typed(writer, member->name, member->type);
    set_if_present(writer, object, "offset", member->offset_bytes);
    set_number(writer, object, "size", member->size_bytes);
    if (member->matrix_stride_bytes)
        set_number(writer, object, "matrix_stride", member->matrix_stride_bytes);
    set_if_present(writer, object, "location", member->location);
    if (member->component)
        set_number(writer, object, "component", member->component);
    if (member->built_in != NONE)
        set(writer, object, "built_in", enumerant(KindBuiltIn, member->built_in));
    set_name_if_present(writer, object, "semantic", member->semantic);
    set_flags(writer, object, member->flags);
    return object;
}

static json_t *write_type(struct writer *writer, const void *record)
{
    const shaderd_reflect_type *type = record;
    json_t *object = json_pack("{ss}", "kind", kind_names[type->kind]);
    set_name_if_present(writer, object, "name", type->name);
    if (type->kind == SHADERD_TYPE_OTHER && type->opcode)
        set(writer, object, "opcode",
            json_string(grammar_instruction_name(GRAMMAR_CORE, type->opcode)));
    if (type->kind != SHADERD_TYPE_OTHER && type->kind <= SHADERD_TYPE_POINTER)
        set_number(writer, object, "size", type->size_bytes);
    if (type->width_bits && type->element == NONE)
        set_number(writer, object, "width", type->width_bits);
    set_if_present(writer, object, "element", type->element);
    if (type->kind >= SHADERD_TYPE_VECTOR && type->kind <= SHADERD_TYPE_ARRAY)
        set_count(writer, object, "length", "length_from", type->length);
    if (type->stride_bytes)
        set_number(writer, object, "stride", type->stride_bytes);
    if (type->kind == SHADERD_TYPE_IMAGE) {
        set(writer, object, "dimension", enumerant(KindDim, type->image_dimension));
        set(writer, object, "format", json_string(vulkan_format_name(type->image_format)));
    }
    set_flags(writer, object, type->flags);
    if (type->kind == SHADERD_TYPE_STRUCT)
        set(writer, object, "members", write_range(writer, write_member, members, type->members));
    return object;
}

static json_t *write_descriptor_type(uint32_t type)
{
    const char *name = vulkan_descriptor_type_name(type);
    return name ? json_string(name) : json_null();
}

static void set_used_members(struct writer *writer, json_t *object, uint64_t members)
{
    json_t *array = json_array();
    for (; members; members &= members - 1)
        append(writer, array, json_integer(__builtin_ctzll(members)));
    set(writer, object, "used_members", array);
}

static void set_original(struct writer *writer, json_t *object,
                         const shaderd_reflect_binding *binding)
{
    if (!shaderd_reflect_appendix_of(writer->r)->original_slots.count)
        return;
    shaderd_reflect_slot slot = shaderd_reflect_original(writer->r, binding);
    set_number(writer, object, "original_set", slot.set);
    set(writer, object, "original_binding", number_or_null(slot.binding));
}

static json_t *write_binding(struct writer *writer, const void *record)
{
    const shaderd_reflect_binding *binding = record;
    const shaderd_reflect_type *type = &shaderd_reflect_types(writer->r)[binding->type];
    json_t *object = begin_typed(writer, binding->name, binding->type);
    set(writer, object, "binding", number_or_null(binding->binding));
    set_original(writer, object, binding);
    set(writer, object, "descriptor_type", write_descriptor_type(binding->descriptor_type));
    set_count(writer, object, "count", "count_from", binding->count);
    if (binding->variable_type != binding->type)
        set_number(writer, object, "variable_type", binding->variable_type);
    set_if_present(writer, object, "input_attachment_index", binding->input_attachment_index);
    set_if_present(writer, object, "counter_set", binding->counter_set);
    set_if_present(writer, object, "counter_binding", binding->counter_binding);
    set_name_if_present(writer, object, "user_type", binding->user_type);
    if (type->kind == SHADERD_TYPE_STRUCT) {
        set_number(writer, object, "size", type->size_bytes);
        set_used_members(writer, object, binding->used_members);
    }
    set_use_and_flags(writer, object, binding->flags);
    return object;
}

static json_t *write_set(struct writer *writer, const void *record)
{
    const shaderd_reflect_set *descriptor_set = record;
    return json_pack("{sIso}", "set", (json_int_t)descriptor_set->set, "bindings",
                     write_range(writer, write_binding, bindings, descriptor_set->bindings));
}

static json_t *write_push_constant(struct writer *writer, const void *record)
{
    const shaderd_reflect_push_constant *block = record;
    json_t *object = begin_typed(writer, block->name, block->type);
    set_number(writer, object, "offset", block->offset_bytes);
    set_number(writer, object, "size", block->size_bytes);
    set_used_members(writer, object, block->used_members);
    set_use_and_flags(writer, object, block->flags);
    return object;
}

static json_t *write_variable(struct writer *writer, const void *record)
{
    const shaderd_reflect_variable *variable = record;
    json_t *object = begin_typed(writer, variable->name, variable->type);
    set_name_if_present(writer, object, "parent", variable->parent);
    set_name_if_present(writer, object, "semantic", variable->semantic);
    set(writer, object, "storage_class", enumerant(KindStorageClass, variable->storage_class));
    if (variable->built_in != NONE) {
        set(writer, object, "built_in", enumerant(KindBuiltIn, variable->built_in));
    } else if (variable->storage_class == SpvStorageClassInput ||
               variable->storage_class == SpvStorageClassOutput) {
        set(writer, object, "location", number_or_null(variable->location));
        set_number(writer, object, "location_count", variable->location_count);
        set_number(writer, object, "component", variable->component);
        set_number(writer, object, "index", variable->index);
        set(writer, object, "format", json_string(vulkan_format_name(variable->format)));
    } else {
        set_if_present(writer, object, "location", variable->location);
    }
    set_use_and_flags(writer, object, variable->flags);
    return object;
}

/* Also for a count, which begins with its value. */
static json_t *write_word(struct writer *writer, const void *word)
{
    (void)writer;
    return json_integer(*(const uint32_t *)word);
}

static json_t *write_mode(struct writer *writer, const void *record)
{
    const shaderd_reflect_mode *mode = record;
    return json_pack("{soso}", "mode", enumerant(KindExecutionMode, mode->mode), "operands",
                     write_records(writer, write_word, mode->operands, mode->operand_count));
}

static json_t *write_binding_place(struct writer *writer, uint32_t index)
{
    const shaderd_reflect_binding *binding = shaderd_reflect_binding_at(writer->r, index);
    return json_pack("{sosIso}", "name", write_name(writer, &binding->name), "set",
                     (json_int_t)binding->set, "binding", number_or_null(binding->binding));
}

static json_t *write_sampler_pair(struct writer *writer, const void *record)
{
    const shaderd_reflect_sampler_pair *pair = record;
    return json_pack("{sososb}", "image", write_binding_place(writer, pair->image), "sampler",
                     write_binding_place(writer, pair->sampler), "comparison",
                     (pair->flags & SHADERD_REFLECT_COMPARISON) != 0);
}

static json_t *write_sampler_pairs(struct writer *writer, const shaderd_reflect_entry *entry)
{
    uint32_t count, first = writer->next_pair;
    const shaderd_reflect_sampler_pair *pairs = shaderd_reflect_sampler_pairs(writer->r, &count);
    while (writer->next_pair < count &&
           pairs[writer->next_pair].entry == entry - shaderd_reflect_entries(writer->r))
        writer->next_pair++;
    return write_records(writer, write_sampler_pair, pairs + first, writer->next_pair - first);
}

static json_t *write_entry(struct writer *writer, const void *record)
{
    const shaderd_reflect_entry *entry = record;
    const shaderd_reflect_count *size = entry->workgroup_size;
    json_t *object = json_object();
    set_name(writer, object, "name", entry->name);
    set(writer, object, "stage", json_string(stage_name(entry->stage)));
    set(writer, object, "execution_model", enumerant(KindExecutionModel, entry->execution_model));
    set(writer, object, "workgroup_size", write_records(writer, write_word, size, 3));
    if (size[0].source || size[1].source || size[2].source)
        set(writer, object, "workgroup_size_from", write_records(writer, write_source, size, 3));
    set(writer, object, "execution_modes", write_range(writer, write_mode, modes, entry->modes));
    set(writer, object, "descriptor_sets", write_range(writer, write_set, sets, entry->sets));
    set(writer, object, "sampler_pairs", write_sampler_pairs(writer, entry));
    set(writer, object, "push_constants",
        write_range(writer, write_push_constant, push_constants, entry->push_constants));
    set(writer, object, "inputs", write_range(writer, write_variable, variables, entry->inputs));
    set(writer, object, "outputs", write_range(writer, write_variable, variables, entry->outputs));
    set(writer, object, "built_ins",
        write_range(writer, write_variable, variables, entry->built_ins));
    set(writer, object, "other_variables",
        write_range(writer, write_variable, variables, entry->others));
    return object;
}

/* JSON has no numbers for infinities and NaN. */
static json_t *write_float(uint64_t bits, unsigned fraction_bits, unsigned exponent_bits)
{
    uint64_t fraction = bits_truncate(bits, fraction_bits);
    int exponent = (int)bits_truncate(bits >> fraction_bits, exponent_bits);
    int bias = (1 << (exponent_bits - 1)) - 1;
    bool negative = bits >> (fraction_bits + exponent_bits);
    if (exponent > 2 * bias)
        return json_string(fraction ? "nan" : negative ? "-inf" : "inf");
    double magnitude = ldexp((double)(fraction | (uint64_t)(exponent != 0) << fraction_bits),
                             (exponent ? exponent : 1) - bias - (int)fraction_bits);
    return json_real(negative ? -magnitude : magnitude);
}

static json_t *write_default(const shaderd_reflect_type *type, uint64_t bits)
{
    uint32_t width = type->width_bits;
    if (type->kind == SHADERD_TYPE_BOOL)
        return json_boolean(bits);
    if (type->kind == SHADERD_TYPE_FLOAT && (width == 16 || width == 32 || width == 64)) {
        unsigned exponent_bits = width == 16 ? 5 : width == 32 ? 8 : 11;
        return write_float(bits_truncate(bits, width), width - 1 - exponent_bits, exponent_bits);
    }
    if (type->kind != SHADERD_TYPE_INT)
        return json_null();
    if (type->flags & SHADERD_REFLECT_SIGNED)
        return json_integer(bits_sign_extend(bits, width));
    return bits > INT64_MAX ? json_sprintf("%" PRIu64, bits) : json_integer((json_int_t)bits);
}

static json_t *write_constant(struct writer *writer, const void *record)
{
    const shaderd_reflect_constant *constant = record;
    json_t *object = begin_typed(writer, constant->name, constant->type);
    set_number(writer, object, "id", constant->id);
    set_number(writer, object, "size", constant->size_bytes);
    set(writer, object, "default",
        write_default(&shaderd_reflect_types(writer->r)[constant->type], constant->default_bits));
    set(writer, object, "default_bits", json_sprintf("0x%" PRIx64, constant->default_bits));
    return object;
}

static json_t *write_capability(struct writer *writer, const void *capability)
{
    (void)writer;
    return enumerant(KindCapability, *(const uint32_t *)capability);
}

static json_t *write_stages(struct writer *writer, uint32_t stages)
{
    json_t *array = json_array();
    for (; stages; stages &= stages - 1)
        append(writer, array, json_string(stage_name(stages & -stages)));
    return array;
}

static void set_stages(struct writer *writer, json_t *object, uint32_t stages)
{
    set(writer, object, "stages", write_stages(writer, stages));
    set_number(writer, object, "stage_flags", stages);
}

static json_t *write_layout_binding(struct writer *writer, const void *record)
{
    const shaderd_reflect_layout_binding *binding = record;
    const shaderd_reflect_binding *variable =
        shaderd_reflect_binding_at(writer->r, binding->record);
    json_t *object = begin_typed(writer, variable->name, variable->type);
    set_number(writer, object, "binding", binding->binding);
    set_original(writer, object, variable);
    set(writer, object, "descriptor_type", write_descriptor_type(binding->descriptor_type));
    set_count(writer, object, "count", "count_from", variable->count);
    set_stages(writer, object, binding->stages);
    set_use_and_flags(writer, object, binding->flags);
    return object;
}

static json_t *write_layout_set(struct writer *writer, const void *record)
{
    const shaderd_reflect_set *each = record;
    uint32_t count;
    const shaderd_reflect_layout_binding *all = shaderd_reflect_layout_bindings(writer->r, &count);
    return json_pack("{sIso}", "set", (json_int_t)each->set, "bindings",
                     write_records(writer, write_layout_binding, all + each->bindings.first,
                                   each->bindings.count));
}

static json_t *write_push_range(struct writer *writer, const void *record)
{
    const shaderd_reflect_push_range *range = record;
    json_t *object = json_object();
    set_number(writer, object, "offset", range->offset_bytes);
    set_number(writer, object, "size", range->size_bytes);
    set_stages(writer, object, range->stages);
    return object;
}

static json_t *write_location(struct writer *writer, const void *record)
{
    const shaderd_reflect_location *location = record;
    json_t *object = json_object();
    set_name(writer, object, "name",
             shaderd_reflect_variable_at(writer->r, location->variable)->name);
    set_number(writer, object, "location", location->location);
    set_number(writer, object, "index", location->index);
    set(writer, object, "format", json_string(vulkan_format_name(location->format)));
    set_number(writer, object, "size", location->size_bytes);
    set_number(writer, object, "components", location->components);
    return object;
}

#define write_appended(writer, write, table)                                                       \
    write_records(writer, write, shaderd_reflect_##table((writer)->r, &(uint32_t){0}),             \
                  shaderd_reflect_appendix_of((writer)->r)->table.count)

static json_t *write_pipeline(struct writer *writer)
{
    json_t *object = json_object();
    set_stages(writer, object, shaderd_reflect_appendix_of(writer->r)->stages);
    set(writer, object, "descriptor_sets", write_appended(writer, write_layout_set, layout_sets));
    set(writer, object, "push_constant_ranges",
        write_appended(writer, write_push_range, push_ranges));
    set(writer, object, "vertex_attributes",
        write_appended(writer, write_location, vertex_attributes));
    set(writer, object, "color_outputs", write_appended(writer, write_location, color_outputs));
    return object;
}

static json_t *write_module(struct writer *writer)
{
    const shaderd_reflection *r = writer->r;
    json_t *object = json_object();
    set_number(writer, object, "version", r->version);
    set(writer, object, "spirv_version",
        json_sprintf("%u.%u", r->spirv_version >> 16 & 0xff, r->spirv_version >> 8 & 0xff));
    set_number(writer, object, "generator", r->spirv_generator);
    set(writer, object, "source",
        json_pack("{sosIso}", "language", enumerant(KindSourceLanguage, r->source_language),
                  "version", (json_int_t)r->source_version, "file",
                  write_name(writer, &r->source_file)));
    set(writer, object, "capabilities", write_table(writer, write_capability, capabilities));
    set(writer, object, "extensions", write_table(writer, write_name, extensions));
    set(writer, object, "specialization_constants", write_table(writer, write_constant, constants));
    if (shaderd_reflect_appendix_of(r)->stages)
        set(writer, object, "pipeline", write_pipeline(writer));
    set(writer, object, "entry_points", write_table(writer, write_entry, entries));
    set(writer, object, "types", write_table(writer, write_type, types));
    return object;
}

shaderd_status reflection_print_json(const shaderd_reflection *reflection, char **text,
                                     const char **complaint)
{
    struct writer writer = {.r = reflection};
    json_t *root = write_module(&writer);
    bool too_long = writer.name_bytes > MAX_NAME_BYTES;
    /* In ASCII, no name can carry a control sequence to a terminal. */
    *text = writer.failed || too_long ? NULL : json_dumps(root, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    json_decref(root);
    *complaint = too_long
                     ? "the names in the JSON would take more than 64 MiB; ask for one entry point"
                     : "out of memory";
    return *text ? SHADERD_OK : too_long ? SHADERD_LIMIT_EXCEEDED : SHADERD_OUT_OF_MEMORY;
}
