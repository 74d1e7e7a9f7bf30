/* `shaderctl run`: starts a program with the Vulkan layer switched on, and sums up what it did. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/cli/cli.h"
#include "client/cli/keywords.h"
#include "client/layer/session.h"

enum { OPTION_STRICT = 0x200, OPTION_NO_OPTIMIZE, OPTION_STRIP, OPTION_DISABLE_PASS };

/* As shells report them. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };

static const struct argp_option options[] = {
    {"optimize", 'O', NULL, 0, "Optimize (the default)", 0},
    {"no-optimize", OPTION_NO_OPTIMIZE, NULL, 0, "Only specialize", 0},
    {"disable-pass", OPTION_DISABLE_PASS, "NAME,...", 0, "Leave these passes out of -O", 0},
    {"strip", OPTION_STRIP, NULL, 0, "Drop what only debuggers need", 0},
    {"strict", OPTION_STRICT, NULL, 0, "Fail rather than give the driver an original shader", 0},
    {0},
};

struct arguments {
    shaderd_config *config;
    struct layer_settings settings;
    char **command;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = arguments->config;
        break;
    case 'O':
        arguments->settings.flags |= SHADERD_OPTIMIZE;
        break;
    case OPTION_NO_OPTIMIZE:
        arguments->settings.flags &= ~SHADERD_OPTIMIZE;
        break;
    case OPTION_DISABLE_PASS:
        arguments->settings.disabled_passes |= parse_passes(argument);
        break;
    case OPTION_STRIP:
        arguments->settings.flags |= SHADERD_STRIP;
        break;
    case OPTION_STRICT:
        arguments->settings.strict = true;
        break;
    case ARGP_KEY_ARGS:
        arguments->command = state->argv + state->next;
        break;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name the command to run");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "[--] COMMAND...",
    .doc = "Run a Vulkan program with its shaders specialized, optimized and cached by shaderd.\v"
           "The exit status is the command's, or 1 if --strict refused a shader.\n\n" PASSES_HELP,
    .children = connection_options,
};

/* The layer's manifest, in the build folder or installed beside this program. NULL if neither. */
static char *find_manifest(void)
{
    static const char *const places[] = {".", "../share/vulkan/explicit_layer.d"};
    char *folder = realpath("/proc/self/exe", NULL), *found = NULL;
    if (!folder)
        return NULL;
    *strrchr(folder, '/') = '\0';
    for (size_t i = 0; i < COUNT_OF(places) && !found; i++) {
        char *path = format_string("%s/%s/" LAYER_MANIFEST, folder, places[i]);
        found = realpath(path, NULL);
        free(path);
    }
    free(folder);
    return found;
}

static void prepend_to_list(const char *variable, const char *item)
{
    const char *old = getenv(variable);
    char *list = old && *old ? format_string("%s:%s", item, old) : format_string("%s", item);
    setenv(variable, list, true);
    free(list);
}

/* First in each list, so that other layers, such as validation, see what the driver will. */
static bool enable_layer(void)
{
    char *manifest = find_manifest();
    bool usable = manifest && !strchr(manifest, ':');
    if (usable) {
        /* The loader ignores VK_ADD_LAYER_PATH once VK_LAYER_PATH is set. */
        prepend_to_list(getenv("VK_LAYER_PATH") ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH", manifest);
        prepend_to_list("VK_INSTANCE_LAYERS", LAYER_NAME);
    } else if (manifest) {
        report("%s: the Vulkan loader cannot take a path with a colon", manifest);
    } else {
        report("the Vulkan layer's " LAYER_MANIFEST " is not installed with this program");
    }
    free(manifest);
    return usable;
}

/* The command may change its working directory. */
static void export_socket(const char *path)
{
    if (!path || !*path)
        return;
    char *folder = path[0] == '/' ? NULL : getcwd(NULL, 0);
    char *absolute = format_string("%s%s%s", folder ? folder : "", folder ? "/" : "", path);
    setenv("SHADERD_SOCKET", absolute, true);
    free(absolute);
    free(folder);
}

/* Passes on the signals that were sent to this process. The terminal's reach the child anyway. */
static int wait_for(pid_t child, const sigset_t *signals)
{
    int status;
    while (waitpid(child, &status, WNOHANG) != child) {
        siginfo_t details;
        int signal = sigwaitinfo(signals, &details);
        if (signal > 0 && signal != SIGCHLD && details.si_code != SI_KERNEL)
            kill(child, signal);
    }
    return WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

/* Returns an errno value if the command did not start. */
static int run_command(char **command, int *exit_status)
{
    static const int watched[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t signals, original;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(watched); i++)
        sigaddset(&signals, watched[i]);
    signal(SIGCHLD, SIG_DFL); /* Were it ignored, there would be no status to wait for. */
    sigprocmask(SIG_BLOCK, &signals, &original);

    pid_t child;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &original);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawnp(&child, command[0], NULL, &attributes, command, environ);
    posix_spawnattr_destroy(&attributes);
    if (!error)
        *exit_status = wait_for(child, &signals);
    return error;
}

/* Returns how many shaders were passed through. */
static uint64_t print_tally(const struct tally *tally)
{
    uint64_t passed = 0;
    for (int cause = 0; cause < CAUSE_COUNT; cause++) {
        passed += tally->causes[cause].count;
        if (tally->causes[cause].count)
            report("for example, %.*s", TALLY_EXAMPLE_BYTES, tally->causes[cause].example);
    }
    if (tally->devices == 0)
        report("the command made no Vulkan device through the layer");

    fprintf(stderr, "%" PRIu64 " compiled, %" PRIu64 " cached, %" PRIu64 " passed through",
            tally->compiled, tally->cached, passed);
    for (int cause = 0; cause < CAUSE_COUNT; cause++) {
        if (tally->causes[cause].count)
            fprintf(stderr, " (%" PRIu64 ": %s)", tally->causes[cause].count, cause_name(cause));
    }
    if (tally->left_alone)
        fprintf(stderr, ", %" PRIu64 " left alone (given by identifier or as binaries)",
                tally->left_alone);
    fputc('\n', stderr);
    return passed;
}

static int run_and_tally(const struct arguments *arguments)
{
    const struct tally *tally = session_publish(&arguments->settings);
    if (!tally) {
        report("cannot share memory with the layer: %m");
        return EXIT_FAILED;
    }
    int status, error = run_command(arguments->command, &status);
    if (error) {
        report("%s: %s", arguments->command[0], strerror(error));
        return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    }
    bool refused = print_tally(tally) > 0 && arguments->settings.strict;
    return status == EXIT_OK && refused ? EXIT_FAILED : status;
}

int command_run(int argc, char **argv, shaderd_config *config)
{
    struct arguments arguments = {.config = config, .settings.flags = SHADERD_OPTIMIZE};
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &arguments);
    arguments.settings.timeout_ms = config->timeout_ms;
    arguments.settings.client_flags = config->flags;
    export_socket(config->socket_path ? config->socket_path : getenv("SHADERD_SOCKET"));

    /* Starts the daemon ahead of the program, and keeps it from going idle while that runs. */
    config->flags |= SHADERD_NO_MAPPING;
    shaderd_client *client = open_client(config);
    shaderd_status status = shaderd_client_connect(client);
    if (status != SHADERD_OK && arguments.settings.strict)
        return close_client(client, status);
    if (status != SHADERD_OK)
        report("%s", shaderd_last_error());

    int exit_status = enable_layer() ? run_and_tally(&arguments) : EXIT_FAILED;
    shaderd_client_free(client);
    return exit_status;
}
