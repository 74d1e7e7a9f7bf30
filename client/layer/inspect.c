#include "client/layer/inspect.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "client/lib/output_file.h"
#include "compiler/api/module.h"

struct original {
    const void *code;
    size_t size_bytes;
    char name[SHADER_NAME_DIGITS + 1];
};

static struct original original_of(const shaderd_request *request)
{
    const struct module_head *module = module_head(request->module);
    struct original original = {.code = module ? module->code : request->code,
                                .size_bytes = module ? module->size_bytes : request->size_bytes};
    snprintf(original.name, sizeof original.name, "%016" PRIx64,
             hash_bytes(original.code, original.size_bytes).high);
    return original;
}

bool inspect_skips(const struct device *device, const shaderd_request *request)
{
    const char *list = device->settings.skipped;
    if (!*list)
        return false;
    struct original original = original_of(request);
    while (*(list += strspn(list, ","))) {
        size_t digits = strcspn(list, ",");
        if (strncasecmp(list, original.name, digits) == 0)
            return true;
        list += digits;
    }
    return false;
}

/* ---- The command ---- */

/* Prints part of a shell word. */
static void print_quoted(FILE *out, const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./";
    if (!text[strspn(text, plain)]) {
        fputs(text, out);
        return;
    }
    fputc('\'', out);
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\'", out);
        fputc(*text, out);
    }
    fputc('\'', out);
}

struct word {
    uint32_t bit;
    const char *text;
};

static void print_words(FILE *out, uint32_t bits, const char *prefix, const struct word *words)
{
    for (; words->text; words++)
        if (bits & words->bit)
            fprintf(out, "%s%s", prefix, words->text);
}

#define FLAG_WORD(id, bit, word, job) {1u << (bit), word},
#define STAGE_WORD(id, bit, word) {bit, word},

static void print_specialization(FILE *out, const shaderd_specialization *values,
                                 const char *opening, const char *separator)
{
    for (uint32_t i = 0; values && i < values->entry_count; i++) {
        const shaderd_specialization_entry *entry = &values->entries[i];
        uint64_t bits = 0;
        if (entry->size <= sizeof bits && entry->offset + entry->size <= values->data_size)
            memcpy(&bits, (const char *)values->data + entry->offset, entry->size);
        fprintf(out, "%s%" PRIu32 "=0x%" PRIx64, i ? separator : opening, entry->constant_id, bits);
    }
}

static void print_entry(FILE *out, const shaderd_request *request)
{
    fputs(" --entry ", out);
    print_quoted(out, request->entry_name ? request->entry_name : "");
    print_words(out, request->entry_stage, ":", (struct word[]){SHADERD_STAGE_LIST(STAGE_WORD){0}});
}

static void print_flags(FILE *out, const shaderd_request *request)
{
    print_words(out, request->flags, " --", (struct word[]){SHADERD_SWITCH_LIST(FLAG_WORD){0}});
    print_words(out, request->flags, " --lower ",
                (struct word[]){SHADERD_LOWERING_LIST(FLAG_WORD){0}});
    print_words(out, request->disabled_passes, " --disable-pass ",
                (struct word[]){SHADERD_PASS_LIST(FLAG_WORD){0}});
}

/* Returns shaderctl's options for the request, to free(). NULL when out of memory. */
static char *options_text(const shaderd_request *request)
{
    char *text = NULL;
    size_t size_bytes;
    FILE *out = open_memstream(&text, &size_bytes);
    if (!out)
        return NULL;
    fputs("--emit spirv", out);
    print_entry(out, request);
    print_flags(out, request);
    print_specialization(out, request->specialization, " --spec ", " --spec ");
    fclose(out);
    return text;
}

static char *command_text(const char *options, const char *before_path, const char *stem)
{
    char *text = NULL;
    size_t size_bytes;
    FILE *out = open_memstream(&text, &size_bytes);
    if (!out)
        return NULL;
    fprintf(out, "shaderctl compile %s ", options);
    print_quoted(out, before_path);
    fputs(" -o ", out);
    print_quoted(out, stem);
    fputs(".again.spv\n", out);
    fclose(out);
    return text;
}

/* ---- The files ---- */

static int write_beside(const char *stem, const char *ending, const void *data, size_t size_bytes)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s%s", stem, ending) >= PATH_MAX)
        return ENAMETOOLONG;
    return output_file_write(path, data, size_bytes);
}

/* A module has a stem for each set of options that it is used with. */
static int write_variant(const char *folder, const struct original *original,
                         const char *before_path, const char *options, const shaderd_result *result)
{
    char *stem;
    if (asprintf(&stem, "%s/%s-%08" PRIx32, folder, original->name,
                 (uint32_t)hash_bytes(options, strlen(options)).low) < 0)
        return ENOMEM;
    char *command = command_text(options, before_path, stem);
    int error = command ? write_beside(stem, ".sh", command, strlen(command)) : ENOMEM;
    if (!error && result && result->status == SHADERD_OK)
        error = write_beside(stem, ".after.spv", result->data, result->size_bytes);
    free(command);
    free(stem);
    return error;
}

static int write_files(const char *folder, const shaderd_request *request,
                       const shaderd_result *result)
{
    struct original original = original_of(request);
    char *before_path;
    if (asprintf(&before_path, "%s/%s.before.spv", folder, original.name) < 0)
        return ENOMEM;
    char *options = options_text(request);
    int error =
        options ? output_file_write(before_path, original.code, original.size_bytes) : ENOMEM;
    if (!error)
        error = write_variant(folder, &original, before_path, options, result);
    free(options);
    free(before_path);
    return error;
}

void inspect_dump(const struct device *device, const shaderd_request *request,
                  const shaderd_result *result)
{
    const char *folder = device->settings.dump_folder;
    int error = *folder ? write_files(folder, request, result) : 0;
    if (error && device->tally)
        device->tally->dump_error = error;
}

/* Prints the command up to its --out-dir. */
static void print_link_command(FILE *out, const char *folder, const shaderd_request *requests,
                               const shaderd_linked *linked)
{
    fputs("shaderctl link", out);
    print_flags(out, requests);
    for (uint32_t i = 0; i < linked->stage_count; i++) {
        print_entry(out, &requests[i]);
        fputc(' ', out);
        print_quoted(out, folder);
        fprintf(out, "/%s.before.spv", original_of(&requests[i]).name);
        print_specialization(out, requests[i].specialization, ":", ",");
    }
}

/* A stage has a stem for each pipeline that it is linked into. */
static int write_linked_stage(const char *folder, const shaderd_request *requests,
                              const shaderd_linked *linked, uint32_t index)
{
    struct original original = original_of(&requests[index]);
    char stem[PATH_MAX], *command = NULL;
    size_t command_bytes;
    int length = snprintf(stem, sizeof stem, "%s/%s", folder, original.name);
    int error = write_beside(stem, ".before.spv", original.code, original.size_bytes);
    FILE *out = error ? NULL : open_memstream(&command, &command_bytes);
    if (!out)
        return error ? error : ENOMEM;
    print_link_command(out, folder, requests, linked);
    if (fflush(out) == 0)
        snprintf(stem + length, sizeof stem - (size_t)length, "-%08" PRIx32,
                 (uint32_t)hash_bytes(command, command_bytes).low + index);
    fputs(" --out-dir ", out);
    print_quoted(out, stem);
    fputs(".again\n", out);
    error = fclose(out) != 0 ? ENOMEM : write_beside(stem, ".sh", command, command_bytes);
    free(command);
    return error ? error
                 : write_beside(stem, ".after.spv", shaderd_linked_output(linked, index),
                                linked->stages[index].size_bytes);
}

void inspect_dump_linked(const struct device *device, const shaderd_request *requests,
                         const shaderd_linked *linked)
{
    const char *folder = device->settings.dump_folder;
    for (uint32_t i = 0; *folder && i < linked->stage_count; i++) {
        int error = write_linked_stage(folder, requests, linked, i);
        if (error && device->tally)
            device->tally->dump_error = error;
    }
}
