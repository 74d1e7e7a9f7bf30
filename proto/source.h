/* GLSL requests as bytes. A bundle is a shader with its includes and settings, and takes the place
 * of a module in keys, the store and packs. Its result is the output followed by a report.
 * source.proto describes both. */
#ifndef PROTO_SOURCE_H
#define PROTO_SOURCE_H

#include <stdbool.h>
#include <string.h>

#include "base/hash.h"
#include "compiler/link/bundle.h"
#include "source.pb-c.h"

#define SOURCE_MAGIC "GLSL"
#define SOURCE_MAGIC_BYTES 4

static inline bool source_is_shader(const void *input, size_t size_bytes)
{
    return size_bytes >= SOURCE_MAGIC_BYTES && memcmp(input, SOURCE_MAGIC, SOURCE_MAGIC_BYTES) == 0;
}

static inline bool source_is_in_pipeline(const void *input, size_t size_bytes)
{
    struct bundle pipeline;
    if (!bundle_read(input, size_bytes, &pipeline))
        return false;
    for (size_t i = 0; i < pipeline.stage_count; i++)
        if (source_is_shader(pipeline.stages[i].code, pipeline.stages[i].code_bytes))
            return true;
    return false;
}

/* A pipeline with a stage in GLSL counts too: it needs the front end, and its result has a report.
 */
static inline bool source_is_bundle(const void *input, size_t size_bytes)
{
    return source_is_shader(input, size_bytes) ||
           (bundle_is_pipeline(input, size_bytes) && source_is_in_pipeline(input, size_bytes));
}

/* A bundle calls the folders that it leaves out "<folder0>/" and so on. In a pipeline's report each
 * such number has one more digit: the index of its stage. */
#define SOURCE_FOLDER_OPENING "<folder"
#define SOURCE_FOLDER_CLOSING ">/"
#define SOURCE_FOLDER_STAGES 10

/* The seed for the keys of bundles, from that for modules. So another shaderc misses where the
 * input is GLSL, and nowhere else. */
static inline uint64_t source_key_seed(uint64_t key_seed, uint64_t front_end)
{
    return key_seed ^ front_end;
}

size_t source_bundle_size_bytes(const Shaderd__Source *source);
void source_bundle_write(const Shaderd__Source *source, void *out);

/* Reads bytes from anywhere. The result has settings and a main file, and its includes name files
 * that it has; otherwise it is NULL. End it with shaderd__source__free_unpacked(). */
Shaderd__Source *source_bundle_read(const void *input, size_t size_bytes);

struct source_summary {
    char name[64];       /* The main file's, without its folder; printable, and cut to fit. */
    struct hash128 root; /* Of all but the includes. */
};

/* False unless the input is a readable bundle. */
bool source_summarize(const void *input, size_t size_bytes, struct source_summary *out);

/* The name of what `includer` finds beside itself as `written`, spelled as glslc spells it. The
 * caller frees it. NULL when out of memory. */
char *source_name_beside(const char *includer, const char *written);

static inline bool source_report_has_output(const Shaderd__SourceReport *report)
{
    return report->outcome == SHADERD__SOURCE_REPORT__OUTCOME__SPIRV ||
           report->outcome == SHADERD__SOURCE_REPORT__OUTCOME__TEXT;
}

/* A result from malloc(), or NULL. */
void *source_result_make(const void *output, size_t output_bytes,
                         const Shaderd__SourceReport *report, size_t *size_bytes);

/* Reads bytes from anywhere; the output is the first *output_bytes of them. NULL if they are no
 * result. End it with shaderd__source_report__free_unpacked(). */
Shaderd__SourceReport *source_result_read(const void *result, size_t size_bytes,
                                          size_t *output_bytes);

#endif
