/* Reading and writing whole files. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/cli.h"

enum { STREAM_CHUNK_BYTES = 64 << 10 };

static int read_descriptor(int descriptor, size_t limit_bytes, struct contents *out)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    size_t known_bytes = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    if (known_bytes > limit_bytes)
        return EFBIG;

    size_t capacity = known_bytes ? known_bytes + 1 : STREAM_CHUNK_BYTES;
    char *bytes = checked(malloc(capacity));
    size_t size_bytes = 0;
    ssize_t got;
    do {
        got = TEMP_FAILURE_RETRY(read(descriptor, bytes + size_bytes, capacity - size_bytes));
        size_bytes += got > 0 ? (size_t)got : 0;
        if (got < 0 || size_bytes > limit_bytes) {
            int error = got < 0 ? errno : EFBIG;
            free(bytes);
            return error;
        }
        if (size_bytes == capacity)
            bytes = checked(realloc(bytes, capacity *= 2));
    } while (got > 0 && size_bytes != known_bytes);

    bytes[size_bytes] = '\0';
    *out = (struct contents){bytes, size_bytes};
    return 0;
}

int read_file(const char *path, size_t limit_bytes, struct contents *out)
{
    if (strcmp(path, "-") == 0)
        return read_descriptor(STDIN_FILENO, limit_bytes, out);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    int error = read_descriptor(descriptor, limit_bytes, out);
    close(descriptor);
    return error;
}

static int write_all(int descriptor, const char *data, size_t size_bytes)
{
    for (size_t done = 0; done < size_bytes;) {
        ssize_t wrote = TEMP_FAILURE_RETRY(write(descriptor, data + done, size_bytes - done));
        if (wrote < 0)
            return errno;
        done += (size_t)wrote;
    }
    return 0;
}

/* A file that O_EXCL made is removed again if it cannot be filled. */
static int open_and_write(const char *path, int flags, const void *data, size_t size_bytes)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    if (descriptor < 0)
        return errno;
    int error = write_all(descriptor, data, size_bytes);
    if (close(descriptor) != 0 && !error)
        error = errno;
    if (error && flags & O_EXCL)
        unlink(path);
    return error;
}

static bool already_holds(const char *path, const void *data, size_t size_bytes)
{
    struct contents old;
    if (read_file(path, size_bytes, &old) != 0)
        return false;
    bool same = old.size_bytes == size_bytes && memcmp(old.bytes, data, size_bytes) == 0;
    free(old.bytes);
    return same;
}

static int replace(const char *path, mode_t mode, const void *data, size_t size_bytes)
{
    const char *name = basename(path);
    char *temporary = format_string("%.*s.shaderctl-%d", (int)(name - path), path, getpid());
    int error = open_and_write(temporary, O_EXCL, data, size_bytes);
    if (!error && (chmod(temporary, mode) != 0 || rename(temporary, path) != 0)) {
        error = errno;
        unlink(temporary);
    }
    free(temporary);
    return error;
}

int write_file(const char *path, const void *data, size_t size_bytes)
{
    if (strcmp(path, "-") == 0)
        return write_all(STDOUT_FILENO, data, size_bytes);
    int error = open_and_write(path, O_EXCL, data, size_bytes);
    if (error != EEXIST)
        return error;

    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return open_and_write(path, O_TRUNC, data, size_bytes);
    /* Replacing a file makes ext4 start writing it out, which costs far more than a cached compile.
     * A rebuild mostly gives the same bytes, and then a new time is all that make needs. */
    if (already_holds(path, data, size_bytes) && utimensat(AT_FDCWD, path, NULL, 0) == 0)
        return 0;
    return replace(path, status.st_mode & ACCESSPERMS, data, size_bytes);
}

int make_parent_folders(const char *path)
{
    char *copy = checked(strdup(path));
    int error = 0;
    for (char *slash = copy; !error && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(copy, 0777) != 0 && errno != EEXIST)
            error = errno;
        *slash = '/';
    }
    free(copy);
    return error;
}
