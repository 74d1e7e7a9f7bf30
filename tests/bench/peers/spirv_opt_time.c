/* Times `spirv-opt -O` in process, with its validator off.
 *
 *   spirv-opt-time [-d OUT_DIR] [-t SECONDS] [-a] [-f FLAG]... INPUT...
 *
 * Each FLAG is one of spirv-opt's, and its pass runs before those of -O, or with -a alone. Prints a
 * line a file: path, input bytes, best nanoseconds, output bytes, instructions inside the output's
 * functions (or "failed"). */
#include <err.h>
#include <inttypes.h>
#include <spirv-tools/libspirv.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/harness/harness.h"

enum { RUNS = 3, ENOUGH_NS = 20000000, LIMIT_S = 120, MAX_FLAGS = 8 };

struct peer {
    struct input_list inputs;
    const char *out_dir;
    const char *flags[MAX_FLAGS];
    size_t flag_count;
    bool flags_run_alone;
};

static void report(void *context, size_t index, const char *cause)
{
    const struct peer *peer = context;
    printf("%s\tfailed\t%s\n", peer->inputs.items[index].path, cause);
}

/* Returns NULL where spirv-opt refuses the module. */
static spv_binary optimize(struct peer *peer, struct file module, uint64_t *took_ns)
{
    spv_optimizer_options options = spvOptimizerOptionsCreate();
    spvOptimizerOptionsSetRunValidator(options, false);
    spv_binary out = NULL;

    uint64_t start_ns = clock_now_ns();
    spv_optimizer_t *optimizer = spvOptimizerCreate(SPV_ENV_VULKAN_1_4);
    if (!spvOptimizerRegisterPassesFromFlags(optimizer, peer->flags, peer->flag_count))
        errx(2, "spirv-opt does not know a flag");
    if (!peer->flags_run_alone)
        spvOptimizerRegisterPerformancePasses(optimizer);
    spv_result_t result =
        spvOptimizerRun(optimizer, module.words, module.size_bytes / 4, &out, options);
    *took_ns = clock_now_ns() - start_ns;

    spvOptimizerDestroy(optimizer);
    spvOptimizerOptionsDestroy(options);
    return result == SPV_SUCCESS ? out : NULL;
}

static bool time_input(void *context, size_t index)
{
    struct peer *peer = context;
    const struct input *input = &peer->inputs.items[index];
    struct file module = file_read(input->path);
    spv_binary out = NULL;
    uint64_t best_ns = UINT64_MAX, took_ns = 0;
    for (int run = 0; run < RUNS && took_ns < ENOUGH_NS; run++) {
        spvBinaryDestroy(out);
        out = optimize(peer, module, &took_ns);
        best_ns = took_ns < best_ns ? took_ns : best_ns;
    }
    free(module.words);
    if (!out) {
        report(peer, index, "refused");
        return false;
    }

    printf("%s\t%zu\t%" PRIu64 "\t%zu\t%zu\n", input->path, module.size_bytes, best_ns,
           out->wordCount * 4, spirv_function_instructions(out->code, out->wordCount));
    if (peer->out_dir) {
        char *path = format_text("%s/%s", peer->out_dir, input->name);
        file_write(path, out->code, out->wordCount * 4);
        free(path);
    }
    spvBinaryDestroy(out);
    return true;
}

int main(int argc, char **argv)
{
    struct peer peer = {0};
    unsigned limit_s = LIMIT_S;
    for (int key; (key = getopt(argc, argv, "ad:f:t:")) != -1;) {
        if (key == 'a')
            peer.flags_run_alone = true;
        else if (key == 'd')
            peer.out_dir = optarg;
        else if (key == 't')
            limit_s = (unsigned)strtoul(optarg, NULL, 10);
        else if (key == 'f' && peer.flag_count < MAX_FLAGS)
            peer.flags[peer.flag_count++] = optarg;
        else
            errx(2, "usage: spirv-opt-time [-d OUT_DIR] [-t SECONDS] [-a] [-f FLAG]... INPUT...");
    }
    peer.inputs = input_list_create(argv + optind, (size_t)(argc - optind));
    isolate(&(struct isolated_work){peer.inputs.count, limit_s, &peer, time_input, report});
    input_list_free(&peer.inputs);
    return 0;
}
