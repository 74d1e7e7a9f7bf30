/* Runs shaders on the first Vulkan device, many in one process.
 *
 *   run_shaders [-r] [-t SECONDS] JOBS.json
 *
 * The file holds an array of trials, which tests/proof/gpu.py describes and writes. -r turns robust
 * access on, and -t limits each trial's time. Prints a line a trial: its index, then "wrote" or (if
 * no result changed) "idle" and the nanoseconds from pipeline creation to the end of the run, or
 * "failed" and why. */
#include "tests/gpu/gpu.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct session {
    json_t *trials;
    bool robust;
    struct gpu gpu; /* Opened by each child process. */
};

uint32_t number_at(const json_t *object, const char *key)
{
    return (uint32_t)json_integer_value(json_object_get(object, key));
}

const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    if (!text)
        errx(1, "a trial lacks \"%s\"", key);
    return text;
}

static void dispatch(const struct trial *trial, const json_t *groups)
{
    compute_pipeline_bind(trial);
    gpu_barrier(trial->gpu);
    vkCmdDispatch(trial->gpu->commands, number_at(groups, "x"), number_at(groups, "y"), 1);
}

static bool run_trial(void *context, size_t index)
{
    struct session *session = context;
    if (!session->gpu.device)
        gpu_open(&session->gpu, session->robust);
    struct trial trial = {.gpu = &session->gpu,
                          .description = json_array_get(session->trials, index)};
    const json_t *groups = json_object_get(trial.description, "groups");
    trial.bind_point = groups ? VK_PIPELINE_BIND_POINT_COMPUTE : VK_PIPELINE_BIND_POINT_GRAPHICS;

    gpu_begin_trial(trial.gpu);
    const json_t *heap = json_object_get(trial.description, "heap");
    if (heap)
        heap_create(&trial, heap);
    descriptors_bind(&trial);
    uint64_t start_ns = clock_now_ns();
    if (groups)
        dispatch(&trial, groups);
    else
        draw(&trial);
    results_download(&trial);
    gpu_submit(trial.gpu);
    uint64_t took_ns = clock_now_ns() - start_ns;
    bool wrote = results_save(&trial, text_at(trial.description, "output"));
    gpu_end_trial(trial.gpu);

    /* A layer reports its counts when the device and the instance end. */
    if (index + 1 == json_array_size(session->trials)) {
        vkDestroyDevice(trial.gpu->device, NULL);
        vkDestroyInstance(trial.gpu->instance, NULL);
    }
    printf("%zu\t%s\t%" PRIu64 "\n", index, wrote ? "wrote" : "idle", took_ns);
    return true;
}

static void report_death(void *context, size_t index, const char *cause)
{
    (void)context;
    printf("%zu\tfailed\t%s\n", index, cause);
}

int main(int argc, char **argv)
{
    struct session session = {0};
    unsigned limit_s = 60;
    int key;
    while ((key = getopt(argc, argv, "rt:")) == 'r' || key == 't') {
        if (key == 'r')
            session.robust = true;
        else
            limit_s = (unsigned)strtoul(optarg, NULL, 10);
    }
    if (key != -1 || optind + 1 != argc)
        errx(2, "usage: run_shaders [-r] [-t SECONDS] JOBS.json");

    json_error_t error;
    session.trials = json_load_file(argv[optind], 0, &error);
    if (!session.trials)
        errx(2, "%s: %s", argv[optind], error.text);
    isolate(&(struct isolated_work){json_array_size(session.trials), limit_s, &session, run_trial,
                                    report_death});
    json_decref(session.trials);
    return 0;
}
