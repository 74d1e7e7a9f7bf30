#include "client/cli/depfile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/cli.h"

static void add(const struct depfile *depfile, struct path_list *list, const char *path)
{
    if (!depfile->path || strcmp(path, "-") == 0)
        return;
    list->items = grow(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = checked(strdup(path));
}

void depfile_add_target(struct depfile *depfile, const char *path)
{
    add(depfile, &depfile->targets, path);
}

void depfile_add_prerequisite(struct depfile *depfile, const char *path)
{
    add(depfile, &depfile->prerequisites, path);
}

/* Escapes as gcc does, which is what Ninja and CMake read. */
static void put_path(FILE *out, const char *path)
{
    for (size_t backslashes = 0; *path; path++) {
        if (*path == ' ' || *path == '\t')
            for (size_t i = 0; i <= backslashes; i++)
                fputc('\\', out);
        else if (*path == '#' || *path == '$')
            fputc(*path == '#' ? '\\' : '$', out);
        backslashes = *path == '\\' ? backslashes + 1 : 0;
        fputc(*path, out);
    }
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Writes each path once. */
static void put_paths(FILE *out, struct path_list *list, const char *separator)
{
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_paths);
    for (size_t i = 0; i < list->count; i++) {
        if (i > 0 && strcmp(list->items[i], list->items[i - 1]) == 0)
            continue;
        fputs(i > 0 ? separator : "", out);
        put_path(out, list->items[i]);
    }
}

/* These have no escape, and to make they would start a recipe or another rule. */
static bool can_be_listed(const struct depfile *depfile, const struct path_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strpbrk(list->items[i], "\n\r;")) {
            report("%s: a rule cannot name %s", depfile->path, list->items[i]);
            return false;
        }
    }
    return true;
}

bool depfile_write(struct depfile *depfile)
{
    if (!depfile->path)
        return true;
    if (!can_be_listed(depfile, &depfile->targets) ||
        !can_be_listed(depfile, &depfile->prerequisites))
        return false;
    struct contents rule;
    FILE *out = open_text(&rule);
    put_paths(out, &depfile->targets, " \\\n");
    fputs(": ", out);
    put_paths(out, &depfile->prerequisites, " \\\n  ");
    fputs("\n\n", out);
    /* So that make does not stop at an include that has since been deleted. */
    put_paths(out, &depfile->prerequisites, ":\n");
    fputs(depfile->prerequisites.count ? ":\n" : "", out);
    close_text(out);
    bool written =
        write_output("the depfile", depfile->path, FOLDER_MUST_EXIST, rule.bytes, rule.size_bytes);
    free(rule.bytes);
    return written;
}

static void free_paths(struct path_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
}

void depfile_finish(struct depfile *depfile)
{
    free_paths(&depfile->targets);
    free_paths(&depfile->prerequisites);
}
