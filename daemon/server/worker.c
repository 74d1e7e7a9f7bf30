#include "daemon/server/worker.h"

#include <string.h>

#include "daemon/compiler/compiler.h"
#include "daemon/server/server.h"
#include "proto/canonical.h"
#include "proto/clock.h"

#define JOB_OVERHEAD_BYTES 1024u

void worker_init(struct worker *worker, struct server *server)
{
    worker->server = server;
    worker->compiler = NULL;
    stack_t stack = {.ss_sp = worker->signal_stack, .ss_size = sizeof worker->signal_stack};
    sigaltstack(&stack, &worker->earlier_signal_stack);
    pthread_setname_np(pthread_self(), "shaderd-worker");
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

size_t worker_effort(const struct job *job)
{
    return JOB_OVERHEAD_BYTES + job->source->size_bytes;
}

static shaderd_status compile(struct worker *worker, const struct source *source,
                              const struct options *options, struct compile_output *out)
{
    if (!worker->compiler) {
        if (!(worker->compiler = compiler_create()))
            return SHADERD_OUT_OF_MEMORY;
        compiler_set_validation(worker->compiler, worker->server->settings->validate);
    }
    bool is_variant = options->spec_count > 0 || (options->flags & SHADERD_FREEZE_SPECS);
    if (source->prepared && is_variant)
        return prepared_set_run(source->prepared, worker->compiler, source, options, out);
    return compiler_run(worker->compiler, source->bytes, source->size_bytes, options, out);
}

void worker_run(struct worker *worker, struct job *job)
{
    struct options options;
    job->status = canonical_decode(job->options, job->query.options_bytes, &options);
    if (job->status != SHADERD_OK)
        return;

    struct compile_output output = {0};
    uint64_t start_ns = monotonic_ns();
    quarantine_suspect(&job->source->hash);
    job->status = compile(worker, job->source, &options, &output);
    quarantine_suspect(NULL);
    job->compile_ns = monotonic_ns() - start_ns;
    canonical_finish(&options);

    if (job->status != SHADERD_OK) {
        if (output.message)
            job->outcome = outcome_create(output.message, strlen(output.message) + 1);
    } else if (output.size_bytes > FRAME_MAX_RESULT_BYTES) {
        job->status = SHADERD_LIMIT_EXCEEDED;
    } else {
        cache_store_put(worker->server->store, &job->query, output.data, output.size_bytes);
        if (!(job->outcome = outcome_create(output.data, output.size_bytes)))
            job->status = SHADERD_OUT_OF_MEMORY;
    }
}
