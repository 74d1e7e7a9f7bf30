/* The commands that are one call to the library: clear, stop, export and import. */
#include <inttypes.h>
#include <stdio.h>

#include "client/cli/cli.h"

/* A pack may hold a whole game's shaders. */
enum { PACK_TIMEOUT_MS = 60 * 60 * 1000 };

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
    parse_no_arguments(argc, argv, "End the daemon, once it has finished what it accepted.",
                       config);
    shaderd_client *client = open_client(config);
    return close_client(client, shaderd_daemon_stop(client));
}
