#include "compiler/api/pipeline.h"

#include "base/allocator.h"
#include "base/error.h"
#include "compiler/api/module.h"
#include "compiler/api/request.h"
#include "compiler/canonical.h"

static shaderd_status encode_options(struct pipeline_draft *draft, const shaderd_request *request,
                                     struct spec_value *specs, const char **complaint)
{
    struct options options;
    shaderd_status status = request_options(request, specs, &options, complaint);
    options.rebind_count = 0;
    if (status == SHADERD_OK)
        status = canonical_check(&options, complaint);
    if (status != SHADERD_OK)
        return status;
    size_t index = draft->bundle.stage_count;
    void *bytes = draft->allocations[index] =
        allocator_allocate(&draft->allocator, canonical_bound(&options));
    if (!bytes)
        return SHADERD_OUT_OF_MEMORY;
    const struct module_head *module = module_head(request->module);
    draft->bundle.stages[draft->bundle.stage_count++] = (struct bundle_stage){
        bytes, canonical_encode(&options, bytes), module ? module->code : request->code,
        module ? module->size_bytes : request->size_bytes};
    return SHADERD_OK;
}

static shaderd_status add_stage(struct pipeline_draft *draft, const shaderd_pipeline_stage *stage,
                                const char **complaint)
{
    const shaderd_request request = {.version = stage->version,
                                     .code = stage->code,
                                     .size_bytes = stage->size_bytes,
                                     .module = stage->module,
                                     .entry_name = stage->entry_name,
                                     .entry_stage = stage->entry_stage,
                                     .specialization = stage->specialization,
                                     .spec_texts = stage->spec_texts,
                                     .spec_text_count = stage->spec_text_count};
    shaderd_status status = request_check(draft, &request, complaint);
    if (status != SHADERD_OK)
        return status;
    struct spec_value *specs =
        allocator_allocate(&draft->allocator, (request_spec_count(&request) + 1) * sizeof *specs);
    status = specs ? encode_options(draft, &request, specs, complaint) : SHADERD_OUT_OF_MEMORY;
    allocator_release(draft->allocator, specs);
    return status;
}

shaderd_status pipeline_draft_init(struct pipeline_draft *draft, const shaderd_allocator *allocator,
                                   const shaderd_pipeline_stage *stages, size_t stage_count)
{
    *draft = (struct pipeline_draft){.allocator = *allocator};
    if (!stages || stage_count < 1 || stage_count > SHADERD_MAX_STAGES)
        return error_set(SHADERD_INVALID_ARGUMENT, "a pipeline has 1 to %d stages",
                         SHADERD_MAX_STAGES);
    for (size_t i = 0; i < stage_count; i++) {
        const char *complaint = NULL;
        shaderd_status status = add_stage(draft, &stages[i], &complaint);
        if (status != SHADERD_OK)
            return error_set(status, "stage %u: %s", (unsigned)i + 1,
                             complaint ? complaint : shaderd_status_message(status));
    }
    if (bundle_size_bytes(&draft->bundle) > SHADERD_MAX_MODULE_BYTES)
        return error_set(SHADERD_LIMIT_EXCEEDED,
                         "the stages together are larger than the limit of 64 MiB");
    return SHADERD_OK;
}

void pipeline_draft_finish(struct pipeline_draft *draft)
{
    for (size_t i = 0; i < SHADERD_MAX_STAGES; i++)
        allocator_release(draft->allocator, draft->allocations[i]);
}
