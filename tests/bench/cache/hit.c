/* What a hit costs through libshaderd and the real daemon, beside LMDB and memcached.
 *
 * A pass asks for every module once. The ways of asking take turns, and each is given its best pass
 * as the mean time for a module. */
#include <argp.h>
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cache/query.h"
#include "cache/store.h"
#include "compiler/compiler.h"
#include "proto/canonical.h"
#include "tests/bench/cache/peers.h"
#include "tests/harness/numbered_module.h"

#define DAEMON "daemon"
#define ROUNDS 15
/* A turn lasts this long, or two passes if those take longer. */
#define TURN_NS 20000000
#define STARTS 5
#define SAMPLED_ENTRIES 20000
#define COLD_MODULES 10000
#define COLD_MODULE_BYTES 8192
#define FILLER_BYTES 100000

struct arguments {
    size_t least_bytes, most_bytes;
    uint32_t entries;
    bool full, misses;
};

static struct workload workload;
static shaderd_module **handles;
static shaderd_client *mapping_client;
static shaderd_client *socket_client;
static uint64_t limit_bytes = CACHE_DEFAULT_BYTES;
static volatile uint64_t sink;

static void expect_origin(shaderd_client *client, const shaderd_request *request,
                          shaderd_origin origin)
{
    if (compile_or_exit(client, request) != origin)
        errx(1, "a result did not come the way that is being measured");
}

static void hash_only(const shaderd_request *request)
{
    sink = hash_bytes(request->code, request->size_bytes).low;
}

static void mapped_get(const shaderd_request *request)
{
    expect_origin(mapping_client, request, SHADERD_ORIGIN_MAPPED);
}

static void handle_get(const shaderd_request *request)
{
    mapped_get(&(shaderd_request){.module = handles[request - workload.requests]});
}

static void socket_get(const shaderd_request *request)
{
    expect_origin(socket_client, request, SHADERD_ORIGIN_CACHE);
}

/* A reader checks each result's checksum again once something has had a segment open to write. */
static void revoke_trust(void)
{
    glob_t segments;
    if (glob(DAEMON ".cache/*.seg", 0, NULL, &segments) != 0)
        errx(1, "the cache has no files");
    close(open(segments.gl_pathv[0], O_WRONLY | O_CLOEXEC));
    globfree(&segments);
    usleep(2000);
}

static struct way {
    const char *name;
    void (*get)(const shaderd_request *request);
    void (*before_pass)(void);
    bool reads;
    double best_ns;
} ways[] = {
    {"hash", .get = hash_only},
    {"mapped", .get = mapped_get},
    {"socket", .get = socket_get},
    {"lmdb", .get = lmdb_get},
    {"memcached", .get = memcached_get},
    {"handle", .get = handle_get},
    {"mapped_first", mapped_get, .before_pass = revoke_trust},
    {"mapped_read", mapped_get, .reads = true},
    {"socket_read", socket_get, .reads = true},
    {"lmdb_read", lmdb_get, .reads = true},
    {"memcached_read", memcached_get, .reads = true},
    {"handle_read", handle_get, .reads = true},
};

static void run_pass(struct way *way, struct workload modules)
{
    if (way->before_pass)
        way->before_pass();
    reads_results = way->reads;
    uint64_t start_ns = clock_now_ns();
    for (size_t i = 0; i < modules.count; i++)
        way->get(&modules.requests[i]);
    double mean_ns = (double)(clock_now_ns() - start_ns) / (double)modules.count;
    if (way->best_ns == 0 || mean_ns < way->best_ns)
        way->best_ns = mean_ns;
    reads_results = false;
}

static void measure_hits(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        for (struct way *way = ways; way < ways + COUNT_OF(ways); way++) {
            uint64_t start_ns = clock_now_ns();
            for (int pass = 0; pass < 2 || clock_now_ns() - start_ns < TURN_NS; pass++)
                run_pass(way, workload);
        }
    }
    for (struct way *way = ways; way < ways + COUNT_OF(ways); way++)
        print_figure(way->name, way->best_ns);
}

static void load_modules(void)
{
    handles = (shaderd_module **)allocate(workload.count, sizeof(shaderd_module *));
    for (size_t i = 0; i < workload.count; i++) {
        const shaderd_request *request = &workload.requests[i];
        shaderd_result result;
        if (shaderd_compile(socket_client, request, &result) != SHADERD_OK ||
            shaderd_module_open(mapping_client, request->code, request->size_bytes, &handles[i]))
            errx(1, "a module does not compile: %s", result.message);
        peers_put(request, &result);
        shaderd_result_release(&result);
    }
    peers_finish_putting();
    for (size_t i = 0; i < workload.count; i++) {
        for (int tries = 0; tries < 5000; tries++) {
            if (compile_or_exit(mapping_client, &workload.requests[i]) == SHADERD_ORIGIN_MAPPED)
                break;
            usleep(1000);
        }
    }
}

static void ignore_line(int priority, const char *format, ...)
{
    (void)priority;
    (void)format;
}

/* Writes the cache's folder as a daemon would have, without the wait for a million requests. */
static void prefill(uint32_t count, size_t module_bytes)
{
    struct cache_store *store;
    struct cache_store_config config = {DAEMON ".cache", limit_bytes, .log = ignore_line};
    if (cache_store_open(&config, &store) != 0)
        errx(1, "cannot open the store");
    struct compiler *compiler = compiler_create();
    struct options options = {0};
    void *canonical = allocate(canonical_bound(&options), 1);
    struct cache_query query = {.options = canonical,
                                .options_bytes = canonical_encode(&options, canonical),
                                .source_bytes = module_bytes};
    for (uint32_t number = 0; number < count; number++) {
        struct file module = numbered_module(number, module_bytes);
        struct compile_output output;
        if (compiler_run(compiler, module.words, module_bytes, &options, &output) != SHADERD_OK)
            errx(1, "%s", output.message);
        query.source = module.words;
        cache_query_set_keys(&query, key_seed(compiler_identity()),
                             hash_bytes(module.words, module_bytes));
        cache_store_put(store, &query, output.data, output.size_bytes);
        free(module.words);
    }
    free(canonical);
    compiler_free(compiler);
    cache_store_close(store);
}

static shaderd_request numbered_request(uint32_t number, size_t size_bytes)
{
    return (shaderd_request){.code = numbered_module(number, size_bytes).words,
                             .size_bytes = size_bytes};
}

static pid_t start(void)
{
    char *size = format_text("--cache-size=%llu", (unsigned long long)limit_bytes);
    pid_t daemon = daemon_start(DAEMON, (const char *[]){size, NULL});
    free(size);
    return daemon;
}

/* A crash leaves the newest segment without its table of contents. */
static void remove_newest_contents(void)
{
    glob_t tables;
    if (glob(DAEMON ".cache/*.toc", 0, NULL, &tables) != 0)
        errx(1, "the cache has no tables of contents");
    unlink(tables.gl_pathv[tables.gl_pathc - 1]);
    globfree(&tables);
}

static void measure_start(const char *name, bool after_crash)
{
    shaderd_request request = numbered_request(0, NUMBERED_MODULE_MIN_BYTES);
    uint64_t best_ns = UINT64_MAX;
    for (int i = 0; i < STARTS; i++) {
        if (after_crash)
            remove_newest_contents();
        uint64_t start_ns = clock_now_ns();
        pid_t daemon = start();
        shaderd_client *client = client_open(DAEMON, 0);
        expect_origin(client, &request, SHADERD_ORIGIN_MAPPED);
        uint64_t elapsed_ns = clock_now_ns() - start_ns;
        best_ns = elapsed_ns < best_ns ? elapsed_ns : best_ns;
        shaderd_client_free(client);
        server_end(daemon, SIGTERM);
    }
    free((void *)request.code);
    print_figure(name, (double)best_ns);
}

/* Hits all over a large cache, which no processor cache holds. */
static void measure_scattered_hits(uint32_t entries)
{
    struct way way = {.get = mapped_get};
    struct workload sample = {allocate(SAMPLED_ENTRIES, sizeof *sample.requests), SAMPLED_ENTRIES};
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < sample.count; i++)
            sample.requests[i] =
                numbered_request((uint32_t)random() % entries, NUMBERED_MODULE_MIN_BYTES);
        run_pass(&way, sample);
        for (size_t i = 0; i < sample.count; i++)
            free((void *)sample.requests[i].code);
    }
    free(sample.requests);
    print_figure("mapped_scattered", way.best_ns);
}

static int compare_times(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Enough new modules, one at a time, that a full cache evicts several segments meanwhile. */
static void measure_misses(void)
{
    static uint64_t times_ns[COLD_MODULES];
    uint64_t evictions = counters_read(socket_client).evictions;
    double total_ns = 0;
    for (uint32_t number = 0; number < COLD_MODULES; number++) {
        shaderd_request request = numbered_request(number, COLD_MODULE_BYTES);
        uint64_t start_ns = clock_now_ns();
        expect_origin(socket_client, &request, SHADERD_ORIGIN_COMPILED);
        times_ns[number] = clock_now_ns() - start_ns;
        total_ns += (double)times_ns[number];
        free((void *)request.code);
    }
    qsort(times_ns, COLD_MODULES, sizeof *times_ns, compare_times);
    size_t rank = (size_t)COLD_MODULES / 100 * 99;
    print_figure("miss", total_ns / COLD_MODULES);
    print_figure("miss_p99", (double)times_ns[rank]);
    print_figure("evictions", (double)(counters_read(socket_client).evictions - evictions));
}

static error_t take_option(int key, char *value, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    if (key == 's')
        arguments->most_bytes = LARGE_MODULE_BYTES - 1;
    else if (key == 'l')
        arguments->least_bytes = LARGE_MODULE_BYTES;
    else if (key == 'e')
        arguments->entries = (uint32_t)strtoul(value, NULL, 10);
    else if (key == 'f')
        arguments->full = true;
    else if (key == 'm')
        arguments->misses = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option flags[] = {
    {"small", 's', NULL, 0, "Take only the modules under 50 kB", 0},
    {"large", 'l', NULL, 0, "Take only the others", 0},
    {"entries", 'e', "N", 0, "Put N other entries in the cache first, and also time the start", 0},
    {"full", 'f', NULL, 0, "Fill the cache to its limit first", 0},
    {"misses", 'm', NULL, 0, "Also time requests that miss, and count what they evict", 0},
    {0},
};

int main(int argc, char **argv)
{
    struct arguments arguments = {.most_bytes = SIZE_MAX};
    struct argp parser = {flags, take_option, "FILE...", .doc = "Print the ns that a hit takes."};
    int first;
    argp_parse(&parser, argc, argv, 0, &first, &arguments);
    workload = workload_read(argv + first, (size_t)(argc - first), arguments.least_bytes,
                             arguments.most_bytes);
    stage_enter();
    if (arguments.full)
        prefill(CACHE_DEFAULT_BYTES / FILLER_BYTES, FILLER_BYTES);
    if (arguments.entries) {
        limit_bytes *= 1 + arguments.entries / 500000;
        prefill(arguments.entries, NUMBERED_MODULE_MIN_BYTES);
        measure_start("start", false);
        measure_start("start_after_crash", true);
    }

    pid_t daemon = start();
    peers_start();
    mapping_client = client_open(DAEMON, 0);
    socket_client = client_open(DAEMON, SHADERD_NO_MAPPING);
    load_modules();
    measure_hits();
    if (arguments.entries)
        measure_scattered_hits(arguments.entries);
    if (arguments.misses)
        measure_misses();
    peers_end();
    server_end(daemon, SIGKILL);
    return 0;
}
