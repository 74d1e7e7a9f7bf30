/* Translates the stages of a pipeline that are in GLSL. Each is translated even if an earlier one
 * has errors, so that the report names every error and every file to watch. */
#include <stdlib.h>

#include "daemon/glsl/front_end.h"
#include "proto/source.h"

struct stages {
    struct bundle pipeline;
    struct translation translations[SHADERD_MAX_STAGES];
    Shaderd__SourceReport report; /* Owns its log and files. */
};

/* Appends text to `out`, which has room for twice as much, adding the stage's digit to each
 * folder's number. Returns the new end. */
static char *renumber_folders(char *out, const char *text, size_t size_bytes, size_t stage)
{
    const size_t opening_bytes = strlen(SOURCE_FOLDER_OPENING);
    for (const char *end = text + size_bytes; text < end;) {
        const char *next = memmem(text, (size_t)(end - text), SOURCE_FOLDER_OPENING, opening_bytes);
        const char *digits = next ? next + opening_bytes : end;
        for (next = digits; next < end && *next >= '0' && *next <= '9';)
            next++;
        out = mempcpy(out, text, (size_t)(next - text));
        if (next > digits && next < end && *next == *SOURCE_FOLDER_CLOSING)
            *out++ = (char)('0' + stage);
        text = next;
    }
    return out;
}

static bool add_log(Shaderd__SourceReport *all, ProtobufCBinaryData log, size_t stage)
{
    if (log.len == 0)
        return true;
    char *longer = realloc(all->log.data, all->log.len + 2 * log.len);
    if (!longer)
        return false;
    char *end = renumber_folders(longer + all->log.len, (const char *)log.data, log.len, stage);
    all->log = (ProtobufCBinaryData){(size_t)(end - longer), (uint8_t *)longer};
    return true;
}

static bool add_files(Shaderd__SourceReport *all, const Shaderd__SourceReport *own, size_t stage,
                      size_t at)
{
    char **files = reallocarray(all->files, all->n_files + own->n_files + 1, sizeof *files);
    if (!files)
        return false;
    all->files = files;
    for (size_t i = 0; i < own->n_files; i++, at++) {
        size_t length = strlen(own->files[i]);
        char *name = malloc(2 * length + 1);
        if (!name)
            return false;
        *renumber_folders(name, own->files[i], length, stage) = '\0';
        memmove(files + at + 1, files + at, (all->n_files++ - at) * sizeof *files);
        files[at] = name;
    }
    return true;
}

static bool add_report(Shaderd__SourceReport *all, const Shaderd__SourceReport *own, size_t stage)
{
    /* That outcome speaks of the first file. */
    bool lacks_stage = own->outcome == SHADERD__SOURCE_REPORT__OUTCOME__NO_STAGE;
    if (lacks_stage || (!source_report_has_output(own) && source_report_has_output(all)))
        all->outcome = own->outcome;
    all->error_count += own->error_count;
    all->warning_count += own->warning_count;
    all->front_end = own->front_end;
    return add_log(all, own->log, stage) &&
           add_files(all, own, stage, lacks_stage ? 0 : all->n_files);
}

static shaderd_status translate_stage(struct front_end *front_end, struct stages *stages,
                                      size_t index, struct patience patience,
                                      struct translation *out)
{
    struct bundle_stage *stage = &stages->pipeline.stages[index];
    struct translation *own = &stages->translations[index];
    shaderd_status status =
        front_end_translate(front_end, stage->code, stage->code_bytes, patience, own);
    if (status != SHADERD_OK) {
        message_format(out->reply.message, "stage %zu: %s", index + 1, own->reply.message);
        return status;
    }
    /* Stages from two front ends belong under the key of neither. */
    out->identity = out->identity && out->identity != own->identity ? out->identity ^ own->identity
                                                                    : own->identity;
    stage->code = own->reply.bytes;
    Shaderd__SourceReport *report =
        source_result_read(own->reply.bytes, own->reply.size_bytes, &stage->code_bytes);
    if (!report)
        return SHADERD_INTERNAL;
    status = add_report(&stages->report, report, index) ? SHADERD_OK : SHADERD_OUT_OF_MEMORY;
    shaderd__source_report__free_unpacked(report, NULL);
    return status;
}

static shaderd_status make_result(const struct stages *stages, struct helper_reply *reply)
{
    size_t output_bytes =
        source_report_has_output(&stages->report) ? bundle_size_bytes(&stages->pipeline) : 0;
    void *output = malloc(output_bytes + 1);
    if (output && output_bytes > 0)
        bundle_write(&stages->pipeline, output);
    if (output)
        reply->bytes =
            source_result_make(output, output_bytes, &stages->report, &reply->size_bytes);
    free(output);
    return reply->bytes ? SHADERD_OK : SHADERD_OUT_OF_MEMORY;
}

static void stages_free(struct stages *stages)
{
    for (size_t i = 0; i < SHADERD_MAX_STAGES; i++)
        translation_finish(&stages->translations[i]);
    for (size_t i = 0; i < stages->report.n_files; i++)
        free(stages->report.files[i]);
    free(stages->report.files);
    free(stages->report.log.data);
    free(stages);
}

shaderd_status front_end_translate_stages(struct front_end *front_end, const void *pipeline,
                                          size_t size_bytes, struct patience patience,
                                          struct translation *out)
{
    *out = (struct translation){0};
    struct stages *stages = calloc(1, sizeof *stages);
    shaderd_status status = SHADERD_OUT_OF_MEMORY;
    if (stages) {
        shaderd__source_report__init(&stages->report);
        status = bundle_read(pipeline, size_bytes, &stages->pipeline) ? SHADERD_OK
                                                                      : SHADERD_INVALID_MODULE;
        for (size_t i = 0; status == SHADERD_OK && i < stages->pipeline.stage_count; i++)
            if (source_is_shader(stages->pipeline.stages[i].code,
                                 stages->pipeline.stages[i].code_bytes))
                status = translate_stage(front_end, stages, i, patience, out);
        if (status == SHADERD_OK)
            status = make_result(stages, &out->reply);
        stages_free(stages);
    }
    if (status != SHADERD_OK && !*out->reply.message)
        message_format(out->reply.message, "%s", status_phrase(status));
    return status;
}
