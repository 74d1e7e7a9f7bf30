/* The options that say what to compile and where it goes. glslc's grammar is not getopt's: values
 * are joined or separate by option, and some options apply to the files after them. */
#include <stdlib.h>

#include "client/glslc/command.h"

struct parser {
    struct command *command;
    struct cursor cursor;
    struct input next; /* What the next file gets. */
    bool language_is_forced, has_standard_input;
    bool lacks_value; /* glslc reads on after that, and fails at the end. */
};

const char *extension_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot ? dot + 1 : "";
}

static void add_input(struct parser *parser, const char *path)
{
    if (strcmp(path, "-") == 0) {
        if (parser->has_standard_input)
            exit_with_error(
                "specifying standard input \"-\" as input more than once is not allowed.");
        parser->has_standard_input = true;
    }
    struct input input = parser->next;
    input.path = path;
    if (!parser->language_is_forced)
        input.is_hlsl = strcmp(extension_of(path), "hlsl") == 0;
    struct command *command = parser->command;
    command->inputs = grow(command->inputs, command->input_count, sizeof input);
    command->inputs[command->input_count++] = input;
}

static const char *take_value(struct parser *parser, const char *option)
{
    const char *value = option_value(&parser->cursor, option);
    if (!value) {
        print_error("argument to '%s' is missing (expected 1 value)", option);
        parser->lacks_value = true;
    }
    return value;
}

static void set_language(struct parser *parser, const char *language)
{
    if (!language)
        return;
    parser->language_is_forced = true;
    parser->next.is_hlsl = strcmp(language, "hlsl") == 0;
    if (!parser->next.is_hlsl && strcmp(language, "glsl") != 0)
        exit_with_error("language not recognized: '%s'", language);
}

static void add_include_folder(struct command *command, const char *folder)
{
    if (!folder)
        return;
    command->include_folders =
        grow(command->include_folders, command->include_folder_count, sizeof folder);
    command->include_folders[command->include_folder_count++] = folder;
}

static bool parse_input_option(struct parser *parser, const char *argument)
{
    const char *value;
    if ((value = after_prefix(argument, "-fshader-stage="))) {
        if (!(parser->next.forced_stage = parse_stage(value)))
            exit_with_error("stage not recognized: '%s'", value);
    } else if ((value = after_prefix(argument, "-fentry-point="))) {
        parser->next.entry_point = value;
    } else if (after_prefix(argument, "-x")) {
        set_language(parser, take_value(parser, "-x"));
    } else if (after_prefix(argument, "-I")) {
        add_include_folder(parser->command, take_value(parser, "-I"));
    } else {
        return false;
    }
    return true;
}

static bool parse_optimizer_option(struct command *command, const char *argument)
{
    const char *value;
    if (strcmp(argument, "-O") == 0) {
        command->optimization = SHADERD_OPTIMIZE;
    } else if (strcmp(argument, "-Os") == 0) {
        command->optimization = SHADERD_OPTIMIZE | SHADERD_OPTIMIZE_SIZE;
    } else if (strcmp(argument, "-O0") == 0) {
        command->optimization = 0;
    } else if ((value = after_prefix(argument, "-O"))) {
        exit_with_error("invalid value '%s' in '%s'", value, argument);
    } else if (strcmp(argument, "-fpreserve-bindings") == 0) {
        command->preserves_bindings = true;
    } else if ((value = after_prefix(argument, "-fmax-id-bound="))) {
        if (!parse_number(value, &command->max_id_bound))
            exit_with_error("invalid value '%s' in '%s'", value, argument);
    } else {
        return false;
    }
    return true;
}

static void only_preprocess(struct command *command)
{
    command->product = PRODUCT_PREPROCESSED;
    command->is_separate = true;
    if (!*command->output_path)
        command->output_path = "-";
}

static void set_dependencies(struct command *command, enum dependencies dependencies)
{
    if (command->dependencies != DEPENDENCIES_NONE)
        exit_with_error(
            "both -M (or -MM) and -MD are specified. Only one should be used at one time.");
    command->dependencies = dependencies;
}

static bool parse_dependency_option(struct parser *parser, const char *argument)
{
    struct command *command = parser->command;
    if (strcmp(argument, "-M") == 0 || strcmp(argument, "-MM") == 0) {
        only_preprocess(command);
        command->settings.no_warnings = true;
        set_dependencies(command, DEPENDENCIES_AS_OUTPUT);
    } else if (strcmp(argument, "-MD") == 0) {
        set_dependencies(command, DEPENDENCIES_IN_FILE);
    } else if (strcmp(argument, "-MF") == 0) {
        command->names_dependencies = true;
        if (!(command->depfile_path = option_value(&parser->cursor, argument)))
            exit_with_error("missing dependency info filename after '-MF'");
    } else if (strcmp(argument, "-MT") == 0) {
        command->names_dependencies = true;
        if (!(command->depfile_target = option_value(&parser->cursor, argument)))
            exit_with_error("missing dependency info target after '-MT'");
    } else {
        return false;
    }
    return true;
}

static const struct {
    const char *word, *description;
} formats[] = {
    [FORMAT_BIN] = {"bin", "binary"},
    [FORMAT_NUM] = {"num", "list of hex numbers"},
    [FORMAT_C] = {"c", "C-style initializer list"},
    [FORMAT_WGSL] = {"wgsl", "WGSL source program"},
};

static enum format parse_format(const char *word)
{
    for (size_t i = FORMAT_BIN; i < COUNT_OF(formats); i++)
        if (strcmp(word, formats[i].word) == 0)
            return (enum format)i;
    exit_with_error("invalid value '%s' in '-mfmt=%s'", word, word);
}

static bool parse_output_option(struct parser *parser, const char *argument)
{
    struct command *command = parser->command;
    const char *value;
    if (after_prefix(argument, "-o")) {
        if (!(command->output_path = take_value(parser, "-o")))
            exit(EXIT_FAILED);
    } else if ((value = after_prefix(argument, "-mfmt="))) {
        command->format = parse_format(value);
    } else if (strcmp(argument, "-c") == 0) {
        command->is_separate = true;
    } else if (strcmp(argument, "-S") == 0) {
        command->is_separate = true;
        if (command->product != PRODUCT_PREPROCESSED)
            command->product = PRODUCT_ASSEMBLY;
    } else if (strcmp(argument, "-E") == 0) {
        only_preprocess(command);
    } else {
        return false;
    }
    return true;
}

static void parse_argument(struct parser *parser, const char *argument)
{
    if (argument[0] != '-' || !argument[1])
        add_input(parser, argument);
    else if (strcmp(argument, "-h") == 0 || strcmp(argument, "--help") == 0)
        exit_with_help();
    else if (strcmp(argument, "--version") == 0)
        exit_with_version();
    else if (strcmp(argument, "--show-limits") == 0)
        exit_with_limits();
    else if (!parse_output_option(parser, argument) && !parse_input_option(parser, argument) &&
             !parse_dependency_option(parser, argument) &&
             !parse_optimizer_option(parser->command, argument) &&
             !settings_parse(&parser->command->settings, &parser->cursor))
        exit_with_error("%s: '%s'", argument[1] == '-' ? "unsupported option" : "unknown argument",
                        argument);
}

static void check_combination(const struct command *command)
{
    bool has_several = command->input_count > 1;
    if (command->input_count == 0)
        exit_with_error("no input files");
    if (has_several && !command->is_separate)
        exit_with_error(
            "linking multiple files is not supported yet. Use -c to compile files individually.");
    if (has_several &&
        strcmp(command->output_path, command->product == PRODUCT_PREPROCESSED ? "-" : "") != 0)
        exit_with_error("cannot specify -o when generating multiple output files");
    if (command->names_dependencies && command->dependencies == DEPENDENCIES_NONE)
        exit_with_error("to generate dependencies you must specify either -M (-MM) or -MD");
    if (has_several && (*command->depfile_path || *command->depfile_target))
        exit_with_error("to specify dependency info file name or dependency info target, only one "
                        "input file is allowed.");
    if (command->format != FORMAT_UNSET && command->product != PRODUCT_BINARY)
        exit_with_error("cannot emit output as a %s when only preprocessing the source",
                        formats[command->format].description);
    if (command->format == FORMAT_WGSL)
        exit_with_error("can't output WGSL: glslc was built without WGSL output support");
}

void command_parse(struct command *command, int argc, char **argv)
{
    *command = (struct command){.settings = SHADERD__SOURCE_SETTINGS__INIT,
                                .max_id_bound = UINT32_MAX,
                                .output_path = "",
                                .depfile_path = "",
                                .depfile_target = ""};
    struct parser parser = {.command = command, .cursor = {argv, 1}, .next.entry_point = "main"};
    for (; parser.cursor.index < argc; parser.cursor.index++)
        parse_argument(&parser, argv[parser.cursor.index]);
    check_combination(command);
    if (parser.lacks_value)
        exit(EXIT_FAILED);
}
