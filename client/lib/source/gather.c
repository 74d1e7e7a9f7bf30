#include "client/lib/source/gather.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "client/lib/source/scan.h"

#define TOO_LARGE "the shader and its includes are larger than the limit of 32 MiB"

/* Where a directive leads. */
struct finding {
    struct source_file *file;
    char *name; /* Owned. NULL if it was found beside its includer. */
};

/* The path's name in the bundle, or NULL when out of memory. */
static char *name_of(struct gathering *gathering, const char *path)
{
    if (!gathering->hides_folders)
        return strdup(path);
    const char *slash = strrchr(path, '/');
    while (slash && slash > path && slash[-1] == '/')
        slash--;
    size_t length = slash ? (size_t)(slash - path) + 1 : 0;
    return folders_hide(folders_intern(&gathering->folders, path, length), path + length);
}

/* As with glslc, a search goes on past whatever cannot be opened. Any other error must not let a
 * later file stand in for this one. */
static bool is_absent(int error)
{
    return error == ENOENT || error == ENOTDIR || error == EISDIR || error == EACCES ||
           error == ELOOP || error == ENAMETOOLONG || error == ENXIO;
}

static int look_beside(struct gathering *gathering, const struct source_file *includer,
                       const char *written, struct finding *out)
{
    char *path = source_name_beside(includer->path, written);
    int error = path ? source_files_read(&gathering->files, path, &out->file) : ENOMEM;
    free(path);
    return error;
}

/* Folders are numbered as they are first used, so one that supplies nothing changes no key. */
static int look_in_folder(struct gathering *gathering, size_t index, const char *written,
                          struct finding *out)
{
    const char *folder = gathering->source->include_folders[index];
    const char *slash = *folder && folder[strlen(folder) - 1] != '/' ? "/" : "";
    char *path;
    if (asprintf(&path, "%s%s%s", folder, slash, written) < 0)
        return ENOMEM;
    int error = source_files_read(&gathering->files, path, &out->file);
    if (!error && !gathering->hides_folders) {
        out->name = path;
        return 0;
    }
    size_t *number = &gathering->folder_numbers[index];
    if (!error && !*number)
        *number = folders_add(&gathering->folders, path, strlen(path) - strlen(written)) + 1;
    if (!error && !(out->name = folders_hide(*number - 1, written)))
        error = ENOMEM;
    free(path);
    return error;
}

static int search_disk(struct gathering *gathering, const struct source_file *includer,
                       const struct directive *directive, struct finding *out)
{
    int error =
        directive->quoted ? look_beside(gathering, includer, directive->written, out) : ENOENT;
    for (size_t i = 0; is_absent(error) && i < gathering->source->include_folder_count; i++)
        error = look_in_folder(gathering, i, directive->written, out);
    return error;
}

static int ask_callback(struct gathering *gathering, const struct source_file *includer,
                        const struct directive *directive, struct finding *out)
{
    shaderd_include include = {
        .written = directive->written, .is_quoted = directive->quoted, .includer = includer->path};
    if (!gathering->source->include(gathering->source->include_context, &include))
        return ENOENT;
    if (!include.text && include.size_bytes > 0)
        return EINVAL;
    const char *path = include.path && *include.path ? include.path : directive->written;
    int error =
        source_files_copy(&gathering->files, path, include.text, include.size_bytes, &out->file);
    return error || (out->name = name_of(gathering, path)) ? error : ENOMEM;
}

/* One allocation holds the message and its strings. No file stands for one that is too large. */
static int add_include(struct source_file *includer, const struct directive *directive,
                       const struct finding *finding)
{
    Shaderd__SourceFile *file = &includer->message;
    Shaderd__SourceInclude **includes =
        reallocarray(file->includes, file->n_includes + 1, sizeof(void *));
    if (!includes)
        return ENOMEM;
    file->includes = includes;
    const char *name = finding->name ? finding->name : "";
    Shaderd__SourceInclude *include =
        malloc(sizeof *include + strlen(directive->written) + strlen(name) + 2);
    if (!include)
        return ENOMEM;
    shaderd__source_include__init(include);
    include->written = (char *)(include + 1);
    include->name = stpcpy(include->written, directive->written) + 1;
    stpcpy(include->name, name);
    include->quoted = directive->quoted;
    if (finding->file)
        include->file = finding->file->index;
    else
        include->problem = (char *)TOO_LARGE;
    includes[file->n_includes++] = include;
    return 0;
}

/* A file that is missing or too large is no error yet, since an #if may leave the directive out. */
static shaderd_status follow(struct gathering *gathering, struct source_file *includer,
                             const struct directive *directive)
{
    if (++gathering->include_count > SHADERD_MAX_SOURCE_INCLUDES)
        return error_set(SHADERD_LIMIT_EXCEEDED,
                         "%s: there are more than the limit of 65536 #include directives",
                         gathering->source->path);
    struct finding finding = {0};
    int error = gathering->source->include ? ask_callback(gathering, includer, directive, &finding)
                                           : search_disk(gathering, includer, directive, &finding);
    if (!error || error == EFBIG)
        error = add_include(includer, directive, &finding);
    free(finding.name);
    if (!error || is_absent(error))
        return SHADERD_OK;
    return error_set(error == ENOMEM ? SHADERD_OUT_OF_MEMORY : SHADERD_IO_ERROR,
                     "%s: cannot read the include %s: %s", includer->path, directive->written,
                     strerror(error));
}

static shaderd_status follow_includes(struct gathering *gathering)
{
    shaderd_status status = SHADERD_OK;
    for (size_t i = 0; status == SHADERD_OK && i < gathering->files.count; i++) {
        struct source_file *file = source_file_at(&gathering->files, i);
        const char *text = (const char *)file->message.text.data;
        struct scanner scanner = {text, text, text + file->message.text.len};
        struct directive directive;
        while (status == SHADERD_OK && scan_next_include(&scanner, &directive))
            status = follow(gathering, file, &directive);
    }
    return status;
}

static shaderd_status take_main_file(struct gathering *gathering)
{
    const shaderd_source *source = gathering->source;
    struct source_file *file;
    int error = source->text ? source_files_borrow(&gathering->files, source->path, source->text,
                                                   source->size_bytes, &file)
                             : source_files_read(&gathering->files, source->path, &file);
    if (!error && !(gathering->name = name_of(gathering, source->path)))
        error = ENOMEM;
    if (error == EFBIG)
        return error_set(SHADERD_LIMIT_EXCEEDED, "%s: " TOO_LARGE, source->path);
    if (error == ENOMEM)
        return error_set_phrase(SHADERD_OUT_OF_MEMORY);
    if (error)
        return error_set(SHADERD_IO_ERROR, "%s: %s", source->path,
                         error == EISDIR ? "not a regular file" : strerror(error));
    return SHADERD_OK;
}

shaderd_status gather(struct gathering *gathering, const shaderd_source *source,
                      const Shaderd__SourceSettings *settings)
{
    bool preprocesses = settings->job == SHADERD__SOURCE_JOB__JOB_PREPROCESS;
    *gathering = (struct gathering){
        .bundle = SHADERD__SOURCE__INIT,
        .source = source,
        .hides_folders = !settings->debug_info && !preprocesses,
        .folder_numbers = calloc(source->include_folder_count + 1, sizeof(size_t)),
    };
    if (!gathering->folder_numbers)
        return error_set_phrase(SHADERD_OUT_OF_MEMORY);
    shaderd_status status = take_main_file(gathering);
    if (status == SHADERD_OK && (preprocesses || settings->job == SHADERD__SOURCE_JOB__JOB_COMPILE))
        status = follow_includes(gathering);

    gathering->bundle.name = gathering->name;
    gathering->bundle.files = gathering->files.items;
    gathering->bundle.n_files = gathering->files.count;
    gathering->bundle.settings = (Shaderd__SourceSettings *)settings;
    return status;
}

void gathering_finish(struct gathering *gathering)
{
    source_files_finish(&gathering->files);
    folders_finish(&gathering->folders);
    free(gathering->folder_numbers);
    free(gathering->name);
}
