/* Keeps a window of requests in flight, so that reading, compiling and writing overlap. Items leave
 * the window in the order that they entered, so output and messages are the same on every run. */
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "client/cli/plan.h"
#include "client/cli/spec_filter.h"
#include "compiler/api/module.h"

enum { WINDOW_ITEMS = 512, WINDOW_BYTES = 32 << 20, BURST_ITEMS = 32, POLL_MS = 100 };

/* Once every processor has enough items, reading past this would only touch fresh memory. */
enum { AMPLE_BYTES = 1 << 20, AMPLE_ITEMS_PER_PROCESSOR = 8 };

struct item {
    struct product product;
    bool is_first_of_input;
    bool is_copy; /* Its result is its input, which the daemon never sees. */
    struct contents code;
    size_t held_bytes;
    bool finished;
    shaderd_result result;
    char *problem; /* Why it failed without reaching the daemon, or NULL. */
};

struct queue {
    struct plan *plan;
    shaderd_client *client;
    struct spec_filter filter;
    shaderd_module *module; /* Of the input that is being started, if it needs one. */

    struct item *window; /* A ring. Item number n is at n % WINDOW_ITEMS. */
    size_t items_per_input, total;
    size_t started, retired;
    size_t held_bytes, ample_items;

    size_t compiled, cached, copied, failed;
    bool unreachable;
};

char *load_input(const struct input *input, struct contents *code)
{
    if (input->problem)
        return format_string("%s", input->problem);
    int error = read_file(input->path, SHADERD_MAX_MODULE_BYTES, code);
    if (error == EFBIG)
        return format_string("the module is over the limit of %u MiB",
                             SHADERD_MAX_MODULE_BYTES >> 20);
    return error ? format_string("%s", file_error_text(error)) : NULL;
}

/* Whether a pack gets its inputs' SPIR-V byte for byte, as the first of their outputs. */
static bool copies_spirv(const struct plan *plan)
{
    const shaderd_request *request = &plan->common.request;
    return plan->destination.pack && plan->common.emits[0] == SHADERD_EMIT_SPIRV &&
           !request->flags && !request->entry_name && !request->spec_text_count &&
           !plan->variants.count && !plan->common.rebind_count;
}

/* Reads the input, and opens it as a module if it is GLSL, is rebound or has several items. */
static char *open_input(struct queue *queue, struct item *item)
{
    shaderd_module_close(queue->module);
    queue->module = NULL;
    const struct source_arguments *sources = &queue->plan->sources;
    const struct request_arguments *common = &queue->plan->common;
    const char *path = item->product.input->path;
    char *problem = load_input(item->product.input, &item->code);
    if (problem)
        return problem;
    item->held_bytes = item->code.size_bytes;
    if (is_glsl(sources, path, &item->code))
        problem = open_glsl(queue->client, sources, path, &item->code, &queue->module);
    else if ((queue->items_per_input > 1 || common->rebind_count) &&
             shaderd_module_open(queue->client, item->code.bytes, item->code.size_bytes,
                                 &queue->module) != SHADERD_OK)
        problem = format_string("%s", shaderd_last_error());
    if (queue->module &&
        shaderd_module_rebind(queue->module, common->rebinds, common->rebind_count) != SHADERD_OK) {
        problem = format_string("%s", shaderd_last_error());
        shaderd_module_close(queue->module);
        queue->module = NULL;
    }
    if (queue->module)
        item->held_bytes += module_head(queue->module)->size_bytes;
    return problem;
}

/* Returns whether the input could be read. */
static bool make_request(struct queue *queue, struct item *item, shaderd_request *request)
{
    const struct product *product = &item->product;
    *request = queue->plan->common.request;
    request->emit = product->emit;
    request->user_data = item;
    if (item->is_first_of_input)
        item->problem = open_input(queue, item);
    if (product->variant) {
        request->spec_texts = product->variant->specs.items;
        request->spec_text_count = product->variant->specs.count;
    }
    spec_filter_apply(&queue->filter, (size_t)(product->input - queue->plan->inputs.items),
                      request);
    if ((request->module = queue->module) || queue->items_per_input > 1)
        return queue->module != NULL;
    request->code = item->code.bytes;
    request->size_bytes = item->code.size_bytes;
    return !item->problem;
}

static void copy_input(struct item *item)
{
    item->is_copy = true;
    item->result = (shaderd_result){.data = item->code.bytes, .size_bytes = item->code.size_bytes};
}

/* Outputs count fastest, then variants, then inputs. */
static struct product product_number(const struct queue *queue, size_t number)
{
    const struct plan *plan = queue->plan;
    size_t emit_count = plan->common.emit_count,
           variant = number % queue->items_per_input / emit_count;
    return (struct product){&plan->inputs.items[number / queue->items_per_input],
                            plan->variants.count ? &plan->variants.items[variant] : NULL,
                            plan->common.emits[number % emit_count]};
}

static void start_item(struct queue *queue)
{
    size_t number = queue->started++;
    struct item *item = &queue->window[number % WINDOW_ITEMS];
    *item = (struct item){.product = product_number(queue, number),
                          .is_first_of_input = number % queue->items_per_input == 0};

    shaderd_request request;
    item->finished = true;
    if (!make_request(queue, item, &request))
        item->result.status = SHADERD_IO_ERROR;
    else if (copies_spirv(queue->plan) && starts_as_spirv(item->code.bytes, item->code.size_bytes))
        copy_input(item);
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

static void report_failure(const struct plan *plan, const struct item *item)
{
    const char *message = item->problem ? item->problem : item->result.message;
    if (!message || item->result.status == SHADERD_INVALID_SOURCE)
        return; /* The input's first variant, or its log, said why. */
    const struct product *product = &item->product;
    if (item->result.status == SHADERD_UNAVAILABLE)
        report("%s", message);
    else if (product->variant && !item->problem)
        report("%s with %s:%zu: %s", product->input->path, plan->variants_path,
               product->variant->line, message);
    else
        report("%s: %s", product->input->path, message);
}

static void count_outcome(struct queue *queue, const struct item *item)
{
    if (item->is_first_of_input && (!queue->plan->quiet || item->result.status != SHADERD_OK))
        report_log(&item->result);
    if (item->result.status != SHADERD_OK) {
        report_failure(queue->plan, item);
        queue->unreachable = item->result.status == SHADERD_UNAVAILABLE;
        queue->failed++;
    } else if (!destination_deliver(&queue->plan->destination, &item->product, &item->result)) {
        queue->failed++;
    } else if (item->is_copy) {
        queue->copied++;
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

static void run_queue(struct queue *queue)
{
    if (queue->total > 1) {
        queue->ample_items = AMPLE_ITEMS_PER_PROCESSOR * (size_t)get_nprocs();
        /* So that each file reuses the pages of those before it. */
        mallopt(M_MMAP_THRESHOLD, WINDOW_BYTES);
        mallopt(M_TRIM_THRESHOLD, WINDOW_BYTES);
    }
    size_t window_items = queue->total < WINDOW_ITEMS ? queue->total : WINDOW_ITEMS;
    queue->window = checked(calloc(window_items, sizeof *queue->window));
    while (queue->retired < queue->total && !queue->unreachable) {
        if (queue->total > 1 && !queue->plan->quiet)
            progress_show(queue->retired, queue->total);
        advance(queue);
    }
    progress_erase();
}

static int conclude(const struct queue *queue)
{
    struct destination *destination = &queue->plan->destination;
    bool quiet = queue->plan->quiet;
    if (queue->unreachable)
        return EXIT_NO_DAEMON;
    if (queue->failed || (!quiet && queue->copied < queue->total))
        report_counts(queue->compiled, queue->cached, queue->failed);
    if (queue->failed && destination->pack)
        report("%s was not written", destination->output_path);
    return !queue->failed && destination_commit(destination, quiet) ? EXIT_OK : EXIT_FAILED;
}

int plan_run(struct plan *plan, shaderd_config *config)
{
    struct queue queue = {.plan = plan};
    queue.items_per_input =
        (plan->variants.count ? plan->variants.count : 1) * plan->common.emit_count;
    queue.total = plan->inputs.count * queue.items_per_input;
    queue.client = open_client(config);
    /* Connecting first maps the cache, which for a single item costs more than it saves. */
    bool connects = queue.total > 1 && !copies_spirv(plan);
    shaderd_status status = connects ? shaderd_client_connect(queue.client) : SHADERD_OK;
    if (status != SHADERD_OK && config->flags == SHADERD_NO_AUTOSTART)
        return close_client(queue.client, status);

    bool names_exist = spec_filter_init(&queue.filter, plan, queue.client);
    if (names_exist)
        run_queue(&queue);
    if (!queue.unreachable && queue.copied < queue.total)
        report_missing_daemon(queue.client, config);

    shaderd_module_close(queue.module);
    shaderd_client_free(queue.client);
    while (queue.retired < queue.started)
        retire_item(&queue);
    free(queue.window);
    spec_filter_finish(&queue.filter);
    return names_exist ? conclude(&queue) : EXIT_FAILED;
}
