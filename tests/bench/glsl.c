/* bench/glsl SHADERD_GLSLC GLSLC FOLDER FILE...
 *
 * Times compiling GLSL with -O against the daemon that $SHADERD_SOCKET names, whose cache it
 * clears. Outputs go to FOLDER, each time as a new file. Prints a line for each file: its path,
 * then the least nanoseconds of each way in `enum way`. */
#include <err.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shaderd.h"
#include "tests/harness/harness.h"

#define ROUNDS 7
#define GLSLC_ROUNDS 2

enum way { PROCESS_FIRST, PROCESS_HIT, TRUE, GLSLC, LIBRARY_FIRST, LIBRARY_HIT, WAY_COUNT };

struct setup {
    const char *programs[WAY_COUNT];
    char *output;
    shaderd_client *client;
};

static uint64_t time_process(const char *program, const char *source, const char *output)
{
    const char *arguments[] = {program, "-O", "-w",   "--target-env=vulkan1.2",
                               source,  "-o", output, NULL};
    unlink(output);
    uint64_t start_ns = clock_now_ns();
    pid_t child;
    int status;
    if (posix_spawn(&child, program, NULL, NULL, (char **)arguments, environ) != 0 ||
        waitpid(child, &status, 0) != child || status != 0)
        errx(1, "%s failed on %s", program, source);
    return clock_now_ns() - start_ns;
}

static uint64_t time_library(shaderd_client *client, const char *path, bool expects_hit)
{
    uint64_t start_ns = clock_now_ns();
    shaderd_source source = {.path = path, .target = SHADERD_TARGET_VULKAN_1_2};
    shaderd_request request = {.emit = SHADERD_EMIT_SPIRV,
                               .flags = SHADERD_OPTIMIZE | SHADERD_STRIP | SHADERD_DROP_UNUSED};
    shaderd_result result;
    if (shaderd_source_open(client, &source, &request.module) != SHADERD_OK)
        errx(1, "%s", shaderd_last_error());
    if (shaderd_compile(client, &request, &result) != SHADERD_OK)
        errx(1, "%s", result.message);
    if ((result.origin != SHADERD_ORIGIN_COMPILED) != expects_hit)
        errx(1, "%s: a first compile hit, or a second missed", path);
    read_every_byte(result.data, result.size_bytes);
    shaderd_result_release(&result);
    shaderd_module_close(request.module);
    return clock_now_ns() - start_ns;
}

/* A helper remembers the last shader that it saw, so every pass goes over all the files. */
static void time_pass(const struct setup *setup, enum way way, char **paths, size_t count,
                      uint64_t (*least_ns)[WAY_COUNT])
{
    if ((way == PROCESS_FIRST || way == LIBRARY_FIRST) &&
        shaderd_cache_clear(setup->client) != SHADERD_OK)
        errx(1, "%s", shaderd_last_error());
    for (size_t i = 0; i < count; i++) {
        uint64_t ns = setup->programs[way]
                          ? time_process(setup->programs[way], paths[i], setup->output)
                          : time_library(setup->client, paths[i], way == LIBRARY_HIT);
        if (!least_ns[i][way] || ns < least_ns[i][way])
            least_ns[i][way] = ns;
    }
}

int main(int argc, char **argv)
{
    if (argc < 6)
        errx(2, "usage: glsl SHADERD_GLSLC GLSLC FOLDER FILE FILE...");
    struct setup setup = {.programs = {[PROCESS_FIRST] = argv[1],
                                       [PROCESS_HIT] = argv[1],
                                       [TRUE] = "/bin/true",
                                       [GLSLC] = argv[2]},
                          .output = format_text("%s/out.spv", argv[3])};
    if (shaderd_client_create(NULL, &setup.client) != SHADERD_OK)
        errx(1, "%s", shaderd_last_error());
    char **paths = argv + 4;
    size_t count = (size_t)argc - 4;
    uint64_t(*least_ns)[WAY_COUNT] = allocate(count, sizeof *least_ns);
    for (int round = 0; round < ROUNDS; round++)
        for (enum way way = 0; way < WAY_COUNT; way++)
            if (way != GLSLC || round < GLSLC_ROUNDS)
                time_pass(&setup, way, paths, count, least_ns);

    for (size_t i = 0; i < count; i++) {
        fputs(paths[i], stdout);
        for (enum way way = 0; way < WAY_COUNT; way++)
            printf("\t%" PRIu64, least_ns[i][way]);
        putchar('\n');
    }
    free(least_ns);
    free(setup.output);
    shaderd_client_free(setup.client);
    return 0;
}
