/* The commands that are one call to the library: clear, stop and export. */
#include <inttypes.h>
#include <stdio.h>

#include "client/cli/cli.h"

enum { OPTION_ALL = 0x200 };

/* An export is one answer, and may hold a whole game's shaders. */
enum { EXPORT_TIMEOUT_MS = 60 * 60 * 1000 };

static void parse_no_arguments(int argc, char **argv, const char *doc, shaderd_config *config)
{
    const struct argp parser = {.doc = doc, .children = connection_options};
    argp_parse(&parser, argc, argv, 0, NULL, config);
}

int command_clear(int argc, char **argv, shaderd_config *config)
{
    parse_no_arguments(argc, argv, "Empty the cache.", config);
    shaderd_client *client = open_client(config);
    return close_client(client, shaderd_cache_clear(client));
}

int command_stop(int argc, char **argv, shaderd_config *config)
{
    parse_no_arguments(
        argc, argv, "End the daemon, after up to a second for the work that it accepted.", config);
    shaderd_client *client = open_client(config);
    return close_client(client, shaderd_daemon_stop(client));
}

struct export_arguments {
    shaderd_config *config;
    bool all;
};

static error_t parse_export_option(int key, char *argument, struct argp_state *state)
{
    (void)argument;
    struct export_arguments *arguments = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = arguments->config;
    else if (key == OPTION_ALL)
        arguments->all = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

int command_export(int argc, char **argv, shaderd_config *config)
{
    static const struct argp_option options[] = {
        {"all", OPTION_ALL, NULL, 0, "Confirm that every program's shaders are wanted", 0},
        {0},
    };
    const struct argp parser = {
        .options = options,
        .parser = parse_export_option,
        .args_doc = "PACK",
        .doc = "Write every source and its options in the cache to one file, to move the cache.",
        .children = connection_options,
    };
    struct export_arguments arguments = {.config = config};
    const char *path = parse_one_argument(&parser, argc, argv, &arguments);
    if (!arguments.all)
        usage_error("export writes the shaders of every program that used this cache, with any "
                    "source text in them; give --all for that. For one program's shaders, use "
                    "`shaderctl run --record PACK` or `shaderctl pack`");
    shaderd_client *client = open_client(config);
    shaderd_pack_summary summary;
    uint32_t timeout_ms = config->timeout_ms ? config->timeout_ms : EXPORT_TIMEOUT_MS;
    int status = close_client(client, shaderd_pack_export(client, path, timeout_ms, &summary));
    if (status == EXIT_OK)
        fprintf(stderr, "%" PRIu64 " exported\n", summary.entries);
    return status;
}
