/* build/bench/load SCENARIO COUNT FILE_OR_FOLDER...: the daemon under load. Prints a name and a
 * number to a line. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/compiler.h"
#include "tests/bench/load/load.h"

static const struct {
    const char *name;
    void (*run)(struct load *);
    const char *description;
    bool optimizes;
} scenarios[] = {
    {"cold", scenario_cold, "all modules in one batch to a new daemon; the best of COUNT runs",
     false},
    {"cold-O", scenario_cold, "the same, to optimized SPIR-V", true},
    {"connections", scenario_connections, "COUNT clients at once", false},
    {"crowd", scenario_crowd, "32 processes ask for the same COUNT cold modules", false},
    {"flood", scenario_flood, "COUNT small urgent requests, alone and during large prefetches",
     false},
    {"soak", scenario_soak, "COUNT mixed requests, among clients that stall and are killed", false},
};

const shaderd_request *variant_init(struct variant *variant, const struct sample *sample,
                                    uint64_t value)
{
    *variant = (struct variant){
        .request = {.code = sample->code.words,
                    .size_bytes = sample->code.size_bytes,
                    .emit = sample->emit,
                    .flags = sample->flags,
                    .specialization = value ? &variant->info : NULL,
                    .user_data = (void *)sample},
        .info = {1, &variant->entry, sizeof value, &variant->value},
        .entry = {ABSENT_CONSTANT, 0, sizeof value},
        .value = value,
    };
    return &variant->request;
}

void expect_result(shaderd_result *result, bool specialized)
{
    const struct sample *sample = result->user_data;
    if (result->status != SHADERD_OK)
        errx(1, "a request failed: %s", result->message);
    if (!hash128_equal(hash_bytes(result->data, result->size_bytes), sample->expected[specialized]))
        errx(1, "a result is wrong");
    shaderd_result_release(result);
}

void report(const char *name, double value)
{
    printf("%s\t%.*f\n", name, value == (double)(int64_t)value ? 0 : 3, value);
    fflush(stdout);
}

static int compare_values(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

uint64_t percentile(uint64_t *values, size_t count, unsigned percent)
{
    qsort(values, count, sizeof *values, compare_values);
    return values[percent ? (count * percent + 99) / 100 - 1 : 0];
}

static void read_samples(struct load *load, char **paths, size_t path_count, bool optimizes)
{
    struct input_list inputs = input_list_create(paths, path_count);
    if (inputs.count == 0)
        errx(2, "there are no modules");
    load->samples = allocate(inputs.count, sizeof *load->samples);
    load->sample_count = inputs.count;

    struct compiler *compiler = compiler_create();
    const struct spec_value absent = {.id = ABSENT_CONSTANT, .bits = 1};
    for (size_t i = 0; i < inputs.count; i++) {
        struct sample *sample = &load->samples[i];
        sample->code = file_read(inputs.items[i].path);
        sample->emit = optimizes ? SHADERD_EMIT_SPIRV : SHADERD_EMIT_IR;
        sample->flags = optimizes ? SHADERD_OPTIMIZE : 0;
        for (size_t specs = 0; specs < 2; specs++) {
            struct options options = {sample->emit, sample->flags, .specs = &absent,
                                      .spec_count = specs};
            struct compile_output output;
            if (compiler_run(compiler, sample->code.words, sample->code.size_bytes, &options,
                             &output) != SHADERD_OK)
                errx(1, "%s: %s", inputs.items[i].path, output.message);
            sample->expected[specs] = hash_bytes(output.data, output.size_bytes);
        }
    }
    compiler_free(compiler);
    input_list_free(&inputs);
}

int main(int argc, char **argv)
{
    static struct load load;
    load.count = argc > 3 ? strtoul(argv[2], NULL, 10) : 0;
    for (size_t i = 0; load.count > 0 && i < COUNT_OF(scenarios); i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            read_samples(&load, argv + 3, (size_t)argc - 3, scenarios[i].optimizes);
            scenarios[i].run(&load);
            return 0;
        }
    }
    fprintf(stderr, "usage: %s SCENARIO COUNT FILE_OR_FOLDER...\n", argv[0]);
    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        fprintf(stderr, "  %-12s %s\n", scenarios[i].name, scenarios[i].description);
    return 2;
}
