#include "client/lib/source/files.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shaderd/source.h"

/* What came of looking at a path. */
struct visit {
    const char *path;
    struct source_file *file;
    int error;
    char storage[];
};

static int compare_visits(const void *a, const void *b)
{
    return strcmp(((const struct visit *)a)->path, ((const struct visit *)b)->path);
}

static int compare_places(const void *a, const void *b)
{
    return memcmp(&((const struct source_file *)a)->place, &((const struct source_file *)b)->place,
                  sizeof(struct place));
}

static size_t room_bytes(const struct source_files *files)
{
    return SHADERD_MAX_SOURCE_BYTES - files->size_bytes;
}

int source_files_borrow(struct source_files *files, const char *path, const void *text,
                        size_t size_bytes, struct source_file **out)
{
    if (size_bytes > room_bytes(files))
        return EFBIG;
    Shaderd__SourceFile **items = reallocarray(files->items, files->count + 1, sizeof(void *));
    if (!items)
        return ENOMEM;
    files->items = items;
    struct source_file *file = calloc(1, sizeof *file);
    if (!file || !(file->path = strdup(path))) {
        free(file);
        return ENOMEM;
    }
    shaderd__source_file__init(&file->message);
    file->message.text = (ProtobufCBinaryData){size_bytes, (uint8_t *)text};
    file->index = (uint32_t)files->count;
    items[files->count++] = &file->message;
    files->size_bytes += size_bytes;
    *out = file;
    return 0;
}

/* Takes the text, which comes from malloc(). */
static int adopt(struct source_files *files, const char *path, void *text, size_t size_bytes,
                 struct source_file **out)
{
    int error = text ? source_files_borrow(files, path, text, size_bytes, out) : ENOMEM;
    if (error)
        free(text);
    else
        (*out)->owns_text = true;
    return error;
}

/* Reads to the end, since an editor may be writing the file and its size says only where to start.
 */
static int read_whole(struct source_files *files, const char *path, int descriptor,
                      size_t expected_bytes, struct source_file **out)
{
    char *text = NULL;
    size_t size_bytes = 0;
    for (size_t capacity = expected_bytes + 1; size_bytes <= room_bytes(files);) {
        if (!text || size_bytes == capacity) {
            capacity *= text ? 2 : 1;
            char *larger = realloc(text, capacity);
            if (!larger) {
                free(text);
                return ENOMEM;
            }
            text = larger;
        }
        ssize_t got =
            TEMP_FAILURE_RETRY(read(descriptor, text + size_bytes, capacity - size_bytes));
        if (got < 0) {
            int error = errno;
            free(text);
            return error;
        }
        if (got == 0)
            break;
        size_bytes += (size_t)got;
    }
    return adopt(files, path, text, size_bytes, out);
}

static int locate(const char *path, const struct stat *status, struct place *out)
{
    char *folder_path = source_name_beside(path, ".");
    if (!folder_path)
        return ENOMEM;
    struct stat folder;
    int error = stat(folder_path, &folder) == 0 ? 0 : errno;
    free(folder_path);
    if (!error)
        *out = (struct place){status->st_dev, folder.st_dev, status->st_ino, folder.st_ino};
    return error;
}

static int read_unless_known(struct source_files *files, const char *path, int descriptor,
                             struct source_file **out)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return EISDIR;
    struct source_file wanted;
    int error = locate(path, &status, &wanted.place);
    if (error)
        return error;
    struct source_file **known = tfind(&wanted, &files->by_place, compare_places);
    if (known) {
        *out = *known;
        return 0;
    }
    if ((uint64_t)status.st_size > room_bytes(files))
        return EFBIG;
    if ((error = read_whole(files, path, descriptor, (size_t)status.st_size, out)))
        return error;
    (*out)->place = wanted.place;
    return tsearch(*out, &files->by_place, compare_places) ? 0 : ENOMEM;
}

/* Sets *is_new if the caller is to fill it in. NULL when out of memory. */
static struct visit *visit_path(struct source_files *files, const char *path, bool *is_new)
{
    struct visit *visit = calloc(1, sizeof *visit + strlen(path) + 1);
    if (!visit)
        return NULL;
    visit->path = memcpy(visit->storage, path, strlen(path) + 1);
    struct visit **kept = tsearch(visit, &files->by_path, compare_visits);
    if (!(*is_new = kept && *kept == visit))
        free(visit);
    return kept ? *kept : NULL;
}

int source_files_read(struct source_files *files, const char *path, struct source_file **out)
{
    bool is_new;
    struct visit *visit = visit_path(files, path, &is_new);
    if (!visit)
        return ENOMEM;
    if (is_new) {
        /* Opening a pipe must not wait for a writer. */
        int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        visit->error =
            descriptor < 0 ? errno : read_unless_known(files, path, descriptor, &visit->file);
        if (descriptor >= 0)
            close(descriptor);
    }
    *out = visit->file;
    return visit->error;
}

int source_files_copy(struct source_files *files, const char *path, const void *text,
                      size_t size_bytes, struct source_file **out)
{
    bool is_new;
    struct visit *visit = visit_path(files, path, &is_new);
    if (!visit)
        return ENOMEM;
    if (is_new && size_bytes > room_bytes(files)) {
        visit->error = EFBIG;
    } else if (is_new) {
        void *copy = malloc(size_bytes + 1);
        if (copy && size_bytes > 0)
            memcpy(copy, text, size_bytes);
        visit->error = adopt(files, path, copy, size_bytes, &visit->file);
    }
    *out = visit->file;
    return visit->error;
}

static void keep_file(void *file)
{
    (void)file;
}

void source_files_finish(struct source_files *files)
{
    tdestroy(files->by_path, free);
    tdestroy(files->by_place, keep_file);
    for (size_t i = 0; i < files->count; i++) {
        struct source_file *file = source_file_at(files, i);
        for (size_t j = 0; j < file->message.n_includes; j++)
            free(file->message.includes[j]);
        free(file->message.includes);
        if (file->owns_text)
            free(file->message.text.data);
        free(file->path);
        free(file);
    }
    free(files->items);
}
