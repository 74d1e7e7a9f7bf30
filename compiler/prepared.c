#include "compiler/prepared.h"

#include "compiler/legalize/legalize.h"

/* The flags that the shared steps of the pipeline look at. */
enum { SHARED_FLAGS = SHADERD_OPTIMIZE | SHADERD_OPTIMIZE_SIZE | LEGALIZE_FLAGS };

/* One allocation: this, then the module's three arrays and the entry point's name. */
struct prepared_module {
    struct ir_module module;
    struct options options;
    struct give_ups give_ups; /* They count for each variant. */
    size_t size_bytes;
    shaderd_allocator allocator;
    struct bytes pipeline;
};

static void *append(char **end, const void *data, size_t size_bytes)
{
    *end += size_bytes;
    return memcpy(*end - size_bytes, data, size_bytes);
}

static struct prepared_module *allocate(struct job *job, size_t size_bytes)
{
    struct prepared_module *prepared = allocator_allocate(&job->lasting.allocator, size_bytes);
    if (!prepared)
        job_fail(job, SHADERD_OUT_OF_MEMORY, "out of memory");
    *prepared = (struct prepared_module){
        .give_ups = job->give_ups, .size_bytes = size_bytes, .allocator = job->lasting.allocator};
    return prepared;
}

struct prepared_module *prepared_pipeline_create(struct job *job, struct bytes bundle)
{
    struct prepared_module *prepared = allocate(job, sizeof *prepared + bundle.size);
    prepared->pipeline =
        (struct bytes){memcpy(prepared + 1, bundle.data, bundle.size), bundle.size};
    return prepared;
}

struct bytes prepared_pipeline(const struct prepared_module *prepared)
{
    return prepared->pipeline;
}

struct prepared_module *prepared_module_create(const struct ir_module *module,
                                               const struct options *options)
{
    size_t inst_bytes = module->inst_count * sizeof *module->insts;
    size_t node_bytes = module->node_count * sizeof *module->nodes;
    size_t operand_bytes = module->operand_count * sizeof *module->operands;
    size_t name_bytes = options->entry_name ? strlen(options->entry_name) + 1 : 0;
    size_t size_bytes =
        sizeof(struct prepared_module) + inst_bytes + node_bytes + operand_bytes + name_bytes;
    struct prepared_module *prepared = allocate(module->job, size_bytes);
    prepared->module = *module;
    prepared->options = *options;
    char *end = (char *)(prepared + 1);
    prepared->module.insts = append(&end, module->insts, inst_bytes);
    prepared->module.nodes = append(&end, module->nodes, node_bytes);
    prepared->module.operands = append(&end, module->operands, operand_bytes);
    if (options->entry_name)
        prepared->options.entry_name = append(&end, options->entry_name, name_bytes);
    return prepared;
}

void prepared_module_restore(const struct prepared_module *prepared, struct job *job,
                             struct ir_module *module)
{
    const struct ir_module *saved = &prepared->module;
    ir_module_init(module, job, saved->inst_count * 5 / 4, saved->operand_count * 5 / 4,
                   saved->node_count * 5 / 4);
    ir_module_inherit(module, saved);
    job->give_ups = prepared->give_ups;
    module->scattered = saved->scattered;
    module->valid_analyses = saved->valid_analyses & IR_SUCCESSORS;
    module->inst_count = saved->inst_count;
    module->node_count = saved->node_count;
    module->operand_count = saved->operand_count;
    memcpy(module->insts, saved->insts, saved->inst_count * sizeof *saved->insts);
    memcpy(module->nodes, saved->nodes, saved->node_count * sizeof *saved->nodes);
    memcpy(module->operands, saved->operands, saved->operand_count * sizeof *saved->operands);
}

bool prepared_module_fits(const struct prepared_module *prepared, const struct options *options)
{
    if (prepared->pipeline.data)
        return true;
    const struct options *own = &prepared->options;
    bool same_entry = own->entry_name && options->entry_name
                          ? strcmp(own->entry_name, options->entry_name) == 0
                          : own->entry_name == options->entry_name;
    return same_entry && own->entry_stage == options->entry_stage &&
           own->disabled_passes == options->disabled_passes &&
           ((own->flags ^ options->flags) & SHARED_FLAGS) == 0;
}

size_t prepared_module_size_bytes(const struct prepared_module *prepared)
{
    return prepared->size_bytes;
}

void prepared_module_free(struct prepared_module *prepared)
{
    if (prepared)
        allocator_release(prepared->allocator, prepared);
}
