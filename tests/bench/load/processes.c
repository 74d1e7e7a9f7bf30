/* The daemon under test, and client processes. */
#include <dirent.h>
#include <err.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/bench/load/load.h"

pid_t child_fork(void)
{
    pid_t child = fork();
    if (child < 0)
        err(1, "fork");
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return child;
}

void child_expect_success(pid_t child)
{
    int status;
    if (waitpid(child, &status, 0) != child || status != 0)
        errx(1, "process %d failed", child);
}

void child_kill(pid_t child)
{
    int status;
    kill(child, SIGKILL);
    if (waitpid(child, &status, 0) != child || !WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
        errx(1, "process %d had failed", child);
}

void child_expect_no_failure(pid_t child)
{
    siginfo_t end = {0};
    waitid(P_PID, (id_t)child, &end, WEXITED | WNOHANG | WNOWAIT);
    if (end.si_status != 0)
        errx(1, "process %d failed", child);
}

uint64_t *shared_counter(void)
{
    void *page =
        mmap(NULL, sizeof(uint64_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        err(1, "mmap");
    return page;
}

static shaderd_status try_connect(const struct load *load, uint32_t flags, shaderd_client **client)
{
    shaderd_config config = {.flags = flags | SHADERD_NO_AUTOSTART | SHADERD_DAEMON_ONLY,
                             .socket_path = load->socket};
    shaderd_status status = shaderd_client_create(&config, client);
    return status == SHADERD_OK ? shaderd_client_connect(*client) : status;
}

shaderd_client *client_connect(const struct load *load, uint32_t flags)
{
    shaderd_client *client;
    if (try_connect(load, flags, &client) != SHADERD_OK)
        errx(1, "%s", shaderd_last_error());
    return client;
}

void daemon_start(struct load *load, const char *const *flags)
{
    char own_path[PATH_MAX];
    if (!mkdtemp(strcpy(load->folder, "/tmp/shaderd-XXXXXX")) ||
        !realpath("/proc/self/exe", own_path))
        err(1, "%s", load->folder);
    sprintf(load->socket, "%s/socket", load->folder);

    if ((load->daemon = child_fork()) == 0) {
        const char *arguments[16] = {format_text("%s/../shaderd", dirname(own_path)), "--socket",
                                     load->socket, "--cache-dir",
                                     format_text("%s/cache", load->folder)};
        for (size_t i = 0; flags[i]; i++)
            arguments[5 + i] = flags[i];
        unsetenv("SHADERD_REMOTE");
        execv(arguments[0], (char **)arguments);
        err(1, "%s", arguments[0]);
    }
    for (shaderd_status status = SHADERD_UNAVAILABLE; status != SHADERD_OK; usleep(1000)) {
        shaderd_client *client;
        status = try_connect(load, SHADERD_NO_MAPPING, &client);
        shaderd_client_free(client);
        if (waitpid(load->daemon, NULL, WNOHANG) != 0)
            errx(1, "the daemon did not start");
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void daemon_stop(struct load *load)
{
    kill(load->daemon, SIGTERM);
    child_expect_success(load->daemon);
    nftw(load->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

size_t daemon_memory_bytes(const struct load *load)
{
    char *path = format_text("/proc/%d/status", load->daemon);
    FILE *status = fopen(path, "re");
    if (!status)
        err(1, "%s", path);
    size_t kilobytes = 0;
    for (char line[256]; fgets(line, sizeof line, status);)
        sscanf(line, "RssAnon: %zu", &kilobytes);
    fclose(status);
    free(path);
    return kilobytes << 10;
}

uint64_t daemon_processor_ns(const struct load *load)
{
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(load->daemon, &clock) != 0 || clock_gettime(clock, &used) != 0)
        errx(1, "cannot read the daemon's processor time");
    return (uint64_t)used.tv_sec * NS_PER_SECOND + (uint64_t)used.tv_nsec;
}

size_t daemon_descriptor_count(const struct load *load)
{
    char *path = format_text("/proc/%d/fd", load->daemon);
    DIR *folder = opendir(path);
    if (!folder)
        err(1, "%s", path);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    free(path);
    return count;
}

shaderd_stats daemon_stats(const struct load *load)
{
    shaderd_client *client = client_connect(load, SHADERD_NO_MAPPING);
    shaderd_stats *stats;
    if (shaderd_stats_read(client, &stats) != SHADERD_OK)
        errx(1, "%s", shaderd_last_error());
    shaderd_stats copy = *stats;
    shaderd_stats_free(stats);
    shaderd_client_free(client);
    return copy;
}
