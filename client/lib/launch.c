#include "client/lib/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "proto/paths.h"

/* ---- Finding the program ---- */

/* A guessed place may be one like /tmp, where another user could have left a program. */
static bool is_our_program(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && (file.st_mode & S_IXUSR) &&
           (file.st_uid == 0 || file.st_uid == geteuid());
}

static int take_name_if_ours(struct dl_phdr_info *object, size_t size, void *name)
{
    (void)size;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t offset = (uintptr_t)launch_home_path - (object->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && offset < segment->p_memsz) {
            *(const char **)name = object->dlpi_name;
            return 1;
        }
    }
    return 0;
}

bool launch_own_file(char out[PATH_MAX])
{
    const char *name = "";
    dl_iterate_phdr(take_name_if_ours, &name);
    return realpath(*name ? name : "/proc/self/exe", out) != NULL;
}

/* Looks around the file that holds this code, so that a tree that was moved still works. */
static bool find_nearby(char out[PATH_MAX])
{
    static const char *const places[] = {"shaderd", "../bin/shaderd", "../../bin/shaderd"};
    char own_file[PATH_MAX];
    if (!launch_own_file(own_file))
        return false;
    const char *folder = dirname(own_file);
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (snprintf(out, PATH_MAX, "%s/%s", folder, places[i]) < PATH_MAX && is_our_program(out))
            return true;
    return false;
}

static const char *find_daemon(char buffer[PATH_MAX])
{
    if (find_nearby(buffer))
        return buffer;
    return is_our_program(launch_home_path) ? launch_home_path : "shaderd";
}

/* ---- Running it ---- */

/* A game's overlays and tuning, and what systemd told it, have no business in the daemon. */
static bool is_starters_own(const char *variable)
{
    static const char *const prefixes[] = {
        "LD_PRELOAD=",    "LD_AUDIT=", "GLIBC_TUNABLES=", "MALLOC_",         "UV_",
        "NOTIFY_SOCKET=", "WATCHDOG_", "LISTEN_",         "JOURNAL_STREAM=", "INVOCATION_ID=",
    };
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(variable, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static char **daemon_environment(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **copy = calloc(count + 2, sizeof *copy);
    if (!copy)
        return NULL;
    copy[0] = (char *)AUTOSTART_VARIABLE "=1";
    for (size_t from = 0, to = 1; from < count; from++)
        if (!is_starters_own(environ[from]))
            copy[to++] = environ[from];
    return copy;
}

/* The daemon closes the others itself, for which posix_spawn() needs glibc 2.34. */
static int set_descriptors(posix_spawn_file_actions_t *actions, int error_pipe)
{
    int error = posix_spawn_file_actions_adddup2(actions, error_pipe, STDERR_FILENO);
    for (int standard = STDIN_FILENO; standard <= STDOUT_FILENO && !error; standard++)
        error = posix_spawn_file_actions_addopen(actions, standard, "/dev/null", O_RDWR, 0);
    return error;
}

static void set_signals(posix_spawnattr_t *attributes)
{
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setsigmask(attributes, &none);
    posix_spawnattr_setflags(attributes,
                             POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
}

/* Returns 0 or an errno value. */
static int spawn(pid_t *child, const char *program, const char *socket_path, int error_pipe)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    set_signals(&attributes);

    const char *arguments[] = {program, "--detach", "--socket", socket_path, NULL};
    char **environment = daemon_environment();
    int error = environment ? set_descriptors(&actions, error_pipe) : ENOMEM;
    if (!error)
        error =
            posix_spawnp(child, program, &actions, &attributes, (char **)arguments, environment);
    free(environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

bool launch_start(struct launch *launch, const char *program, const char *socket_path,
                  char reason[MESSAGE_MAX_BYTES])
{
    char buffer[PATH_MAX];
    program = program ? program : find_daemon(buffer);
    int ends[2], error;
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) {
        error = errno;
    } else {
        *launch = (struct launch){.pipe = above_standard_streams(ends[0])};
        /* Before glibc 2.29, a descriptor that is copied onto itself stays close-on-exec. */
        ends[1] = above_standard_streams(ends[1]);
        error = launch->pipe < 0 || ends[1] < 0
                    ? EMFILE
                    : spawn(&launch->child, program, socket_path, ends[1]);
        if (ends[1] >= 0)
            close(ends[1]);
    }
    if (error) {
        launch_finish(launch);
        message_format(reason, "no daemon is listening on %s, and %s cannot be run: %s",
                       socket_path, program, strerror(error));
    }
    return !error;
}

bool launch_has_ended(struct launch *launch)
{
    if (launch->pipe < 0)
        return false;
    char text[4096];
    ssize_t got = read(launch->pipe, text, sizeof text);
    if (got <= 0)
        return got == 0;
    for (ssize_t i = 0; i < got && launch->output_bytes < sizeof launch->output; i++)
        launch->output[launch->output_bytes++] = text[i] == '\n' ? ' ' : text[i];
    return false;
}

void launch_explain(const struct launch *launch, char reason[MESSAGE_MAX_BYTES])
{
    int length = (int)launch->output_bytes;
    while (length > 0 && launch->output[length - 1] == ' ')
        length--;
    message_format(reason, "the daemon did not start%s%.*s", length ? ": " : "", length,
                   launch->output);
}

void launch_abandon(struct launch *launch)
{
    /* The child is about to exit in any case. If the program reaps children itself, the first wait
     * fails, and the number may be somebody else's by now. */
    if (launch->pipe >= 0 && waitpid(launch->child, NULL, WNOHANG) == 0) {
        kill(launch->child, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(launch->child, NULL, 0));
    }
    launch_finish(launch);
}

void launch_finish(struct launch *launch)
{
    if (launch->pipe >= 0)
        close(launch->pipe);
    launch->pipe = -1;
}
