/* The command line of `shaderctl compile`. */
#include "client/cli/compile.h"

#include <string.h>
#include <unistd.h>

#include "client/cli/request_arguments.h"

enum { OPTION_VARIANTS = 0x200, OPTION_OUT_DIR, OPTION_PREFETCH };

static const struct argp_option options[] = {
    {"variants", OPTION_VARIANTS, "FILE", 0, "Make a variant for each line of ID=VALUE pairs", 2},
    {NULL, 0, NULL, 0, "Where it goes:", 3},
    {"output", 'o', "FILE", 0, "Write the one result to FILE, or - for standard output", 0},
    {"out-dir", OPTION_OUT_DIR, "DIR", 0, "Write each result below DIR, named as its input", 0},
    {"quiet", 'q', NULL, 0, "Report nothing but failures", 0},
    {"prefetch", OPTION_PREFETCH, NULL, 0, "Let other clients' urgent requests go first", 1},
    {0},
};

struct arguments {
    shaderd_config *config;
    struct plan plan;
    struct request_arguments request;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    struct plan *plan = &arguments->plan;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &arguments->request;
        state->child_inputs[1] = &plan->sources;
        state->child_inputs[2] = arguments->config;
        break;
    case OPTION_VARIANTS:
        plan->variants_path = nonempty(argument, "--variants");
        break;
    case 'o':
        plan->output_path = nonempty(argument, "-o");
        break;
    case OPTION_OUT_DIR:
        plan->out_dir = nonempty(argument, "--out-dir");
        break;
    case 'q':
        plan->quiet = true;
        break;
    case OPTION_PREFETCH:
        arguments->request.request.priority = SHADERD_PRIORITY_PREFETCH;
        break;
    case ARGP_KEY_ARG: /* argp passes these after every option. */
        plan->inputs.takes_sources = plan->sources.from_folders;
        input_list_add(&plan->inputs, argument, plan->out_dir);
        break;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name a file, a folder, or - for standard input");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp own_parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "INPUT...",
    .doc = "Compile SPIR-V or GLSL. An INPUT is a file, a folder, or - for standard input.\v"
           "Without -o or --out-dir, text goes to standard output, and so does a single binary "
           "result unless that is a terminal. Other results only fill the cache.",
};

static void choose_destination(struct plan *plan)
{
    bool several = plan->inputs.count > 1 || plan->variants.count > 1;
    plan->extension = emit_extension(plan->request.emit);
    if (plan->out_dir && plan->output_path)
        usage_error("give either -o or --out-dir");
    if (plan->output_path && several)
        usage_error("-o takes one result; give --out-dir for several");
    if (plan->out_dir)
        input_list_reject_clashes(&plan->inputs);
    if (plan->out_dir || plan->output_path)
        return;

    if (emit_is_text(plan->request.emit))
        plan->output_path = "-";
    else if (several || plan->inputs.has_folder)
        return;
    else if (!isatty(STDOUT_FILENO))
        plan->output_path = "-";
    else if (!plan->quiet)
        report("the result is binary, so it is only cached; give -o FILE, or --emit text");
}

int command_compile(int argc, char **argv, shaderd_config *config)
{
    struct arguments arguments = {.config = config};
    struct plan *plan = &arguments.plan;
    const struct argp_child children[] = {
        {.argp = &request_parser}, {.argp = &source_parser}, connection_options[0], {0}};
    struct argp parser = own_parser;
    parser.children = children;
    if (argp_parse(&parser, argc, argv, 0, NULL, &arguments) != 0)
        return EXIT_USAGE;
    plan->request = arguments.request.request;
    if (plan->variants_path)
        variant_list_read(&plan->variants, plan->variants_path, &arguments.request.specs);
    choose_destination(plan);

    int status = plan_run(plan, config);

    variant_list_finish(&plan->variants);
    input_list_finish(&plan->inputs);
    source_arguments_finish(&plan->sources);
    spec_list_finish(&arguments.request.specs);
    return status;
}
