#include "daemon/socket_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "daemon/log.h"
#include "proto/paths.h"

#define CLAIM_WAIT_NS (60 * NS_PER_SECOND)
#define CLAIM_RETRY_US 2000

struct lock_path {
    char text[sizeof(struct sockaddr_un) + sizeof ".lock"];
};

static struct lock_path lock_path_of(const struct socket_file *file)
{
    struct lock_path path;
    snprintf(path.text, sizeof path.text, "%s.lock", file->address.sun_path);
    return path;
}

static bool complain(const char *action, const char *path)
{
    log_line(LOG_ERR, "cannot %s %s: %s", action, path, strerror(errno));
    return false;
}

/* The default folder can be in /tmp, where anyone could have made it first. */
static bool prepare_folder(const char *socket_path)
{
    char buffer[PATH_MAX], default_path[PATH_MAX];
    const char *folder = dirname(strcpy(buffer, socket_path));
    if (mkdir(folder, 0700) != 0 && errno != EEXIST)
        return complain("create", folder);
    if (!user_socket_path(default_path) || strcmp(socket_path, default_path) != 0)
        return true;

    struct stat status;
    if (lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
        !(status.st_mode & (S_IWGRP | S_IWOTH)))
        return true;
    log_line(LOG_ERR, "%s is not a folder that only this user can change", folder);
    return false;
}

static bool someone_listens(const struct socket_file *file)
{
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (probe < 0)
        return false;
    bool listens =
        connect(probe, (const struct sockaddr *)&file->address, sizeof file->address) == 0 ||
        errno == EAGAIN;
    close(probe);
    return listens;
}

/* Leaves *lock at -1 if another holds it. */
static bool try_lock(const char *path, int *lock)
{
    if ((*lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)) < 0)
        return complain("create", path);

    /* The last holder unlinks the file, perhaps after we opened it. */
    struct stat status;
    if (flock(*lock, LOCK_EX | LOCK_NB) != 0 || fstat(*lock, &status) != 0 || !status.st_nlink) {
        close(*lock);
        *lock = -1;
    }
    return true;
}

static int take_lock(const struct socket_file *file)
{
    struct lock_path path = lock_path_of(file);
    for (uint64_t give_up_ns = monotonic_ns() + CLAIM_WAIT_NS; monotonic_ns() < give_up_ns;) {
        int lock;
        if (!try_lock(path.text, &lock))
            return -1;
        if (someone_listens(file)) {
            log_line(LOG_ERR, "a daemon is already listening on %s", file->address.sun_path);
            socket_file_unlock(file, lock);
            return -1;
        }
        if (lock >= 0)
            return lock;
        usleep(CLAIM_RETRY_US);
    }
    log_line(LOG_ERR, "another daemon holds %s and does not listen", path.text);
    return -1;
}

int socket_file_claim(struct socket_file *file, const char *path)
{
    *file = (struct socket_file){.socket = -1};
    if (!socket_address(path, &file->address)) {
        log_line(LOG_ERR, "a socket's path may have at most %zu bytes: %s",
                 sizeof file->address.sun_path - 1, path);
        return -1;
    }
    return prepare_folder(path) ? take_lock(file) : -1;
}

void socket_file_unlock(const struct socket_file *file, int lock)
{
    struct stat status;
    if (lock < 0)
        return;
    if (fstat(lock, &status) == 0 && status.st_nlink > 0)
        unlink(lock_path_of(file).text);
    close(lock);
}

bool socket_file_create(struct socket_file *file)
{
    const char *path = file->address.sun_path;
    struct stat status;
    if (lstat(path, &status) == 0) {
        if (!S_ISSOCK(status.st_mode)) {
            log_line(LOG_ERR, "%s exists and is not a socket", path);
            return false;
        }
        /* systemd takes no lock, and may have bound the path since it was claimed. */
        if (!someone_listens(file))
            unlink(path);
    }

    /* Linux gives the file the mode that the socket has when it is bound. */
    int made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (made >= 0 && fchmod(made, 0600) == 0 &&
        bind(made, (struct sockaddr *)&file->address, sizeof file->address) == 0 &&
        lstat(path, &status) == 0 && listen(made, SOMAXCONN) == 0) {
        file->socket = made;
        file->device = status.st_dev;
        file->inode = status.st_ino;
        return true;
    }
    complain("listen on", path);
    if (made >= 0)
        close(made);
    return false;
}

/* An open socket keeps its file's inode in use, so no other file can have taken the number. */
bool socket_file_is_ours(const struct socket_file *file)
{
    struct stat status;
    return file->inode && lstat(file->address.sun_path, &status) == 0 &&
           status.st_dev == file->device && status.st_ino == file->inode;
}

void socket_file_close(struct socket_file *file)
{
    if (file->socket < 0)
        return;
    if (socket_file_is_ours(file))
        unlink(file->address.sun_path);
    close(file->socket);
    file->socket = -1;
}
