/* A pipeline from start to end: each stage by itself, the boundaries between them, their bindings,
 * and the result. */
#include "compiler/link/pipeline.h"

#include <stdlib.h>

#include "compiler/canonical.h"
#include "compiler/ir/decorations.h"
#include "compiler/ir/entry_points.h"
#include "compiler/job/sort.h"
#include "compiler/link/bindings.h"
#include "compiler/link/bundle.h"
#include "compiler/link/interface.h"
#include "compiler/link/varyings.h"
#include "compiler/steps.h"

struct pipeline {
    struct job *job;
    struct options options;
    size_t count;
    struct ir_module *given;                       /* In the bundle's order. */
    struct ir_module *modules[SHADERD_MAX_STAGES]; /* In the order in which they run. */
    bool *is_declared; /* By specialization value of the request: some stage has that name. */
};

static shaderd_stage stage_of(const struct ir_module *module)
{
    return ir_entry_stage(module, link_entry_point(module));
}

static struct options read_own_options(struct job *job, const struct bundle_stage *stage)
{
    struct options own;
    shaderd_status status = canonical_read(stage->options, stage->options_bytes, NULL, &own);
    if (status != SHADERD_OK || own.emit || own.flags || own.rebind_count)
        job_fail(job, SHADERD_INVALID_OPTIONS,
                 "its options are more than an entry point and specialization values");
    canonical_read(stage->options, stage->options_bytes,
                   job_allocate(job, canonical_storage_bytes(&own)), &own);
    return own;
}

/* Leaves the name NULL where the module's only entry point is the one, which saves a pass. */
static void choose_entry(const struct ir_module *module, struct options *options)
{
    size_t count = 0, fitting_count = 0;
    const char *name = NULL;
    ir_for_each_entry_point(module, ref) {
        count++;
        if ((!options->entry_name ||
             strcmp(options->entry_name, ir_entry_name(module, ref)) == 0) &&
            (!options->entry_stage || options->entry_stage == ir_entry_stage(module, ref))) {
            fitting_count++;
            name = ir_entry_name(module, ref);
        }
    }
    if (fitting_count == 1)
        options->entry_name = count > 1 ? name : NULL;
    else if (!options->entry_name)
        options->entry_name = "main"; /* Failing that, the message lists the choices. */
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* The request's values, less those for names that only other stages have, then the stage's own. */
static void gather_specs(struct pipeline *pipeline, const struct ir_module *module,
                         struct options *options)
{
    const struct options *common = &pipeline->options;
    if (!common->spec_count)
        return;
    VECTOR(const char *) names = {0};
    ir_for_each_inst(module, IR_GLOBALS, ref)
        if (ir_find_decoration(module, ref, SpvDecorationSpecId) && ir_name(module, ref))
            *vector_push(module->job, &names) = ir_name(module, ref);
    job_sort(module->job, names.items, names.count, sizeof *names.items, compare_names);

    struct spec_value *specs =
        job_allocate(module->job, (common->spec_count + options->spec_count) * sizeof *specs);
    size_t count = 0;
    for (size_t i = 0; i < common->spec_count; i++) {
        const struct spec_value *spec = &common->specs[i];
        if (!spec->name || (names.count && bsearch(&spec->name, names.items, names.count,
                                                   sizeof *names.items, compare_names))) {
            specs[count++] = *spec;
            pipeline->is_declared[i] = true;
        }
    }
    for (size_t i = 0; i < options->spec_count; i++)
        specs[count++] = options->specs[i];
    options->specs = specs;
    options->spec_count = count;
}

static void compile_stage(struct pipeline *pipeline, const struct bundle_stage *stage,
                          struct ir_module *module)
{
    struct options options = read_own_options(pipeline->job, stage);
    options.flags = pipeline->options.flags;
    options.disabled_passes = pipeline->options.disabled_passes;
    if (!options.entry_name && !options.entry_stage) {
        options.entry_name = pipeline->options.entry_name;
        options.entry_stage = pipeline->options.entry_stage;
    }
    steps_read(pipeline->job, (struct bytes){stage->code, stage->code_bytes}, module);
    choose_entry(module, &options);
    gather_specs(pipeline, module, &options);
    steps_refine(module, &options);
    ir_ref function = ir_operand(module, link_entry_point(module), IR_ENTRY_FUNCTION);
    if (ir_op(module, function) != OpFunction ||
        !ir_node(module, ir_inst(module, function)->node)->lists[IR_BODY].first)
        job_fail(pipeline->job, SHADERD_INVALID_MODULE,
                 "its entry point is no function with a body");
}

static void compile_stages(struct pipeline *pipeline, const struct bundle *bundle,
                           unsigned *stage_number)
{
    struct job *job = pipeline->job;
    for (size_t i = 0; i < pipeline->count; i++) {
        *stage_number = (unsigned)i + 1;
        compile_stage(pipeline, &bundle->stages[i], &pipeline->given[i]);
    }
    *stage_number = 0;
    for (size_t i = 0; i < pipeline->options.spec_count; i++)
        if (!pipeline->is_declared[i])
            job_fail(job, SHADERD_INVALID_OPTIONS,
                     "no stage has a specialization constant named \"%.100s\"",
                     pipeline->options.specs[i].name);
}

/* The stages that may come directly after one. A pipeline may start and end anywhere. */
static uint32_t followers_of(shaderd_stage stage)
{
    switch (stage) {
    case SHADERD_STAGE_VERTEX:
        return SHADERD_STAGE_TESS_CONTROL | SHADERD_STAGE_GEOMETRY | SHADERD_STAGE_FRAGMENT;
    case SHADERD_STAGE_TESS_CONTROL:
        return SHADERD_STAGE_TESS_EVALUATION;
    case SHADERD_STAGE_TESS_EVALUATION:
        return SHADERD_STAGE_GEOMETRY | SHADERD_STAGE_FRAGMENT;
    case SHADERD_STAGE_TASK:
        return SHADERD_STAGE_MESH;
    case SHADERD_STAGE_GEOMETRY:
    case SHADERD_STAGE_MESH:
        return SHADERD_STAGE_FRAGMENT;
    default:
        return 0;
    }
}

/* Vulkan's bits are in the order of the stages, but for the fragment stage's. */
static int compare_stages(const void *left, const void *right)
{
    uint32_t a = stage_of(*(struct ir_module *const *)left),
             b = stage_of(*(struct ir_module *const *)right);
    a = a == SHADERD_STAGE_FRAGMENT ? UINT32_MAX : a;
    b = b == SHADERD_STAGE_FRAGMENT ? UINT32_MAX : b;
    return (a > b) - (a < b);
}

static void order_stages(struct pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->count; i++)
        pipeline->modules[i] = &pipeline->given[i];
    job_sort(pipeline->job, pipeline->modules, pipeline->count, sizeof(struct ir_module *),
             compare_stages);
    for (size_t i = 1; i < pipeline->count; i++) {
        shaderd_stage earlier = stage_of(pipeline->modules[i - 1]),
                      later = stage_of(pipeline->modules[i]);
        if (earlier == later)
            job_fail(pipeline->job, SHADERD_INVALID_OPTIONS, "the pipeline has two %s stages",
                     stage_name(later));
        if (!(followers_of(earlier) & later))
            job_fail(pipeline->job, SHADERD_INVALID_OPTIONS,
                     "no pipeline goes from a %s stage to a %s stage", stage_name(earlier),
                     stage_name(later));
    }
}

static void finish_stages(struct pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->count; i++) {
        struct options options = pipeline->options;
        if (i + 1 < pipeline->count) /* The next stage declares those that are left. */
            options.flags &= ~(uint32_t)SHADERD_DROP_UNUSED_OUTPUTS;
        bindings_drop_unused(pipeline->modules[i], options.flags);
        steps_finish(pipeline->modules[i], &options);
    }
}

static struct bytes reflect_stages(struct pipeline *pipeline)
{
    struct reflect_subject subjects[SHADERD_MAX_STAGES];
    for (size_t i = 0; i < pipeline->count; i++)
        subjects[i] = (struct reflect_subject){.module = pipeline->modules[i]};
    if (options_rebind(&pipeline->options))
        bindings_move(pipeline->modules, pipeline->count, &pipeline->options, subjects);
    struct bytes reflection = reflect_modules(subjects, pipeline->count, true);
    job_end_step(pipeline->job);
    return reflection;
}

/* Returns its offset. */
static uint32_t reserve(struct job *job, shaderd_linked *header, size_t size_bytes)
{
    uint64_t offset = ((uint64_t)header->size_bytes + 7) / 8 * 8;
    if (offset + size_bytes > INT32_MAX)
        job_fail(job, SHADERD_LIMIT_EXCEEDED, "the result would be larger than 2 GiB");
    header->size_bytes = (uint32_t)(offset + size_bytes);
    return (uint32_t)offset;
}

/* Also clears the padding before it. */
static void place(char *result, uint32_t *end, uint32_t offset, struct bytes part)
{
    memset(result + *end, 0, offset - *end);
    memcpy(result + offset, part.data, part.size);
    *end = offset + (uint32_t)part.size;
}

static struct bytes assemble(struct pipeline *pipeline, struct bytes reflection)
{
    shaderd_linked header = {.magic = SHADERD_LINKED_MAGIC,
                             .version = SHADERD_LINKED_VERSION,
                             .size_bytes = sizeof header,
                             .stage_count = (uint32_t)pipeline->count,
                             .reflection_size_bytes = (uint32_t)reflection.size};
    header.reflection_offset_bytes = reserve(pipeline->job, &header, reflection.size);
    struct bytes outputs[SHADERD_MAX_STAGES];
    for (uint32_t i = 0; i < pipeline->count; i++) {
        struct ir_module *module = pipeline->modules[i];
        outputs[i] = steps_emit(module, &pipeline->options);
        job_end_step(pipeline->job);
        header.stages[module - pipeline->given] = (shaderd_linked_stage){
            stage_of(module), i, reserve(pipeline->job, &header, outputs[i].size),
            (uint32_t)outputs[i].size};
    }
    char *result = job_allocate(pipeline->job, header.size_bytes);
    uint32_t end = 0;
    place(result, &end, 0, (struct bytes){&header, sizeof header});
    place(result, &end, header.reflection_offset_bytes, reflection);
    for (size_t i = 0; i < pipeline->count; i++)
        place(result, &end, header.stages[pipeline->modules[i] - pipeline->given].offset_bytes,
              outputs[i]);
    return (struct bytes){result, header.size_bytes};
}

void link_name_stage(struct job *job, unsigned stage_number)
{
    char prefix[] = "stage 0: ";
    const size_t length = sizeof prefix - 1;
    prefix[sizeof "stage"] = (char)('0' + stage_number);
    memmove(job->message + length, job->message, sizeof job->message - length - 1);
    memcpy(job->message, prefix, length);
    job->message[sizeof job->message - 1] = '\0';
}

struct bytes link_pipeline(struct job *job, struct bytes input, const struct options *options,
                           unsigned *stage_number)
{
    struct bundle bundle;
    if (!bundle_read(input.data, input.size, &bundle))
        job_fail(job, SHADERD_INVALID_MODULE, "the pipeline is cut off or damaged");
    struct pipeline pipeline = {.job = job, .options = *options, .count = bundle.stage_count};
    if (!options_optimize(options)) {
        pipeline.options.flags |= SHADERD_OPTIMIZE;
        pipeline.options.disabled_passes = 0; /* As in the canonical form of these options. */
    }
    pipeline.given = job_allocate(job, pipeline.count * sizeof *pipeline.given);
    pipeline.is_declared = memset(job_allocate(job, options->spec_count), 0, options->spec_count);

    compile_stages(&pipeline, &bundle, stage_number);
    order_stages(&pipeline);
    link_varyings(pipeline.modules, pipeline.count, &pipeline.options);
    finish_stages(&pipeline);
    struct bytes reflection = reflect_stages(&pipeline);
    if (options->emit == SHADERD_EMIT_REFLECT_JSON)
        return reflect_json(job, reflection.data);
    return options->emit == SHADERD_EMIT_REFLECT ? reflection : assemble(&pipeline, reflection);
}
