/* What commands have in common: their arguments, and reaching the daemon. */
#include <stdlib.h>

#include "client/cli/cli.h"

enum { OPTION_SOCKET = 0x100, OPTION_NO_START, OPTION_NO_DAEMON, OPTION_TIMEOUT, OPTION_JSON };

static const struct argp_option options[] = {
    {"socket", OPTION_SOCKET, "PATH", 0, "The daemon's socket, in place of $SHADERD_SOCKET", 0},
    {"no-start", OPTION_NO_START, NULL, 0, "Start no daemon, and fail if none is running", 0},
    {"no-daemon", OPTION_NO_DAEMON, NULL, 0, "Compile in this process, with no socket or cache", 0},
    {"timeout", OPTION_TIMEOUT, "SECONDS", 0, "The longest wait for one answer, or for a pipe", 0},
    {0},
};

static uint32_t parse_timeout_ms(const char *text)
{
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds >= 0.001 && seconds <= 1e6))
        usage_error("--timeout takes seconds from 0.001 to 1000000, not \"%s\"", text);
    return (uint32_t)(seconds * 1000);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    shaderd_config *config = state->input;
    if (key == OPTION_SOCKET)
        config->socket_path = argument;
    else if (key == OPTION_NO_START)
        config->flags |= SHADERD_NO_AUTOSTART;
    else if (key == OPTION_NO_DAEMON)
        config->flags |= SHADERD_NO_DAEMON;
    else if (key == OPTION_TIMEOUT)
        config->timeout_ms = parse_timeout_ms(argument);
    else if (key == ARGP_KEY_SUCCESS)
        set_pipe_timeout(config->timeout_ms);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp parser = {.options = options, .parser = parse_option};
const struct argp_child connection_options[] = {{&parser, 0, "Reaching the daemon:", 9}, {0}};

const char *parse_one_argument(const struct argp *command, int argc, char **argv, void *input)
{
    int first = argc;
    argp_parse(command, argc, argv, 0, &first, input);
    if (first != argc - 1)
        usage_error("name one %s; see %s --help", command->args_doc, argv[0]);
    return argv[first];
}

struct json_arguments {
    shaderd_config *config;
    const char **pack;
    bool json;
};

static error_t parse_json_option(int key, char *argument, struct argp_state *state)
{
    struct json_arguments *arguments = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = arguments->config;
    else if (key == OPTION_JSON)
        arguments->json = true;
    else if (key == ARGP_KEY_ARG && arguments->pack && state->arg_num == 0)
        *arguments->pack = argument;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

bool parse_json_arguments(int argc, char **argv, shaderd_config *config, const char **pack,
                          const char *doc)
{
    static const struct argp_option json_options[] = {
        {"json", OPTION_JSON, NULL, 0, "Print JSON", 0}, {0}};
    const struct argp command = {json_options, parse_json_option, pack ? "[PACK]" : NULL, doc,
                                 .children = connection_options};
    struct json_arguments arguments = {config, pack, false};
    argp_parse(&command, argc, argv, 0, NULL, &arguments);
    return arguments.json;
}

shaderd_client *open_client(const shaderd_config *config)
{
    shaderd_config own = *config;
    if (own.flags & SHADERD_NO_AUTOSTART && !(own.flags & SHADERD_NO_DAEMON))
        own.flags |= SHADERD_DAEMON_ONLY;
    shaderd_client *client;
    shaderd_status status = shaderd_client_create(&own, &client);
    if (status != SHADERD_OK)
        exit(close_client(NULL, status));
    return client;
}

void report_missing_daemon(shaderd_client *client, const shaderd_config *config)
{
    if (!(config->flags & SHADERD_NO_DAEMON) && shaderd_client_status(client) != SHADERD_OK)
        report("%s; compiled here, with no cache", shaderd_last_error());
}

int close_client(shaderd_client *client, shaderd_status status)
{
    if (status != SHADERD_OK)
        report("%s", shaderd_last_error());
    shaderd_client_free(client);
    if (status == SHADERD_OK)
        return EXIT_OK;
    return status == SHADERD_UNAVAILABLE ? EXIT_NO_DAEMON : EXIT_FAILED;
}
