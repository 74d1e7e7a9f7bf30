/* The command line of `shaderctl compile`. */
#include "client/cli/compile.h"

#include <string.h>
#include <unistd.h>

#include "client/cli/keywords.h"

enum {
    OPTION_EMIT = 0x200,
    OPTION_ENTRY,
    OPTION_SPEC,
    OPTION_FREEZE_SPECS,
    OPTION_VARIANTS,
    OPTION_STRIP,
    OPTION_LOWER,
    OPTION_DISABLE_PASS,
    OPTION_OUT_DIR,
    OPTION_PREFETCH,
};

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "What to make:", 1},
    {"emit", OPTION_EMIT, "KIND", 0, "ir (the default), text, dot, spirv or reflect", 0},
    {"optimize", 'O', NULL, 0, "Optimize", 0},
    {"disable-pass", OPTION_DISABLE_PASS, "NAME,...", 0, "Leave these passes out of -O", 0},
    {"entry", OPTION_ENTRY, "NAME[:STAGE]", 0, "Keep one entry point and what it reaches", 0},
    {"strip", OPTION_STRIP, NULL, 0, "Drop what only debuggers need", 0},
    {"lower", OPTION_LOWER, "WHAT,...", 0, "Lower any of switch, continue and phis", 0},
    {NULL, 0, NULL, 0, "Specialization:", 2},
    {"spec", OPTION_SPEC, "ID_OR_NAME=VALUE", 0,
     "Set a constant: true, -3, 0.5, or 0x and its bits", 0},
    {"freeze-specs", OPTION_FREEZE_SPECS, NULL, 0, "Fix the other constants at their defaults", 0},
    {"variants", OPTION_VARIANTS, "FILE", 0, "Make a variant for each line of ID=VALUE pairs", 0},
    {NULL, 0, NULL, 0, "Where it goes:", 3},
    {"output", 'o', "FILE", 0, "Write the one result to FILE, or - for standard output", 0},
    {"out-dir", OPTION_OUT_DIR, "DIR", 0, "Write each result below DIR, named as its input", 0},
    {"quiet", 'q', NULL, 0, "Report nothing but failures", 0},
    {"prefetch", OPTION_PREFETCH, NULL, 0, "Let other clients' urgent requests go first", 1},
    {0},
};

static const struct {
    const char *extension;
    bool is_text;
} outputs[] = {
    [SHADERD_EMIT_IR] = {"ir", false},
    [SHADERD_EMIT_TEXT] = {"txt", true},
    [SHADERD_EMIT_DOT] = {"dot", true},
    [SHADERD_EMIT_SPIRV] = {"spv", false},
    [SHADERD_EMIT_REFLECT_JSON] = {"json", true},
};

struct arguments {
    shaderd_config *config;
    struct plan plan;
    struct spec_list specs;
};

/* Rust-GPU's entry points have names like sky::main, so a double colon starts no stage. */
static void parse_entry(shaderd_request *request, char *text)
{
    char *colon = strrchr(text, ':');
    request->entry_stage = SHADERD_STAGE_ANY;
    if (colon && (colon == text || colon[-1] != ':')) {
        request->entry_stage = parse_stage(colon + 1);
        *colon = '\0';
    }
    if (!*text)
        usage_error("--entry needs the entry point's name");
    request->entry_name = text;
}

static const char *nonempty(const char *argument, const char *option)
{
    if (!*argument)
        usage_error("%s is empty", option);
    return argument;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    struct plan *plan = &arguments->plan;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = arguments->config;
        break;
    case OPTION_EMIT:
        plan->request.emit = parse_emit(argument);
        break;
    case 'O':
        plan->request.flags |= SHADERD_OPTIMIZE;
        break;
    case OPTION_DISABLE_PASS:
        plan->request.disabled_passes |= parse_passes(argument);
        break;
    case OPTION_ENTRY:
        parse_entry(&plan->request, argument);
        break;
    case OPTION_STRIP:
        plan->request.flags |= SHADERD_STRIP;
        break;
    case OPTION_LOWER:
        plan->request.flags |= parse_lowerings(argument);
        break;
    case OPTION_SPEC:
        spec_list_parse(&arguments->specs, nonempty(argument, "--spec"), "--spec");
        break;
    case OPTION_FREEZE_SPECS:
        plan->request.flags |= SHADERD_FREEZE_SPECS;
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
        plan->request.priority = SHADERD_PRIORITY_PREFETCH;
        break;
    case ARGP_KEY_ARG: /* argp passes these after every option. */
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

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "INPUT...",
    .doc = "Compile SPIR-V. An INPUT is a file, a folder, or - for standard input.\v"
           "Without -o or --out-dir, text goes to standard output, and so does a single binary "
           "result unless that is a terminal. Other results only fill the cache.\n\n" PASSES_HELP,
    .children = connection_options,
};

static void choose_destination(struct plan *plan)
{
    bool several = plan->inputs.count > 1 || plan->variants.count > 1;
    plan->extension = outputs[plan->request.emit].extension;
    if (plan->out_dir && plan->output_path)
        usage_error("give either -o or --out-dir");
    if (plan->output_path && several)
        usage_error("-o takes one result; give --out-dir for several");
    if (plan->out_dir)
        input_list_reject_clashes(&plan->inputs);
    if (plan->out_dir || plan->output_path)
        return;

    if (outputs[plan->request.emit].is_text)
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
    if (argp_parse(&parser, argc, argv, 0, NULL, &arguments) != 0)
        return EXIT_USAGE;
    plan->request.spec_texts = arguments.specs.items;
    plan->request.spec_text_count = arguments.specs.count;
    if (plan->variants_path)
        variant_list_read(&plan->variants, plan->variants_path, &arguments.specs);
    choose_destination(plan);

    int status = plan_run(plan, config);

    variant_list_finish(&plan->variants);
    input_list_finish(&plan->inputs);
    spec_list_finish(&arguments.specs);
    return status;
}
