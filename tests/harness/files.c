/* Memory, files and lists of input files. */
#include "tests/harness/harness.h"

#include <err.h>
#include <errno.h>
#include <fts.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void *allocate(size_t count, size_t size_bytes)
{
    void *memory = calloc(count ? count : 1, size_bytes);
    if (!memory)
        err(1, "calloc");
    return memory;
}

char *format_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        err(1, "vasprintf");
    return text;
}

struct file file_read(const char *path)
{
    struct stat status;
    FILE *stream = fopen(path, "rbe");
    if (!stream || fstat(fileno(stream), &status) != 0)
        err(1, "%s", path);
    size_t size_bytes = (size_t)status.st_size;
    struct file file = {allocate(size_bytes / 4 + 2, 4), size_bytes};
    if (fread(file.words, 1, size_bytes, stream) != size_bytes || fclose(stream) != 0)
        err(1, "%s", path);
    return file;
}

static void make_parents(const char *path)
{
    char *parent = format_text("%s", path);
    for (char *slash = strchr(parent + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(parent, 0777) != 0 && errno != EEXIST)
            err(1, "%s", parent);
        *slash = '/';
    }
    free(parent);
}

void file_write(const char *path, const void *data, size_t size_bytes)
{
    make_parents(path);
    FILE *stream = fopen(path, "wbe");
    if (!stream || fwrite(data, 1, size_bytes, stream) != size_bytes || fclose(stream) != 0)
        err(1, "%s", path);
}

static int compare_names(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static void add_input(struct input_list *list, const char *path, size_t name_offset)
{
    list->items = reallocarray(list->items, list->count + 1, sizeof *list->items);
    if (!list->items)
        err(1, "reallocarray");
    char *copy = format_text("%s", path);
    const char *name = copy + name_offset;
    list->items[list->count++] = (struct input){copy, name + strspn(name, "/")};
}

static void add_tree(struct input_list *list, char *root)
{
    FTS *tree = fts_open((char *[]){root, NULL}, FTS_LOGICAL, compare_names);
    if (!tree)
        err(1, "%s", root);
    for (const FTSENT *entry; (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_NS || entry->fts_info == FTS_DNR)
            errx(1, "%s: %s", entry->fts_path, strerror(entry->fts_errno));
        if (entry->fts_info != FTS_F)
            continue;
        const char *extension = strrchr(entry->fts_name, '.');
        if (entry->fts_level == FTS_ROOTLEVEL)
            add_input(list, root, (size_t)(basename(root) - root));
        else if (extension && strcmp(extension, ".spv") == 0)
            add_input(list, entry->fts_path, strlen(root));
    }
    fts_close(tree);
}

struct input_list input_list_create(char *const *paths, size_t count)
{
    struct input_list list = {0};
    for (size_t i = 0; i < count; i++)
        add_tree(&list, paths[i]);
    return list;
}

void input_list_free(struct input_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].path);
    free(list->items);
}
