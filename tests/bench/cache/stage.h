/* What the cache's benchmarks share: their modules, a scratch folder and the servers in it. The
 * servers end with the benchmark, however that ends. */
#ifndef TESTS_BENCH_CACHE_STAGE_H
#define TESTS_BENCH_CACHE_STAGE_H

#include <sys/types.h>

#include "shaderd.h"
#include "tests/harness/harness.h"

/* Modules from this size on are called large. */
#define LARGE_MODULE_BYTES 50000

struct workload {
    shaderd_request *requests;
    size_t count;
};

/* The modules whose sizes are in [least_bytes, most_bytes]. There must be some. */
struct workload workload_read(char *const *paths, size_t count, size_t least_bytes,
                              size_t most_bytes);

/* Makes a scratch folder the working directory until the program exits. */
void stage_enter(void);

/* Returns once something listens on `socket_path`. */
pid_t server_start(const char *socket_path, const char *const *command);

/* Starts the shaderd of this build, with its cache in NAME.cache. `flags` ends with NULL. */
pid_t daemon_start(const char *name, const char *const *flags);
void server_end(pid_t server, int signal_number);

/* Returns -1 if nothing listens. */
int socket_connect(const char *path);

shaderd_client *client_open(const char *daemon_name, uint32_t flags);

/* Whether compile_or_exit() and the peers' gets also read what they find. */
extern bool reads_results;

/* Compiles, and returns where the result came from. */
shaderd_origin compile_or_exit(shaderd_client *client, const shaderd_request *request);

shaderd_stats counters_read(shaderd_client *client);

void print_figure(const char *name, double value);

#endif
