/* Every module at once, from a new client through a new daemon and its cache, and back. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/bench/load/load.h"

#define WRITE_US 50000 /* Ample for the results to reach the disk. */

static uint64_t time_batch(const struct load *load)
{
    shaderd_request *requests = allocate(load->sample_count, sizeof *requests);
    shaderd_result *results = allocate(load->sample_count, sizeof *results);
    for (size_t i = 0; i < load->sample_count; i++)
        requests[i] = *variant_init(&(struct variant){0}, &load->samples[i], 0);

    uint64_t start_ns = clock_now_ns();
    shaderd_client *client = client_connect(load, 0);
    shaderd_compile_batch(client, requests, load->sample_count, results);
    uint64_t elapsed_ns = clock_now_ns() - start_ns;

    for (size_t i = 0; i < load->sample_count; i++)
        expect_result(&results[i]);
    shaderd_client_free(client);
    free(requests);
    free(results);
    return elapsed_ns;
}

/* In a process of its own, so that no run finds the heap warmed by the one before. */
static uint64_t time_batch_in_child(const struct load *load)
{
    uint64_t *elapsed_ns = shared_counter();
    pid_t child = child_fork();
    if (child == 0) {
        *elapsed_ns = time_batch(load);
        _exit(0);
    }
    child_expect_success(child);
    return *elapsed_ns;
}

void scenario_cold(struct load *load)
{
    uint64_t *times_ns = allocate(load->count, sizeof *times_ns);
    uint64_t *processor_ns = allocate(load->count, sizeof *processor_ns);
    for (size_t run = 0; run < load->count; run++) {
        daemon_start(load, (const char *[]){NULL});
        uint64_t before_ns = daemon_processor_ns(load);
        times_ns[run] = time_batch_in_child(load);
        usleep(WRITE_US);
        processor_ns[run] = (daemon_processor_ns(load) - before_ns) / daemon_stats(load).compiles;
        if (run + 1 == load->count) {
            usleep(SETTLE_US);
            report("idle_memory_bytes", (double)daemon_memory_bytes(load));
        }
        daemon_stop(load);
    }
    report("cold_best_ns", (double)percentile(times_ns, load->count, 0));
    report("cold_median_ns", (double)percentile(times_ns, load->count, 50));
    report("cold_processor_ns", (double)percentile(processor_ns, load->count, 50));
    free(processor_ns);
    free(times_ns);
}
