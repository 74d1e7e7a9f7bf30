/* The files that one input leads to: their names, their formats and writing them. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/glslc/command.h"

#define WORDS_PER_LINE 4

/* The six oldest stages keep their extension, so that sky.vert and sky.frag do not collide. */
static bool keeps_extension(const char *path)
{
    shaderd_stage stage = source_stage_of_extension(extension_of(path));
    return stage != SHADERD_STAGE_ANY && stage <= SHADERD_STAGE_COMPUTE;
}

/* In the current folder, wherever the input is. */
static char *name_after_input(const struct command *command, const char *path)
{
    const char *dot = keeps_extension(path) ? NULL : strrchr(path, '.');
    const char *end = dot ? dot : path + strlen(path), *start = end;
    while (start > path && start[-1] != '/' && start[-1] != '\\')
        start--;
    return format_string("%.*s.%s", (int)(end - start), start,
                         command->product == PRODUCT_ASSEMBLY ? "spvasm" : "spv");
}

static bool write_or_complain(const char *path, const void *data, size_t size_bytes)
{
    int error = write_file(path, data, size_bytes);
    if (error && strcmp(path, "-") == 0)
        print_error("error writing to standard output");
    else if (error == ENOSPC || error == EDQUOT || error == EFBIG || error == EIO)
        print_error("error writing to output file: '%s': %s", path, file_error_text(error));
    else if (error == EISDIR)
        print_error("cannot open output file: '%s'", path);
    else if (error)
        print_error("cannot open output file: '%s': %s", path, file_error_text(error));
    return !error;
}

/* Text that is built piece by piece. */
struct text {
    FILE *stream;
    char *bytes;
    size_t size_bytes;
};

static FILE *text_open(struct text *text)
{
    return text->stream = checked(open_memstream(&text->bytes, &text->size_bytes));
}

/* Ends the text. */
static bool text_write(struct text *text, const char *path)
{
    char *bytes = checked(fclose(text->stream) == 0 ? text->bytes : NULL);
    bool written = write_or_complain(path, bytes, text->size_bytes);
    free(bytes);
    return written;
}

/* Like glslc it escapes nothing, since build scripts search the rule for the paths they gave. */
static bool write_rule(const char *path, const char *target, const shaderd_result *result)
{
    struct text rule;
    fprintf(text_open(&rule), "%s:", target);
    for (const char *const *file = shaderd_result_files(result, NULL); *file; file++)
        fprintf(rule.stream, " %s", *file);
    fputc('\n', rule.stream);
    return text_write(&rule, path);
}

static bool write_numbers(const char *path, const shaderd_result *module, bool has_braces)
{
    const uint32_t *words = module->data;
    struct text list;
    fputs(has_braces ? "{" : "", text_open(&list));
    for (size_t i = 0; i < module->size_bytes / sizeof *words; i++) {
        const char *separator = i % WORDS_PER_LINE ? "," : ",\n";
        fprintf(list.stream, "%s0x%08" PRIx32, i ? separator : "", words[i]);
    }
    fputs(has_braces ? "}\n" : "\n", list.stream);
    return text_write(&list, path);
}

static bool write_product(const struct command *command, const char *path, const char *target,
                          const shaderd_result *result, const shaderd_result *output)
{
    if (command->dependencies == DEPENDENCIES_AS_OUTPUT)
        return write_rule(path, target, result);
    if (command->format == FORMAT_NUM || command->format == FORMAT_C)
        return write_numbers(path, output, command->format == FORMAT_C);
    return write_or_complain(path, output->data, output->size_bytes);
}

bool outputs_deliver(const struct command *command, const struct input *input,
                     const shaderd_result *result, const shaderd_result *output)
{
    char *derived = name_after_input(command, input->path);
    const char *path = command->output_path;
    const char *object = *path && command->product != PRODUCT_PREPROCESSED ? path : derived;
    const char *target = *command->depfile_target ? command->depfile_target : object;
    if (!*path)
        path = command->is_separate ? derived : "a.spv";

    bool written = true;
    if (command->dependencies == DEPENDENCIES_IN_FILE) {
        char *beside = format_string("%s.d", object);
        written =
            write_rule(*command->depfile_path ? command->depfile_path : beside, target, result);
        free(beside);
    }
    if (written && output->status == SHADERD_OK)
        written = write_product(command, path, target, result, output);
    if (written)
        fputs(source_result_raw_log(result), stderr);
    free(derived);
    return written && output->status == SHADERD_OK;
}
