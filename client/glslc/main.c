/* Compiles a window of files at a time, in parallel, and then reports on them in their order. */
#include <stdio.h>
#include <stdlib.h>

#include "base/standard_output.h"
#include "client/glslc/command.h"

#define WINDOW_FILES 64
#define SPIRV_BOUND_WORD 3

/* A wide parallel build may queue for long, and the front end has a limit of its own. */
#define TIMEOUT_MS (10u * 60 * 1000)

struct session {
    const struct command *command;
    shaderd_client *client;
    unsigned warning_count, error_count;
    bool has_failed, has_bad_options;
};

struct item {
    const struct input *input;
    struct contents text;
    int read_error;
    char *problem; /* Why its includes could not be gathered, or NULL. */
    shaderd_module *module;
};

static const char *display_name(const struct input *input)
{
    return strcmp(input->path, "-") == 0 ? "<stdin>" : input->path;
}

static bool is_assembly(const struct input *input)
{
    return !input->forced_stage && strcmp(extension_of(input->path), "spvasm") == 0;
}

static Shaderd__SourceSettings settings_for(const struct command *command,
                                            const struct input *input)
{
    Shaderd__SourceSettings settings = SHADERD__SOURCE_SETTINGS__INIT;
    if (is_assembly(input)) { /* glslc gives the assembler none of its options. */
        settings.job = SHADERD__SOURCE_JOB__JOB_ASSEMBLE;
        return settings;
    }
    settings = command->settings;
    if (command->product == PRODUCT_PREPROCESSED)
        settings.job = SHADERD__SOURCE_JOB__JOB_PREPROCESS;
    settings.pragma_wins = !input->forced_stage;
    settings.stage = input->forced_stage ? input->forced_stage
                                         : source_stage_of_extension(extension_of(input->path));
    settings.hlsl = input->is_hlsl;
    settings.preserve_bindings = input->is_hlsl && command->preserves_bindings;
    if (strcmp(input->entry_point, "main") != 0)
        settings.entry_point = (char *)input->entry_point;
    return settings;
}

/* What glslc's -O removes besides dead code. */
static uint32_t flags_for(const struct command *command, const struct input *input)
{
    if (!command->optimization || command->product == PRODUCT_PREPROCESSED || is_assembly(input))
        return 0;
    return command->optimization | SHADERD_DROP_UNUSED | SHADERD_DROP_UNUSED_SPECS |
           (command->preserves_bindings ? SHADERD_KEEP_BINDINGS : 0) |
           (command->settings.debug_info ? 0 : SHADERD_STRIP);
}

static void open_module(struct session *session, struct item *item,
                        const Shaderd__SourceSettings *settings)
{
    const struct command *command = session->command;
    shaderd_source source = {.path = display_name(item->input),
                             .text = item->text.bytes,
                             .size_bytes = item->text.size_bytes,
                             .include_folders = command->include_folders,
                             .include_folder_count = command->include_folder_count};
    shaderd_module_close(item->module);
    item->module = NULL;
    if (source_open(session->client, &source, settings, &item->module) != SHADERD_OK)
        item->problem = format_string("%s", shaderd_last_error());
}

static struct item item_open(struct session *session, const struct input *input)
{
    struct item item = {.input = input};
    if ((item.read_error = read_file(input->path, SHADERD_MAX_SOURCE_BYTES, &item.text)))
        return (struct item){.input = input, .read_error = item.read_error};
    Shaderd__SourceSettings settings = settings_for(session->command, input);
    if (!is_assembly(input) || session->command->product == PRODUCT_BINARY)
        open_module(session, &item, &settings);
    return item;
}

/* A shaderc that is newer than shaderd emits instructions that our compiler refuses. Its own
 * optimizer knows them, so the build goes on at glslc's pace for that shader. */
static void optimize_with_spirv_tools(struct session *session, struct item *item,
                                      shaderd_result *result)
{
    const struct command *command = session->command;
    Shaderd__SourceSettings settings = settings_for(command, item->input);
    settings.preserve_bindings = command->preserves_bindings;
    settings.spirv_tools_optimization = command->optimization & SHADERD_OPTIMIZE_SIZE
                                            ? SHADERD__SOURCE_SETTINGS__OPTIMIZATION__SIZE
                                            : SHADERD__SOURCE_SETTINGS__OPTIMIZATION__SPEED;
    open_module(session, item, &settings);
    if (!item->module)
        return;
    shaderd_result_release(result);
    shaderd_compile(session->client,
                    &(shaderd_request){.module = item->module, .emit = SHADERD_EMIT_SPIRV}, result);
}

static void print_missing_stage(const struct input *input)
{
    const char *extension = extension_of(input->path);
    if (strcmp(extension, "glsl") == 0 || strcmp(extension, "hlsl") == 0)
        print_error("'%s': .%s file encountered but no -fshader-stage specified ahead", input->path,
                    extension);
    else if (strcmp(input->path, "-") == 0)
        print_error("'-': -fshader-stage required when input is from standard input \"-\"");
    else
        print_error("'%s': file not recognized: File format not recognized", input->path);
}

static bool deliver_assembly(struct session *session, const struct input *input,
                             const shaderd_result *result)
{
    shaderd_result text;
    bool delivered = false;
    if (run_job(session->client, SHADERD__SOURCE_JOB__JOB_DISASSEMBLE, result->data,
                result->size_bytes, &text))
        delivered = outputs_deliver(session->command, input, result, &text);
    shaderd_result_release(&text);
    return delivered;
}

static bool deliver(struct session *session, const struct input *input,
                    const shaderd_result *result)
{
    const struct command *command = session->command;
    const Shaderd__SourceReport *report = source_result_report(result);
    if (result->status == SHADERD_INVALID_OPTIONS) {
        print_error("%s", result->message);
        session->has_bad_options = true;
        return false;
    }
    if (!report) {
        print_error("'%s': %s", display_name(input), result->message);
        return false;
    }
    session->warning_count += report->warning_count;
    session->error_count += report->error_count;
    if (report->outcome == SHADERD__SOURCE_REPORT__OUTCOME__NO_STAGE) {
        print_missing_stage(input);
        return false;
    }
    if (result->status == SHADERD_OK && flags_for(command, input) &&
        ((const uint32_t *)result->data)[SPIRV_BOUND_WORD] > command->max_id_bound) {
        print_error("'%s': ID overflow: the optimized module needs more ids than -fmax-id-bound=%u",
                    display_name(input), command->max_id_bound);
        return false;
    }
    if (result->status == SHADERD_OK && command->product == PRODUCT_ASSEMBLY)
        return deliver_assembly(session, input, result);
    return outputs_deliver(command, input, result, result);
}

/* `result` is NULL for an item with no module. */
static bool item_report(struct session *session, const struct item *item,
                        const shaderd_result *result)
{
    if (item->read_error)
        print_unreadable(item->input->path, item->read_error);
    else if (item->problem)
        print_error("%s", item->problem);
    else
        return !result || deliver(session, item->input, result);
    return false;
}

static void compile_window(struct session *session, const struct input *inputs, size_t count)
{
    struct item items[WINDOW_FILES];
    shaderd_request requests[WINDOW_FILES];
    shaderd_result results[WINDOW_FILES];
    size_t request_count = 0;
    for (size_t i = 0; i < count; i++) {
        items[i] = item_open(session, &inputs[i]);
        if (items[i].module)
            requests[request_count++] =
                (shaderd_request){.module = items[i].module,
                                  .emit = SHADERD_EMIT_SPIRV,
                                  .flags = flags_for(session->command, &inputs[i])};
    }
    shaderd_compile_batch(session->client, requests, request_count, results);

    shaderd_result *next = results;
    for (size_t i = 0; i < count; i++) {
        shaderd_result *result = items[i].module ? next++ : NULL;
        if (result && result->status == SHADERD_INVALID_MODULE &&
            flags_for(session->command, &inputs[i]))
            optimize_with_spirv_tools(session, &items[i], result);
        if (!session->has_bad_options && !item_report(session, &items[i], result))
            session->has_failed = true;
        shaderd_result_release(result);
        shaderd_module_close(items[i].module);
        free(items[i].problem);
        free(items[i].text.bytes);
    }
}

int main(int argc, char **argv)
{
    check_standard_output_at_exit();
    static struct command command;
    command_parse(&command, argc, argv);

    struct session session = {.command = &command};
    if (shaderd_client_create(&(shaderd_config){.timeout_ms = TIMEOUT_MS}, &session.client) !=
        SHADERD_OK)
        exit_with_error("%s", shaderd_last_error());
    for (size_t done = 0; done < command.input_count && !session.has_bad_options;) {
        size_t left = command.input_count - done, count = left < WINDOW_FILES ? left : WINDOW_FILES;
        compile_window(&session, command.inputs + done, count);
        done += count;
    }
    shaderd_client_free(session.client);
    print_totals(session.warning_count, session.error_count);
    return session.has_failed ? EXIT_FAILED : EXIT_OK;
}
