#include "daemon/worker.h"

#include <string.h>

#include "base/clock.h"
#include "compiler/compiler.h"
#include "daemon/server.h"
#include "proto/canonical.h"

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

static shaderd_status compile(struct worker *worker, const struct source *source,
                              const struct options *options, const atomic_bool *stop,
                              struct compile_output *out)
{
    if (!worker->compiler) {
        if (!(worker->compiler = compiler_create()))
            return SHADERD_OUT_OF_MEMORY;
        compiler_set_validation(worker->compiler, worker->server->settings->validate);
    }
    compiler_set_stop(worker->compiler, stop);
    if (source->prepared && options_specialize(options))
        return prepared_set_run(source->prepared, worker->compiler, source, options, out);
    return compiler_run(worker->compiler, source->bytes, source->size_bytes, options, out);
}

void worker_compile(struct worker *worker, struct flight *flight, const atomic_bool *stop)
{
    struct options options;
    flight->status = canonical_decode(flight->options, flight->query.options_bytes, &options);
    if (flight->status != SHADERD_OK)
        return;

    struct compile_output output = {0};
    uint64_t start_ns = monotonic_ns();
    quarantine_suspect(&flight->source->hash);
    flight->status = compile(worker, flight->source, &options, stop, &output);
    quarantine_suspect(NULL);
    flight->compile_ns = monotonic_ns() - start_ns;
    canonical_finish(&options);

    if (flight->status != SHADERD_OK) {
        if (output.message)
            flight->outcome = outcome_create(output.message, strlen(output.message) + 1);
    } else if (output.size_bytes > FRAME_MAX_RESULT_BYTES) {
        flight->status = SHADERD_LIMIT_EXCEEDED;
    } else if (!(flight->outcome = outcome_create(output.data, output.size_bytes))) {
        flight->status = SHADERD_OUT_OF_MEMORY;
    }
}

void worker_run(struct worker *worker, struct flight *flight)
{
    worker_compile(worker, flight, &flight->stop);
    if (flight->status == SHADERD_OK)
        cache_store_put(worker->server->store, &flight->query, flight->outcome->bytes,
                        flight->outcome->size_bytes);
}
