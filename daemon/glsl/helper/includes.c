/* Serves #include from the bundle. glslang itself follows a cycle until memory runs out, and ten
 * files that each include the next ten times are as bad, so both are ended here. */
#include <search.h>
#include <stdlib.h>

#include "daemon/glsl/helper/helper.h"
#include "shaderd/source.h"

/* A file may include itself under a guard, and macro tricks go a few levels further. */
#define MAX_SELF_NESTING 16
#define MAX_INCLUDED_BYTES ((size_t)SHADERD_MAX_SOURCE_BYTES * 4)

const char *file_text(const Shaderd__SourceFile *file, size_t *size_bytes)
{
    const char *text = file->text.len > 0 ? (const char *)file->text.data : "";
    *size_bytes = file->text.len;
    if (*size_bytes >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0))
        return NULL;
    size_t mark_bytes = *size_bytes >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    *size_bytes -= mark_bytes;
    return text + mark_bytes;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* Takes the name, and returns one that lasts as long as the includer. */
static const char *remember_name(struct includer *includer, char *name)
{
    char *const *known = checked(tsearch(name, &includer->name_tree, compare_names));
    if (*known != name) {
        free(name);
        return *known;
    }
    includer->names = checked(reallocarray(includer->names, includer->name_count + 1, sizeof name));
    includer->names[includer->name_count++] = name;
    return name;
}

/* Directives are listed in the order of the text, so the search starts after the last one found. */
static const Shaderd__SourceInclude *find_include(const struct includer *includer,
                                                  struct open_file *from, const char *written,
                                                  bool quoted)
{
    const Shaderd__SourceFile *file = includer->source->files[from->file];
    for (size_t i = 0; i < file->n_includes; i++) {
        size_t index = (from->next_include + i) % file->n_includes;
        const Shaderd__SourceInclude *include = file->includes[index];
        if (strcmp(include->written, written) == 0 && !include->quoted == !quoted) {
            from->next_include = index + 1;
            return include;
        }
    }
    return NULL;
}

static const char *check_growth(struct includer *includer, uint32_t file, size_t depth)
{
    unsigned nesting = 0;
    for (size_t i = 0; i < depth; i++)
        nesting += includer->stack[i].file == file;
    includer->included_bytes += includer->source->files[file]->text.len;
    if (nesting >= MAX_SELF_NESTING)
        return "the includes form a cycle";
    if (depth > MAX_INCLUDE_DEPTH)
        return "the includes nest deeper than the limit of 200";
    if (++includer->included_count > SHADERD_MAX_SOURCE_INCLUDES ||
        includer->included_bytes > MAX_INCLUDED_BYTES)
        return "the includes add up to more than the limit of 65536 files or 128 MiB";
    return NULL;
}

/* Returns what is wrong, or NULL. */
static const char *serve(struct includer *includer, const Shaderd__SourceInclude *include,
                         const char *includer_name, size_t depth, shaderc_include_result *out)
{
    if (!include)
        return "Cannot find or open include file.";
    if (*include->problem)
        return include->problem;
    if ((includer->runaway = check_growth(includer, include->file, depth)))
        return includer->runaway;
    const char *name = remember_name(
        includer, checked(*include->name ? strdup(include->name)
                                         : source_name_beside(includer_name, include->written)));
    if (!(out->content = file_text(includer->source->files[include->file], &out->content_length)))
        return WIDE_TEXT_PROBLEM;
    out->source_name = name;
    out->source_name_length = strlen(name);
    includer->stack[depth] = (struct open_file){.file = include->file};
    return NULL;
}

/* When a quoted name fails, glslang at once asks again as if it had angle brackets, and prints only
 * that answer's message. */
static shaderc_include_result *resolve(void *context, const char *written, int type,
                                       const char *includer_name, size_t depth)
{
    struct includer *includer = context;
    shaderc_include_result *result = checked(calloc(1, sizeof *result));
    bool quoted = type == shaderc_include_type_relative;
    const char *problem = includer->runaway;
    if (!problem && !quoted)
        problem = includer->quoted_problem;
    if (!problem)
        problem =
            serve(includer, find_include(includer, &includer->stack[depth - 1], written, quoted),
                  includer_name, depth, result);
    includer->quoted_problem = quoted ? problem : NULL;
    if (problem)
        *result = (shaderc_include_result){
            .source_name = "", .content = problem, .content_length = strlen(problem)};
    return result;
}

static void release(void *context, shaderc_include_result *result)
{
    (void)context;
    free(result);
}

void includer_init(struct includer *includer, const Shaderd__Source *source,
                   shaderc_compile_options_t options)
{
    *includer = (struct includer){.source = source};
    remember_name(includer, checked(strdup(source->name)));
    shaderc_compile_options_set_include_callbacks(options, resolve, release, includer);
}

void includer_finish(struct includer *includer)
{
    tdestroy(includer->name_tree, free);
    free(includer->names);
}
