/* The pipeline. */
#include "compiler/compiler.h"

#include "compiler/ir/census.h"
#include "compiler/ir/intern.h"
#include "compiler/ir/print.h"
#include "compiler/ir/serialize.h"
#include "compiler/ir/step.h"
#include "compiler/job/run.h"
#include "compiler/lower/lower.h"
#include "compiler/opt/capabilities.h"
#include "compiler/opt/duplicates.h"
#include "compiler/opt/entry.h"
#include "compiler/opt/negative_indices.h"
#include "compiler/opt/optimize.h"
#include "compiler/opt/selected_pointers.h"
#include "compiler/opt/strip.h"
#include "compiler/opt/unused.h"
#include "compiler/prepared.h"
#include "compiler/reflect/reflect.h"
#include "compiler/specialize/specialize.h"
#include "compiler/spirv/spirv.h"

struct compiler {
    struct job job;
    struct ir_module module;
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

static void end_step(struct compiler *compiler, const char *name)
{
    ir_end_step(&compiler->module, name);
}

static void optimize(struct compiler *compiler, const struct options *options)
{
    const struct walk_policy policy = {.passes = ~options->disabled_passes,
                                       .prefers_size = options->flags & SHADERD_OPTIMIZE_SIZE};
    opt_optimize(&compiler->module, &policy);
}

/* What does not depend on specialization values. */
static void run_shared_steps(struct compiler *compiler, const void *bytes, size_t size_bytes,
                             const struct options *options, bool has_variants)
{
    /* Below this, optimizing twice costs a first variant more than it saves a later one. */
    enum { MIN_INSTS_TO_OPTIMIZE_AHEAD = 1024 };
    spirv_read(&compiler->job, bytes, size_bytes, &compiler->module);
    end_step(compiler, "read");
    if (options->entry_name) {
        opt_select_entry(&compiler->module, options->entry_name, options->entry_stage);
        end_step(compiler, "entry");
    }
    if (options_optimize(options) && has_variants &&
        compiler->module.inst_count >= MIN_INSTS_TO_OPTIMIZE_AHEAD) {
        optimize(compiler, options);
        ir_compact(&compiler->module);
        end_step(compiler, "compact");
    }
    ir_intern_forget(&compiler->module); /* As a prepared module does. */
}

static struct bytes emit(struct ir_module *module, const struct options *options)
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
static void remove_dead_branches(struct compiler *compiler)
{
    const uint32_t passes =
        SHADERD_PASS_FOLD | SHADERD_PASS_ALGEBRA | SHADERD_PASS_BRANCHES | SHADERD_PASS_DEAD_CODE;
    optimize(compiler, &(struct options){.flags = SHADERD_OPTIMIZE, .disabled_passes = ~passes});
}

/* Each step may leave the next more to remove. */
static void trim(struct compiler *compiler, uint32_t flags)
{
    struct ir_module *module = &compiler->module;
    if (flags & (SHADERD_STRIP | SHADERD_STRIP_NON_SEMANTIC)) {
        opt_strip(module, flags);
        end_step(compiler, "strip");
    }
    if (flags & SHADERD_STRIP_REFLECTION) {
        opt_strip_reflection(module);
        end_step(compiler, "strip reflection");
    }
    if (flags & OPT_DROP_FLAGS) {
        opt_drop_unused(module, flags);
        end_step(compiler, "drop unused");
    }
    if (flags & SHADERD_MERGE_DUPLICATES) {
        opt_merge_duplicates(module);
        end_step(compiler, "merge duplicates");
    }
    if (flags & SHADERD_TRIM_CAPABILITIES) {
        opt_trim_capabilities(module);
        end_step(compiler, "trim capabilities");
    }
}

static void lower(struct compiler *compiler, uint32_t flags)
{
    if (flags & SHADERD_LOWER_SWITCH) {
        lower_switch(&compiler->module);
        end_step(compiler, "lower switch");
    }
    if (flags & SHADERD_LOWER_PHIS) {
        lower_phis(&compiler->module);
        end_step(compiler, "lower phis");
    }
    if (flags & SHADERD_LOWER_CONTINUE) {
        lower_continue(&compiler->module);
        end_step(compiler, "lower continue");
    }
}

static void run_variant_steps(struct compiler *compiler, const struct options *options,
                              struct compile_output *out)
{
    bool has_new_constants = false;
    if (options_specialize(options)) {
        has_new_constants = opt_specialize(&compiler->module, options);
        end_step(compiler, "specialize");
    }
    if (options_optimize(options) && (has_new_constants || !compiler->module.optimized))
        optimize(compiler, options);
    else if (!options_optimize(options) && options->flags & OPT_DROP_FLAGS && has_new_constants)
        remove_dead_branches(compiler);
    if (has_new_constants || options_optimize(options)) {
        opt_hide_negative_indices(&compiler->module);
        end_step(compiler, "negative indices");
    }
    if (compiler->module.optimized) {
        opt_localize_selected_pointers(&compiler->module);
        end_step(compiler, "selected pointers");
    }
    trim(compiler, options->flags);
    lower(compiler, options->flags);
    struct bytes output = emit(&compiler->module, options);
    job_end_step(&compiler->job);
    out->data = output.data;
    out->size_bytes = output.size;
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
    shaderd_status status = job_run(&call.compiler->job, steps, &call);
    call.out->give_ups = call.compiler->job.give_ups;
    return status;
}

static void run_all_steps(void *context)
{
    const struct invocation *call = context;
    run_shared_steps(call->compiler, call->input.data, call->input.size, call->options,
                     options_specialize(call->options));
    run_variant_steps(call->compiler, call->options, call->out);
}

shaderd_status compiler_run(struct compiler *compiler, const void *module, size_t size_bytes,
                            const struct options *options, struct compile_output *out)
{
    return run(run_all_steps,
               (struct invocation){compiler, {module, size_bytes}, options, .out = out});
}

static void prepare(void *context)
{
    const struct invocation *call = context;
    run_shared_steps(call->compiler, call->input.data, call->input.size, call->options, true);
    *call->new_prepared = prepared_module_create(&call->compiler->module, call->options);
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
    prepared_module_restore(call->prepared, &call->compiler->job, &call->compiler->module);
    run_variant_steps(call->compiler, call->options, call->out);
}

shaderd_status compiler_run_prepared(struct compiler *compiler,
                                     const struct prepared_module *prepared,
                                     const struct options *options, struct compile_output *out)
{
    return run(resume,
               (struct invocation){compiler, .options = options, .prepared = prepared, .out = out});
}
