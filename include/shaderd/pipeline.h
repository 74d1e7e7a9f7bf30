/* Linking the stages of a pipeline, and moving bindings. Part of shaderd.h and shaderd_compiler.h.
 *
 *     shaderd_pipeline_stage stages[] = {{.code = vertex, .size_bytes = vertex_bytes},
 *                                        {.code = fragment, .size_bytes = fragment_bytes}};
 *     shaderd_pipeline_open(client, stages, 2, &pipeline);
 *     shaderd_compile(client, &(shaderd_request){.module = pipeline, .emit = SHADERD_EMIT_SPIRV},
 * &result); const shaderd_linked *linked = shaderd_linked_view(result.data, result.size_bytes);
 *     create_module(shaderd_linked_output(linked, 0), linked->stages[0].size_bytes);
 *     create_layout(shaderd_linked_reflection(linked));
 *
 * A pipeline is a module like any other: it can be submitted, batched and rebound, and each request
 * for it is one cache entry. Linking always optimizes. The request's entry point and specialization
 * values are for every stage, and a stage's own take precedence.
 *
 * The two kinds of reflection give one reflection of all the stages, with their merged layout.
 * Every other output gives a shaderd_linked. */
#ifndef SHADERD_PIPELINE_H
#define SHADERD_PIPELINE_H

#include "reflection.h"
#include "request.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Has every request for a module or a pipeline move these bindings, in place of any given earlier.
 * Copies them. It must not race with other uses of the module. */
SHADERD_API shaderd_status shaderd_module_rebind(shaderd_module *module,
                                                 const shaderd_rebind *rebinds, size_t count);

#define SHADERD_MAX_STAGES 5

/* The stages may come in any order. Zero the struct first. */
typedef struct shaderd_pipeline_stage {
    uint32_t version; /* The struct's layout; 0 is this one. */

    /* Either code or a handle, which in libshaderd may be GLSL. A handle's rebinds do not count. */
    const void *code;
    size_t size_bytes;
    shaderd_module *module;

    /* Where the module has several entry points, either of these may choose. */
    const char *entry_name;
    shaderd_stage entry_stage;

    const shaderd_specialization *specialization;
    const shaderd_spec_text *spec_texts;
    size_t spec_text_count;
} shaderd_pipeline_stage;

#define SHADERD_LINKED_MAGIC 0x4b4c4453u /* "SDLK" */
#define SHADERD_LINKED_VERSION 1u

typedef struct shaderd_linked_stage {
    uint32_t stage;        /* VkShaderStageFlagBits */
    uint32_t entry;        /* Its index among the reflection's entry points, which has its name. */
    uint32_t offset_bytes; /* From the start of the shaderd_linked; a multiple of 8. */
    uint32_t size_bytes;
} shaderd_linked_stage;

/* Holds no pointers, and may be copied or stored. All fields are little-endian. */
typedef struct shaderd_linked {
    uint32_t magic;
    uint32_t version;
    uint32_t size_bytes;
    uint32_t stage_count;
    uint32_t reflection_offset_bytes;
    uint32_t reflection_size_bytes;
    shaderd_linked_stage stages[SHADERD_MAX_STAGES]; /* In the order in which they were given. */
} shaderd_linked;

/* NULL unless `data` is aligned to 8 bytes and is a whole result of this header's version. What
 * follows the header is trusted. */
static inline const shaderd_linked *shaderd_linked_view(const void *data, size_t size_bytes)
{
    if (!data || (uintptr_t)data % 8 || size_bytes < sizeof(shaderd_linked))
        return NULL;
    const shaderd_linked *linked = (const shaderd_linked *)data;
    if (linked->magic != SHADERD_LINKED_MAGIC || linked->version != SHADERD_LINKED_VERSION)
        return NULL;
    return linked->size_bytes == size_bytes && linked->stage_count <= SHADERD_MAX_STAGES ? linked
                                                                                         : NULL;
}

/* What the request's `emit` asked for, of linked->stages[index]. */
static inline const void *shaderd_linked_output(const shaderd_linked *linked, uint32_t index)
{
    return (const char *)linked + linked->stages[index].offset_bytes;
}

static inline const shaderd_reflection *shaderd_linked_reflection(const shaderd_linked *linked)
{
    return shaderd_reflection_view((const char *)linked + linked->reflection_offset_bytes,
                                   linked->reflection_size_bytes);
}

static inline const char *shaderd_linked_entry_name(const shaderd_linked *linked, uint32_t index)
{
    const shaderd_reflection *r = shaderd_linked_reflection(linked);
    return shaderd_reflect_string(r, shaderd_reflect_entries(r)[linked->stages[index].entry].name);
}

#ifdef __cplusplus
}
#else
_Static_assert(sizeof(shaderd_linked) == 104, "stored layout");
#endif

#endif
