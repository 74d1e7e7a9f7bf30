#include "tests/support/scripted.h"

#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/paths.h"

#define PATIENCE_MS 30000

static void set_variable(const char *name, const char *folder, const char *rest)
{
    char path[PATH_MAX];
    assert_in_range(snprintf(path, sizeof path, "%s/%s", folder, rest), 1, sizeof path - 1);
    setenv(name, path, true);
}

int scripted_setup(void **state)
{
    struct scripted *scripted = *state = calloc(1, sizeof *scripted);
    assert_non_null(mkdtemp(strcpy(scripted->folder, "/tmp/shaderd-XXXXXX")));
    sprintf(scripted->socket, "%s/socket", scripted->folder);
    sprintf(scripted->trace, "%s/trace", scripted->folder);
    sprintf(scripted->gate, "gate %s/gate", scripted->folder);

    char program[PATH_MAX];
    assert_non_null(realpath("/proc/self/exe", program));
    set_variable("SHADERD_DAEMON", dirname(program), "../tools/scripted_daemon");
    set_variable("SHADERD_CACHE_DIR", scripted->folder, "cache");
    setenv("SHADERD_SOCKET", scripted->socket, true);
    setenv("SCRIPT_TRACE", scripted->trace, true);
    setenv("SHADERD_JOBS", "1", true);
    setenv("SHADERD_IDLE_EXIT", "30", true);
    unsetenv("SCRIPT_IDENTITY");
    scripted->client = scripted_client((shaderd_config){0});
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int scripted_teardown(void **state)
{
    struct scripted *scripted = *state;
    shaderd_client_free(scripted->client);
    scripted_kill(scripted);
    nftw(scripted->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(scripted);
    return 0;
}

shaderd_client *scripted_client(shaderd_config config)
{
    shaderd_client *client;
    assert_int_equal(shaderd_client_create(&config, &client), SHADERD_OK);
    return client;
}

shaderd_request scripted_request(const char *module)
{
    return (shaderd_request){.code = module, .size_bytes = strlen(module)};
}

bool scripted_result_is(shaderd_result *result, const char *module)
{
    size_t length = strlen(module);
    bool right = result->status == SHADERD_OK && (uintptr_t)result->data % 8 == 0 &&
                 *result->message == '\0' && result->size_bytes >= length + 8 &&
                 memcmp(result->data, module, length) == 0 &&
                 ((const char *)result->data)[length] == 1;
    shaderd_result_release(result);
    return right;
}

bool scripted_compiles(shaderd_client *client, const char *module)
{
    shaderd_request request = scripted_request(module);
    shaderd_result result;
    shaderd_compile(client, &request, &result);
    return scripted_result_is(&result, module);
}

shaderd_result scripted_mapped_hit(shaderd_client *client, const shaderd_request *request)
{
    shaderd_result result;
    for (int ms = 0;; ms++) {
        assert_int_equal(shaderd_compile(client, request, &result), SHADERD_OK);
        if (result.origin == SHADERD_ORIGIN_MAPPED)
            return result;
        shaderd_result_release(&result);
        assert_true(ms < PATIENCE_MS);
        usleep(1000);
    }
}

shaderd_result scripted_next_result(shaderd_client *client)
{
    shaderd_result result;
    assert_int_equal(shaderd_poll(client, &result, 1, PATIENCE_MS), 1);
    return result;
}

shaderd_ticket scripted_occupy(struct scripted *scripted, shaderd_priority priority)
{
    shaderd_request request = scripted_request(scripted->gate);
    request.priority = priority;
    shaderd_ticket ticket;
    assert_int_equal(shaderd_submit(scripted->client, &request, &ticket), SHADERD_OK);
    for (int ms = 0; scripted_compile_count(scripted, scripted->gate) == 0; ms++) {
        assert_int_equal(shaderd_poll(scripted->client, &(shaderd_result){0}, 1, 1), 0);
        assert_true(ms < PATIENCE_MS);
    }
    return ticket;
}

void scripted_open_gate(const struct scripted *scripted)
{
    close(creat(scripted->gate + strlen("gate "), 0600));
}

size_t scripted_compile_count(const struct scripted *scripted, const char *module)
{
    FILE *trace = fopen(scripted->trace, "re");
    if (!trace)
        return 0;
    size_t count = 0, length = strlen(module);
    for (char line[300]; fgets(line, sizeof line, trace);)
        count += strncmp(line, module, length) == 0 && line[length] == '\n';
    fclose(trace);
    return count;
}

shaderd_stats scripted_stats(shaderd_client *client)
{
    shaderd_stats *stats;
    assert_int_equal(shaderd_stats_read(client, &stats), SHADERD_OK);
    shaderd_stats copy = *stats;
    shaderd_stats_free(stats);
    return copy;
}

void scripted_kill(const struct scripted *scripted)
{
    struct sockaddr_un address;
    socket_address(scripted->socket, &address);
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct ucred peer;
    if (connect(probe, (struct sockaddr *)&address, sizeof address) == 0 &&
        getsockopt(probe, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
        peer.pid != getpid()) {
        struct pollfd process = {.fd = pidfd_open(peer.pid, 0), .events = POLLIN};
        if (pidfd_send_signal(process.fd, SIGKILL, NULL, 0) == 0)
            poll(&process, 1, PATIENCE_MS);
        close(process.fd);
    }
    close(probe);
}

int child_status(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
