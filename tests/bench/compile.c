/* Times shaderd_compiler_compile() on one thread, with releasing its result. Nothing is kept
 * between runs but working memory. Prints a line a file: path, input bytes, best nanoseconds,
 * output bytes. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "compiler/compiler.h"
#include "tests/harness/compile_arguments.h"
#include "tests/harness/harness.h"

struct benchmark {
    struct compile_arguments arguments;
    unsigned long runs;
    uint64_t (*clock_ns)(void);
    bool show_instructions;
    bool show_memory;
};

static size_t peak_bytes(struct file module, const struct options *options)
{
    struct compile_output out;
    struct compiler *compiler = compiler_create();
    if (!compiler ||
        compiler_run(compiler, module.words, module.size_bytes, options, &out) != SHADERD_OK)
        errx(1, "the compile did not repeat");
    size_t size_bytes = compiler_peak_bytes(compiler);
    compiler_free(compiler);
    return size_bytes;
}

static bool time_file(const struct benchmark *benchmark, shaderd_compiler *compiler,
                      const char *path)
{
    struct file module = file_read(path);
    shaderd_request request = benchmark->arguments.parsed.request;
    request.code = module.words;
    request.size_bytes = module.size_bytes;
    shaderd_result result = {0};
    uint64_t best_ns = UINT64_MAX;
    unsigned long run = 0;
    do {
        uint64_t start_ns = benchmark->clock_ns();
        shaderd_result_release(&result);
        shaderd_compiler_compile(compiler, &request, &result);
        uint64_t took_ns = benchmark->clock_ns() - start_ns;
        best_ns = took_ns < best_ns ? took_ns : best_ns;
    } while (result.status == SHADERD_OK && ++run < benchmark->runs);

    if (result.status == SHADERD_OK) {
        printf("%s\t%zu\t%" PRIu64 "\t%zu", path, module.size_bytes, best_ns, result.size_bytes);
        if (benchmark->show_instructions)
            printf("\t%zu", spirv_function_instructions(result.data, result.size_bytes / 4));
        if (benchmark->show_memory)
            printf("\t%zu", peak_bytes(module, &benchmark->arguments.options));
        putchar('\n');
    } else {
        warnx("%s: %s", path, result.message);
        printf("%s\tfailed\n", path);
    }
    shaderd_result_release(&result);
    free(module.words);
    return result.status == SHADERD_OK;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct benchmark *benchmark = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &benchmark->arguments;
    else if (key == 'r')
        benchmark->runs = strtoul(text, NULL, 10);
    else if (key == 'p')
        benchmark->clock_ns = clock_processor_ns;
    else if (key == 'i')
        benchmark->show_instructions = true;
    else if (key == 'm')
        benchmark->show_memory = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

int main(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"runs", 'r', "N", 0, "Take the best of N runs (default 7)", 0},
        {"processor-time", 'p', NULL, 0, "Count only the time that the thread runs", 0},
        {"instructions", 'i', NULL, 0, "Add a column: SPIR-V instructions inside functions", 0},
        {"memory", 'm', NULL, 0, "Add a column: the most working memory, in bytes", 0},
        {0},
    };
    static const struct argp_child children[] = {{.argp = &compile_argp}, {0}};
    static const struct argp argp = {
        .options = options, .parser = parse_option, .args_doc = "INPUT...", .children = children};
    static struct benchmark benchmark = {.runs = 7, .clock_ns = clock_now_ns};
    int first;
    argp_parse(&argp, argc, argv, 0, &first, &benchmark);
    if (benchmark.show_instructions && benchmark.arguments.options.emit != SHADERD_EMIT_SPIRV)
        errx(2, "--instructions needs --emit spirv");
    if (benchmark.arguments.options.rebind_count)
        errx(2, "--rebind needs a module handle, which this program does not time");

    shaderd_compiler *compiler;
    if (shaderd_compiler_create(NULL, &compiler) != SHADERD_OK)
        errx(1, "%s", shaderd_last_error());
    struct input_list inputs = input_list_create(argv + first, (size_t)(argc - first));
    bool all_compiled = true;
    for (size_t i = 0; i < inputs.count; i++)
        all_compiled &= time_file(&benchmark, compiler, inputs.items[i].path);
    input_list_free(&inputs);
    shaderd_compiler_free(compiler);
    return !all_compiled;
}
