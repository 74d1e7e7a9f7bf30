/* Keeps a window of requests in flight, so that reading, compiling and writing overlap. Items leave
 * the window in the order that they entered, so output and messages are the same on every run. */
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "client/cli/compile.h"
#include "compiler/api/module.h"

enum { WINDOW_ITEMS = 512, WINDOW_BYTES = 32 << 20, BURST_ITEMS = 32, POLL_MS = 100 };

/* Once every processor has enough items, reading past this would only touch fresh memory. */
enum { AMPLE_BYTES = 1 << 20, AMPLE_ITEMS_PER_PROCESSOR = 8 };

/* One variant of one input. */
struct item {
    const struct input *input;
    const struct variant *variant; /* NULL without --variants. */
    struct contents code;
    size_t held_bytes;
    bool finished;
    shaderd_result result;
    char *problem; /* Why it failed without reaching the daemon, or NULL. */
};

struct queue {
    const struct plan *plan;
    shaderd_client *client;
    shaderd_module *module; /* Of the input that is being started, if it needs one. */

    struct item *window; /* A ring. Item number n is at n % WINDOW_ITEMS. */
    size_t items_per_input, total;
    size_t started, retired;
    size_t held_bytes, ample_items;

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
    return error ? format_string("%s", file_error_text(error)) : NULL;
}

/* Reads the input, and opens it as a module if it is GLSL or has variants. */
static char *open_input(struct queue *queue, struct item *item)
{
    shaderd_module_close(queue->module);
    queue->module = NULL;
    const struct source_arguments *sources = &queue->plan->sources;
    char *problem = load_input(item->input, &item->code);
    if (problem)
        return problem;
    item->held_bytes = item->code.size_bytes;
    if (is_glsl(sources, item->input->path, &item->code))
        problem = open_glsl(queue->client, sources, item->input->path, &item->code, &queue->module);
    else if (item->variant &&
             shaderd_module_open(queue->client, item->code.bytes, item->code.size_bytes,
                                 &queue->module) != SHADERD_OK)
        problem = format_string("%s", shaderd_last_error());
    if (queue->module)
        item->held_bytes += module_head(queue->module)->size_bytes;
    return problem;
}

static bool is_first_of_input(const struct plan *plan, const struct item *item)
{
    return !item->variant || item->variant == plan->variants.items;
}

/* Returns whether there is anything to ask the daemon. */
static bool make_request(struct queue *queue, struct item *item, shaderd_request *request)
{
    *request = queue->plan->request;
    request->user_data = item;
    if (is_first_of_input(queue->plan, item))
        item->problem = open_input(queue, item);
    if (item->variant) {
        request->spec_texts = item->variant->specs.items;
        request->spec_text_count = item->variant->specs.count;
    }
    if ((request->module = queue->module) || item->variant)
        return queue->module != NULL;
    request->code = item->code.bytes;
    request->size_bytes = item->code.size_bytes;
    return !item->problem;
}

static void start_item(struct queue *queue)
{
    const struct plan *plan = queue->plan;
    size_t number = queue->started++;
    struct item *item = &queue->window[number % WINDOW_ITEMS];
    *item = (struct item){.input = &plan->inputs.items[number / queue->items_per_input]};
    if (plan->variants.count)
        item->variant = &plan->variants.items[number % queue->items_per_input];

    shaderd_request request;
    item->finished = true;
    if (!make_request(queue, item, &request))
        item->result.status = SHADERD_IO_ERROR;
    else if (queue->total == 1)
        shaderd_compile(queue->client, &request, &item->result);
    else if ((item->result.status = shaderd_submit(queue->client, &request, NULL)) == SHADERD_OK)
        item->finished = false;
    else
        item->problem = format_string("%s", shaderd_last_error());
    queue->held_bytes += item->held_bytes;
}

static bool has_room(const struct queue *queue)
{
    size_t count = queue->started - queue->retired;
    return queue->started < queue->total && count < WINDOW_ITEMS &&
           queue->held_bytes < (count < queue->ample_items ? WINDOW_BYTES : AMPLE_BYTES);
}

static void collect_results(struct queue *queue)
{
    bool head_finished = queue->window[queue->retired % WINDOW_ITEMS].finished;
    shaderd_result results[2 * BURST_ITEMS];
    size_t count = shaderd_poll(queue->client, results, COUNT_OF(results),
                                head_finished || has_room(queue) ? 0 : POLL_MS);
    for (size_t i = 0; i < count; i++) {
        struct item *item = results[i].user_data;
        item->result = results[i];
        item->finished = true;
    }
}

static bool deliver(const struct plan *plan, const struct item *item)
{
    const shaderd_result *result = &item->result;
    if (!plan->out_dir)
        return !plan->output_path ||
               write_output(item->input->path, plan->output_path, FOLDER_MUST_EXIST, result->data,
                            result->size_bytes);

    char number[24] = "";
    if (item->variant)
        snprintf(number, sizeof number, ".%td", item->variant - plan->variants.items + 1);
    char *path =
        format_string("%s/%s%s.%s", plan->out_dir, item->input->stem, number, plan->extension);
    bool written =
        write_output(item->input->path, path, MAKE_FOLDERS, result->data, result->size_bytes);
    free(path);
    return written;
}

static void report_failure(const struct plan *plan, const struct item *item)
{
    const char *message = item->problem ? item->problem : item->result.message;
    if (!message || item->result.status == SHADERD_INVALID_SOURCE)
        return; /* The input's first variant, or its log, said why. */
    if (item->result.status == SHADERD_UNAVAILABLE)
        report("%s", message);
    else if (item->variant && !item->problem)
        report("%s with %s:%zu: %s", item->input->path, plan->variants_path, item->variant->line,
               message);
    else
        report("%s: %s", item->input->path, message);
}

static void count_outcome(struct queue *queue, const struct item *item)
{
    if (is_first_of_input(queue->plan, item) &&
        (!queue->plan->quiet || item->result.status != SHADERD_OK))
        report_log(&item->result);
    if (item->result.status != SHADERD_OK) {
        report_failure(queue->plan, item);
        queue->unreachable = item->result.status == SHADERD_UNAVAILABLE;
        queue->failed++;
    } else if (!deliver(queue->plan, item)) {
        queue->failed++;
    } else if (item->result.origin == SHADERD_ORIGIN_COMPILED) {
        queue->compiled++;
    } else {
        queue->cached++;
    }
}

static void retire_item(struct queue *queue)
{
    struct item *item = &queue->window[queue->retired++ % WINDOW_ITEMS];
    queue->held_bytes -= item->held_bytes;
    shaderd_result_release(&item->result);
    free(item->code.bytes);
    free(item->problem);
}

static void advance(struct queue *queue)
{
    for (int burst = 0; burst < BURST_ITEMS && has_room(queue); burst++)
        start_item(queue);
    if (queue->total > 1)
        collect_results(queue);
    while (queue->retired < queue->started && !queue->unreachable) {
        struct item *head = &queue->window[queue->retired % WINDOW_ITEMS];
        if (!head->finished)
            break;
        count_outcome(queue, head);
        retire_item(queue);
    }
}

int plan_run(const struct plan *plan, shaderd_config *config)
{
    struct queue queue = {.plan = plan};
    queue.items_per_input = plan->variants.count ? plan->variants.count : 1;
    queue.total = plan->inputs.count * queue.items_per_input;
    queue.client = open_client(config);
    /* Connecting first maps the cache, which for a single item costs more than it saves. */
    shaderd_status status = queue.total > 1 ? shaderd_client_connect(queue.client) : SHADERD_OK;
    if (status != SHADERD_OK && config->flags == SHADERD_NO_AUTOSTART)
        return close_client(queue.client, status);

    if (queue.total > 1) {
        queue.ample_items = AMPLE_ITEMS_PER_PROCESSOR * (size_t)get_nprocs();
        /* So that each file reuses the pages of those before it. */
        mallopt(M_MMAP_THRESHOLD, WINDOW_BYTES);
        mallopt(M_TRIM_THRESHOLD, WINDOW_BYTES);
    }
    size_t window_items = queue.total < WINDOW_ITEMS ? queue.total : WINDOW_ITEMS;
    queue.window = checked(calloc(window_items, sizeof *queue.window));
    while (queue.retired < queue.total && !queue.unreachable) {
        if (queue.total > 1 && !plan->quiet)
            progress_show(queue.retired, queue.total);
        advance(&queue);
    }
    progress_erase();
    if (!queue.unreachable)
        report_missing_daemon(queue.client, config);

    shaderd_module_close(queue.module);
    shaderd_client_free(queue.client);
    while (queue.retired < queue.started)
        retire_item(&queue);
    free(queue.window);

    if (queue.unreachable)
        return EXIT_NO_DAEMON;
    if (plan->quiet && !queue.failed)
        return EXIT_OK;
    return report_counts(queue.compiled, queue.cached, queue.failed);
}
