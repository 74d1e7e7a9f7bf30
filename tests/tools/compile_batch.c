/* Compiles many modules in process with the IR validator on. Prints a line for each that fails,
 * or in which the optimizer gives up on a function. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/compiler.h"
#include "tests/harness/compile_arguments.h"
#include "tests/harness/harness.h"

enum { LIMIT_S = 120 };

struct batch {
    struct compile_arguments arguments;
    struct input_list inputs;
    struct compiler *compiler;
    const char *out_dir;
    bool prepared;
    bool unchecked;
    bool may_give_up;
};

static void report(void *context, size_t index, const char *problem)
{
    const struct batch *batch = context;
    printf("%s\t%s\n", batch->inputs.items[index].path, problem);
}

static shaderd_status compile(const struct batch *batch, struct file module,
                              struct compile_output *out)
{
    const struct options *options = &batch->arguments.options;
    if (!batch->prepared)
        return compiler_run(batch->compiler, module.words, module.size_bytes, options, out);

    struct prepared_module *prepared;
    shaderd_status status =
        compiler_prepare(batch->compiler, module.words, module.size_bytes, options, &prepared, out);
    if (status != SHADERD_OK)
        return status;
    status = compiler_run_prepared(batch->compiler, prepared, options, out);
    prepared_module_free(prepared);
    return status;
}

static void save(const struct batch *batch, const char *name, const struct compile_output *out)
{
    const char *dot = strrchr(basename(name), '.');
    int stem_length = (int)(dot ? (size_t)(dot - name) : strlen(name));
    char *path =
        format_text("%s/%.*s.%s", batch->out_dir, stem_length, name, batch->arguments.extension);
    file_write(path, out->data, out->size_bytes);
    free(path);
}

/* NULL if there is nothing to say. */
static const char *describe_give_ups(const struct give_ups *give_ups)
{
    static const char *const texts[GIVE_UP_REASON_COUNT] = {
        [GIVE_UP_BUDGET] = "the optimizer gave up: budget",
        [GIVE_UP_NESTING] = "the optimizer gave up: nesting",
        [GIVE_UP_INVALID_INPUT] = "the optimizer gave up: invalid input",
        [GIVE_UP_BUG] = "the optimizer gave up: bug",
    };
    for (size_t reason = GIVE_UP_REASON_COUNT; reason-- > 0;)
        if (give_ups->counts[reason])
            return texts[reason];
    return NULL;
}

static bool compile_input(void *context, size_t index)
{
    struct batch *batch = context;
    const struct input *input = &batch->inputs.items[index];
    struct file module = file_read(input->path);
    struct compile_output out;
    bool compiled = compile(batch, module, &out) == SHADERD_OK;
    if (compiled && batch->out_dir)
        save(batch, input->name, &out);
    const char *problem = !compiled            ? out.message
                          : batch->may_give_up ? NULL
                                               : describe_give_ups(&out.give_ups);
    if (problem)
        report(batch, index, problem);
    free(module.words);
    return !problem;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct batch *batch = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &batch->arguments;
    else if (key == 'd')
        batch->out_dir = text;
    else if (key == 'p')
        batch->prepared = true;
    else if (key == 'u')
        batch->unchecked = true;
    else if (key == 'g')
        batch->may_give_up = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

int main(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"out-dir", 'd', "DIR", 0, "Write each result below DIR", 0},
        {"prepared", 'p', NULL, 0, "Compile by way of a prepared module", 0},
        {"unchecked", 'u', NULL, 0, "Leave the IR validator off", 0},
        {"may-give-up", 'g', NULL, 0, "Let the optimizer give up on functions", 0},
        {0},
    };
    static const struct argp_child children[] = {{.argp = &compile_argp}, {0}};
    static const struct argp argp = {
        .options = options, .parser = parse_option, .args_doc = "INPUT...", .children = children};
    static struct batch batch;
    int first;
    argp_parse(&argp, argc, argv, 0, &first, &batch);

    batch.inputs = input_list_create(argv + first, (size_t)(argc - first));
    batch.compiler = compiler_create();
    if (!batch.compiler)
        errx(1, "out of memory");
    compiler_set_validation(batch.compiler, !batch.unchecked);
    size_t failures = isolate(
        &(struct isolated_work){batch.inputs.count, LIMIT_S, &batch, compile_input, report});
    if (failures)
        warnx("%zu of %zu modules failed", failures, batch.inputs.count);
    compiler_free(batch.compiler);
    input_list_free(&batch.inputs);
    return failures != 0;
}
