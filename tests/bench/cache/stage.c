#include "tests/bench/cache/stage.h"

#include <err.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_FLAGS 8

static char *scratch;

struct workload workload_read(char *const *paths, size_t count, size_t least_bytes,
                              size_t most_bytes)
{
    struct input_list inputs = input_list_create(paths, count);
    struct workload workload = {allocate(inputs.count + 1, sizeof *workload.requests), 0};
    for (size_t i = 0; i < inputs.count; i++) {
        struct file file = file_read(inputs.items[i].path);
        if (file.size_bytes >= least_bytes && file.size_bytes <= most_bytes)
            workload.requests[workload.count++] =
                (shaderd_request){.code = file.words, .size_bytes = file.size_bytes};
        else
            free(file.words);
    }
    input_list_free(&inputs);
    if (!workload.count)
        errx(2, "no modules to measure");
    return workload;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

static void remove_scratch(void)
{
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void stage_enter(void)
{
    const char *parent = getenv("TMPDIR");
    char *name = format_text("%s/shaderd-bench-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(name) || !(scratch = realpath(name, NULL)) || chdir(scratch) != 0)
        err(1, "%s", name);
    free(name);
    atexit(remove_scratch);
    unsetenv("SHADERD_REMOTE");
    unsetenv("SHADERD_CACHE_SIZE");
}

int socket_connect(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(descriptor, (struct sockaddr *)&address, sizeof address) == 0)
        return descriptor;
    close(descriptor);
    return -1;
}

pid_t server_start(const char *socket_path, const char *const *command)
{
    pid_t server = fork();
    if (server < 0)
        err(1, "fork");
    if (server == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
        dup2(null, STDOUT_FILENO);
        dup2(null, STDERR_FILENO);
        execvp(command[0], (char *const *)command);
        _exit(127);
    }
    int probe;
    while ((probe = socket_connect(socket_path)) < 0) {
        if (waitpid(server, NULL, WNOHANG) != 0)
            errx(1, "%s did not start; is it installed?", command[0]);
        usleep(100);
    }
    close(probe);
    return server;
}

pid_t daemon_start(const char *name, const char *const *flags)
{
    char *self = realpath("/proc/self/exe", NULL);
    char *program = format_text("%s/../shaderd", dirname(self));
    char *cache = format_text("--cache-dir=%s.cache", name);
    const char *command[4 + MAX_FLAGS] = {program, "--socket", name, cache};
    for (size_t i = 0; i + 1 < MAX_FLAGS && flags[i]; i++)
        command[4 + i] = flags[i];
    pid_t daemon = server_start(name, command);
    free(cache);
    free(program);
    free(self);
    return daemon;
}

void server_end(pid_t server, int signal_number)
{
    kill(server, signal_number);
    waitpid(server, NULL, 0);
}

shaderd_client *client_open(const char *daemon_name, uint32_t flags)
{
    shaderd_client *client;
    shaderd_config config = {.flags = flags | SHADERD_NO_AUTOSTART, .socket_path = daemon_name};
    if (shaderd_client_create(&config, &client) || shaderd_client_connect(client))
        errx(1, "%s", shaderd_last_error());
    return client;
}

bool reads_results;

shaderd_origin compile_or_exit(shaderd_client *client, const shaderd_request *request)
{
    shaderd_result result;
    if (shaderd_compile(client, request, &result) != SHADERD_OK)
        errx(1, "%s", result.message);
    if (reads_results)
        read_every_byte(result.data, result.size_bytes);
    shaderd_origin origin = result.origin;
    shaderd_result_release(&result);
    return origin;
}

shaderd_stats counters_read(shaderd_client *client)
{
    shaderd_stats *stats;
    if (shaderd_stats_read(client, &stats) != SHADERD_OK)
        errx(1, "%s", shaderd_last_error());
    shaderd_stats counters = *stats; /* Its labels are not for use. */
    shaderd_stats_free(stats);
    return counters;
}

void print_figure(const char *name, double value)
{
    printf("%s\t%.1f\n", name, value);
    fflush(stdout);
}
