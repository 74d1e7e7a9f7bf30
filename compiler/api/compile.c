/* The calls of shaderd_compiler.h that take code. */
#include <stdalign.h>
#include <string.h>

#include "base/allocator.h"
#include "base/error.h"
#include "compiler/api/pipeline.h"
#include "compiler/api/pool.h"
#include "compiler/api/request.h"

struct own_module {
    struct module_head head;
    alignas(8) unsigned char code[];
};

static void close_module(shaderd_module *handle)
{
    struct own_module *module = (struct own_module *)handle;
    module_head_finish(&module->head);
    allocator_release(module->head.allocator, module);
}

static shaderd_status open_empty(shaderd_compiler *compiler, size_t size_bytes,
                                 struct own_module **out)
{
    const shaderd_allocator *allocator = pool_allocator(compiler);
    struct own_module *module = *out = allocator_allocate(allocator, sizeof *module + size_bytes);
    if (!module)
        return error_set_phrase(SHADERD_OUT_OF_MEMORY);
    *module = (struct own_module){.head = {.close = close_module,
                                           .code = module->code,
                                           .size_bytes = size_bytes,
                                           .allocator = *allocator}};
    return SHADERD_OK;
}

shaderd_status shaderd_compiler_module_open(shaderd_compiler *compiler, const void *code,
                                            size_t size_bytes, shaderd_module **out)
{
    if (!compiler || !out)
        return error_set_phrase(SHADERD_INVALID_ARGUMENT);
    *out = NULL;
    const char *complaint;
    shaderd_status status = request_check_code(code, size_bytes, &complaint);
    if (status != SHADERD_OK)
        return error_set(status, "%s", complaint);

    struct own_module *module;
    if ((status = open_empty(compiler, size_bytes, &module)) == SHADERD_OK && size_bytes > 0)
        memcpy(module->code, code, size_bytes);
    *out = (shaderd_module *)module;
    return status;
}

shaderd_status shaderd_compiler_pipeline_open(shaderd_compiler *compiler,
                                              const shaderd_pipeline_stage *stages,
                                              size_t stage_count, shaderd_module **out)
{
    if (!compiler || !out)
        return error_set_phrase(SHADERD_INVALID_ARGUMENT);
    struct own_module *module = NULL;
    struct pipeline_draft draft;
    shaderd_status status =
        pipeline_draft_init(&draft, pool_allocator(compiler), stages, stage_count);
    if (status == SHADERD_OK)
        status = open_empty(compiler, bundle_size_bytes(&draft.bundle), &module);
    if (status == SHADERD_OK)
        bundle_write(&draft.bundle, module->code);
    pipeline_draft_finish(&draft);
    *out = (shaderd_module *)module;
    return status;
}

static shaderd_result refusal(shaderd_status status, const char *complaint)
{
    return (shaderd_result){.status = status,
                            .message = complaint ? complaint : shaderd_status_message(status)};
}

static shaderd_result compile_with(shaderd_compiler *compiler, const shaderd_request *request,
                                   struct spec_value *specs)
{
    struct options options;
    const char *complaint;
    shaderd_status status = request_options(request, specs, &options, &complaint);
    if (status == SHADERD_OK)
        status = options_check(&options, &complaint);
    if (status != SHADERD_OK)
        return refusal(status, complaint);
    return pool_run(compiler, &(struct pool_task){request->code, request->size_bytes,
                                                  module_head(request->module), &options});
}

static shaderd_result compile(shaderd_compiler *compiler, const shaderd_request *request)
{
    const char *complaint;
    shaderd_status status = request_check(compiler, request, &complaint);
    if (status != SHADERD_OK)
        return refusal(status, complaint);

    struct spec_value few[16];
    size_t size_bytes = request_spec_count(request) * sizeof *few;
    if (size_bytes <= sizeof few)
        return compile_with(compiler, request, few);

    struct spec_value *many = allocator_allocate(pool_allocator(compiler), size_bytes);
    shaderd_result result =
        many ? compile_with(compiler, request, many) : refusal(SHADERD_OUT_OF_MEMORY, NULL);
    allocator_release(*pool_allocator(compiler), many);
    return result;
}

shaderd_status shaderd_compiler_compile(shaderd_compiler *compiler, const shaderd_request *request,
                                        shaderd_result *result)
{
    if (!result)
        return error_set(SHADERD_INVALID_ARGUMENT, "there is nowhere to put the result");
    *result = compile(compiler, request);
    result->user_data = request ? request->user_data : NULL;
    return result->status;
}
