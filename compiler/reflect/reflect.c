/* Reflection from start to end: the module's own facts, its entry points, then the blob. */
#include "compiler/ir/types.h"
#include "compiler/reflect/reflector.h"
#include "formats/reflection/json.h"

enum { TABLE_ALIGNMENT = 8 };

/* These two look at the first `count`, which earlier stages gave. */
static bool has_extension(struct reflector *reflector, size_t count, const char *name)
{
    reflect_count_steps(reflector, count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(reflector->strings.items + reflector->extensions.items[i], name) == 0)
            return true;
    return false;
}

static bool has_capability(struct reflector *reflector, size_t count, uint32_t capability)
{
    reflect_count_steps(reflector, count);
    for (size_t i = 0; i < count; i++)
        if (reflector->capabilities.items[i] == capability)
            return true;
    return false;
}

static void read_preamble(struct reflector *reflector)
{
    const struct ir_module *module = reflector->module;
    size_t extension_count = reflector->extensions.count;
    size_t capability_count = reflector->capabilities.count;
    ir_for_each_inst(module, IR_PREAMBLE, ref) {
        if (ir_op(module, ref) == OpExtension &&
            !has_extension(reflector, extension_count, ir_string(module, ref, 0))) {
            shaderd_reflect_name name = reflect_string(reflector, ir_string(module, ref, 0));
            *reflect_push(reflector, extensions) = name;
        } else if (ir_op(module, ref) == OpCapability &&
                   !has_capability(reflector, capability_count, ir_operand(module, ref, 0))) {
            uint32_t capability = ir_operand(module, ref, 0);
            *reflect_push(reflector, capabilities) = capability;
            reflector->has_nv_ray_tracing |= capability == SpvCapabilityRayTracingNV;
            reflector->has_khr_ray_tracing |=
                capability == SpvCapabilityRayTracingKHR || capability == SpvCapabilityRayQueryKHR;
        }
    }
}

static void read_source(struct reflector *reflector)
{
    enum { LANGUAGE, VERSION, FILE_NAME };
    const struct ir_module *module = reflector->module;
    ir_ref source = ir_node(module, IR_SOURCES)->first;
    while (source && ir_op(module, source) != OpSource)
        source = ir_inst(module, source)->next;
    if (!source)
        return;
    reflector->header.source_language = ir_operand(module, source, LANGUAGE);
    reflector->header.source_version = ir_operand(module, source, VERSION);
    ir_ref file =
        ir_operand_count(module, source) > FILE_NAME ? ir_operand(module, source, FILE_NAME) : 0;
    if (ir_op(module, file) == OpString)
        reflector->header.source_file = reflect_string(reflector, ir_string(module, file, 0));
}

static void note_variable(struct reflector *reflector, ir_ref ref)
{
    uint32_t storage_class = ir_operand(reflector->module, ref, 0);
    if (storage_class == SpvStorageClassPrivate) {
        *vector_push(reflector->job, &reflector->private_variables) = ref;
    } else if (storage_class != SpvStorageClassWorkgroup &&
               storage_class != SpvStorageClassFunction) {
        struct variable *variable = vector_push(reflector->job, &reflector->globals);
        *variable = (struct variable){.ref = ref, .storage_class = storage_class};
        reflect_read_declared(reflector, ref, &variable->declared, NULL, 0);
        reflector->index[ref] = (uint32_t)reflector->globals.count;
    }
}

static ir_ref held_type(const struct ir_module *module, ir_ref variable)
{
    if (ir_op(module, variable) == OpVariable)
        return ir_pointee_type(module, ir_type_of(module, variable));
    return ir_operand_count(module, variable) > 1 ? ir_operand(module, variable, 1) : 0;
}

/* The types of variables come last, since a forward pointer may lead to a later length. */
static void read_globals(struct reflector *reflector)
{
    const struct ir_module *module = reflector->module;
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        if (ir_has_trait(module, ref, OP_VARIABLE))
            note_variable(reflector, ref);
        else if (ir_type_of(module, ref) &&
                 (!ir_has_trait(module, ref, OP_CONSTANT) || ir_inst(module, ref)->decorations))
            reflect_note_value(reflector, ref);
    }
    for (size_t i = 0; i < reflector->globals.count; i++) {
        struct variable *variable = &reflector->globals.items[i];
        variable->type = reflect_type(reflector, held_type(module, variable->ref));
    }
}

static void note_origins(struct reflector *reflector, const struct reflect_subject *subject)
{
    for (size_t i = 0; i < reflector->globals.count; i++) {
        struct variable *variable = &reflector->globals.items[i];
        const uint32_t *values = variable->declared.values;
        variable->original =
            (shaderd_reflect_slot){reflect_or(values[DECLARED_SET], 0), values[DECLARED_BINDING]};
    }
    for (size_t i = 0; i < subject->origin_count; i++) {
        uint32_t index = reflector->index[subject->origins[i].variable];
        if (index)
            reflector->globals.items[index - 1].original = subject->origins[i].slot;
    }
}

struct table {
    shaderd_reflect_table *place;
    const void *items;
    size_t count, item_bytes;
};

static size_t aligned_bytes(const struct table *table)
{
    return (table->count * table->item_bytes + TABLE_ALIGNMENT - 1) & -(size_t)TABLE_ALIGNMENT;
}

static struct bytes assemble(struct reflector *reflector)
{
#define TABLE_IN(part, name)                                                                       \
    {                                                                                              \
        &reflector->part.name, reflector->name.items, reflector->name.count,                       \
            sizeof *reflector->name.items                                                          \
    }
#define TABLE(name) TABLE_IN(header, name)
#define APPENDED(name) TABLE_IN(appendix, name)
    enum { HEADER_TABLES = 12 };
    const struct table tables[] = {
        TABLE(entries),
        TABLE(constants),
        TABLE(capabilities),
        TABLE(extensions),
        TABLE(types),
        TABLE(members),
        TABLE(modes),
        TABLE(sets),
        TABLE(bindings),
        TABLE(push_constants),
        TABLE(variables),
        TABLE(strings),
        APPENDED(sampler_pairs),
        APPENDED(original_slots),
        APPENDED(layout_sets),
        APPENDED(layout_bindings),
        APPENDED(push_ranges),
        APPENDED(vertex_attributes),
        APPENDED(color_outputs),
    };
#undef APPENDED
#undef TABLE
#undef TABLE_IN
    bool has_appendix =
        reflector->sampler_pairs.count || reflector->is_rebound || reflector->appendix.stages;
    const struct table *end =
        tables + (has_appendix ? sizeof tables / sizeof *tables : HEADER_TABLES);
    size_t size_bytes = sizeof reflector->header + (has_appendix ? sizeof reflector->appendix : 0);
    for (const struct table *table = tables; table < end; table++) {
        *table->place = (shaderd_reflect_table){(uint32_t)size_bytes, (uint32_t)table->count};
        size_bytes += aligned_bytes(table);
    }
    reflector->header.size_bytes = (uint32_t)size_bytes;

    char *blob = job_allocate(reflector->job, size_bytes);
    memcpy(blob, &reflector->header, sizeof reflector->header);
    if (has_appendix)
        memcpy(blob + sizeof reflector->header, &reflector->appendix, sizeof reflector->appendix);
    for (const struct table *table = tables; table < end; table++) {
        if (!table->count)
            continue;
        char *start = blob + table->place->offset_bytes;
        memset(start + aligned_bytes(table) - TABLE_ALIGNMENT, 0, TABLE_ALIGNMENT);
        memcpy(start, table->items, table->count * table->item_bytes);
    }
    return (struct bytes){blob, size_bytes};
}

/* The output's tables go on growing; all that names an instruction starts afresh. */
static void begin_module(struct reflector *reflector, const struct ir_module *module)
{
    reflector->module = module;
    reflector->index =
        job_scratch_zeroed(module->job, module->inst_count * sizeof *reflector->index);
    reflector->frozen.job = NULL;
    reflector->workgroup_size = 0;
    reflector->globals.count = reflector->private_variables.count = 0;
    reflector->functions.count = reflector->entry_uses.count = 0;
    if (module->spirv_version > reflector->header.spirv_version)
        reflector->header.spirv_version = module->spirv_version;
}

struct bytes reflect_modules(const struct reflect_subject *subjects, size_t count, bool is_pipeline)
{
    struct reflector reflector = {
        .job = subjects->module->job,
        .header = {.magic = SHADERD_REFLECT_MAGIC,
                   .version = SHADERD_REFLECT_VERSION,
                   .spirv_generator = subjects->module->spirv_generator},
    };
    *vector_push(reflector.job, &reflector.strings) = '\0';
    for (size_t i = 0; i < count; i++)
        reflector.is_rebound |= subjects[i].is_rebound;
    for (size_t i = 0; i < count; i++) {
        begin_module(&reflector, subjects[i].module);
        read_preamble(&reflector);
        if (i == 0)
            read_source(&reflector);
        read_globals(&reflector);
        if (reflector.is_rebound)
            note_origins(&reflector, &subjects[i]);
        reflect_summarize_functions(&reflector);
        reflect_entries(&reflector);
    }
    if (reflector.is_rebound)
        reflect_check_rebinding(&reflector);
    if (is_pipeline)
        reflect_layout(&reflector);
    return assemble(&reflector);
}

struct bytes reflect_module(const struct ir_module *module)
{
    return reflect_modules(&(struct reflect_subject){.module = module}, 1, false);
}

struct bytes reflect_json(struct job *job, const shaderd_reflection *reflection)
{
    char *text;
    const char *complaint;
    shaderd_status status = reflection_print_json(reflection, &text, &complaint);
    if (status != SHADERD_OK)
        job_fail(job, status, "%s", complaint);

    /* The job may not fail while the text is held. */
    size_t length = strlen(text);
    char *output = arena_allocate(&job->lasting, length + 1);
    if (output) {
        memcpy(output, text, length + 1);
        output[length] = '\n';
    }
    free(text);
    if (!output)
        job_fail(job, SHADERD_OUT_OF_MEMORY, "out of memory");
    return (struct bytes){output, length + 1};
}
