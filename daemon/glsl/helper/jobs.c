/* The things that a bundle can ask of libshaderc. */
#include <ctype.h>
#include <errno.h>
#include <glslang/build_info.h>
#include <spirv-tools/libspirv.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon/glsl/channel.h"
#include "daemon/glsl/helper/helper.h"
#include "proto/source_limits.h"
#include "shaderc_build.h"
#include "shaderd/source.h"

static Shaderd__SourceReport report_make(Shaderd__SourceReport__Outcome outcome, const char *log)
{
    Shaderd__SourceReport report = SHADERD__SOURCE_REPORT__INIT;
    report.outcome = outcome;
    report.front_end = identity();
    report.log = (ProtobufCBinaryData){strlen(log), (uint8_t *)log};
    return report;
}

/* Takes the text. */
static struct answer answer_with_text(char *text)
{
    Shaderd__SourceReport report = report_make(SHADERD__SOURCE_REPORT__OUTCOME__TEXT, "");
    struct answer answer = answer_make(text, strlen(text), &report);
    free(text);
    return answer;
}

/* Takes the log. */
static struct answer answer_with_error(char *log, char *const *files, size_t file_count)
{
    Shaderd__SourceReport report = report_make(SHADERD__SOURCE_REPORT__OUTCOME__ERRORS, log);
    report.error_count = 1;
    report.files = (char **)files;
    report.n_files = file_count;
    struct answer answer = answer_make(NULL, 0, &report);
    free(log);
    return answer;
}

/* ---- shaderc ---- */

static bool may_mention_stages(const char *text, size_t size_bytes)
{
    if (memmem(text, size_bytes, "shader_stage", strlen("shader_stage")) ||
        memmem(text, size_bytes, "_SHADER", strlen("_SHADER")))
        return true;
    /* A line may be continued in the middle of either word. */
    for (const char *at = text; (at = memchr(at, '\\', size_bytes - (size_t)(at - text))); at++)
        if (at > text && (isalpha((unsigned char)at[-1]) || at[-1] == '_'))
            return true;
    return false;
}

/* Unless the stage is forced, shaderc preprocesses the source once more, as a vertex shader, to
 * look for `#pragma shader_stage`. That pass cannot matter to a source that compiles and mentions
 * neither the pragma nor a macro like GL_VERTEX_SHADER. */
static bool can_force_stage(const Shaderd__Source *source)
{
    const Shaderd__SourceSettings *settings = source->settings;
    if (settings->job != SHADERD__SOURCE_JOB__JOB_COMPILE || settings->hlsl || !settings->stage ||
        !settings->pragma_wins)
        return false;
    for (size_t i = 0; i < settings->n_macros; i++)
        if (may_mention_stages(settings->macros[i], strlen(settings->macros[i])))
            return false;
    for (size_t i = 0; i < source->n_files; i++) {
        const ProtobufCBinaryData *text = &source->files[i]->text;
        if (text->len > 0 && may_mention_stages((const char *)text->data, text->len))
            return false;
    }
    return true;
}

static shaderc_compilation_result_t call_shaderc(shaderc_compiler_t compiler,
                                                 const Shaderd__Source *source, bool pragma_wins,
                                                 shaderc_compile_options_t options)
{
    const Shaderd__SourceSettings *settings = source->settings;
    size_t size_bytes;
    const char *text = file_text(source->files[0], &size_bytes);
    shaderc_shader_kind kind = stage_to_kind(settings->stage, pragma_wins);
    const char *entry = *settings->entry_point ? settings->entry_point : "main";
    errno = 0;
    if (settings->job == SHADERD__SOURCE_JOB__JOB_ASSEMBLE)
        return shaderc_assemble_into_spv(compiler, text, size_bytes, options);
    if (settings->job == SHADERD__SOURCE_JOB__JOB_PREPROCESS)
        return shaderc_compile_into_preprocessed_text(compiler, text, size_bytes, kind,
                                                      source->name, entry, options);
    return shaderc_compile_into_spv(compiler, text, size_bytes, kind, source->name, entry, options);
}

/* Of the errors that a runaway leaves at every level, only the first says anything. */
static char *line_with(const char *log, const char *words)
{
    const char *start = strstr(log, words);
    if (!start)
        return text_format("error: %s\n", words);
    while (start > log && start[-1] != '\n')
        start--;
    return text_format("%.*s\n", (int)strcspn(start, "\n"), start);
}

static struct answer answer_with_result(shaderc_compilation_result_t result,
                                        const struct includer *includer)
{
    const char *log = shaderc_result_get_error_message(result);
    if (includer->runaway)
        return answer_with_error(line_with(log, includer->runaway), includer->names,
                                 includer->name_count);

    Shaderd__SourceReport report = report_make(SHADERD__SOURCE_REPORT__OUTCOME__ERRORS, log);
    report.error_count = (uint32_t)shaderc_result_get_num_errors(result);
    report.warning_count = (uint32_t)shaderc_result_get_num_warnings(result);
    report.files = includer->names;
    report.n_files = includer->name_count;
    switch (shaderc_result_get_compilation_status(result)) {
    case shaderc_compilation_status_success:
        report.outcome = includer->source->settings->job == SHADERD__SOURCE_JOB__JOB_PREPROCESS
                             ? SHADERD__SOURCE_REPORT__OUTCOME__TEXT
                             : SHADERD__SOURCE_REPORT__OUTCOME__SPIRV;
        return answer_make(shaderc_result_get_bytes(result), shaderc_result_get_length(result),
                           &report);
    case shaderc_compilation_status_invalid_stage:
        report.outcome = SHADERD__SOURCE_REPORT__OUTCOME__NO_STAGE;
        return answer_make(NULL, 0, &report);
    case shaderc_compilation_status_internal_error: /* It caught an exception. */
        if (errno == ENOMEM)
            _exit(HELPER_EXIT_OUT_OF_MEMORY);
        return refusal(SHADERD_INTERNAL, "the GLSL front end failed on this shader");
    default:
        return answer_make(NULL, 0, &report);
    }
}

static struct answer translate(shaderc_compiler_t compiler, const Shaderd__Source *source,
                               shaderc_compile_options_t options)
{
    size_t size_bytes;
    if (!file_text(source->files[0], &size_bytes))
        return answer_with_error(text_format("%s:1: error: " WIDE_TEXT_PROBLEM "\n", source->name),
                                 &source->name, 1);

    struct includer includer;
    includer_init(&includer, source, options);
    bool forces = can_force_stage(source);
    shaderc_compilation_result_t result =
        checked(call_shaderc(compiler, source, source->settings->pragma_wins && !forces, options));

    /* The skipped pass stops at the preprocessor's errors, and so would have given fewer. */
    if (forces && !includer.runaway &&
        shaderc_result_get_compilation_status(result) ==
            shaderc_compilation_status_compilation_error) {
        shaderc_result_release(result);
        includer_finish(&includer);
        includer_init(&includer, source, options);
        result = checked(call_shaderc(compiler, source, true, options));
    }
    struct answer answer = answer_with_result(result, &includer);
    shaderc_result_release(result);
    includer_finish(&includer);
    return answer;
}

static struct answer run_shaderc(shaderc_compiler_t compiler, const Shaderd__Source *source)
{
    size_t size_bytes = 0;
    for (size_t i = 0; i < source->n_files; i++)
        size_bytes += source->files[i]->text.len;
    if (size_bytes > SHADERD_MAX_SOURCE_BYTES)
        return refusal(SHADERD_LIMIT_EXCEEDED, "the source is larger than the limit of 32 MiB");

    shaderc_compile_options_t options = checked(shaderc_compile_options_initialize());
    struct answer answer = settings_apply(source->settings, options);
    if (answer.status == SHADERD_OK)
        answer = translate(compiler, source, options);
    shaderc_compile_options_release(options);
    return answer;
}

/* ---- The rest of glslc ---- */

/* shaderc disassembles only what it has just compiled, and our optimizer comes in between. */
static struct answer disassemble(const Shaderd__Source *source)
{
    const ProtobufCBinaryData *module = &source->files[0]->text;
    spv_context context = checked(spvContextCreate(SPV_ENV_UNIVERSAL_1_6));
    spv_text text = NULL;
    spv_diagnostic problem = NULL;
    spv_result_t status =
        spvBinaryToText(context, (const uint32_t *)module->data, module->len / sizeof(uint32_t),
                        SPV_BINARY_TO_TEXT_OPTION_INDENT | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES,
                        &text, &problem);
    struct answer answer = status == SPV_SUCCESS
                               ? answer_with_text(checked(strndup(text->str, text->length)))
                               : refusal(SHADERD_INVALID_MODULE, "cannot disassemble: %s",
                                         problem ? problem->error : "this is not SPIR-V");
    spvDiagnosticDestroy(problem);
    spvTextDestroy(text);
    spvContextDestroy(context);
    return answer;
}

static char *list_limits(void)
{
    char *text;
    size_t size_bytes;
    FILE *out = checked(open_memstream(&text, &size_bytes));
    for (size_t i = 0; i < source_limit_count && i < SHADERC_LIMIT_COUNT; i++)
        fprintf(out, "%s %d\n", source_limits[i].name, source_limits[i].default_value);
    fclose(out);
    return text;
}

struct answer job_run(shaderc_compiler_t compiler, const Shaderd__Source *source)
{
    switch (source->settings->job) {
    case SHADERD__SOURCE_JOB__JOB_COMPILE:
    case SHADERD__SOURCE_JOB__JOB_PREPROCESS:
    case SHADERD__SOURCE_JOB__JOB_ASSEMBLE:
        return run_shaderc(compiler, source);
    case SHADERD__SOURCE_JOB__JOB_DISASSEMBLE:
        return disassemble(source);
    case SHADERD__SOURCE_JOB__JOB_VERSION:
        return answer_with_text(text_format("shaderc %s\nspirv-tools %s\nglslang %d.%d.%d\n",
                                            SHADERC_VERSION, spvSoftwareVersionString(),
                                            GLSLANG_VERSION_MAJOR, GLSLANG_VERSION_MINOR,
                                            GLSLANG_VERSION_PATCH));
    case SHADERD__SOURCE_JOB__JOB_LIMITS:
        return answer_with_text(list_limits());
    default:
        return refusal(SHADERD_INVALID_OPTIONS, "the source's job is unknown");
    }
}
