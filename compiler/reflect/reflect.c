/* Reflection from start to end: the module's own facts, its entry points, then the blob. */
#include "compiler/ir/types.h"
#include "compiler/reflect/reflector.h"

enum { TABLE_ALIGNMENT = 8 };

static void read_preamble(struct reflector *reflector)
{
    const struct ir_module *module = reflector->module;
    ir_for_each_inst(module, IR_PREAMBLE, ref) {
        if (ir_op(module, ref) == OpExtension) {
            shaderd_reflect_name name = reflect_string(reflector, ir_string(module, ref, 0));
            *reflect_push(reflector, extensions) = name;
        } else if (ir_op(module, ref) == OpCapability) {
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
        else if (ir_type_of(module, ref))
            reflect_note_value(reflector, ref);
    }
    for (size_t i = 0; i < reflector->globals.count; i++) {
        struct variable *variable = &reflector->globals.items[i];
        variable->type = reflect_type(reflector, held_type(module, variable->ref));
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
#define TABLE(name)                                                                                \
    {                                                                                              \
        &reflector->header.name, reflector->name.items, reflector->name.count,                     \
            sizeof *reflector->name.items                                                          \
    }
    const struct table tables[] = {
        TABLE(entries),  TABLE(constants),      TABLE(capabilities), TABLE(extensions),
        TABLE(types),    TABLE(members),        TABLE(modes),        TABLE(sets),
        TABLE(bindings), TABLE(push_constants), TABLE(variables),    TABLE(strings),
    };
#undef TABLE
    const struct table *end = tables + sizeof tables / sizeof *tables;
    size_t size_bytes = sizeof reflector->header;
    for (const struct table *table = tables; table < end; table++) {
        *table->place = (shaderd_reflect_table){(uint32_t)size_bytes, (uint32_t)table->count};
        size_bytes += aligned_bytes(table);
    }
    reflector->header.size_bytes = (uint32_t)size_bytes;

    char *blob = job_allocate(reflector->job, size_bytes);
    memcpy(blob, &reflector->header, sizeof reflector->header);
    for (const struct table *table = tables; table < end; table++) {
        if (!table->count)
            continue;
        char *start = blob + table->place->offset_bytes;
        memset(start + aligned_bytes(table) - TABLE_ALIGNMENT, 0, TABLE_ALIGNMENT);
        memcpy(start, table->items, table->count * table->item_bytes);
    }
    return (struct bytes){blob, size_bytes};
}

struct bytes reflect_module(const struct ir_module *module)
{
    struct reflector reflector = {
        .module = module,
        .job = module->job,
        .index = job_scratch_zeroed(module->job, module->inst_count * sizeof *reflector.index),
        .header = {.magic = SHADERD_REFLECT_MAGIC,
                   .version = SHADERD_REFLECT_VERSION,
                   .spirv_version = module->spirv_version,
                   .spirv_generator = module->spirv_generator},
    };
    *vector_push(module->job, &reflector.strings) = '\0';
    read_preamble(&reflector);
    read_source(&reflector);
    read_globals(&reflector);
    reflect_summarize_functions(&reflector);
    reflect_entries(&reflector);
    return assemble(&reflector);
}
