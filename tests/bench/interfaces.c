/* Times one request at a time through each way of reaching the daemon at $SHADERD_SOCKET, whose
 * cache it clears. Prints a line a file: path, then the best nanoseconds of
 *
 *   the library, cold and warm
 *   the socket (the library with its mapping off), cold and warm
 *   a whole process of COMMAND FILE, cold and warm; 0 without a COMMAND
 *   a whole process of /bin/true
 *
 *   interfaces [compile options] INPUT... -- [COMMAND...]
 *
 * Files that repeat an earlier one's contents cannot be cold, and are left out. */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shaderd.h"
#include "tests/harness/compile_arguments.h"
#include "tests/harness/harness.h"

enum { ROUNDS = 3 };
enum way { LIBRARY, SOCKET, COMMAND, TRUE_COMMAND, WAY_COUNT };

struct sample {
    char *path;
    shaderd_request request;
    bool repeated;
    uint64_t best_ns[WAY_COUNT][2]; /* Cold, then warm. */
};

struct benchmark {
    shaderd_client *clients[2]; /* By enum way. */
    char **command;             /* Has a place for the file at `file_index`. */
    size_t file_index;
    posix_spawn_file_actions_t silence;
    struct sample *samples;
    size_t count;
};

static void run_process(const struct benchmark *benchmark, char **command)
{
    pid_t child;
    int status;
    if (posix_spawn(&child, command[0], &benchmark->silence, NULL, command, environ) != 0 ||
        waitpid(child, &status, 0) < 0 || status != 0)
        errx(1, "%s failed", command[0]);
}

static void time_once(struct benchmark *benchmark, struct sample *sample, enum way way, bool warm)
{
    uint64_t start_ns = clock_now_ns();
    if (way == TRUE_COMMAND) {
        run_process(benchmark, (char *[]){(char[]){"/bin/true"}, NULL});
    } else if (way == COMMAND) {
        benchmark->command[benchmark->file_index] = sample->path;
        run_process(benchmark, benchmark->command);
    } else {
        shaderd_result result;
        if (shaderd_compile(benchmark->clients[way], &sample->request, &result) != SHADERD_OK)
            errx(1, "%s: %s", sample->path, result.message);
        if (warm && result.origin == SHADERD_ORIGIN_COMPILED)
            errx(1, "%s was compiled again", sample->path);
        sample->repeated |= !warm && result.origin != SHADERD_ORIGIN_COMPILED;
        shaderd_result_release(&result);
    }
    uint64_t took_ns = clock_now_ns() - start_ns;
    uint64_t *best_ns = &sample->best_ns[way][warm];
    *best_ns = *best_ns && *best_ns < took_ns ? *best_ns : took_ns;
}

/* A pass takes every file in turn, so that no file is timed while it is in the processor's cache
 * from its own last request. */
static void time_round(struct benchmark *benchmark, enum way way)
{
    if (shaderd_cache_clear(benchmark->clients[LIBRARY]) != SHADERD_OK)
        errx(1, "%s", shaderd_last_error());
    int passes = way == LIBRARY || way == SOCKET ? 3 : 2;
    for (int pass = 0; pass < passes; pass++)
        for (size_t i = 0; i < benchmark->count; i++)
            time_once(benchmark, &benchmark->samples[i], way, pass > 0);
}

static void print_sample(const struct sample *sample)
{
    printf("%s", sample->path);
    for (enum way way = 0; way < TRUE_COMMAND; way++)
        printf("\t%" PRIu64 "\t%" PRIu64, sample->best_ns[way][0], sample->best_ns[way][1]);
    printf("\t%" PRIu64 "\n", sample->best_ns[TRUE_COMMAND][1]);
}

static void read_samples(struct benchmark *benchmark, struct input_list inputs,
                         const struct options *options)
{
    benchmark->count = inputs.count;
    benchmark->samples = allocate(inputs.count, sizeof *benchmark->samples);
    for (size_t i = 0; i < inputs.count; i++) {
        struct file module = file_read(inputs.items[i].path);
        benchmark->samples[i].path = inputs.items[i].path;
        benchmark->samples[i].request = (shaderd_request){.code = module.words,
                                                          .size_bytes = module.size_bytes,
                                                          .emit = options->emit,
                                                          .flags = options->flags};
    }
}

int main(int argc, char **argv)
{
    int dashes = 1;
    while (dashes < argc && strcmp(argv[dashes], "--") != 0)
        dashes++;
    if (dashes == argc || !getenv("SHADERD_SOCKET"))
        errx(2, "usage: SHADERD_SOCKET=PATH interfaces [compile options] INPUT... -- [COMMAND...]");
    static struct compile_arguments arguments;
    int first;
    argp_parse(&compile_argp, dashes, argv, 0, &first, &arguments);

    static struct benchmark benchmark;
    read_samples(&benchmark, input_list_create(argv + first, (size_t)(dashes - first)),
                 &arguments.options);
    benchmark.file_index = (size_t)(argc - dashes - 1);
    benchmark.command = allocate(benchmark.file_index + 2, sizeof(char *));
    memcpy(benchmark.command, argv + dashes + 1, benchmark.file_index * sizeof(char *));
    posix_spawn_file_actions_init(&benchmark.silence);
    posix_spawn_file_actions_addopen(&benchmark.silence, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&benchmark.silence, STDOUT_FILENO, STDERR_FILENO);
    for (enum way way = LIBRARY; way <= SOCKET; way++) {
        shaderd_config config = {.flags = SHADERD_NO_AUTOSTART |
                                          (way == SOCKET ? SHADERD_NO_MAPPING : 0)};
        if (shaderd_client_create(&config, &benchmark.clients[way]) != SHADERD_OK)
            errx(1, "%s", shaderd_last_error());
    }

    for (int round = 0; round < ROUNDS; round++)
        for (enum way way = 0; way < WAY_COUNT; way++)
            if (way != COMMAND || benchmark.file_index > 0)
                time_round(&benchmark, way);
    for (size_t i = 0; i < benchmark.count; i++)
        if (!benchmark.samples[i].repeated)
            print_sample(&benchmark.samples[i]);
    return 0;
}
