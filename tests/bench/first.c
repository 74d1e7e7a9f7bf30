/* Times a new process's first request for each module, through libshaderd.so with its default
 * settings, one at a time and reading each result. Prints a line a file: path, nanoseconds and the
 * result's shaderd_origin. The first line includes making the client and reaching the daemon.
 *
 *   first [--unmapped] [compile options] INPUT... */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "shaderd.h"
#include "tests/harness/compile_arguments.h"
#include "tests/harness/harness.h"

struct arguments {
    shaderd_config config;
    struct compile_arguments compile;
};

struct sample {
    struct file module;
    uint64_t ns;
    shaderd_origin origin;
};

static error_t take_option(int key, char *value, struct argp_state *state)
{
    (void)value;
    struct arguments *arguments = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &arguments->compile;
    else if (key == 'u')
        arguments->config.flags |= SHADERD_NO_MAPPING;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

int main(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"unmapped", 'u', NULL, 0, "Send every request to the daemon", 0}, {0}};
    const struct argp_child children[] = {{.argp = &compile_argp}, {0}};
    const struct argp parser = {options, take_option, "INPUT...", .children = children};
    static struct arguments arguments;
    int first;
    argp_parse(&parser, argc, argv, 0, &first, &arguments);
    struct input_list inputs = input_list_create(argv + first, (size_t)(argc - first));
    struct sample *samples = allocate(inputs.count, sizeof *samples);
    for (size_t i = 0; i < inputs.count; i++)
        samples[i].module = file_read(inputs.items[i].path);

    shaderd_client *client = NULL;
    shaderd_request request = arguments.compile.parsed.request;
    for (size_t i = 0; i < inputs.count; i++) {
        request.code = samples[i].module.words;
        request.size_bytes = samples[i].module.size_bytes;
        shaderd_result result;
        uint64_t start_ns = clock_now_ns();
        if (!client && shaderd_client_create(&arguments.config, &client) != SHADERD_OK)
            errx(1, "%s", shaderd_last_error());
        if (shaderd_compile(client, &request, &result) != SHADERD_OK)
            errx(1, "%s: %s", inputs.items[i].path, result.message);
        read_every_byte(result.data, result.size_bytes);
        shaderd_result_release(&result);
        samples[i].ns = clock_now_ns() - start_ns;
        samples[i].origin = result.origin;
    }
    if (shaderd_client_status(client) != SHADERD_OK)
        errx(1, "%s", shaderd_last_error());
    shaderd_client_free(client);

    for (size_t i = 0; i < inputs.count; i++) {
        printf("%s\t%" PRIu64 "\t%d\n", inputs.items[i].path, samples[i].ns, samples[i].origin);
        free(samples[i].module.words);
    }
    free(samples);
    input_list_free(&inputs);
    return 0;
}
