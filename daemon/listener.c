#include "daemon/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/clock.h"
#include "daemon/connection.h"
#include "daemon/log.h"
#include "daemon/server.h"
#include "proto/paths.h"

#define CLAIM_WAIT_NS (60 * NS_PER_SECOND)
#define CLAIM_RETRY_US 2000
#define ACCEPT_PAUSE_MS 50
#define MAX_CONNECTIONS 8192
#define RESERVED_DESCRIPTORS 400 /* For the store's files and the grants of them. */

static bool complain(const char *action, const char *path)
{
    log_line(LOG_ERR, "cannot %s %s: %s", action, path, strerror(errno));
    return false;
}

static bool inherit(struct listener *listener, int count)
{
    socklen_t size = sizeof listener->address;
    if (count != 1 || sd_is_socket_unix(SD_LISTEN_FDS_START, SOCK_STREAM, 1, NULL, 0) <= 0 ||
        getsockname(SD_LISTEN_FDS_START, (struct sockaddr *)&listener->address, &size) != 0) {
        log_line(LOG_ERR, "socket activation must pass one listening Unix stream socket");
        return false;
    }
    memcpy(listener->path, listener->address.sun_path, sizeof listener->address.sun_path);
    listener->socket = SD_LISTEN_FDS_START;
    return true;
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

static bool someone_listens(const struct listener *listener)
{
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (probe < 0)
        return false;
    bool listens = connect(probe, (const struct sockaddr *)&listener->address,
                           sizeof listener->address) == 0 ||
                   errno == EAGAIN;
    close(probe);
    return listens;
}

/* Leaves listener->lock at -1 if another holds it. */
static bool try_lock(struct listener *listener)
{
    int lock = open(listener->lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (lock < 0)
        return complain("create", listener->lock_path);

    /* The last holder unlinks the file, perhaps after we opened it. */
    struct stat status;
    if (flock(lock, LOCK_EX | LOCK_NB) == 0 && fstat(lock, &status) == 0 && status.st_nlink > 0)
        listener->lock = lock;
    else
        close(lock);
    return true;
}

static bool take_lock(struct listener *listener)
{
    for (uint64_t give_up_ns = monotonic_ns() + CLAIM_WAIT_NS; monotonic_ns() < give_up_ns;) {
        if (!try_lock(listener))
            return false;
        if (someone_listens(listener)) {
            log_line(LOG_ERR, "a daemon is already listening on %s", listener->path);
            listener_finish(listener);
            return false;
        }
        if (listener->lock >= 0)
            return true;
        usleep(CLAIM_RETRY_US);
    }
    log_line(LOG_ERR, "another daemon holds %s and does not listen", listener->lock_path);
    return false;
}

bool listener_claim(struct listener *listener, const struct settings *settings)
{
    *listener = (struct listener){.lock = -1, .socket = -1};
    int inherited = sd_listen_fds(true);
    if (inherited > 0)
        return inherit(listener, inherited);

    strcpy(listener->path, settings->socket_path);
    strcat(strcpy(listener->lock_path, listener->path), ".lock");
    if (!socket_address(listener->path, &listener->address)) {
        log_line(LOG_ERR, "a socket's path may have at most %zu bytes: %s",
                 sizeof listener->address.sun_path - 1, listener->path);
        return false;
    }
    return prepare_folder(listener->path) && take_lock(listener);
}

static bool create_socket(struct listener *listener)
{
    struct stat stale;
    if (lstat(listener->path, &stale) == 0) {
        if (!S_ISSOCK(stale.st_mode)) {
            log_line(LOG_ERR, "%s exists and is not a socket", listener->path);
            return false;
        }
        unlink(listener->path);
    }

    /* Linux gives the file the mode that the socket has when it is bound. */
    int made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (made >= 0 && fchmod(made, 0600) == 0 &&
        bind(made, (struct sockaddr *)&listener->address, sizeof listener->address) == 0 &&
        listen(made, SOMAXCONN) == 0) {
        listener->socket = made;
        return true;
    }
    complain("listen on", listener->path);
    if (made >= 0)
        close(made);
    return false;
}

static size_t connection_limit(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    rlim_t limit = files.rlim_cur > 2 * RESERVED_DESCRIPTORS ? files.rlim_cur - RESERVED_DESCRIPTORS
                                                             : files.rlim_cur / 2;
    return limit < MAX_CONNECTIONS ? limit : MAX_CONNECTIONS;
}

static void on_pause_over(uv_timer_t *timer);

static void on_acceptable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    struct listener *listener = poll->data;
    int client = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (client >= 0 && listener->server->connection_count < listener->max_connections) {
        connection_open(listener->server, client);
    } else if (client >= 0) {
        connection_turn_away(client, SHADERD_BUSY, "the daemon has no room for another client");
    } else if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
        /* Out of descriptors or memory. The socket stays readable, so polling it would spin. */
        uv_poll_stop(poll);
        uv_timer_start(&listener->pause, on_pause_over, ACCEPT_PAUSE_MS, 0);
    }
}

static void on_pause_over(uv_timer_t *timer)
{
    struct listener *listener = timer->data;
    uv_poll_start(&listener->poll, UV_READABLE, on_acceptable);
}

bool listener_listen(struct listener *listener, struct server *server)
{
    if (listener->socket < 0 && !create_socket(listener))
        return false;
    errno = -uv_poll_init(&server->loop, &listener->poll, listener->socket);
    if (errno != 0)
        return complain("poll", listener->path);
    uv_timer_init(&server->loop, &listener->pause);
    listener->poll.data = listener->pause.data = listener;
    listener->max_connections = connection_limit();
    listener->server = server;
    server->listener = listener;
    return uv_poll_start(&listener->poll, UV_READABLE, on_acceptable) == 0;
}

void listener_stop(struct listener *listener)
{
    uv_close((uv_handle_t *)&listener->poll, NULL);
    uv_close((uv_handle_t *)&listener->pause, NULL);
    if (listener->lock >= 0) /* An inherited socket's path is systemd's. */
        unlink(listener->path);
    close(listener->socket);
    listener->socket = -1;
}

void listener_finish(struct listener *listener)
{
    if (listener->lock < 0)
        return;
    unlink(listener->lock_path);
    close(listener->lock);
    listener->lock = -1;
}
