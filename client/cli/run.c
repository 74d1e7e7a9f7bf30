/* `shaderctl run`: starts a program with the Vulkan layer switched on, and sums up what it did. */
#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/cli/cli.h"
#include "client/cli/keywords.h"
#include "client/cli/record.h"
#include "client/cli/request_arguments.h"
#include "client/layer/session.h"

enum {
    OPTION_STRICT = 0x200,
    OPTION_NO_OPTIMIZE,
    OPTION_OPTIMIZE_SIZE,
    OPTION_LEGALIZE,
    OPTION_STRIP,
    OPTION_LINK,
    OPTION_DISABLE_PASS,
    OPTION_RECORD,
    OPTION_DUMP,
    OPTION_SKIP
};

enum { MIN_SKIP_DIGITS = 6, CONNECT_TIMEOUT_MS = 3000 };

/* As shells report them. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };

static const struct argp_option options[] = {
    {"optimize", 'O', NULL, 0, "Optimize (the default)", 0},
    {"optimize-size", OPTION_OPTIMIZE_SIZE, NULL, 0, "Optimize for size; also spelled -Os", 0},
    {NULL, 's', NULL, OPTION_HIDDEN, NULL, 0}, /* To argp, -Os is -O -s. */
    {"legalize", OPTION_LEGALIZE, NULL, 0, "Turn what an HLSL front end emits into legal SPIR-V",
     0},
    {"no-optimize", OPTION_NO_OPTIMIZE, NULL, 0, "Only specialize", 0},
    {"disable-pass", OPTION_DISABLE_PASS, "NAME,...", 0, "Leave these passes out of -O", 0},
    {"strip", OPTION_STRIP, NULL, 0, "Drop what only debuggers need", 0},
    {"link", OPTION_LINK, NULL, 0, "Link the stages of complete graphics pipelines", 0},
    {"strict", OPTION_STRICT, NULL, 0, "Fail rather than give the driver an original shader", 0},
    {"record", OPTION_RECORD, "PACK", 0, "Write a pack of the shaders that the command uses", 0},
    {"dump", OPTION_DUMP, "DIR", 0, "Write each shader before and after, and its command", 0},
    {"skip", OPTION_SKIP, "HASH", 0, "Leave alone the shader that --dump names so", 0},
    {0},
};

struct arguments {
    shaderd_config *config;
    struct layer_settings settings;
    const char *pack_path, *dump_folder;
    char **command;
};

/* Takes the start of a shader's name, or the name of any file that --dump wrote for it. */
static void add_skipped(struct layer_settings *settings, const char *text)
{
    const char *slash = strrchr(text, '/'), *name = slash ? slash + 1 : text;
    size_t digits = strspn(name, "0123456789abcdefABCDEF");
    bool names_file = digits == SHADER_NAME_DIGITS && (name[digits] == '.' || name[digits] == '-');
    if (digits < MIN_SKIP_DIGITS || (name[digits] && !names_file))
        usage_error("--skip takes at least %d hexadecimal digits, not \"%s\"", MIN_SKIP_DIGITS,
                    text);
    char *earlier = settings->skipped;
    settings->skipped =
        format_string("%s%s%.*s", earlier ? earlier : "", earlier ? "," : "",
                      (int)(digits < SHADER_NAME_DIGITS ? digits : SHADER_NAME_DIGITS), name);
    free(earlier);
}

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
    case 's':
    case OPTION_OPTIMIZE_SIZE:
        arguments->settings.flags |= SHADERD_OPTIMIZE_SIZE;
        break;
    case OPTION_LEGALIZE:
        arguments->settings.flags |= SHADERD_LEGALIZE;
        break;
    case OPTION_NO_OPTIMIZE:
        arguments->settings.flags &= ~(SHADERD_OPTIMIZE | SHADERD_OPTIMIZE_SIZE);
        break;
    case OPTION_DISABLE_PASS:
        arguments->settings.disabled_passes |= parse_passes(argument);
        break;
    case OPTION_STRIP:
        arguments->settings.flags |= SHADERD_STRIP;
        break;
    case OPTION_LINK:
        arguments->settings.link = true;
        break;
    case OPTION_STRICT:
        arguments->settings.strict = true;
        break;
    case OPTION_RECORD:
        arguments->pack_path = nonempty(argument, "--record");
        break;
    case OPTION_DUMP:
        arguments->dump_folder = nonempty(argument, "--dump");
        break;
    case OPTION_SKIP:
        add_skipped(&arguments->settings, argument);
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
           "The exit status is the command's, or 1 if a file could not be written, or if "
           "--strict refused a shader or never saw the layer load.\n\n" PASSES_HELP,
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
static uint64_t print_tally(const struct tally *tally, const struct layer_settings *settings)
{
    uint64_t passed = 0;
    for (int cause = 0; cause < CAUSE_COUNT; cause++) {
        passed += tally->causes[cause].count;
        if (tally->causes[cause].count)
            report("for example, %.*s", TALLY_EXAMPLE_BYTES, tally->causes[cause].example);
    }
    if (tally->unlinked.count)
        report("not linked, for example: %.*s", TALLY_EXAMPLE_BYTES, tally->unlinked.example);
    if (settings->link)
        fprintf(stderr, "%" PRIu64 " pipelines linked, %" PRIu64 " compiled stage by stage\n",
                tally->linked, tally->unlinked.count);
    fprintf(stderr, "%" PRIu64 " compiled, %" PRIu64 " cached, %" PRIu64 " passed through",
            tally->compiled, tally->cached, passed);
    for (int cause = 0; cause < CAUSE_COUNT; cause++) {
        if (tally->causes[cause].count)
            fprintf(stderr, " (%" PRIu64 ": %s)", tally->causes[cause].count, cause_name(cause));
    }
    if (settings->skipped)
        fprintf(stderr, ", %" PRIu64 " skipped", tally->skipped);
    if (tally->left_alone)
        fprintf(stderr, ", %" PRIu64 " left alone (given by identifier or as binaries)",
                tally->left_alone);
    fputc('\n', stderr);
    return passed;
}

/* Returns whether all went as it was asked to. */
static bool sum_up(const struct arguments *arguments, const struct tally *tally, const char *folder)
{
    const struct layer_settings *settings = &arguments->settings;
    bool recorded = !arguments->pack_path || record_end(folder, arguments->pack_path);
    if (tally->dump_error)
        report("%s: %s", arguments->dump_folder, strerror(tally->dump_error));
    if (tally->instances == 0 && (settings->strict || !arguments->pack_path))
        report("the command never loaded the Vulkan layer, or could not reach %s", folder);
    bool all_replaced = print_tally(tally, settings) == 0 && tally->instances > 0;
    return recorded && !tally->dump_error && (all_replaced || !settings->strict);
}

static int run_in_session(const struct arguments *arguments, const char *folder)
{
    char *tally_path = format_string("%s/tally", folder);
    const struct tally *tally = session_publish(&arguments->settings, tally_path);
    if (!tally)
        report("%s: %m", tally_path);
    free(tally_path);
    if (!tally || (arguments->pack_path && !record_begin(folder, arguments->pack_path)))
        return EXIT_FAILED;

    int status, error = run_command(arguments->command, &status);
    if (error) {
        report("%s: %s", arguments->command[0], strerror(error));
        return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    }
    return !sum_up(arguments, tally, folder) && status == EXIT_OK ? EXIT_FAILED : status;
}

/* A private folder for what the command's processes tell this one. NULL if none can be made. */
static char *make_session_folder(void)
{
    const char *places[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (!places[i] || places[i][0] != '/')
            continue;
        char *folder = format_string("%s/shaderd-run-XXXXXX", places[i]);
        if (mkdtemp(folder))
            return folder;
        free(folder);
    }
    report("cannot make a temporary folder: %m");
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

/* The command may change its working directory. */
static bool prepare_dump_folder(struct arguments *arguments)
{
    const char *folder = arguments->dump_folder;
    if (!folder)
        return true;
    char *inside = format_string("%s/.", folder);
    int error = make_parent_folders(inside);
    if (!error &&
        (access(inside, W_OK) != 0 || !(arguments->settings.dump_folder = realpath(folder, NULL))))
        error = errno;
    if (error)
        report("%s: %s", folder, strerror(error));
    free(inside);
    return !error;
}

static int run_with_layer(struct arguments *arguments)
{
    char *folder = enable_layer() && prepare_dump_folder(arguments) ? make_session_folder() : NULL;
    if (!folder)
        return EXIT_FAILED;
    int status = run_in_session(arguments, folder);
    nftw(folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    free(folder);
    return status;
}

int command_run(int argc, char **argv, shaderd_config *config)
{
    struct arguments arguments = {.config = config, .settings.flags = SHADERD_OPTIMIZE};
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &arguments);
    if (arguments.settings.link && !(arguments.settings.flags & SHADERD_OPTIMIZE))
        usage_error("--link always optimizes; leave out --no-optimize");
    arguments.settings.timeout_ms = config->timeout_ms;
    arguments.settings.client_flags = config->flags;
    export_socket(config->socket_path ? config->socket_path : getenv("SHADERD_SOCKET"));

    /* Starts the daemon ahead of the program, and keeps it from going idle while that runs. */
    config->flags |= SHADERD_NO_MAPPING;
    config->timeout_ms = config->timeout_ms ? config->timeout_ms : CONNECT_TIMEOUT_MS;
    shaderd_client *client = open_client(config);
    int exit_status = EXIT_NO_DAEMON;
    if (config->flags & SHADERD_NO_DAEMON || shaderd_client_connect(client) == SHADERD_OK) {
        exit_status = run_with_layer(&arguments);
    } else if (config->flags & SHADERD_NO_AUTOSTART && arguments.settings.strict) {
        report("%s", shaderd_last_error());
    } else {
        shaderd_client_status(client);
        report("%s; the layer compiles by itself, with no cache", shaderd_last_error());
        exit_status = run_with_layer(&arguments);
    }
    shaderd_client_free(client);
    layer_settings_finish(&arguments.settings);
    return exit_status;
}
