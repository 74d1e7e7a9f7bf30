/* shaderd-opt: spirv-opt's command line over libshaderd-compiler. */
#include <string.h>

#include "client/opt/program.h"

/* The output has the input's version, in this machine's byte order. */
static void check_version(const struct plan *plan, const char *name, const uint32_t *header)
{
    unsigned minor = header[1] >> 8 & 0xff;
    if (plan->target_env && minor > plan->max_minor_version)
        fail("%s: it is SPIR-V 1.%u, and %s takes at most 1.%u", name, minor, plan->target_env,
             plan->max_minor_version);
}

int main(int count, char **arguments)
{
    /* Static, so that a leak checker sees that all is held to the end. */
    static struct words words;
    static struct plan plan;
    static shaderd_compiler *compiler;
    static shaderd_result result;

    words = expand_configs(count, arguments);
    plan_from_arguments(words, &plan);
    const char *name = strcmp(plan.input_path, "-") == 0 ? "standard input" : plan.input_path;
    struct contents input = read_whole(plan.input_path);
    plan.request.code = input.data;
    plan.request.size_bytes = input.size_bytes;

    if (shaderd_compiler_create(NULL, &compiler) != SHADERD_OK)
        fail("%s", shaderd_last_error());
    if (shaderd_compiler_compile(compiler, &plan.request, &result) != SHADERD_OK)
        fail("%s: %s", name, result.message);
    check_version(&plan, name, result.data);
    write_whole(plan.output_path, result.data, result.size_bytes);
    finish();
}
