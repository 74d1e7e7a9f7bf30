/* output_file_write() for CMake's builds, from what Windows and POSIX have. The Makefile links
 * client/lib/output_file.c, which needs Linux. With either a file is whole or untouched, but here a
 * process that is killed can leave its draft beside it. */
#include "client/lib/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef _WIN32
#include <windows.h>

static char *final_path(const char *path)
{
    return strdup(path);
}

/* Its rename() replaces nothing. */
static int move_over(const char *draft, const char *path)
{
    return MoveFileExA(draft, path, MOVEFILE_REPLACE_EXISTING) ? 0 : EACCES;
}

/* Such as NUL, of which stat() knows nothing. */
static bool is_special(const char *path)
{
    char full[MAX_PATH];
    return _fullpath(full, path, sizeof full) && strncmp(full, "\\\\.\\", 4) == 0;
}
#else
#define O_BINARY 0

static char *final_path(const char *path)
{
    char *target = realpath(path, NULL);
    return target ? target : strdup(path);
}

static int move_over(const char *draft, const char *path)
{
    return rename(draft, path) == 0 ? 0 : errno;
}

static bool is_special(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}
#endif

static int fill_and_close(int descriptor, const void *data, size_t size_bytes)
{
    int error = 0;
    for (size_t done = 0; !error && done < size_bytes;) {
        ssize_t wrote = write(descriptor, (const char *)data + done, (unsigned)(size_bytes - done));
        done += wrote > 0 ? (size_t)wrote : 0;
        error = wrote < 0 && errno != EINTR ? errno : 0;
    }
    return close(descriptor) != 0 && !error ? errno : error;
}

static int replace(const char *path, char *draft, size_t draft_bytes, const void *data,
                   size_t size_bytes)
{
    struct stat old;
    int mode = stat(path, &old) == 0 ? (int)(old.st_mode & 0777) : 0666, descriptor;
    unsigned number = (unsigned)getpid();
    do
        snprintf(draft, draft_bytes, "%s.%u~", path, number++);
    while ((descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_BINARY, mode)) < 0 &&
           errno == EEXIST);
    if (descriptor < 0)
        return errno;
    int error = fill_and_close(descriptor, data, size_bytes);
    if (error || (error = move_over(draft, path)) != 0)
        remove(draft);
    return error;
}

int output_file_write(const char *path, const void *data, size_t size_bytes)
{
    if (is_special(path)) {
        int descriptor = open(path, O_WRONLY | O_BINARY);
        return descriptor < 0 ? errno : fill_and_close(descriptor, data, size_bytes);
    }
    char *target = final_path(path);
    size_t draft_bytes = (target ? strlen(target) : 0) + sizeof ".4294967295~";
    char *draft = malloc(draft_bytes);
    int error = target && draft ? replace(target, draft, draft_bytes, data, size_bytes) : ENOMEM;
    free(draft);
    free(target);
    return error;
}
