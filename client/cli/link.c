/* `shaderctl link`: opens the inputs as one pipeline, and hands out the parts of each result. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/cli/plan.h"

struct linker {
    struct plan *plan;
    shaderd_client *client;
    shaderd_module *pipeline;
    size_t stage_count;
    size_t compiled, cached, failed;
    bool has_reported_log;
};

void plan_add_stage(struct plan *plan, char *argument)
{
    char *colon = strrchr(argument, ':');
    bool has_values = colon && strchr(colon, '=') && access(argument, F_OK) != 0;
    if (has_values)
        *colon = '\0';
    size_t first = plan->inputs.count;
    input_list_add(&plan->inputs, argument, plan->destination.out_dir);
    for (size_t i = first; i < plan->inputs.count; i++) {
        plan->own_specs = grow(plan->own_specs, i, sizeof *plan->own_specs);
        plan->own_specs[i] = (struct spec_list){0};
        if (has_values)
            spec_list_parse(&plan->own_specs[i], colon + 1, argument);
    }
}

/* A single input may give every stage. */
static size_t input_index(const struct plan *plan, size_t stage)
{
    return plan->inputs.count > 1 ? stage : 0;
}

static const struct input *input_of(const struct plan *plan, size_t stage)
{
    return &plan->inputs.items[input_index(plan, stage)];
}

static size_t count_stages(const struct plan *plan)
{
    size_t input_count = plan->inputs.count, entry_count = plan->common.entry_count;
    size_t count = input_count == 1 && entry_count > 1 ? entry_count : input_count;
    if (count < 1 || count > SHADERD_MAX_STAGES)
        usage_error("a pipeline has 1 to %d stages, not %zu", SHADERD_MAX_STAGES, count);
    if (entry_count > 1 && entry_count != count)
        usage_error("give one --entry for all the stages, or one for each");
    return count;
}

/* Reports a failure, and gives NULL. */
static shaderd_module *open_input(const struct linker *linker, const struct input *input)
{
    const struct source_arguments *sources = &linker->plan->sources;
    shaderd_module *module = NULL;
    struct contents code = {0};
    char *problem = load_input(input, &code);
    if (!problem) {
        if (is_glsl(sources, input->path, &code))
            problem = open_glsl(linker->client, sources, input->path, &code, &module);
        else if (shaderd_module_open(linker->client, code.bytes, code.size_bytes, &module) !=
                 SHADERD_OK)
            problem = format_string("%s", shaderd_last_error());
        free(code.bytes);
    }
    if (problem)
        report("%s: %s", input->path, problem);
    free(problem);
    return module;
}

/* The library names a stage by its place, and people by its file. */
static void report_failure(const struct linker *linker, const char *message)
{
    static const char opening[] = "stage ";
    const size_t digit_at = strlen(opening);
    if (strncmp(message, opening, digit_at) == 0 && message[digit_at] >= '1' &&
        message[digit_at] <= (char)('0' + linker->stage_count) && message[digit_at + 1] == ':')
        report("%s%s", input_of(linker->plan, (size_t)(message[digit_at] - '1'))->path,
               message + digit_at + 1);
    else
        report("%s", message);
}

static bool open_pipeline(struct linker *linker)
{
    const struct plan *plan = linker->plan;
    const struct request_arguments *common = &plan->common;
    shaderd_module *modules[SHADERD_MAX_STAGES];
    bool is_open = true;
    for (size_t i = 0; i < plan->inputs.count; i++)
        is_open &= (modules[i] = open_input(linker, &plan->inputs.items[i])) != NULL;

    shaderd_pipeline_stage stages[SHADERD_MAX_STAGES];
    for (size_t i = 0; i < linker->stage_count; i++) {
        size_t input = input_index(plan, i);
        struct entry_choice entry =
            common->entry_count > 1 ? common->entries[i] : (struct entry_choice){0};
        stages[i] = (shaderd_pipeline_stage){.module = modules[input],
                                             .entry_name = entry.name,
                                             .entry_stage = entry.stage,
                                             .spec_texts = plan->own_specs[input].items,
                                             .spec_text_count = plan->own_specs[input].count};
    }
    if (is_open && (shaderd_pipeline_open(linker->client, stages, linker->stage_count,
                                          &linker->pipeline) != SHADERD_OK ||
                    shaderd_module_rebind(linker->pipeline, common->rebinds,
                                          common->rebind_count) != SHADERD_OK)) {
        report_failure(linker, shaderd_last_error());
        is_open = false;
    }
    for (size_t i = 0; i < plan->inputs.count; i++)
        shaderd_module_close(modules[i]);
    return is_open;
}

static const char *stage_word(uint32_t stage)
{
#define STAGE_WORD(id, bit, word) stage == (bit) ? word:
    return SHADERD_STAGE_LIST(STAGE_WORD) "stage";
#undef STAGE_WORD
}

/* Stages whose inputs have one name also get their stage's: shader.vertex.spv. */
static char *stem_of(const struct linker *linker, const shaderd_linked *linked, uint32_t index)
{
    const char *stem = input_of(linker->plan, index)->stem;
    for (size_t i = 0; i < linker->stage_count; i++)
        if (i != index && strcmp(input_of(linker->plan, i)->stem, stem) == 0)
            return format_string("%s.%s", stem, stage_word(linked->stages[index].stage));
    return format_string("%s", stem);
}

static bool deliver(const struct linker *linker, struct product product,
                    const shaderd_result *result)
{
    struct plan *plan = linker->plan;
    const shaderd_linked *linked = shaderd_linked_view(result->data, result->size_bytes);
    if (!linked) {
        product.input =
            &(struct input){.path = input_of(plan, 0)->path, .stem = (char[]){"pipeline"}};
        return destination_deliver(&plan->destination, &product, result);
    }
    bool delivered = true;
    for (uint32_t i = 0; i < linked->stage_count; i++) {
        struct input input = {.path = input_of(plan, i)->path, .stem = stem_of(linker, linked, i)};
        shaderd_result part = *result;
        part.data = shaderd_linked_output(linked, i);
        part.size_bytes = linked->stages[i].size_bytes;
        product.input = &input;
        delivered &= destination_deliver(&plan->destination, &product, &part);
        free(input.stem);
    }
    return delivered;
}

static shaderd_status make(struct linker *linker, struct product product)
{
    const struct plan *plan = linker->plan;
    shaderd_request request = plan->common.request;
    request.module = linker->pipeline;
    request.emit = product.emit;
    if (plan->common.entry_count > 1) {
        request.entry_name = NULL;
        request.entry_stage = SHADERD_STAGE_ANY;
    }
    if (product.variant) {
        request.spec_texts = product.variant->specs.items;
        request.spec_text_count = product.variant->specs.count;
    }
    shaderd_result result;
    shaderd_status status = shaderd_compile(linker->client, &request, &result);
    if (!linker->has_reported_log && (!plan->quiet || status != SHADERD_OK))
        report_log(&result);
    linker->has_reported_log = true;
    if (status != SHADERD_OK && status != SHADERD_INVALID_SOURCE)
        report_failure(linker, result.message);
    if (status != SHADERD_OK && product.variant)
        report("that was with %s:%zu", plan->variants_path, product.variant->line);
    if (status != SHADERD_OK || !deliver(linker, product, &result))
        linker->failed++;
    else
        ++*(result.origin == SHADERD_ORIGIN_COMPILED ? &linker->compiled : &linker->cached);
    shaderd_result_release(&result);
    return status;
}

/* Stops at the first request that fails, since the others would mostly say the same. */
static shaderd_status make_all(struct linker *linker)
{
    const struct plan *plan = linker->plan;
    size_t emit_count = plan->common.emit_count,
           count = emit_count * (plan->variants.count ? plan->variants.count : 1);
    shaderd_status status = SHADERD_OK;
    for (size_t i = 0; i < count && status == SHADERD_OK; i++)
        status =
            make(linker, (struct product){.variant = plan->variants.count
                                                         ? &plan->variants.items[i / emit_count]
                                                         : NULL,
                                          .emit = plan->common.emits[i % emit_count]});
    return status;
}

int plan_link(struct plan *plan, shaderd_config *config)
{
    struct linker linker = {.plan = plan, .stage_count = count_stages(plan)};
    linker.client = open_client(config);
    for (size_t i = 0; i < plan->inputs.count; i++)
        depfile_add_prerequisite(&plan->destination.depfile, plan->inputs.items[i].path);
    shaderd_status status = SHADERD_OK;
    if (open_pipeline(&linker))
        status = make_all(&linker);
    else
        linker.failed++;
    if (linker.compiled > 0)
        report_missing_daemon(linker.client, config);
    shaderd_module_close(linker.pipeline);
    shaderd_client_free(linker.client);
    if (status == SHADERD_UNAVAILABLE)
        return EXIT_NO_DAEMON;
    if (linker.failed || !plan->quiet)
        report_counts(linker.compiled, linker.cached, linker.failed);
    return !linker.failed && destination_commit(&plan->destination, plan->quiet) ? EXIT_OK
                                                                                 : EXIT_FAILED;
}
