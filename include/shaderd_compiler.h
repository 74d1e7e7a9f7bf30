/* libshaderd-compiler: compile SPIR-V in your own process, with no daemon, socket or file.
 *
 *     shaderd_compiler *compiler;
 *     if (shaderd_compiler_create(NULL, &compiler) != SHADERD_OK)
 *         return use_the_original();
 *
 *     shaderd_request request = {.code = words, .size_bytes = size_bytes,
 *                                .emit = SHADERD_EMIT_SPIRV, .flags = SHADERD_OPTIMIZE};
 *     shaderd_result result;
 *     if (shaderd_compiler_compile(compiler, &request, &result) == SHADERD_OK)
 *         use(result.data, result.size_bytes);
 *     else
 *         log(result.message);
 *     shaderd_result_release(&result);
 *     shaderd_compiler_free(compiler);
 *
 * A request gives the same bytes as through libshaderd, on every platform, and whatever the
 * thread's locale, rounding mode or flush-to-zero. Nothing is cached. SHADERD_EMIT_REFLECT_JSON and
 * GLSL need libshaderd, which holds this whole interface too.
 *
 * Threads: any number may share a compiler, its modules and its results, and none ever waits for
 * another. Only the calls that free something must not race with other uses of it. No call needs
 * more than 64 KiB of stack. */
#ifndef SHADERD_COMPILER_H
#define SHADERD_COMPILER_H

#include "shaderd/pipeline.h"
#include "shaderd/reflection.h"
#include "shaderd/request.h" /* Requests, results and errors. */

#ifdef __cplusplus
extern "C" {
#endif

/* Holds working memory from one compile to the next. */
typedef struct shaderd_compiler shaderd_compiler;

/* Called on the threads that call the library, until the last result is released. */
typedef struct shaderd_allocator {
    void *(*allocate)(void *context, size_t size_bytes); /* Aligned to 8 bytes; NULL if it fails. */
    void (*release)(void *context, void *memory);        /* Never given NULL. */
    void *context;
} shaderd_allocator;

typedef struct shaderd_compiler_config {
    uint32_t version;            /* The struct's layout; 0 is this one. */
    shaderd_allocator allocator; /* For all memory. All zero: malloc() and free(). */
} shaderd_compiler_config;

/* `config` may be NULL and is not kept. On failure *out is NULL. */
SHADERD_API shaderd_status shaderd_compiler_create(const shaderd_compiler_config *config,
                                                   shaderd_compiler **out);

/* Modules and results may outlive it. Accepts NULL. */
SHADERD_API void shaderd_compiler_free(shaderd_compiler *compiler);

/* Gives back the working memory that no compile is using, as after loading a level. */
SHADERD_API void shaderd_compiler_trim(shaderd_compiler *compiler);

/* Copies the code. A bad module fails when it is compiled. End it with shaderd_module_close(). */
SHADERD_API shaderd_status shaderd_compiler_module_open(shaderd_compiler *compiler,
                                                        const void *code, size_t size_bytes,
                                                        shaderd_module **out);

/* Compiles on this thread, fills in *result and returns its status. The request's priority and
 * timeout have no effect. */
SHADERD_API shaderd_status shaderd_compiler_compile(shaderd_compiler *compiler,
                                                    const shaderd_request *request,
                                                    shaderd_result *result);

/* Puts a pipeline's stages together as one module, copying them. A request for it links them, as
 * shaderd/pipeline.h describes. End it with shaderd_module_close(). */
SHADERD_API shaderd_status shaderd_compiler_pipeline_open(shaderd_compiler *compiler,
                                                          const shaderd_pipeline_stage *stages,
                                                          size_t stage_count, shaderd_module **out);

#ifdef __cplusplus
}
#endif

#endif
