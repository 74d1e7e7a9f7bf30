/* shaderctl: finds the command, and leaves the rest of the line to it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/standard_output.h"
#include "client/cli/cli.h"

/* Name, arguments, job. */
#define COMMAND_LIST(X)                                                                            \
    X(compile, "INPUT...  ", "compile SPIR-V files and folders")                                   \
    X(link, "STAGE...     ", "optimize a pipeline's stages together")                              \
    X(pack, "INPUT...     ", "put shaders into one small file for a game")                         \
    X(unpack, "PACK       ", "write a pack's shaders to files")                                    \
    X(list, "[PACK]       ", "show what the cache or a pack holds")                                \
    X(show, "FILE.ir      ", "print serialized IR as text")                                        \
    X(stats, "            ", "show the daemon's hit rate, cache size and timings")                 \
    X(watch, "            ", "print each request, and why it missed the cache")                    \
    X(clear, "            ", "empty the cache")                                                    \
    X(stop, "             ", "end the daemon")                                                     \
    X(export, "PACK       ", "write the cache's sources and options to one file")                  \
    X(import, "PACK       ", "compile what a pack holds into the cache")                           \
    X(run, "COMMAND...    ", "run a Vulkan program with shaders from shaderd")

static const struct command {
    const char *name;
    const char *title;
    int (*run)(int argc, char **argv, shaderd_config *config);
} commands[] = {
#define COMMAND_ROW(name, arguments, job) {#name, "shaderctl " #name, command_##name},
    COMMAND_LIST(COMMAND_ROW)};

static const struct argp_option options[] = {
    {"version", 'V', NULL, 0, "Print the version", -1},
    {0},
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    (void)argument;
    if (key == ARGP_KEY_INIT) {
        state->child_inputs[0] = state->input;
    } else if (key == 'V') {
        puts("shaderctl " SHADERD_RELEASE);
        exit(EXIT_OK);
    } else if (key == ARGP_KEY_NO_ARGS) {
        argp_state_help(state, stderr, ARGP_HELP_STD_HELP | ARGP_HELP_EXIT_ERR);
    }
    return ARGP_ERR_UNKNOWN;
}

#define COMMAND_HELP(name, arguments, job) "  " #name " " arguments job "\n"
#define COMMANDS_HELP "Commands:\n" COMMAND_LIST(COMMAND_HELP)

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "COMMAND [ARGUMENT...]",
    .doc = "Compile SPIR-V shaders through the shaderd daemon and its cache.\n\n" COMMANDS_HELP
           "\vEach command has its own --help. Exit status: 0 success, 1 something failed, "
           "2 bad usage, 3 no daemon could be reached.",
    .children = connection_options,
};

int main(int argc, char **argv)
{
    check_standard_output_at_exit();
    argp_err_exit_status = EXIT_USAGE;
    shaderd_config config = {0};
    int first;
    if (argp_parse(&parser, argc, argv, ARGP_IN_ORDER, &first, &config) != 0)
        return EXIT_USAGE;

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(argv[first], commands[i].name) != 0)
            continue;
        argv[first] = (char *)commands[i].title; /* argp names the program by it. */
        return commands[i].run(argc - first, argv + first, &config);
    }
    usage_error("there is no command \"%s\"; see shaderctl --help", argv[first]);
}
