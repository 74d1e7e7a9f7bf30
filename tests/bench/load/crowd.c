/* Many clients at once: connections in one process, and processes after the same modules. */
#include <err.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/bench/load/load.h"

#define PROCESSES 32

void scenario_connections(struct load *load)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    daemon_start(load, (const char *[]){NULL});
    size_t descriptors_before = daemon_descriptor_count(load);

    shaderd_client **clients = allocate(load->count, sizeof *clients);
    uint64_t start_ns = clock_now_ns();
    for (size_t i = 0; i < load->count; i++)
        clients[i] = client_connect(load, SHADERD_NO_MAPPING);
    report("connections_open", (double)daemon_stats(load).connections - 1);
    report("connections_memory_bytes", (double)daemon_memory_bytes(load));

    for (size_t i = 0; i < load->count; i++)
        shaderd_submit(
            clients[i],
            variant_init(&(struct variant){0}, &load->samples[i % load->sample_count], i + 1),
            NULL);
    for (size_t i = 0; i < load->count; i++) {
        shaderd_result result;
        if (shaderd_poll(clients[i], &result, 1, UINT32_MAX) != 1)
            errx(1, "a request got no answer");
        expect_result(&result);
    }
    report("connections_total_ns", (double)(clock_now_ns() - start_ns));
    report("connections_compiles", (double)daemon_stats(load).compiles);

    for (size_t i = 0; i < load->count; i++)
        shaderd_client_free(clients[i]);
    free(clients);
    while (daemon_stats(load).connections > 1)
        usleep(1000);
    report("connections_descriptors_gained",
           (double)daemon_descriptor_count(load) - (double)descriptors_before);
    daemon_stop(load);
}

/* Half of the processes start from the middle, so that requests meet at every stage. */
static void ask_for_all(const struct load *load, size_t process, int start_signal)
{
    shaderd_client *client = client_connect(load, 0);
    if (read(start_signal, &(char){0}, 1) != 0)
        err(1, "read");
    for (size_t step = 0; step < load->count; step++) {
        size_t i = (step + process % 2 * load->count / 2) % load->count;
        shaderd_result result;
        shaderd_compile(
            client,
            variant_init(&(struct variant){0}, &load->samples[i % load->sample_count], i + 1),
            &result);
        expect_result(&result);
    }
    _exit(0);
}

void scenario_crowd(struct load *load)
{
    daemon_start(load, (const char *[]){NULL});
    int start_signal[2];
    if (pipe(start_signal) != 0)
        err(1, "pipe");
    pid_t children[PROCESSES];
    for (size_t i = 0; i < PROCESSES; i++) {
        if ((children[i] = child_fork()) == 0) {
            close(start_signal[1]);
            ask_for_all(load, i, start_signal[0]);
        }
    }
    close(start_signal[1]);
    for (size_t i = 0; i < PROCESSES; i++)
        child_expect_success(children[i]);

    shaderd_stats stats = daemon_stats(load);
    report("crowd_requests", (double)stats.requests);
    report("crowd_compiles", (double)stats.compiles);
    report("crowd_joined", (double)stats.joined);
    report("crowd_mapped_hits", (double)stats.mapped_hits);
    daemon_stop(load);
}
