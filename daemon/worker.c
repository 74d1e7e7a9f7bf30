#include "daemon/worker.h"

#include <string.h>

#include "base/clock.h"
#include "compiler/compiler.h"
#include "daemon/server.h"
#include "proto/canonical.h"
#include "proto/source.h"

#define FLIGHT_OVERHEAD_BYTES 1024u

void worker_init(struct worker *worker, struct server *server)
{
    worker->server = server;
    worker->compiler = NULL;
    stack_t stack = {.ss_sp = worker->signal_stack, .ss_size = sizeof worker->signal_stack};
    sigaltstack(&stack, &worker->earlier_signal_stack);
}

void worker_finish(struct worker *worker)
{
    compiler_free(worker->compiler);
    sigaltstack(&worker->earlier_signal_stack, NULL);
}

void worker_trim(struct worker *worker)
{
    if (worker->compiler)
        compiler_trim(worker->compiler);
}

size_t worker_effort(const struct flight *flight)
{
    return FLIGHT_OVERHEAD_BYTES + flight->source->size_bytes;
}

static bool ready_compiler(struct worker *worker, const atomic_bool *stop)
{
    if (!worker->compiler) {
        if (!(worker->compiler = compiler_create()))
            return false;
        compiler_set_validation(worker->compiler, worker->server->settings->validate);
    }
    compiler_set_stop(worker->compiler, stop);
    return true;
}

/* The flight has its status. */
static void set_outcome(struct flight *flight, const struct compile_output *output)
{
    if (flight->status != SHADERD_OK) {
        if (output->message)
            flight->outcome = outcome_create(output->message, strlen(output->message) + 1);
    } else if (output->size_bytes > FRAME_MAX_RESULT_BYTES) {
        flight->status = SHADERD_LIMIT_EXCEEDED;
    } else if (!(flight->outcome = outcome_create(output->data, output->size_bytes))) {
        flight->status = SHADERD_OUT_OF_MEMORY;
    }
}

static void compile_module(struct worker *worker, struct flight *flight,
                           const struct options *options)
{
    const struct source *source = flight->source;
    struct compile_output output = {0};
    flight->status =
        source->prepared && options_specialize(options)
            ? prepared_set_run(source->prepared, worker->compiler, source, options, &output)
            : compiler_run(worker->compiler, source->bytes, source->size_bytes, options, &output);
    flight->give_ups = output.give_ups;
    set_outcome(flight, &output);
}

struct spirv_step {
    struct compiler *compiler;
    struct flight *flight;
};

static shaderd_status compile_spirv(void *context, const void *code, size_t size_bytes,
                                    const struct options *options, struct compile_output *out)
{
    const struct spirv_step *step = context;
    shaderd_status status = compiler_run(step->compiler, code, size_bytes, options, out);
    step->flight->give_ups = out->give_ups;
    return status;
}

static void compile_source(struct worker *worker, struct flight *flight,
                           const struct options *options, const atomic_bool *stop)
{
    struct server *server = worker->server;
    struct translation translation;
    flight->status = front_end_translate(server->helpers.front_end, flight->source->bytes,
                                         flight->source->size_bytes, (struct patience){stop, NEVER},
                                         &translation);
    if (flight->status == SHADERD_OK) {
        flight->is_off_key =
            source_key_seed(server->key_seed, translation.identity) != flight->query.compiler;
        flight->status = translation_compile(&translation, options, compile_spirv,
                                             &(struct spirv_step){worker->compiler, flight});
    }
    const struct helper_reply *reply = &translation.reply;
    set_outcome(flight, &(struct compile_output){.data = reply->bytes,
                                                 .size_bytes = reply->size_bytes,
                                                 .message = reply->message});
    translation_finish(&translation);
}

void worker_compile(struct worker *worker, struct flight *flight, const atomic_bool *stop)
{
    struct options options;
    flight->status = ready_compiler(worker, stop)
                         ? canonical_decode(flight->options, flight->query.options_bytes, &options)
                         : SHADERD_OUT_OF_MEMORY;
    if (flight->status != SHADERD_OK)
        return;

    uint64_t start_ns = monotonic_ns();
    quarantine_suspect(&flight->source->hash);
    if (source_is_bundle(flight->source->bytes, flight->source->size_bytes))
        compile_source(worker, flight, &options, stop);
    else
        compile_module(worker, flight, &options);
    quarantine_suspect(NULL);
    flight->compile_ns = monotonic_ns() - start_ns;
    canonical_finish(&options);
}

void worker_run(struct worker *worker, struct flight *flight)
{
    worker_compile(worker, flight, &flight->stop);
    if (flight->status == SHADERD_OK && !flight->is_off_key)
        cache_store_put(worker->server->store, &flight->query, flight->outcome->bytes,
                        flight->outcome->size_bytes);
}
