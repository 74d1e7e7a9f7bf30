#include "client/cli/sources.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "client/cli/keywords.h"
#include "client/cli/request_arguments.h"
#include "client/lib/source/source.h"

enum { OPTION_SOURCES = 0x500, OPTION_TARGET, OPTION_STAGE };

#define TARGET_WORD(id, number, word) " " word

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "GLSL:", 2},
    {"define", 'D', "NAME[=VALUE]", 0, "Define a macro", 0},
    {"include-dir", 'I', "DIR", 0, "Look for includes in DIR", 0},
    {"sources", OPTION_SOURCES, NULL, 0, "Also take the GLSL in folders", 0},
    {"target-env", OPTION_TARGET, "ENV", 0, "vulkan1.0 (default) to vulkan1.4, or opengl4.5", 0},
    {"stage", OPTION_STAGE, "STAGE", 0, "Compile it as this stage, whatever its name", 0},
    {"debug-info", 'g', NULL, 0, "Record its text, paths and lines", 0},
    {0},
};

static void append(const char *const **items, size_t *count, const char *item)
{
    const char **longer = grow((void *)*items, *count, sizeof item);
    longer[(*count)++] = item;
    *items = longer;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct source_arguments *arguments = state->input;
    shaderd_source *source = &arguments->source;
    switch (key) {
    case 'D':
        if (!source_macro_is_sound(argument))
            usage_error("-D %s: a macro is NAME or NAME=VALUE, on one line", argument);
        append(&source->macros, &source->macro_count, argument);
        break;
    case 'I':
        append(&source->include_folders, &source->include_folder_count, nonempty(argument, "-I"));
        break;
    case OPTION_SOURCES:
        arguments->from_folders = true;
        break;
    case OPTION_TARGET:
        if (!source_target_of_name(argument, &source->target))
            usage_error("--target-env %s is none of:" SHADERD_TARGET_LIST(TARGET_WORD), argument);
        break;
    case OPTION_STAGE:
        source->stage = parse_stage(argument);
        break;
    case 'g':
        source->flags |= SHADERD_SOURCE_DEBUG_INFO;
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

const struct argp source_parser = {.options = options, .parser = parse_option};

void source_arguments_finish(struct source_arguments *arguments)
{
    free((void *)arguments->source.macros);
    free((void *)arguments->source.include_folders);
}

/* People do call SPIR-V "sky.frag". It and serialized IR have a NUL within their first two words,
 * which of all text only UTF-16 has, and that starts with a mark. */
static bool is_binary(const struct contents *contents)
{
    bool has_mark = contents->size_bytes >= 2 && (memcmp(contents->bytes, "\xff\xfe", 2) == 0 ||
                                                  memcmp(contents->bytes, "\xfe\xff", 2) == 0);
    size_t head_bytes = contents->size_bytes < 8 ? contents->size_bytes : 8;
    return !has_mark && memchr(contents->bytes, '\0', head_bytes);
}

bool is_glsl(const struct source_arguments *arguments, const char *path,
             const struct contents *contents)
{
    const char *dot = strrchr(path, '.');
    bool is_named_so = shaderd_source_stage(path) || (dot && strcasecmp(dot, ".glsl") == 0);
    return (is_named_so || arguments->source.stage) && !is_binary(contents);
}

char *open_glsl(shaderd_client *client, const struct source_arguments *arguments, const char *path,
                const struct contents *contents, shaderd_module **out)
{
    shaderd_source source = arguments->source;
    source.path = strcmp(path, "-") == 0 ? "<stdin>" : path;
    source.text = contents->bytes;
    source.size_bytes = contents->size_bytes;
    if (shaderd_source_open(client, &source, out) == SHADERD_OK)
        return NULL;
    /* The caller names the input. */
    const char *problem = shaderd_last_error();
    size_t length = strlen(source.path);
    bool names_input = strncmp(problem, source.path, length) == 0 && problem[length] == ':';
    return format_string("%s", names_input ? problem + length + 2 : problem);
}

void report_log(const shaderd_result *result)
{
    const char *log = shaderd_result_log(result);
    if (*log) {
        progress_erase();
        fputs(log, stderr);
    }
}
