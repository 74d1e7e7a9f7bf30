/* GLSL as the input of a request. Part of shaderd.h, which has the calls. */
#ifndef SHADERD_SOURCE_H
#define SHADERD_SOURCE_H

#include <stddef.h>
#include <stdint.h>

#include "compile.h"

/* Of a shader and its includes together. */
#define SHADERD_MAX_SOURCE_BYTES (32u << 20)
#define SHADERD_MAX_SOURCE_INCLUDES 65536u

/* Enumerator, number, name. */
#define SHADERD_TARGET_LIST(X)                                                                     \
    X(VULKAN_1_0, 0, "vulkan1.0")                                                                  \
    X(VULKAN_1_1, 1, "vulkan1.1")                                                                  \
    X(VULKAN_1_2, 2, "vulkan1.2")                                                                  \
    X(VULKAN_1_3, 3, "vulkan1.3")                                                                  \
    X(VULKAN_1_4, 4, "vulkan1.4")                                                                  \
    X(OPENGL_4_5, 100, "opengl4.5")

typedef enum shaderd_target {
#define SHADERD_TARGET_ENUMERATOR(id, number, name) SHADERD_TARGET_##id = (number),
    SHADERD_TARGET_LIST(SHADERD_TARGET_ENUMERATOR)
#undef SHADERD_TARGET_ENUMERATOR
} shaderd_target;

typedef enum shaderd_source_flag {
    /* Record the source, its paths and its lines. The paths then become part of the cache's key. */
    SHADERD_SOURCE_DEBUG_INFO = 1 << 0,
    SHADERD_SOURCE_WARNINGS_AS_ERRORS = 1 << 1,
    SHADERD_SOURCE_NO_WARNINGS = 1 << 2,
    SHADERD_SOURCE_AUTO_BINDINGS = 1 << 3,  /* Number the resources that have no `binding`. */
    SHADERD_SOURCE_AUTO_LOCATIONS = 1 << 4, /* Number the variables that have no `location`. */
} shaderd_source_flag;

/* One #include. The library fills in the question, and your callback the answer. */
typedef struct shaderd_include {
    const char *written;  /* What stands between the quotes or angle brackets. */
    int is_quoted;        /* 0 for angle brackets. */
    const char *includer; /* The path of the file that holds the directive. */

    /* Copied before the next call. Give one file the same path each time, or a cycle of includes
     * cannot be seen. NULL stands for `written`. */
    const char *path;
    const void *text;
    size_t size_bytes;
} shaderd_include;

/* Returns 0 if there is no such file. That is an error only if the preprocessor reaches the
 * directive: you are also asked about those that an #if leaves out. */
typedef int shaderd_include_callback(void *context, shaderd_include *include);

typedef struct shaderd_source {
    uint32_t version; /* The struct's layout; 0 is this one. */

    /* The file to read, or with `text` only its name. */
    const char *path;
    const void *text;
    size_t size_bytes;

    /* SHADERD_STAGE_ANY: as `#pragma shader_stage` says, or else shaderd_source_stage(path). */
    shaderd_stage stage;
    shaderd_target target;
    uint32_t flags; /* shaderd_source_flag bits. */

    /* "NAME=VALUE", or "NAME" for an empty value. */
    const char *const *macros;
    size_t macro_count;

    /* A "file" is looked for beside its includer and then in these, a <file> only in these. */
    const char *const *include_folders;
    size_t include_folder_count;

    /* If set, every include comes from it, and none from the disk. */
    shaderd_include_callback *include;
    void *include_context;
} shaderd_source;

#endif
