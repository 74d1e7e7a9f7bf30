/* What a small request costs when the daemon must compile it, beside a hit over the socket. Each
 * round asks an empty cache for every module, one at a time, and then for every module again. */
#include <err.h>
#include <stdlib.h>

#include "tests/bench/load/load.h"

/* The median over the modules. */
static uint64_t time_pass(const struct load *load, shaderd_client *client, shaderd_origin origin)
{
    uint64_t *times_ns = allocate(load->sample_count, sizeof *times_ns);
    size_t count = 0;
    for (size_t i = 0; i < load->sample_count; i++) {
        if (load->samples[i].code.size_bytes >= LARGE_MODULE_BYTES)
            continue;
        struct variant variant;
        shaderd_result result;
        variant_init(&variant, &load->samples[i], 0);
        uint64_t start_ns = clock_now_ns();
        shaderd_compile(client, &variant.request, &result);
        times_ns[count] = clock_now_ns() - start_ns;
        count += result.origin == origin; /* The same module may be in two files. */
        expect_result(&result);
    }
    if (count == 0)
        errx(2, "there are no small modules");
    uint64_t median_ns = percentile(times_ns, count, 50);
    free(times_ns);
    return median_ns;
}

void scenario_lone(struct load *load)
{
    uint64_t *cold_ns = allocate(load->count, sizeof *cold_ns);
    uint64_t *hit_ns = allocate(load->count, sizeof *hit_ns);
    for (size_t round = 0; round < load->count; round++) {
        daemon_start(load, (const char *[]){NULL});
        shaderd_client *client = client_connect(load, SHADERD_NO_MAPPING);
        cold_ns[round] = time_pass(load, client, SHADERD_ORIGIN_COMPILED);
        hit_ns[round] = time_pass(load, client, SHADERD_ORIGIN_CACHE);
        shaderd_client_free(client);
        daemon_stop(load);
    }
    report("lone_cold_ns", (double)percentile(cold_ns, load->count, 50));
    report("lone_hit_ns", (double)percentile(hit_ns, load->count, 50));
    free(cold_ns);
    free(hit_ns);
}
