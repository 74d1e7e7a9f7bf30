/* Opening the stages of a pipeline as one module. */
#include "compiler/api/pipeline.h"

#include <stdlib.h>

#include "base/error.h"
#include "client/lib/module.h"
#include "proto/source.h"

/* NULL unless the stage was opened as GLSL. */
static const struct source_folders *folders_of(const shaderd_pipeline_stage *stage)
{
    bool is_source =
        stage->module && module_head(stage->module)->client && stage->module->is_source;
    return is_source ? &stage->module->folders : NULL;
}

/* Numbers the stages' folders as the pipeline's report will. */
static bool gather_folders(shaderd_module *pipeline, const shaderd_pipeline_stage *stages,
                           size_t stage_count)
{
    size_t most = 0;
    for (size_t i = 0; i < stage_count; i++)
        if (folders_of(&stages[i]) && folders_of(&stages[i])->count > most)
            most = folders_of(&stages[i])->count;
    for (size_t i = 0; i < most * SOURCE_FOLDER_STAGES; i++) {
        size_t stage = i % SOURCE_FOLDER_STAGES, number = i / SOURCE_FOLDER_STAGES;
        const struct source_folders *own = stage < stage_count ? folders_of(&stages[stage]) : NULL;
        const char *prefix = own && number < own->count ? own->prefixes[number] : "";
        if (folders_add(&pipeline->folders, prefix, strlen(prefix)) == SIZE_MAX)
            return false;
    }
    return true;
}

static shaderd_status open_bundle(shaderd_client *client, const struct bundle *bundle,
                                  shaderd_module **out)
{
    size_t size_bytes = bundle_size_bytes(bundle);
    void *bytes = malloc(size_bytes);
    if (!bytes)
        return error_set_phrase(SHADERD_OUT_OF_MEMORY);
    bundle_write(bundle, bytes);
    shaderd_status status = shaderd_module_open(client, bytes, size_bytes, out);
    if (status == SHADERD_OK)
        (*out)->is_source = source_is_bundle(bytes, size_bytes);
    free(bytes);
    return status;
}

shaderd_status shaderd_pipeline_open(shaderd_client *client, const shaderd_pipeline_stage *stages,
                                     size_t stage_count, shaderd_module **out)
{
    if (out)
        *out = NULL;
    if (!client || !out)
        return error_set_phrase(SHADERD_INVALID_ARGUMENT);
    struct pipeline_draft draft;
    shaderd_status status =
        pipeline_draft_init(&draft, &(shaderd_allocator){0}, stages, stage_count);
    if (status == SHADERD_OK)
        status = open_bundle(client, &draft.bundle, out);
    pipeline_draft_finish(&draft);
    if (status != SHADERD_OK || gather_folders(*out, stages, stage_count))
        return status;
    shaderd_module_close(*out);
    *out = NULL;
    return error_set_phrase(SHADERD_OUT_OF_MEMORY);
}
