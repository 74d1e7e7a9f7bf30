/* The pipeline. */
#include "compiler/compiler.h"

#include "compiler/ir/census.h"
#include "compiler/ir/intern.h"
#include "compiler/ir/print.h"
#include "compiler/ir/serialize.h"
#include "compiler/ir/step.h"
#include "compiler/job/run.h"
#include "compiler/legalize/legalize.h"
#include "compiler/link/bindings.h"
#include "compiler/link/bundle.h"
#include "compiler/link/pipeline.h"
#include "compiler/lower/lower.h"
#include "compiler/opt/capabilities.h"
#include "compiler/opt/duplicates.h"
#include "compiler/opt/entry.h"
#include "compiler/opt/narrow_loads.h"
#include "compiler/opt/optimize.h"
#include "compiler/opt/selected_pointers.h"
#include "compiler/opt/strip.h"
#include "compiler/opt/unused.h"
#include "compiler/prepared.h"
#include "compiler/reflect/reflect.h"
#include "compiler/specialize/normal_form.h"
#include "compiler/specialize/specialize.h"
#include "compiler/specialize/stand_ins.h"
#include "compiler/spirv/from_ir.h"
#include "compiler/spirv/spirv.h"
#include "compiler/steps.h"

struct compiler {
    struct job job;
    struct ir_module module;
    unsigned stage_number; /* Of the pipeline's stage that is at work, from 1; or 0. */
};

struct compiler *compiler_create(void)
{
    return compiler_create_with(&(shaderd_allocator){0});
}

struct compiler *compiler_create_with(const shaderd_allocator *allocator)
{
    struct compiler *compiler = allocator_allocate(allocator, sizeof *compiler);
    if (compiler)
        *compiler = (struct compiler){
            .job = {.lasting.allocator = *allocator, .scratch.allocator = *allocator}};
    return compiler;
}

void compiler_trim(struct compiler *compiler)
{
    arena_finish(&compiler->job.lasting);
    arena_finish(&compiler->job.scratch);
}

void compiler_free(struct compiler *compiler)
{
    if (!compiler)
        return;
    compiler_trim(compiler);
    allocator_release(compiler->job.lasting.allocator, compiler);
}

size_t compiler_peak_bytes(const struct compiler *compiler)
{
    return compiler->job.peak_bytes;
}

void compiler_set_observer(struct compiler *compiler, step_observer *observe)
{
    compiler->job.observe = observe;
}

void compiler_set_stop(struct compiler *compiler, const atomic_bool *stop)
{
    compiler->job.stop = stop;
}

static struct walk_policy policy_for(const struct options *options)
{
    return (struct walk_policy){.passes = options_optimize(options) ? ~options->disabled_passes : 0,
                                .prefers_size = options->flags & SHADERD_OPTIMIZE_SIZE};
}

void steps_optimize(struct ir_module *module, const struct options *options)
{
    const struct walk_policy policy = policy_for(options);
    opt_optimize(module, &policy);
}

void steps_read(struct job *job, struct bytes input, struct ir_module *module)
{
    spirv_read(job, input.data, input.size, module);
    ir_end_step(module, "read");
}

/* What does not depend on specialization values. */
static void run_shared_steps(struct ir_module *module, const struct options *options,
                             bool has_variants)
{
    /* Below this, optimizing twice costs a first variant more than it saves a later one. */
    enum { MIN_INSTS_TO_OPTIMIZE_AHEAD = 1024 };
    if (options->entry_name) {
        opt_select_entry(module, options->entry_name, options->entry_stage);
        ir_end_step(module, "entry");
    }
    if (options_optimize(options) && has_variants && !(options->flags & LEGALIZE_FLAGS) &&
        module->inst_count >= MIN_INSTS_TO_OPTIMIZE_AHEAD) {
        steps_optimize(module, options);
        ir_compact(module);
        ir_end_step(module, "compact");
    }
    ir_intern_forget(module); /* As a prepared module does. */
}

struct bytes steps_emit(struct ir_module *module, const struct options *options)
{
    shaderd_emit kind = options->emit;
    switch (kind) {
    case SHADERD_EMIT_IR:
        return ir_serialize(module);
    case SHADERD_EMIT_TEXT:
    case SHADERD_EMIT_DOT:
        return ir_print(module, kind);
    case SHADERD_EMIT_SPIRV:
        return options->flags & SHADERD_STABLE_IDS ? spirv_write_with_stable_ids(module)
                                                   : spirv_write(module);
    case SHADERD_EMIT_REFLECT:
        return reflect_module(module);
    case SHADERD_EMIT_REFLECT_JSON:
        return reflect_json(module->job, reflect_module(module).data);
    default:
        job_fail(module->job, SHADERD_INVALID_OPTIONS, "%d is no kind of output", kind);
    }
}

/* The least of the optimizer that shows what specialization has left unused. */
static void remove_dead_branches(struct ir_module *module)
{
    const uint32_t passes =
        SHADERD_PASS_FOLD | SHADERD_PASS_ALGEBRA | SHADERD_PASS_BRANCHES | SHADERD_PASS_DEAD_CODE;
    steps_optimize(module,
                   &(struct options){.flags = SHADERD_OPTIMIZE, .disabled_passes = ~passes});
}

/* Each step may leave the next more to remove. */
static void trim(struct ir_module *module, uint32_t flags)
{
    if (flags & SHADERD_NARROW_LOADS) {
        opt_narrow_loads(module);
        ir_end_step(module, "narrow loads");
    }
    if (flags & (SHADERD_STRIP | SHADERD_STRIP_NON_SEMANTIC)) {
        opt_strip(module, flags);
        ir_end_step(module, "strip");
    }
    if (flags & SHADERD_STRIP_REFLECTION) {
        opt_strip_reflection(module);
        ir_end_step(module, "strip reflection");
    }
    if (flags & OPT_DROP_FLAGS) {
        opt_drop_unused(module, flags);
        ir_end_step(module, "drop unused");
    }
    /* Without names, nothing tells equal types apart. */
    if (flags & SHADERD_MERGE_DUPLICATES ||
        (flags & SHADERD_OPTIMIZE_SIZE && flags & SHADERD_STRIP)) {
        opt_merge_duplicates(module);
        ir_end_step(module, "merge duplicates");
    }
    if (flags & SHADERD_TRIM_CAPABILITIES) {
        opt_trim_capabilities(module);
        ir_end_step(module, "trim capabilities");
    }
}

static void lower(struct ir_module *module, uint32_t flags)
{
    if (flags & SHADERD_LOWER_RETURNS) {
        lower_returns(module);
        ir_end_step(module, "lower returns");
    }
    if (flags & SHADERD_LOWER_SWITCH) {
        lower_switch(module);
        ir_end_step(module, "lower switch");
    }
    if (flags & SHADERD_LOWER_PHIS) {
        lower_phis(module);
        ir_end_step(module, "lower phis");
    }
    if (flags & SHADERD_LOWER_CONTINUE) {
        lower_continue(module);
        ir_end_step(module, "lower continue");
    }
}

static bool may_have_lines(const struct ir_module *module)
{
    ir_for_each_inst(module, IR_SOURCES, ref)
        if (ir_op(module, ref) == OpString)
            return true;
    return false;
}

/* Returns whether there are new constants. */
static bool specialize_and_optimize(struct ir_module *module, const struct options *options)
{
    bool has_new_constants = false;
    if (options_specialize(options)) {
        has_new_constants = opt_specialize(module, options);
        ir_end_step(module, "specialize");
    }
    /* Lines would keep ifs from becoming selects. A refusal of the legalizer names one. */
    if (options_optimize(options) && options->flags & SHADERD_STRIP &&
        !(options->flags & LEGALIZE_FLAGS) && !module->optimized && may_have_lines(module)) {
        opt_strip(module, options->flags);
        ir_end_step(module, "strip");
    }
    if (options->flags & LEGALIZE_FLAGS)
        legalize(module, policy_for(options), options->flags);
    else if (options_optimize(options) && (has_new_constants || !module->optimized))
        steps_optimize(module, options);
    else if (!options_optimize(options) && options->flags & OPT_DROP_FLAGS && has_new_constants)
        remove_dead_branches(module);
    return has_new_constants;
}

void steps_refine(struct ir_module *module, const struct options *options)
{
    run_shared_steps(module, options, false);
    specialize_and_optimize(module, options);
}

static void finish(struct ir_module *module, const struct options *options, bool has_new_constants)
{
    if (has_new_constants || module->optimized) {
        opt_keep_constants_valid(module, has_new_constants);
        ir_end_step(module, "stand-ins");
    }
    if (module->optimized) {
        opt_localize_selected_pointers(module);
        ir_end_step(module, "selected pointers");
    }
    trim(module, options->flags);
    lower(module, options->flags);
}

void steps_finish(struct ir_module *module, const struct options *options)
{
    finish(module, options, options_specialize(options));
}

/* Reflection reports where bindings were, and refuses to see two types on one. */
static struct bytes rebind_and_emit(struct ir_module *module, const struct options *options)
{
    bool reflects =
        options->emit == SHADERD_EMIT_REFLECT || options->emit == SHADERD_EMIT_REFLECT_JSON;
    struct reflect_subject subject;
    bindings_move(&module, 1, options, &subject);
    if (!reflects && !options->rebind_count)
        return steps_emit(module, options);
    struct bytes reflection = reflect_modules(&subject, 1, false);
    if (options->emit == SHADERD_EMIT_REFLECT_JSON)
        return reflect_json(module->job, reflection.data);
    return reflects ? reflection : steps_emit(module, options);
}

static struct bytes run_variant_steps(struct ir_module *module, const struct options *options)
{
    bool has_new_constants = specialize_and_optimize(module, options);
    if (options->flags & SHADERD_COMPACT_BINDINGS)
        bindings_drop_unused(module, options->flags);
    finish(module, options, has_new_constants);
    return options_rebind(options) ? rebind_and_emit(module, options) : steps_emit(module, options);
}

/* The arguments of whichever call is running. */
struct invocation {
    struct compiler *compiler;
    struct bytes input;
    const struct options *options;
    const struct prepared_module *prepared;
    struct prepared_module **new_prepared;
    struct compile_output *out;
};

static shaderd_status run(void (*steps)(void *), struct invocation call)
{
    *call.out = (struct compile_output){.message = call.compiler->job.message};
    call.compiler->stage_number = 0;
    call.compiler->job.awaits_legalization = call.options->flags & LEGALIZE_FLAGS;
    shaderd_status status = job_run(&call.compiler->job, steps, &call);
    if (status != SHADERD_OK && call.compiler->stage_number)
        link_name_stage(&call.compiler->job, call.compiler->stage_number);
    call.out->give_ups = call.compiler->job.give_ups;
    return status;
}

static void deliver(const struct invocation *call, struct bytes output)
{
    job_end_step(&call->compiler->job);
    call->out->data = output.data;
    call->out->size_bytes = output.size;
}

static void link_stages(const struct invocation *call, struct bytes pipeline)
{
    struct compiler *compiler = call->compiler;
    deliver(call, link_pipeline(&compiler->job, pipeline, call->options, &compiler->stage_number));
}

static bool asks_for_plain_ir(const struct options *options)
{
    return options->emit == SHADERD_EMIT_IR && !options->flags && !options->entry_name &&
           !options->spec_count && !options->rebind_count;
}

static void run_all_steps(void *context)
{
    const struct invocation *call = context;
    struct ir_module *module = &call->compiler->module;
    if (bundle_is_pipeline(call->input.data, call->input.size)) {
        link_stages(call, call->input);
        return;
    }
    steps_read(&call->compiler->job, call->input, module);
    if (is_serialized_ir(call->input) && asks_for_plain_ir(call->options)) {
        /* Written afresh, it would say the same with its instructions under other indices. */
        void *copy =
            memcpy(job_allocate(module->job, call->input.size), call->input.data, call->input.size);
        deliver(call, (struct bytes){copy, call->input.size});
        return;
    }
    run_shared_steps(module, call->options, options_specialize(call->options));
    deliver(call, run_variant_steps(module, call->options));
}

shaderd_status compiler_run(struct compiler *compiler, const void *module, size_t size_bytes,
                            const struct options *options, struct compile_output *out)
{
    struct invocation call = {compiler, {module, size_bytes}, options, .out = out};
    if (options->spec_count == 0)
        return run(run_all_steps, call);

    /* Requests that share a cache entry must share their result too. */
    struct spec_table *table =
        spec_table_create(&compiler->job.lasting.allocator, module, size_bytes);
    struct normal_options normal;
    call.options = &normal.options;
    *out = (struct compile_output){0};
    shaderd_status status = normal_options_init(&normal, table, module, options)
                                ? run(run_all_steps, call)
                                : SHADERD_OUT_OF_MEMORY;
    normal_options_finish(&normal);
    spec_table_free(table);
    return status;
}

static void prepare(void *context)
{
    const struct invocation *call = context;
    struct ir_module *module = &call->compiler->module;
    if (bundle_is_pipeline(call->input.data, call->input.size)) {
        *call->new_prepared = prepared_pipeline_create(&call->compiler->job, call->input);
        return;
    }
    steps_read(&call->compiler->job, call->input, module);
    run_shared_steps(module, call->options, true);
    *call->new_prepared = prepared_module_create(module, call->options);
}

shaderd_status compiler_prepare(struct compiler *compiler, const void *module, size_t size_bytes,
                                const struct options *options, struct prepared_module **prepared,
                                struct compile_output *out)
{
    *prepared = NULL;
    return run(prepare,
               (struct invocation){
                   compiler, {module, size_bytes}, options, .new_prepared = prepared, .out = out});
}

static void resume(void *context)
{
    const struct invocation *call = context;
    if (prepared_pipeline(call->prepared).data) {
        link_stages(call, prepared_pipeline(call->prepared));
        return;
    }
    prepared_module_restore(call->prepared, &call->compiler->job, &call->compiler->module);
    deliver(call, run_variant_steps(&call->compiler->module, call->options));
}

shaderd_status compiler_run_prepared(struct compiler *compiler,
                                     const struct prepared_module *prepared,
                                     const struct options *options, struct compile_output *out)
{
    return run(resume,
               (struct invocation){compiler, .options = options, .prepared = prepared, .out = out});
}
