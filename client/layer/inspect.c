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
#include "proto/options_text.h"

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

/* ---- Dumping ---- */

/* One use of a module: by itself, or as a stage of a linked pipeline. */
struct use {
    const char *folder;
    const shaderd_request *requests;
    uint32_t count, index; /* It is linked if there are several. */
    const void *after;     /* NULL if it was refused or skipped. */
    size_t after_bytes;
};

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

/* Prints all but where the output goes. */
static void print_command(FILE *out, const struct use *use)
{
    bool is_linked = use->count > 1;
    fputs(is_linked ? "shaderctl link" : "shaderctl compile --emit spirv", out);
    print_flag_options(out, use->requests->flags, use->requests->disabled_passes);
    for (uint32_t i = 0; i < use->count; i++) {
        const shaderd_request *request = &use->requests[i];
        print_entry_option(out, request->entry_name ? request->entry_name : "",
                           request->entry_stage);
        fputc(' ', out);
        print_shell_quoted(out, use->folder);
        fprintf(out, "/%s.before.spv", original_of(request).name);
        print_specialization(out, request->specialization, is_linked ? ":" : " --spec ",
                             is_linked ? "," : " --spec ");
    }
}

static int write_beside(const char *stem, const char *ending, const void *data, size_t size_bytes)
{
    char *path;
    if (asprintf(&path, "%s%s", stem, ending) < 0)
        return ENOMEM;
    int error = output_file_write(path, data, size_bytes);
    free(path);
    return error;
}

/* Adds a digest of the command to `stem`, which then names this use. */
static int write_command(const struct use *use, char stem[PATH_MAX])
{
    char *command = NULL;
    size_t size_bytes, length = strlen(stem);
    FILE *out = open_memstream(&command, &size_bytes);
    if (!out)
        return ENOMEM;
    print_command(out, use);
    if (fflush(out) == 0)
        snprintf(stem + length, PATH_MAX - length, "-%08" PRIx32,
                 (uint32_t)hash_bytes(command, size_bytes).low + use->index);
    fputs(use->count > 1 ? " --out-dir " : " -o ", out);
    print_shell_quoted(out, stem);
    fputs(use->count > 1 ? ".again\n" : ".again.spv\n", out);
    int error = fclose(out) == 0 ? write_beside(stem, ".sh", command, size_bytes) : ENOMEM;
    free(command);
    return error;
}

static void dump(const struct device *device, struct use use)
{
    if (!*(use.folder = device->settings.dump_folder))
        return;
    struct original original = original_of(&use.requests[use.index]);
    char stem[PATH_MAX];
    snprintf(stem, sizeof stem, "%s/%s", use.folder, original.name);
    int error = write_beside(stem, ".before.spv", original.code, original.size_bytes);
    if (!error)
        error = write_command(&use, stem);
    if (!error && use.after)
        error = write_beside(stem, ".after.spv", use.after, use.after_bytes);
    if (error && device->tally)
        device->tally->dump_error = error;
}

void inspect_dump(const struct device *device, const shaderd_request *request,
                  const shaderd_result *result)
{
    dump(device, (struct use){.requests = request,
                              .count = 1,
                              .after = result ? result->data : NULL,
                              .after_bytes = result ? result->size_bytes : 0});
}

void inspect_dump_linked(const struct device *device, const shaderd_request *requests,
                         const shaderd_linked *linked)
{
    for (uint32_t i = 0; i < linked->stage_count; i++)
        dump(device, (struct use){.requests = requests,
                                  .count = linked->stage_count,
                                  .index = i,
                                  .after = shaderd_linked_output(linked, i),
                                  .after_bytes = linked->stages[i].size_bytes});
}
