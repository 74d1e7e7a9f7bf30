/* How long small urgent compiles take on an idle daemon, and while another client keeps its queue
 * full of large optimizing prefetches. */
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/bench/load/load.h"

#define PREFETCHES_OUTSTANDING 256
#define PAUSE_US 500 /* An engine does not ask back to back. */

static const struct sample *next_sample(const struct load *load, size_t *cursor, bool large)
{
    for (size_t tries = 0; tries < load->sample_count; tries++) {
        const struct sample *sample = &load->samples[++*cursor % load->sample_count];
        if ((sample->code.size_bytes >= LARGE_MODULE_BYTES) == large)
            return sample;
    }
    errx(2, "the flood needs both small and large modules");
}

static void prefetch_for_ever(const struct load *load)
{
    shaderd_client *client = client_connect(load, 0);
    size_t cursor = 0;
    for (uint32_t value = 1;; value++) {
        struct variant variant;
        variant_init(&variant, next_sample(load, &cursor, true), value);
        variant.request.priority = SHADERD_PRIORITY_PREFETCH;
        variant.request.flags = SHADERD_OPTIMIZE;
        shaderd_submit(client, &variant.request, NULL);

        shaderd_result result = {0};
        if (value >= PREFETCHES_OUTSTANDING && shaderd_poll(client, &result, 1, UINT32_MAX) &&
            result.status != SHADERD_OK)
            errx(1, "a prefetch failed: %s", result.message);
        shaderd_result_release(&result);
    }
}

/* Every request is a miss, and both phases ask for the same modules. */
static void time_urgent_requests(const struct load *load, uint32_t first_value, const char *p50,
                                 const char *p99)
{
    shaderd_client *client = client_connect(load, 0);
    uint64_t *times_ns = allocate(load->count, sizeof *times_ns);
    for (size_t i = 0, cursor = 0; i < load->count; i++) {
        struct variant variant;
        variant_init(&variant, next_sample(load, &cursor, false), first_value + i);
        shaderd_result result;
        uint64_t start_ns = clock_now_ns();
        shaderd_compile(client, &variant.request, &result);
        times_ns[i] = clock_now_ns() - start_ns;
        expect_result(&result);
        usleep(PAUSE_US);
    }
    report(p50, (double)percentile(times_ns, load->count, 50));
    report(p99, (double)percentile(times_ns, load->count, 99));
    free(times_ns);
    shaderd_client_free(client);
}

void scenario_flood(struct load *load)
{
    next_sample(load, &(size_t){0}, true);
    daemon_start(load, (const char *[]){NULL});
    time_urgent_requests(load, 1, "urgent_idle_p50_ns", "urgent_idle_p99_ns");

    pid_t flooder = child_fork();
    if (flooder == 0)
        prefetch_for_ever(load);
    while (daemon_stats(load).compiles < load->count + 16)
        usleep(1000);
    uint64_t compiles_before = daemon_stats(load).compiles;
    time_urgent_requests(load, 1 + load->count, "urgent_flood_p50_ns", "urgent_flood_p99_ns");
    shaderd_stats after = daemon_stats(load);
    report("flood_prefetches_done", (double)(after.compiles - compiles_before - load->count));
    report("flood_prefetches_queued", (double)after.queued);
    child_kill(flooder);
    daemon_stop(load);
}
