/* bench/shaderc-time FILE...
 *
 * Times a warm libshaderc with -O in this process, at its best: the text is in memory and the stage
 * is given. Prints each file's path and least nanoseconds, or "failed". It follows no #include. */
#include <inttypes.h>
#include <shaderc/shaderc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/harness/harness.h"

#define ROUNDS 5

static shaderc_shader_kind kind_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    if (dot && strcmp(dot, ".vert") == 0)
        return shaderc_vertex_shader;
    return dot && strcmp(dot, ".frag") == 0 ? shaderc_fragment_shader : shaderc_compute_shader;
}

/* 0 if it fails. */
static uint64_t time_file(shaderc_compiler_t compiler, shaderc_compile_options_t options,
                          const char *path)
{
    struct file text = file_read(path);
    uint64_t least_ns = UINT64_MAX;
    for (int round = 0; round < ROUNDS && least_ns; round++) {
        uint64_t start_ns = clock_now_ns();
        shaderc_compilation_result_t result =
            shaderc_compile_into_spv(compiler, (const char *)text.words, text.size_bytes,
                                     kind_of(path), path, "main", options);
        bool compiled =
            shaderc_result_get_compilation_status(result) == shaderc_compilation_status_success;
        shaderc_result_release(result);
        uint64_t ns = compiled ? clock_now_ns() - start_ns : 0;
        least_ns = ns < least_ns ? ns : least_ns;
    }
    free(text.words);
    return least_ns;
}

int main(int argc, char **argv)
{
    shaderc_compiler_t compiler = shaderc_compiler_initialize();
    shaderc_compile_options_t options = shaderc_compile_options_initialize();
    shaderc_compile_options_set_optimization_level(options, shaderc_optimization_level_performance);
    shaderc_compile_options_set_target_env(options, shaderc_target_env_vulkan,
                                           shaderc_env_version_vulkan_1_2);
    for (int i = 1; i < argc; i++) {
        uint64_t ns = time_file(compiler, options, argv[i]);
        if (ns)
            printf("%s\t%" PRIu64 "\n", argv[i], ns);
        else
            printf("%s\tfailed\n", argv[i]);
    }
    shaderc_compile_options_release(options);
    shaderc_compiler_release(compiler);
    return 0;
}
