/* Times Mesa's own front end, spirv_to_nir and nir_serialize, on each module's first entry point.
 *
 *   mesa-translate PEERS/lib/libvulkan_lvp.so INPUT...
 *
 * Prints a line a file: path, input bytes, best nanoseconds, serialized bytes (or "failed").
 *
 * The library is conda-forge's mesa-lavapipe 26.2.3, which keeps its symbol table. The functions
 * are private to Mesa, so their addresses come from nm(1), and the signatures and option offsets
 * below hold for 26.2 alone. */
#include <dlfcn.h>
#include <err.h>
#include <inttypes.h>
#include <link.h>
#include <spirv/unified1/spirv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/harness/harness.h"

enum { RUNS = 7, HEADER_WORDS = 5, LIMIT_S = 60 };

struct blob {
    uint8_t *data;
    size_t allocated, size;
    bool fixed, out_of_memory;
};

struct mesa {
    void *(*spirv_to_nir)(const uint32_t *, size_t, void *, int, const char *, const void *,
                          const void *);
    void (*nir_serialize)(struct blob *, const void *, bool);
    void (*ralloc_free)(void *);
    const void *nir_options;
    struct input_list inputs;
};

/* spirv_to_nir_options with the address formats that lavapipe passes. */
static const uint32_t spirv_options[64] = {
    [8] = 7, [9] = 7, [10] = 1, [11] = 11, [12] = 9, [16] = 1};

static void *private_symbol(const struct link_map *library, const char *name)
{
    setenv("MESA_LIBRARY", library->l_name, 1);
    FILE *nm = popen("nm \"$MESA_LIBRARY\"", "r"); /* NOLINT(cert-env33-c): a fixed command. */
    char line[4096];
    uintptr_t offset = 0;
    while (nm && fgets(line, sizeof line, nm)) {
        line[strcspn(line, "\n")] = '\0';
        const char *last_space = strrchr(line, ' ');
        if (last_space && strcmp(last_space + 1, name) == 0)
            offset = strtoull(line, NULL, 16);
    }
    if (!nm || pclose(nm) != 0 || !offset)
        errx(2, "%s has no symbol %s", library->l_name, name);
    return (void *)(library->l_addr + offset); /* NOLINT(performance-no-int-to-ptr) */
}

static int mesa_stage(uint32_t execution_model)
{
    static const struct {
        SpvExecutionModel model;
        int stage;
    } stages[] = {
        {SpvExecutionModelTaskNV, 6},           {SpvExecutionModelTaskEXT, 6},
        {SpvExecutionModelMeshNV, 7},           {SpvExecutionModelMeshEXT, 7},
        {SpvExecutionModelRayGenerationKHR, 8}, {SpvExecutionModelAnyHitKHR, 9},
        {SpvExecutionModelClosestHitKHR, 10},   {SpvExecutionModelMissKHR, 11},
        {SpvExecutionModelIntersectionKHR, 12}, {SpvExecutionModelCallableKHR, 13},
    };
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        if (stages[i].model == execution_model)
            return stages[i].stage;
    return (int)execution_model;
}

static const uint32_t *first_entry_point(struct file module)
{
    const uint32_t *words = module.words;
    for (size_t at = HEADER_WORDS; at + 3 < module.size_bytes / 4 && words[at] >> 16;
         at += words[at] >> 16)
        if ((words[at] & SpvOpCodeMask) == SpvOpEntryPoint)
            return words + at;
    return NULL;
}

static bool time_module(const struct mesa *mesa, const char *path, struct file module)
{
    const uint32_t *entry = first_entry_point(module);
    if (!entry)
        return false;
    uint64_t best_ns = UINT64_MAX;
    size_t serialized_bytes = 0;
    for (int run = 0; run < RUNS; run++) {
        struct blob out = {0};
        uint64_t start_ns = clock_now_ns();
        void *nir =
            mesa->spirv_to_nir(module.words, module.size_bytes / 4, NULL, mesa_stage(entry[1]),
                               (const char *)&entry[3], spirv_options, mesa->nir_options);
        if (!nir)
            return false;
        mesa->nir_serialize(&out, nir, false);
        mesa->ralloc_free(nir);
        uint64_t took_ns = clock_now_ns() - start_ns;
        best_ns = took_ns < best_ns ? took_ns : best_ns;
        serialized_bytes = out.size;
        free(out.data);
    }
    printf("%s\t%zu\t%" PRIu64 "\t%zu\n", path, module.size_bytes, best_ns, serialized_bytes);
    return true;
}

static void report(void *context, size_t index, const char *cause)
{
    const struct mesa *mesa = context;
    printf("%s\tfailed\t%s\n", mesa->inputs.items[index].path, cause);
}

static bool time_input(void *context, size_t index)
{
    const struct mesa *mesa = context;
    struct file module = file_read(mesa->inputs.items[index].path);
    bool accepted = time_module(mesa, mesa->inputs.items[index].path, module);
    if (!accepted)
        report(context, index, "refused");
    free(module.words);
    return accepted;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: mesa-translate libvulkan_lvp.so INPUT...");
    void *handle = dlopen(argv[1], RTLD_NOW);
    struct link_map *library;
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &library) != 0)
        errx(2, "%s", dlerror());
    struct mesa mesa = {
        .spirv_to_nir = private_symbol(library, "spirv_to_nir"),
        .nir_serialize = private_symbol(library, "nir_serialize"),
        .ralloc_free = private_symbol(library, "ralloc_free"),
        .nir_options = private_symbol(library, "gallivm_nir_options"),
        .inputs = input_list_create(argv + 2, (size_t)argc - 2),
    };
    void (*init_types)(void) = private_symbol(library, "glsl_type_singleton_init_or_ref");
    init_types();

    /* Mesa aborts on some modules that it does not support. */
    isolate(&(struct isolated_work){mesa.inputs.count, LIMIT_S, &mesa, time_input, report});
    input_list_free(&mesa.inputs);
    return 0;
}
