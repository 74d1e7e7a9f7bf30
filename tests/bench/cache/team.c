/* team FILE...: what the team cache gains with -O, against a redis-server on a loopback port. */
#include <err.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/bench/cache/stage.h"

#define ROUNDS 3

static unsigned find_free_port(void)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0 || bind(probe, (struct sockaddr *)&address, sizeof address) != 0 ||
        getsockname(probe, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0)
        err(1, "no free port");
    close(probe);
    return ntohs(address.sin_port);
}

static int compare_sizes(const void *left, const void *right)
{
    const shaderd_request *a = left;
    const shaderd_request *b = right;
    return (a->size_bytes > b->size_bytes) - (a->size_bytes < b->size_bytes);
}

/* Times the batch on daemons that have just started with nothing. Also prints the best run's count
 * of results from the team. */
static void measure_cold(const char *name, struct workload modules, const char *const *flags)
{
    shaderd_result *results = allocate(modules.count, sizeof *results);
    uint64_t best_ns = UINT64_MAX;
    uint64_t fetched = 0;
    for (int round = 0; round < ROUNDS; round++) {
        pid_t daemon = daemon_start("cold", flags);
        shaderd_client *client = client_open("cold", 0);
        uint64_t start_ns = clock_now_ns();
        if (shaderd_compile_batch(client, modules.requests, modules.count, results) != SHADERD_OK)
            errx(1, "a module does not compile");
        uint64_t elapsed_ns = clock_now_ns() - start_ns;
        if (elapsed_ns < best_ns) {
            best_ns = elapsed_ns;
            fetched = counters_read(client).remote_hits;
        }
        for (size_t i = 0; i < modules.count; i++)
            shaderd_result_release(&results[i]);
        shaderd_cache_clear(client);
        shaderd_client_free(client);
        server_end(daemon, SIGTERM);
    }
    char *count_name = format_text("%s_fetched", name);
    print_figure(name, (double)best_ns);
    if (flags[0])
        print_figure(count_name, (double)fetched);
    free(count_name);
    free(results);
}

/* Each module's best time when it is asked for alone. */
static uint64_t *measure_each(struct workload modules, const char *const *flags)
{
    uint64_t *best_ns = allocate(modules.count, sizeof *best_ns);
    pid_t daemon = daemon_start("each", flags);
    shaderd_client *client = client_open("each", SHADERD_NO_MAPPING);
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < modules.count; i++) {
            uint64_t start_ns = clock_now_ns();
            compile_or_exit(client, &modules.requests[i]);
            uint64_t elapsed_ns = clock_now_ns() - start_ns;
            best_ns[i] = round && best_ns[i] < elapsed_ns ? best_ns[i] : elapsed_ns;
        }
        shaderd_cache_clear(client);
    }
    if (flags[0] && counters_read(client).compiles)
        errx(1, "the team cache lacks some modules");
    shaderd_client_free(client);
    server_end(daemon, SIGTERM);
    return best_ns;
}

static void publish(struct workload modules, const char *url)
{
    pid_t daemon = daemon_start("first", (const char *[]){"--remote", url, NULL});
    shaderd_client *client = client_open("first", 0);
    for (size_t i = 0; i < modules.count; i++)
        compile_or_exit(client, &modules.requests[i]);
    while (counters_read(client).remote_uploads_waiting)
        usleep(1000);
    print_figure("round_trip", (double)counters_read(client).remote_round_trip_ns);
    shaderd_client_free(client);
    server_end(daemon, SIGTERM);
}

/* The size from which fetching saves the most time over all the modules, or 0 if it saves none. */
static size_t find_break_even(struct workload modules, const char *url)
{
    uint64_t *compile_ns = measure_each(modules, (const char *[]){NULL});
    uint64_t *fetch_ns =
        measure_each(modules, (const char *[]){"--remote", url, "--remote-always", NULL});
    int64_t saved_ns = 0;
    int64_t most_saved_ns = 0;
    size_t size_bytes = 0;
    for (size_t i = modules.count; i--;) {
        saved_ns += (int64_t)compile_ns[i] - (int64_t)fetch_ns[i];
        if (saved_ns > most_saved_ns) {
            most_saved_ns = saved_ns;
            size_bytes = modules.requests[i].size_bytes;
        }
    }
    free(compile_ns);
    free(fetch_ns);
    return size_bytes;
}

int main(int argc, char **argv)
{
    struct workload all = workload_read(argv + 1, (size_t)argc - 1, 0, SIZE_MAX);
    qsort(all.requests, all.count, sizeof *all.requests, compare_sizes);
    struct workload large = {all.requests + all.count, 0};
    for (size_t i = all.count; i--;) {
        all.requests[i].emit = SHADERD_EMIT_SPIRV;
        all.requests[i].flags = SHADERD_OPTIMIZE;
        if (all.requests[i].size_bytes >= LARGE_MODULE_BYTES)
            large = (struct workload){&all.requests[i], all.count - i};
    }

    stage_enter();
    char *port = format_text("%u", find_free_port());
    char *url = format_text("redis://127.0.0.1:%s", port);
    pid_t redis =
        server_start("redis", (const char *[]){"redis-server", "--unixsocket", "redis", "--bind",
                                               "127.0.0.1", "--port", port, "--save", "", NULL});
    publish(all, url);
    if (large.count) {
        measure_cold("large_alone", large, (const char *[]){NULL});
        measure_cold("large_team", large, (const char *[]){"--remote", url, NULL});
        measure_cold("large_team_always", large,
                     (const char *[]){"--remote", url, "--remote-always", NULL});
    }
    print_figure("break_even_bytes", (double)find_break_even(all, url));
    server_end(redis, SIGKILL);
    return 0;
}
