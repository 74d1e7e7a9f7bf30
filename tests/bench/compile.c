/* Times the compiler in process, on one thread, keeping nothing between runs but its arena's
 * memory. Prints a line a file: path, input bytes, best nanoseconds, output bytes. */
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

static bool time_file(const struct benchmark *benchmark, struct compiler *compiler,
                      const char *path)
{
    struct file module = file_read(path);
    struct compile_output out;
    shaderd_status status;
    uint64_t best_ns = UINT64_MAX;
    unsigned long run = 0;
    do {
        uint64_t start_ns = benchmark->clock_ns();
        status = compiler_run(compiler, module.words, module.size_bytes,
                              &benchmark->arguments.options, &out);
        uint64_t took_ns = benchmark->clock_ns() - start_ns;
        best_ns = took_ns < best_ns ? took_ns : best_ns;
    } while (status == SHADERD_OK && ++run < benchmark->runs);
    free(module.words);

    if (status != SHADERD_OK) {
        warnx("%s: %s", path, out.message);
        printf("%s\tfailed\n", path);
        return false;
    }
    printf("%s\t%zu\t%" PRIu64 "\t%zu", path, module.size_bytes, best_ns, out.size_bytes);
    if (benchmark->show_instructions)
        printf("\t%zu", spirv_function_instructions(out.data, out.size_bytes / 4));
    if (benchmark->show_memory)
        printf("\t%zu", compiler_peak_bytes(compiler));
    putchar('\n');
    return true;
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

    struct compiler *compiler = compiler_create();
    if (!compiler)
        errx(1, "out of memory");
    struct input_list inputs = input_list_create(argv + first, (size_t)(argc - first));
    bool all_compiled = true;
    for (size_t i = 0; i < inputs.count; i++)
        all_compiled &= time_file(&benchmark, compiler, inputs.items[i].path);
    input_list_free(&inputs);
    compiler_free(compiler);
    return !all_compiled;
}
