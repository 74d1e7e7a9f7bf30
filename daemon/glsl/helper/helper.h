/* The parts of shaderd-shaderc. Running out of memory anywhere ends the process. */
#ifndef DAEMON_GLSL_HELPER_HELPER_H
#define DAEMON_GLSL_HELPER_HELPER_H

#include <shaderc/shaderc.h>

#include "proto/source.h"
#include "shaderd/status.h"

/* ---- answer.c ---- */

/* A result, or a failure's message. */
struct answer {
    shaderd_status status;
    void *bytes; /* Owned. */
    size_t size_bytes;
};

struct answer answer_make(const void *output, size_t output_bytes,
                          const Shaderd__SourceReport *report);
struct answer refusal(shaderd_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Returns the allocation, unless it is NULL. */
void *checked(void *allocation) __attribute__((returns_nonnull));

/* The caller frees the text. */
char *text_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* ---- identity.c ---- */

/* Changes whenever a result might. Never 0. */
uint64_t identity(void);

/* ---- settings.c ---- */

/* On failure the answer has the refusal. */
struct answer settings_apply(const Shaderd__SourceSettings *settings,
                             shaderc_compile_options_t options);

/* shaderc_glsl_infer_from_source for what is no stage. */
shaderc_shader_kind stage_to_kind(uint32_t stage, bool pragma_wins);

/* ---- includes.c ---- */

#define MAX_INCLUDE_DEPTH 200

/* Answers shaderc's questions from a bundle, for one compile. */
struct includer {
    const Shaderd__Source *source;
    struct open_file {
        uint32_t file;
        size_t next_include; /* Where its last directive was found, plus one. */
    } stack[MAX_INCLUDE_DEPTH + 1];
    size_t included_count, included_bytes;
    const char *runaway;        /* Why no more includes are served, or NULL. */
    const char *quoted_problem; /* Why the last question failed, if that was for a quoted name. */

    /* The names of the files that were reached, in order, and the same as a search tree. */
    char **names;
    size_t name_count;
    void *name_tree;
};

void includer_init(struct includer *includer, const Shaderd__Source *source,
                   shaderc_compile_options_t options);
void includer_finish(struct includer *includer);

/* The text without a byte-order mark. NULL if it is UTF-16 or UTF-32. */
const char *file_text(const Shaderd__SourceFile *file, size_t *size_bytes);
#define WIDE_TEXT_PROBLEM "the file is UTF-16 or UTF-32; save it as UTF-8"

/* ---- jobs.c ---- */

struct answer job_run(shaderc_compiler_t compiler, const Shaderd__Source *source);

#endif
