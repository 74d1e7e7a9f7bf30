#include "client/cli/files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "client/cli/cli.h"
#include "client/lib/output_file.h"

enum { STREAM_CHUNK_BYTES = 64 << 10, READER_RETRY_MS = 10 };

/* A file that no output may replace. */
struct kept_file {
    dev_t device;
    ino_t inode;
    char *input; /* The file itself, or the input that it was made of. */
    bool is_output;
};

static void *kept_files; /* A tsearch() tree. */
static uint32_t pipe_timeout_ms;

void set_pipe_timeout(uint32_t timeout_ms)
{
    pipe_timeout_ms = timeout_ms;
}

static uint64_t pipe_deadline_ns(void)
{
    return pipe_timeout_ms ? monotonic_ns() + pipe_timeout_ms * NS_PER_MS : NEVER;
}

static bool is_standard_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* Polls first, because a named pipe that has had no writer yet reads as empty. */
static ssize_t read_stream(int descriptor, char *bytes, size_t room, uint64_t deadline_ns)
{
    for (uint64_t now_ns; (now_ns = monotonic_ns()) < deadline_ns;) {
        struct timespec left = timespec_from_ns(deadline_ns - now_ns);
        struct pollfd watched = {descriptor, POLLIN, 0};
        if (ppoll(&watched, 1, deadline_ns == NEVER ? NULL : &left, NULL) <= 0)
            continue;
        ssize_t got = read(descriptor, bytes, room);
        if (got >= 0 || (errno != EAGAIN && errno != EINTR))
            return got;
    }
    errno = ETIME;
    return -1;
}

static int read_descriptor(int descriptor, size_t limit_bytes, struct contents *out)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    size_t known_bytes = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    if (known_bytes > limit_bytes)
        return EFBIG;

    uint64_t deadline_ns = pipe_deadline_ns();
    size_t capacity = known_bytes ? known_bytes + 1 : STREAM_CHUNK_BYTES;
    char *bytes = checked(malloc(capacity));
    size_t size_bytes = 0;
    ssize_t got;
    do {
        size_t room = capacity - size_bytes;
        got = known_bytes ? TEMP_FAILURE_RETRY(read(descriptor, bytes + size_bytes, room))
                          : read_stream(descriptor, bytes + size_bytes, room, deadline_ns);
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
    if (is_standard_stream(path))
        return read_descriptor(STDIN_FILENO, limit_bytes, out);
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    int error = read_descriptor(descriptor, limit_bytes, out);
    close(descriptor);
    return error;
}

const char *file_error_text(int error)
{
    return error == ETIME ? "timed out waiting for the other end of the pipe" : strerror(error);
}

static bool is_pipe(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}

int write_file(const char *path, const void *data, size_t size_bytes)
{
    if (is_standard_stream(path))
        return output_write_all(STDOUT_FILENO, data, size_bytes);
    uint64_t deadline_ns = pipe_deadline_ns();
    int error;
    while ((error = output_file_write(path, data, size_bytes)) == ENXIO && is_pipe(path)) {
        if (monotonic_ns() >= deadline_ns)
            return ETIME;
        poll(NULL, 0, READER_RETRY_MS);
    }
    return error;
}

bool same_file(const char *path, const char *other_path)
{
    struct stat one, other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

static int compare_kept_files(const void *left_pointer, const void *right_pointer)
{
    const struct kept_file *left = left_pointer, *right = right_pointer;
    if (left->device != right->device)
        return left->device < right->device ? -1 : 1;
    return (left->inode > right->inode) - (left->inode < right->inode);
}

static const struct kept_file *find_kept(const struct stat *status)
{
    struct kept_file wanted = {.device = status->st_dev, .inode = status->st_ino};
    struct kept_file **found = tfind(&wanted, &kept_files, compare_kept_files);
    return found ? *found : NULL;
}

static void keep(const struct stat *status, const char *input, bool is_output)
{
    if (!S_ISREG(status->st_mode) || find_kept(status))
        return;
    struct kept_file *file = checked(malloc(sizeof *file));
    *file = (struct kept_file){status->st_dev, status->st_ino, checked(strdup(input)), is_output};
    checked(tsearch(file, &kept_files, compare_kept_files));
}

void protect_input(const char *path)
{
    struct stat status;
    if ((is_standard_stream(path) ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0)
        keep(&status, path, false);
}

static bool may_replace(const char *origin, const char *path)
{
    struct stat status;
    const struct kept_file *kept = stat(path, &status) == 0 ? find_kept(&status) : NULL;
    if (!kept)
        return true;
    bool is_own = strcmp(kept->input, origin) == 0 || same_file(kept->input, origin);
    if (kept->is_output && !is_own)
        report("%s: its output %s would replace that of %s", origin, path, kept->input);
    else if (!kept->is_output && is_own)
        report("%s: its output would replace it; choose another place", origin);
    else if (!kept->is_output)
        report("%s: its output would replace the input %s", origin, kept->input);
    return kept->is_output && is_own;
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

bool write_output(const char *origin, const char *path, enum folders folders, const void *data,
                  size_t size_bytes)
{
    bool is_file = !is_standard_stream(path);
    if (!is_file)
        progress_erase();
    else if (!may_replace(origin, path))
        return false;

    int error = write_file(path, data, size_bytes);
    if (error == ENOENT && folders == MAKE_FOLDERS && (error = make_parent_folders(path)) == 0) {
        /* A path like new/../a.spv leads somewhere only now. */
        if (!may_replace(origin, path))
            return false;
        error = write_file(path, data, size_bytes);
    }
    if (error) {
        report("%s: cannot write %s: %s", origin, path, file_error_text(error));
        return false;
    }
    /* Two outputs that are hard links to one file do no harm: replacing one parts them. */
    struct stat status;
    if (is_file && stat(path, &status) == 0 && status.st_nlink == 1)
        keep(&status, origin, true);
    return true;
}
