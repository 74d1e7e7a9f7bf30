/* Turns the command line's files and folders into a list, in an order that never varies. */
#include "client/cli/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/cli.h"

static bool has_extension(const char *name, const char *extension)
{
    const char *dot = strrchr(name, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static bool has_spirv_name(const char *name)
{
    return has_extension(name, ".spv") || has_extension(name, ".spirv");
}

bool starts_as_spirv(const void *bytes, size_t size_bytes)
{
    return size_bytes >= 4 &&
           (memcmp(bytes, "\x03\x02\x23\x07", 4) == 0 || memcmp(bytes, "\x07\x23\x02\x03", 4) == 0);
}

static bool has_spirv_magic(const char *path)
{
    char magic[4] = {0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    bool whole = read(descriptor, magic, sizeof magic) == sizeof magic;
    close(descriptor);
    return whole && starts_as_spirv(magic, sizeof magic);
}

/* Other extensions stay, since they are often all that tells sky.vert from sky.frag. */
static char *stem_of(const char *name)
{
    char *stem = checked(strdup(name));
    if (has_spirv_name(stem) || has_extension(stem, ".bin"))
        *strrchr(stem, '.') = '\0';
    return stem;
}

/* The part of `path` after the folder `base`, or NULL if it does not lead through that folder. */
static char *path_below(const char *base, const char *path)
{
    char *folder = path[0] == '/' ? NULL : getcwd(NULL, 0);
    char *whole = format_string("%s/%s", folder ? folder : "", path), *rest = whole;
    char *walked = checked(calloc(strlen(whole) + 2, 1)), *below = NULL, *end = walked;
    for (char *part; (part = strsep(&rest, "/"));) {
        if (!*part || strcmp(part, ".") == 0)
            continue;
        end = stpcpy(end, "/");
        if (same_file(walked, base))
            below = end;
        if (strcmp(part, "..") == 0)
            below = NULL;
        end = stpcpy(end, part);
    }
    below = below ? checked(strdup(below)) : NULL;
    free(walked);
    free(whole);
    free(folder);
    return below;
}

static void add(struct input_list *list, const char *path, const char *name, const char *problem)
{
    char *below = NULL;
    if (list->base && !problem && strcmp(path, "-") != 0 &&
        !(name = below = path_below(list->base, path)))
        problem = "it is not below the folder of --relative-to";
    protect_input(path);
    list->items = grow(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = (struct input){
        .path = checked(strdup(path)),
        .stem = stem_of(name ? name : ""),
        .problem = problem ? checked(strdup(problem)) : NULL,
    };
    free(below);
}

static int compare_entries(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

/* Beside sky.frag, sky.frag.spv is an old result, whose output would have the same name. */
static bool is_made_from_source(const char *path)
{
    char *source = stem_of(path);
    bool is_made =
        has_spirv_name(path) && shaderd_source_stage(source) && access(source, F_OK) == 0;
    free(source);
    return is_made;
}

static bool is_wanted(const struct input_list *list, const char *path)
{
    if (list->takes_sources && shaderd_source_stage(path))
        return true;
    return (has_spirv_name(path) || has_spirv_magic(path)) &&
           !(list->takes_sources && is_made_from_source(path));
}

static void add_entry(struct input_list *list, const FTSENT *entry, const char *name)
{
    const char *path = entry->fts_path;
    if (entry->fts_errno)
        add(list, path, name, strerror(entry->fts_errno));
    else if (entry->fts_info == FTS_SLNONE && has_spirv_name(name))
        add(list, path, name, "a link to a file that does not exist");
    else if (entry->fts_info == FTS_F && is_wanted(list, path))
        add(list, path, name, NULL);
}

static void add_folder(struct input_list *list, const char *folder, const char *out_dir)
{
    size_t count_before = list->count, folder_length = strlen(folder);
    char *roots[] = {(char *)folder, NULL};
    FTS *walk = checked(fts_open(roots, FTS_LOGICAL, compare_entries));
    for (FTSENT *entry; (entry = fts_read(walk));) {
        /* Hidden names hold no one's shaders, only copies: .git/lfs, or macOS's ._NAME.spv. */
        bool unwanted = entry->fts_name[0] == '.' || (entry->fts_info == FTS_D && out_dir &&
                                                      same_file(entry->fts_path, out_dir));
        const char *name = entry->fts_path + strnlen(entry->fts_path, folder_length);
        if (unwanted && entry->fts_level > FTS_ROOTLEVEL)
            fts_set(walk, entry, FTS_SKIP);
        else
            add_entry(list, entry, name + strspn(name, "/"));
    }
    if (errno)
        add(list, folder, "", strerror(errno));
    else if (list->count == count_before)
        add(list, folder, "",
            list->takes_sources ? "the folder holds no SPIR-V or GLSL files"
                                : "the folder holds no SPIR-V files");
    fts_close(walk);
    list->has_folder = true;
}

void input_list_add(struct input_list *list, const char *path, const char *out_dir)
{
    struct stat status;
    if (strcmp(path, "-") == 0)
        add(list, path, "stdin", NULL);
    else if (stat(path, &status) != 0)
        add(list, path, "", strerror(errno));
    else if (S_ISDIR(status.st_mode))
        add_folder(list, path, out_dir);
    else
        add(list, path, basename(path), NULL);
}

static int compare_stems(const void *left_pointer, const void *right_pointer)
{
    const struct input *left = *(struct input *const *)left_pointer;
    const struct input *right = *(struct input *const *)right_pointer;
    int order = strcmp(left->stem, right->stem);
    return order ? order : (left > right) - (left < right);
}

void input_list_reject_clashes(struct input_list *list)
{
    struct input **sorted = checked(calloc(list->count, sizeof *sorted));
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (!list->items[i].problem)
            sorted[count++] = &list->items[i];
    }
    qsort(sorted, count, sizeof *sorted, compare_stems);
    for (size_t i = 1, first = 0; i < count; i++) {
        if (strcmp(sorted[i]->stem, sorted[first]->stem) != 0)
            first = i;
        else if (!same_file(sorted[i]->path, sorted[first]->path))
            sorted[i]->problem = format_string("its output would have the same name as that of %s",
                                               sorted[first]->path);
    }
    free(sorted);
}

void input_list_finish(struct input_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].path);
        free(list->items[i].stem);
        free(list->items[i].problem);
    }
    free(list->items);
}
