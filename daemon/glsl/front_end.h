/* The GLSL front end: helpers that start on first need and then stay warm. The daemon has one, and
 * so has a client that finds no daemon. Any number of threads may share it, without a lock, on both
 * sides of a fork(). */
#ifndef DAEMON_GLSL_FRONT_END_H
#define DAEMON_GLSL_FRONT_END_H

#include "compiler/compiler.h"
#include "daemon/glsl/process.h"

#define FRONT_END_MAX_IDLE 64

struct front_end {
    char *program;
    uint64_t limit_ns;         /* For one shader. */
    _Atomic uint64_t identity; /* Of the helper that was started last; 0 before the first. */

    /* Taken and filled from the start, so that the same few helpers stay warm. */
    _Atomic(struct helper *) idle[FRONT_END_MAX_IDLE];
};

/* A bundle's result, as proto/source.h has it. */
struct translation {
    struct helper_reply reply;
    uint64_t identity; /* Of the front end that made it. */
};

/* The helper is $SHADERD_SHADERC, or the one that was built or installed with the first of these
 * files of shaderd's that has one. NULL when out of memory. */
struct front_end *front_end_create(const char *own_file, const char *other_file);

/* No call may be running. Accepts NULL. */
void front_end_free(struct front_end *front_end);

/* Makes `identity` known, which takes the few milliseconds of starting a helper, once. */
shaderd_status front_end_identify(struct front_end *front_end, char message[MESSAGE_MAX_BYTES]);

/* Ends all idle helpers but the first. */
void front_end_trim(struct front_end *front_end);

/* Gives the bundle's result for plain SPIR-V. End *out with translation_finish(), also after a
 * failure, whose message it holds. */
shaderd_status front_end_translate(struct front_end *front_end, const void *bundle,
                                   size_t size_bytes, struct patience patience,
                                   struct translation *out);

/* The same for a pipeline. The output is the pipeline with SPIR-V in place of each stage in GLSL,
 * and the report is theirs together. */
shaderd_status front_end_translate_stages(struct front_end *front_end, const void *pipeline,
                                          size_t size_bytes, struct patience patience,
                                          struct translation *out);

/* Does what compiler_run() does. */
typedef shaderd_status spirv_compiler(void *context, const void *code, size_t size_bytes,
                                      const struct options *options, struct compile_output *out);

/* Replaces the translation's SPIR-V with what the options make of it. A request for SPIR-V with no
 * option at all keeps the front end's bytes. */
shaderd_status translation_compile(struct translation *translation, const struct options *options,
                                   spirv_compiler *compile, void *context);

void translation_finish(struct translation *translation);

#endif
