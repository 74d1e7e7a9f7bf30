/* Keeps a window of requests in flight, so that reading, compiling and writing overlap. Jobs leave
 * the window in the order that they entered, so output and messages are the same on every run. */
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "client/cli/compile.h"

enum { WINDOW_JOBS = 512, WINDOW_BYTES = 32 << 20, BURST_JOBS = 32, POLL_MS = 100 };

/* Once every processor has enough jobs, reading past this would only touch fresh memory. */
enum { AMPLE_BYTES = 1 << 20, AMPLE_JOBS_PER_PROCESSOR = 8 };

/* One variant of one input. */
struct job {
    const struct input *input;
    const struct variant *variant; /* NULL without --variants. */
    struct contents code;
    bool finished;
    shaderd_result result;
    char *problem; /* Why it failed without reaching the daemon, or NULL. */
};

struct queue {
    const struct plan *plan;
    shaderd_client *client;
    shaderd_module *module; /* Of the input whose variants are being started. */

    struct job *window; /* A ring. Job number n is at n % WINDOW_JOBS. */
    size_t jobs_per_input, total;
    size_t started, retired;
    size_t held_bytes, ample_jobs;

    size_t compiled, cached, failed;
    bool unreachable;
};

static char *load_input(const struct input *input, struct contents *code)
{
    if (input->problem)
        return format_string("%s", input->problem);
    int error = read_file(input->path, SHADERD_MAX_MODULE_BYTES, code);
    if (error == EFBIG)
        return format_string("the module is over the limit of %u MiB",
                             SHADERD_MAX_MODULE_BYTES >> 20);
    return error ? format_string("%s", strerror(error)) : NULL;
}

static char *open_module(struct queue *queue, struct job *job)
{
    shaderd_module_close(queue->module);
    queue->module = NULL;
    char *problem = load_input(job->input, &job->code);
    if (!problem && shaderd_module_open(queue->client, job->code.bytes, job->code.size_bytes,
                                        &queue->module) != SHADERD_OK)
        return format_string("%s", shaderd_last_error());
    return problem;
}

/* Returns whether there is anything to ask the daemon. */
static bool make_request(struct queue *queue, struct job *job, shaderd_request *request)
{
    *request = queue->plan->request;
    request->user_data = job;
    if (!job->variant) {
        job->problem = load_input(job->input, &job->code);
        request->code = job->code.bytes;
        request->size_bytes = job->code.size_bytes;
        return !job->problem;
    }
    if (job->variant == queue->plan->variants.items)
        job->problem = open_module(queue, job);
    request->module = queue->module;
    request->spec_texts = job->variant->specs.items;
    request->spec_text_count = job->variant->specs.count;
    return queue->module != NULL;
}

static void start_job(struct queue *queue)
{
    const struct plan *plan = queue->plan;
    size_t number = queue->started++;
    struct job *job = &queue->window[number % WINDOW_JOBS];
    *job = (struct job){.input = &plan->inputs.items[number / queue->jobs_per_input]};
    if (plan->variants.count)
        job->variant = &plan->variants.items[number % queue->jobs_per_input];

    shaderd_request request;
    job->finished = true;
    if (!make_request(queue, job, &request))
        job->result.status = SHADERD_IO_ERROR;
    else if (queue->total == 1)
        shaderd_compile(queue->client, &request, &job->result);
    else if ((job->result.status = shaderd_submit(queue->client, &request, NULL)) == SHADERD_OK)
        job->finished = false;
    else
        job->problem = format_string("%s", shaderd_last_error());
    queue->held_bytes += job->code.size_bytes;
}

static bool has_room(const struct queue *queue)
{
    size_t count = queue->started - queue->retired;
    return queue->started < queue->total && count < WINDOW_JOBS &&
           queue->held_bytes < (count < queue->ample_jobs ? WINDOW_BYTES : AMPLE_BYTES);
}

static void collect_results(struct queue *queue)
{
    bool head_finished = queue->window[queue->retired % WINDOW_JOBS].finished;
    shaderd_result results[2 * BURST_JOBS];
    size_t count = shaderd_poll(queue->client, results, COUNT_OF(results),
                                head_finished || has_room(queue) ? 0 : POLL_MS);
    for (size_t i = 0; i < count; i++) {
        struct job *job = results[i].user_data;
        job->result = results[i];
        job->finished = true;
    }
}

static bool write_result(const struct job *job, const char *path, bool make_folders)
{
    if (strcmp(path, "-") == 0)
        progress_erase();
    int error = write_file(path, job->result.data, job->result.size_bytes);
    if (error == ENOENT && make_folders && (error = make_parent_folders(path)) == 0)
        error = write_file(path, job->result.data, job->result.size_bytes);
    if (error)
        report("%s: cannot write %s: %s", job->input->path, path, strerror(error));
    return !error;
}

static bool deliver(const struct plan *plan, const struct job *job)
{
    if (!plan->out_dir)
        return !plan->output_path || write_result(job, plan->output_path, false);

    char number[24] = "";
    if (job->variant)
        snprintf(number, sizeof number, ".%td", job->variant - plan->variants.items + 1);
    char *path =
        format_string("%s/%s%s.%s", plan->out_dir, job->input->stem, number, plan->extension);
    bool written = false;
    if (plan->request.emit == SHADERD_EMIT_SPIRV && same_file(path, job->input->path))
        report("%s: its output would replace it; choose another --out-dir", job->input->path);
    else
        written = write_result(job, path, true);
    free(path);
    return written;
}

static void report_failure(const struct plan *plan, const struct job *job)
{
    const char *message = job->problem ? job->problem : job->result.message;
    if (!message)
        return; /* The input's first variant said why it cannot be read. */
    if (job->result.status == SHADERD_UNAVAILABLE)
        report("%s", message);
    else if (job->variant && !job->problem)
        report("%s with %s:%zu: %s", job->input->path, plan->variants_path, job->variant->line,
               message);
    else
        report("%s: %s", job->input->path, message);
}

static void count_outcome(struct queue *queue, const struct job *job)
{
    if (job->result.status != SHADERD_OK) {
        report_failure(queue->plan, job);
        queue->unreachable = job->result.status == SHADERD_UNAVAILABLE;
        queue->failed++;
    } else if (!deliver(queue->plan, job)) {
        queue->failed++;
    } else if (job->result.origin == SHADERD_ORIGIN_COMPILED) {
        queue->compiled++;
    } else {
        queue->cached++;
    }
}

static void retire_job(struct queue *queue)
{
    struct job *job = &queue->window[queue->retired++ % WINDOW_JOBS];
    queue->held_bytes -= job->code.size_bytes;
    shaderd_result_release(&job->result);
    free(job->code.bytes);
    free(job->problem);
}

static void advance(struct queue *queue)
{
    for (int burst = 0; burst < BURST_JOBS && has_room(queue); burst++)
        start_job(queue);
    if (queue->total > 1)
        collect_results(queue);
    while (queue->retired < queue->started && !queue->unreachable) {
        struct job *head = &queue->window[queue->retired % WINDOW_JOBS];
        if (!head->finished)
            break;
        count_outcome(queue, head);
        retire_job(queue);
    }
}

int run_jobs(const struct plan *plan, shaderd_config *config)
{
    struct queue queue = {.plan = plan};
    queue.jobs_per_input = plan->variants.count ? plan->variants.count : 1;
    queue.total = plan->inputs.count * queue.jobs_per_input;
    queue.client = open_client(config);
    /* Connecting first maps the cache, which for a single job costs more than it saves. */
    shaderd_status status = queue.total > 1 ? shaderd_client_connect(queue.client) : SHADERD_OK;
    if (status != SHADERD_OK)
        return close_client(queue.client, status);

    if (queue.total > 1) {
        queue.ample_jobs = AMPLE_JOBS_PER_PROCESSOR * (size_t)get_nprocs();
        /* So that each file reuses the pages of those before it. */
        mallopt(M_MMAP_THRESHOLD, WINDOW_BYTES);
        mallopt(M_TRIM_THRESHOLD, WINDOW_BYTES);
    }
    size_t window_jobs = queue.total < WINDOW_JOBS ? queue.total : WINDOW_JOBS;
    queue.window = checked(calloc(window_jobs, sizeof *queue.window));
    while (queue.retired < queue.total && !queue.unreachable) {
        if (queue.total > 1 && !plan->quiet)
            progress_show(queue.retired, queue.total);
        advance(&queue);
    }
    progress_erase();

    shaderd_module_close(queue.module);
    shaderd_client_free(queue.client);
    while (queue.retired < queue.started)
        retire_job(&queue);
    free(queue.window);

    if (queue.unreachable)
        return EXIT_NO_DAEMON;
    if (plan->quiet && !queue.failed)
        return EXIT_OK;
    return report_counts(queue.compiled, queue.cached, queue.failed);
}
