/* The command lines of `shaderctl compile`, `pack` and `link`. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/cli/c_array.h"
#include "client/cli/plan.h"

enum {
    OPTION_VARIANTS = 0x200,
    OPTION_OUT_DIR,
    OPTION_HEADER,
    OPTION_RELATIVE_TO,
    OPTION_DEPFILE,
    OPTION_PREFETCH
};

static const struct argp_option shared_options[] = {
    {"variants", OPTION_VARIANTS, "FILE", 0, "Make a variant for each line of ID=VALUE pairs", 1},
    {"prefetch", OPTION_PREFETCH, NULL, 0, "Let other clients' urgent requests go first", 1},
    {NULL, 0, NULL, 0, "Where it goes:", 3},
    {"relative-to", OPTION_RELATIVE_TO, "DIR", 0, "Name each input by its path below DIR", 0},
    {"depfile", OPTION_DEPFILE, "FILE", 0,
     "Write a rule for make or Ninja that lists what was read", 0},
    {"quiet", 'q', NULL, 0, "Report nothing but failures", 0},
    {0},
};

static const struct argp_option compile_options[] = {
    {"output", 'o', "FILE", 0, "Write the one result to FILE, or - for standard output", 3},
    {"out-dir", OPTION_OUT_DIR, "DIR", 0, "Write each result below DIR, named as its input", 3},
    {"header", OPTION_HEADER, "NAME", 0, "Write each result as a C array called NAME", 3},
    {0},
};

static const struct argp_option pack_options[] = {
    {"output", 'o', "PACK", 0, "The pack to write", 3},
    {0},
};

static const struct argp_option link_options[] = {
    {"out-dir", OPTION_OUT_DIR, "DIR", 0, "Write each stage below DIR, named as its input", 3},
    {"header", OPTION_HEADER, "NAME", 0, "Write each result as a C array, named from NAME", 3},
    {0},
};

struct arguments {
    shaderd_config *config;
    bool links;
    struct plan plan;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    struct plan *plan = &arguments->plan;
    struct destination *destination = &plan->destination;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &plan->common;
        state->child_inputs[1] = &plan->sources;
        state->child_inputs[2] = arguments->config;
        break;
    case OPTION_VARIANTS:
        if (plan->variants_path)
            usage_error("--variants is given more than once; put all the variants in one file");
        plan->variants_path = nonempty(argument, "--variants");
        break;
    case 'o':
        destination->output_path = nonempty(argument, "-o");
        break;
    case OPTION_OUT_DIR:
        destination->out_dir = nonempty(argument, "--out-dir");
        break;
    case OPTION_HEADER:
        if (!is_c_identifier(argument))
            usage_error("--header takes the array's name in C, which \"%s\" cannot be", argument);
        destination->array_name = argument;
        break;
    case OPTION_RELATIVE_TO:
        plan->inputs.base = nonempty(argument, "--relative-to");
        break;
    case OPTION_DEPFILE:
        destination->depfile.path = nonempty(argument, "--depfile");
        break;
    case 'q':
        plan->quiet = true;
        break;
    case OPTION_PREFETCH:
        plan->common.request.priority = SHADERD_PRIORITY_PREFETCH;
        break;
    case ARGP_KEY_ARG: /* argp passes these after every option. */
        plan->inputs.takes_sources = plan->sources.from_folders;
        if (arguments->links)
            plan_add_stage(plan, argument);
        else
            input_list_add(&plan->inputs, argument, destination->out_dir);
        break;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name a file, a folder, or - for standard input");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static void parse_plan(struct arguments *arguments, const struct argp_option *own_options,
                       size_t own_bytes, const char *doc, int argc, char **argv)
{
    struct argp_option options[COUNT_OF(shared_options) + COUNT_OF(compile_options)];
    memcpy(mempcpy(options, shared_options, sizeof shared_options - sizeof *options), own_options,
           own_bytes);
    const struct argp_child children[] = {
        {.argp = &request_parser}, {.argp = &source_parser}, connection_options[0], {0}};
    const struct argp parser = {options, parse_option, arguments->links ? "STAGE..." : "INPUT...",
                                doc,     children,     NULL,
                                NULL};

    struct plan *plan = &arguments->plan;
    plan->common.takes_several_emits = true;
    if (argp_parse(&parser, argc, argv, 0, NULL, arguments) != 0)
        exit(EXIT_USAGE);
    if (plan->common.emit_count == 0)
        plan->common.emits[plan->common.emit_count++] = plan->common.request.emit;
    if (plan->variants_path) {
        variant_list_read(&plan->variants, plan->variants_path, &plan->common.specs);
        depfile_add_prerequisite(&plan->destination.depfile, plan->variants_path);
    }
}

static int run_and_finish(struct arguments *arguments)
{
    struct plan *plan = &arguments->plan;
    int status = (arguments->links ? plan_link : plan_run)(plan, arguments->config);
    for (size_t i = 0; plan->own_specs && i < plan->inputs.count; i++)
        spec_list_finish(&plan->own_specs[i]);
    free(plan->own_specs);
    destination_finish(&plan->destination);
    variant_list_finish(&plan->variants);
    input_list_finish(&plan->inputs);
    source_arguments_finish(&plan->sources);
    request_arguments_finish(&plan->common);
    return status;
}

static void choose_destination(struct plan *plan)
{
    struct destination *destination = &plan->destination;
    bool several =
        plan->inputs.count > 1 || plan->variants.count > 1 || plan->common.emit_count > 1;
    bool is_file = destination->output_path && strcmp(destination->output_path, "-") != 0;
    if (destination->out_dir && destination->output_path)
        usage_error("give either -o or --out-dir");
    if (plan->common.emit_count > 1 && !destination->out_dir)
        usage_error("--emit is given more than once; give --out-dir for several outputs");
    if (destination->output_path && several)
        usage_error("-o takes one result; give --out-dir for several");
    if (destination->depfile.path && !destination->out_dir && !is_file)
        usage_error("--depfile needs files to name: give -o FILE or --out-dir");
    destination->names_each_array =
        several || (!destination->output_path && (plan->inputs.has_folder || plan->variants.count));
    if (destination->out_dir)
        input_list_reject_clashes(&plan->inputs);
    if (destination->out_dir || destination->output_path)
        return;

    if (destination->array_name && several)
        usage_error("--header writes a file for each result; give --out-dir for several");
    else if (destination->array_name || emit_is_text(plan->common.emits[0]))
        destination->output_path = "-";
    else if (several || plan->inputs.has_folder)
        return;
    else if (!isatty(STDOUT_FILENO))
        destination->output_path = "-";
    else if (!plan->quiet)
        report("the result is binary, so it is only cached; give -o FILE, or --emit text");
}

int command_compile(int argc, char **argv, shaderd_config *config)
{
    struct arguments arguments = {.config = config};
    parse_plan(&arguments, compile_options, sizeof compile_options,
               "Compile SPIR-V or GLSL. An INPUT is a file, a folder, or - for standard input.\v"
               "Without -o or --out-dir, text goes to standard output, and so does a single binary "
               "result unless that is a terminal. Other results only fill the cache.",
               argc, argv);
    choose_destination(&arguments.plan);
    return run_and_finish(&arguments);
}

int command_pack(int argc, char **argv, shaderd_config *config)
{
    struct arguments arguments = {.config = config, .plan.common.request.emit = SHADERD_EMIT_SPIRV};
    struct plan *plan = &arguments.plan;
    parse_plan(&arguments, pack_options, sizeof pack_options,
               "Put shaders into one small file, from which a game reads them by name.\v"
               "The pack holds what `compile --out-dir` would write, but --emit is spirv by "
               "default, and SPIR-V that no option changes is stored byte for byte. If an input "
               "fails, no pack is written.",
               argc, argv);
    if (!plan->destination.output_path)
        usage_error("give -o PACK, the file to write");
    shaderd_emit *emits = plan->common.emits;
    for (size_t i = 1; i < plan->common.emit_count; i++) {
        if (emits[i] ==
            SHADERD_EMIT_SPIRV) { /* Only an input's first output can be a copy of it. */
            emits[i] = emits[0];
            emits[0] = SHADERD_EMIT_SPIRV;
        }
    }
    input_list_reject_clashes(&plan->inputs);
    plan->destination.pack = checked(pack_writer_create());
    return run_and_finish(&arguments);
}

int command_link(int argc, char **argv, shaderd_config *config)
{
    struct arguments arguments = {
        .config = config, .links = true, .plan.common.request.emit = SHADERD_EMIT_SPIRV};
    struct plan *plan = &arguments.plan;
    parse_plan(
        &arguments, link_options, sizeof link_options,
        "Optimize the stages of one pipeline together. A STAGE is a file of SPIR-V or GLSL, "
        "perhaps followed by values of its own: sky.frag:STEPS=8,1=true.\v"
        "--emit is spirv by default. Reflection is of the whole pipeline, and is named "
        "`pipeline`; as JSON it needs no --out-dir. Repeat --entry to name one for each STAGE, "
        "or several of a single one.",
        argc, argv);
    struct destination *destination = &plan->destination;
    if (!destination->out_dir &&
        (plan->common.emit_count > 1 || plan->common.emits[0] != SHADERD_EMIT_REFLECT_JSON ||
         plan->variants.count > 1 || destination->depfile.path))
        usage_error("give --out-dir DIR, the folder for the linked stages");
    destination->output_path = destination->out_dir ? NULL : "-";
    destination->names_each_array = true;
    plan->common.request.flags |= SHADERD_OPTIMIZE;
    return run_and_finish(&arguments);
}
