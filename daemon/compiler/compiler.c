/* The pipeline. So far it checks the magic number and returns the module as it came. */
#include "daemon/compiler/compiler.h"

#include <stdlib.h>
#include <string.h>

struct compiler {
    void *output;
    size_t size_bytes;
};

struct prepared_module {
    size_t size_bytes;
    char bytes[];
};

struct compiler *compiler_create(void)
{
    return calloc(1, sizeof(struct compiler));
}

void compiler_trim(struct compiler *compiler)
{
    free(compiler->output);
    compiler->output = NULL;
}

void compiler_free(struct compiler *compiler)
{
    if (compiler)
        compiler_trim(compiler);
    free(compiler);
}

size_t compiler_peak_bytes(const struct compiler *compiler)
{
    return compiler->size_bytes;
}

void compiler_set_validation(struct compiler *compiler, bool enabled)
{
    (void)compiler, (void)enabled;
}

shaderd_status compiler_run(struct compiler *compiler, const void *module, size_t size_bytes,
                            const struct options *options, struct compile_output *out)
{
    (void)options;
    *out = (struct compile_output){.message = "not a SPIR-V module"};
    if (size_bytes < 20 || memcmp(module, "\x03\x02\x23\x07", 4) != 0)
        return SHADERD_INVALID_MODULE;
    compiler_trim(compiler);
    compiler->output = malloc(size_bytes);
    if (!compiler->output)
        return SHADERD_OUT_OF_MEMORY;
    compiler->size_bytes = size_bytes;
    *out = (struct compile_output){memcpy(compiler->output, module, size_bytes), size_bytes, ""};
    return SHADERD_OK;
}

shaderd_status compiler_prepare(struct compiler *compiler, const void *module, size_t size_bytes,
                                const struct options *options, struct prepared_module **prepared,
                                struct compile_output *out)
{
    shaderd_status status = compiler_run(compiler, module, size_bytes, options, out);
    if (status != SHADERD_OK)
        return status;
    *prepared = malloc(sizeof **prepared + size_bytes);
    if (!*prepared)
        return SHADERD_OUT_OF_MEMORY;
    (*prepared)->size_bytes = size_bytes;
    memcpy((*prepared)->bytes, module, size_bytes);
    return SHADERD_OK;
}

shaderd_status compiler_run_prepared(struct compiler *compiler,
                                     const struct prepared_module *prepared,
                                     const struct options *options, struct compile_output *out)
{
    return compiler_run(compiler, prepared->bytes, prepared->size_bytes, options, out);
}

bool prepared_module_fits(const struct prepared_module *prepared, const struct options *options)
{
    return prepared && options;
}

size_t prepared_module_size_bytes(const struct prepared_module *prepared)
{
    return prepared->size_bytes;
}

void prepared_module_free(struct prepared_module *prepared)
{
    free(prepared);
}
