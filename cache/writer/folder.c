#include "cache/writer/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cache/record.h"
#include "cache/store.h"
#include "cache/writer/network.h"

#define NAME_PREFIX "shaderd-1-"
_Static_assert(CACHE_FORMAT_VERSION == 1, "a name holds the version; older files need migrating");

struct file_name file_name_make(const struct file_id *id, enum file_kind kind)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, NAME_PREFIX "%012" PRIx64 "-%016" PRIx64 "-%c.%s",
             id->sequence, id->salt, id->queue == QUEUE_PROTECTED ? 'h' : 'n',
             kind == FILE_SEGMENT ? "seg" : "toc");
    return name;
}

bool file_name_parse(const char *name, struct file_id *id, enum file_kind *kind)
{
    if (strncmp(name, NAME_PREFIX, strlen(NAME_PREFIX)) != 0)
        return false;
    const char *rest = name + strlen(NAME_PREFIX);
    uint64_t *numbers[] = {&id->sequence, &id->salt};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        char *end;
        *numbers[i] = strtoull(rest, &end, 16);
        if (*end != '-')
            return false;
        rest = end + 1;
    }
    id->queue = *rest == 'h' ? QUEUE_PROTECTED : QUEUE_PROBATION;
    *kind = strstr(rest, ".seg") ? FILE_SEGMENT : FILE_CONTENTS;
    return id->salt && strcmp(name, file_name_make(id, *kind).text) == 0;
}

bool folder_init(struct folder *folder, const char *path)
{
    *folder = (struct folder){.path = strdup(path), .descriptor = -1, .watcher = -1};
    if (folder->path)
        folder->watcher = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    return folder->path;
}

void folder_finish(struct folder *folder)
{
    if (folder->descriptor >= 0)
        close(folder->descriptor);
    if (folder->watcher >= 0)
        close(folder->watcher);
    free(folder->path);
    free(folder->own_path);
}

int cache_make_folder(const char *directory)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s", directory) >= (int)sizeof path)
        return ENAMETOOLONG;
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    return mkdir(path, 0700) == 0 || errno == EEXIST ? 0 : errno;
}

bool folder_is_in_place(const struct folder *folder)
{
    struct stat held, named;
    return fstat(folder->descriptor, &held) == 0 && stat(folder->own_path, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

/* Returns 0 or an errno value, as does the next. */
static int choose_own_path(struct folder *folder)
{
    int error = cache_make_folder(folder->path);
    if (error)
        return error;
    folder->on_network = network_holds(folder->path);
    free(folder->own_path);
    folder->own_path =
        folder->on_network ? network_host_folder(folder->path) : strdup(folder->path);
    return folder->own_path ? cache_make_folder(folder->own_path) : ENOMEM;
}

static int lock_own_path(struct folder *folder)
{
    int descriptor = open(folder->own_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;

    /* Locking the folder itself works on a read-only disk, and survives the deletion of files. */
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
        int error = errno == EWOULDBLOCK ? EBUSY : errno;
        close(descriptor);
        return error;
    }
    folder->descriptor = descriptor;
    return 0;
}

static void move_from_parent(void *context, const struct file_id *id, enum file_kind kind)
{
    const struct folder *pair = context;
    struct file_name name = file_name_make(id, kind);
    renameat(pair[0].descriptor, name.text, pair[1].descriptor, name.text);
}

/* A cache that was copied to a network file system, or made there by 0.1.0, belongs to no host. */
static void claim_unowned_files(const struct folder *folder)
{
    struct folder pair[] = {{.descriptor = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)},
                            {.descriptor = folder->descriptor}};
    if (pair[0].descriptor < 0)
        return;
    folder_list(&pair[0], move_from_parent, pair);
    close(pair[0].descriptor);
}

int folder_acquire(struct folder *folder)
{
    if (folder->descriptor >= 0) {
        if (folder_is_in_place(folder))
            return 0;
        close(folder->descriptor);
        folder->descriptor = -1;
    }
    int error = choose_own_path(folder);
    if (error || (error = lock_own_path(folder)))
        return error;
    if (folder->on_network)
        claim_unowned_files(folder);
    inotify_add_watch(folder->watcher, folder->own_path,
                      IN_CREATE | IN_MODIFY | IN_CLOSE_WRITE | IN_DELETE | IN_MOVE);
    folder->unread = true;
    return 0;
}

int folder_open(const struct folder *folder, const struct file_id *id, enum file_kind kind,
                int flags)
{
    int descriptor = openat(folder->descriptor, file_name_make(id, kind).text,
                            flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, FILE_MODE);
    struct stat status;
    if (descriptor >= 0 && (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))) {
        close(descriptor);
        errno = EINVAL;
        return -1;
    }
    if (descriptor >= 0 && status.st_mode & 0222 && folder_trusts(folder, &status))
        fchmod(descriptor, FILE_MODE);
    return descriptor;
}

int folder_delete(const struct folder *folder, const struct file_id *id, enum file_kind kind)
{
    bool gone = unlinkat(folder->descriptor, file_name_make(id, kind).text, 0) == 0;
    return gone || errno == ENOENT ? 0 : errno;
}

bool folder_stat(const struct folder *folder, const struct file_id *id, enum file_kind kind,
                 struct stat *out)
{
    return fstatat(folder->descriptor, file_name_make(id, kind).text, out, AT_SYMLINK_NOFOLLOW) ==
           0;
}

int file_reopen_to_write(int descriptor)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    fchmod(descriptor, FILE_MODE | S_IWUSR);
    int writable = open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK);
    fchmod(descriptor, FILE_MODE);
    return writable;
}

bool folder_trusts(const struct folder *folder, const struct stat *file)
{
    struct stat status;
    return file->st_uid == geteuid() ||
           (fstat(folder->descriptor, &status) == 0 && file->st_uid == status.st_uid);
}

static void visit_name(const char *name, folder_visitor *visit, void *context)
{
    struct file_id id;
    enum file_kind kind;
    if (file_name_parse(name, &id, &kind))
        visit(context, &id, kind);
}

void folder_list(const struct folder *folder, folder_visitor *visit, void *context)
{
    struct dirent **entries;
    int count = scandirat(folder->descriptor, ".", &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        visit_name(entries[i]->d_name, visit, context);
        free(entries[i]);
    }
    if (count >= 0)
        free((void *)entries);
}

void folder_read_changes(const struct folder *folder, folder_visitor *visit, void *context)
{
    _Alignas(struct inotify_event) char buffer[4096];
    ssize_t size = read(folder->watcher, buffer, sizeof buffer);
    for (ssize_t offset = 0; offset < size;) {
        const struct inotify_event *event = (const struct inotify_event *)(buffer + offset);
        if (event->len)
            visit_name(event->name, visit, context);
        else
            visit(context, NULL, FILE_SEGMENT);
        offset += (ssize_t)(sizeof *event + event->len);
    }
}
