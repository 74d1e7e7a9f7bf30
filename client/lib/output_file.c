/* The bytes go to a draft that takes the final name once it is whole. Where the file system allows
 * it the draft has no name while it is filled, so that not even SIGKILL leaves it behind. Whenever
 * it does have a name, signals wait. */
#include "client/lib/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"

enum { MAX_LINKS = 40 };

struct output {
    const void *data;
    size_t size_bytes;
    bool durable;

    char path[PATH_MAX]; /* With the links at its end followed. */
    bool exists;
    struct stat old;
};

int output_write_all(int descriptor, const void *data, size_t size_bytes)
{
    for (size_t done = 0; done < size_bytes;) {
        ssize_t wrote = write(descriptor, (const char *)data + done, size_bytes - done);
        if (wrote >= 0)
            done += (size_t)wrote;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, -1);
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

/* Gives the path of `name` in the folder that holds `path`. */
static int path_beside(const char *path, const char *name, char out[PATH_MAX])
{
    const char *slash = name[0] == '/' ? NULL : strrchr(path, '/');
    int length = snprintf(out, PATH_MAX, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
    return length < PATH_MAX ? 0 : ENAMETOOLONG;
}

/* A link in /proc, where /dev/stdout leads, stands for an open file and not for a name. */
static bool names_open_file(const char *link_path)
{
    char folder[PATH_MAX];
    struct statfs system;
    return path_beside(link_path, ".", folder) == 0 && statfs(folder, &system) == 0 &&
           system.f_type == PROC_SUPER_MAGIC;
}

/* Unlike realpath(), it also follows a link to a file that does not exist yet. */
static int follow_links(struct output *output, const char *path)
{
    int error = path_beside("", path, output->path);
    for (int count = 0; !error; count++) {
        output->exists = lstat(output->path, &output->old) == 0;
        if (!output->exists)
            return errno == ENOENT ? 0 : errno;
        if (!S_ISLNK(output->old.st_mode) || names_open_file(output->path))
            return 0;
        /* The kernel refuses a stranger's link in a shared folder, and so must we. */
        if (access(output->path, F_OK) != 0 && errno != ENOENT)
            return errno;

        char target[PATH_MAX] = "", next[PATH_MAX];
        if (readlink(output->path, target, sizeof target - 1) < 0)
            return errno;
        error = count < MAX_LINKS ? path_beside(output->path, target, next) : ELOOP;
        if (!error)
            strcpy(output->path, next);
    }
    return error;
}

static int close_after(int descriptor, int error)
{
    return close(descriptor) != 0 && !error ? errno : error;
}

static int write_in_place(const struct output *output)
{
    int descriptor = open(output->path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    return close_after(descriptor, output_write_all(descriptor, output->data, output->size_bytes));
}

/* Replacing a file makes ext4 start writing it out, which costs far more than a cached compile. A
 * rebuild mostly gives the same bytes, and then a new time is all that make needs. */
static bool touch_if_same(const struct output *output)
{
    if ((uint64_t)output->old.st_size != output->size_bytes)
        return false;
    int descriptor = open(output->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool same = true;
    for (size_t done = 0; same && done < output->size_bytes;) {
        char chunk[16 << 10];
        size_t left = output->size_bytes - done;
        ssize_t got = read(descriptor, chunk, left < sizeof chunk ? left : sizeof chunk);
        same = got > 0 && memcmp(chunk, (const char *)output->data + done, (size_t)got) == 0;
        done += (size_t)got;
    }
    same = same && futimens(descriptor, NULL) == 0;
    close(descriptor);
    return same;
}

static int fill_draft(const struct output *output, int draft)
{
    if (output->exists) /* Some file systems have no permissions to keep. */
        fchmod(draft, output->old.st_mode & ACCESSPERMS);
    int error = output_write_all(draft, output->data, output->size_bytes);
    return !error && output->durable && fsync(draft) != 0 ? errno : error;
}

static int link_draft(int draft, const char *path)
{
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", draft);
    return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
}

static int create_draft(const struct output *output, const char *path)
{
    int draft = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (draft < 0)
        return errno;
    int error = close_after(draft, fill_draft(output, draft));
    if (error)
        unlink(path);
    return error;
}

/* Names the full draft, or with -1 makes one that has a name, and moves it into place. */
static int replace_by_renaming(const struct output *output, int nameless_draft)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    char name[48], path[PATH_MAX];
    int error;
    do {
        snprintf(name, sizeof name, ".shaderd-%d-%" PRIx64, getpid(), monotonic_ns());
        error = path_beside(output->path, name, path);
        if (!error)
            error =
                nameless_draft >= 0 ? link_draft(nameless_draft, path) : create_draft(output, path);
    } while (error == EEXIST);
    if (!error && rename(path, output->path) != 0) {
        error = errno;
        unlink(path);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static int replace(const struct output *output)
{
    char folder[PATH_MAX];
    int error = path_beside(output->path, ".", folder);
    if (error)
        return error;
    int draft = open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    if (draft < 0)
        return replace_by_renaming(output, -1);
    error = fill_draft(output, draft);
    bool placed = !error && ((!output->exists && link_draft(draft, output->path) == 0) ||
                             replace_by_renaming(output, draft) == 0);
    close(draft);
    /* Without /proc a nameless draft cannot be given a name. */
    return error || placed ? error : replace_by_renaming(output, -1);
}

static int write_output(const char *path, const void *data, size_t size_bytes, bool durable)
{
    struct output output = {.data = data, .size_bytes = size_bytes, .durable = durable};
    int error = follow_links(&output, path);
    if (error)
        return error;
    if (output.exists && !S_ISREG(output.old.st_mode))
        return write_in_place(&output);
    return output.exists && touch_if_same(&output) ? 0 : replace(&output);
}

int output_file_write(const char *path, const void *data, size_t size_bytes)
{
    return write_output(path, data, size_bytes, false);
}

int output_file_write_durably(const char *path, const void *data, size_t size_bytes)
{
    return write_output(path, data, size_bytes, true);
}
