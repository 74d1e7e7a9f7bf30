#include "daemon/listener.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "daemon/connection.h"
#include "daemon/log.h"
#include "daemon/server.h"

#define ACCEPT_PAUSE_MS 50
/* Lets systemd bind the path that it has unlinked, or `rm -r` finish with the folder. */
#define RECHECK_MS 100
#define MAX_DOORS 64
#define MAX_CONNECTIONS 8192
#define RESERVED_DESCRIPTORS 500 /* For the doors, the store's files and the grants of them. */

struct door {
    TAILQ_ENTRY(door) link;
    struct listener *listener;
    struct socket_file file;
    uv_poll_t poll;
};

static bool inherit(struct socket_file *file, int count)
{
    socklen_t size = sizeof file->address;
    if (count != 1 || sd_is_socket_unix(SD_LISTEN_FDS_START, SOCK_STREAM, 1, NULL, 0) <= 0 ||
        getsockname(SD_LISTEN_FDS_START, (struct sockaddr *)&file->address, &size) != 0) {
        log_line(LOG_ERR, "socket activation must pass one listening Unix stream socket");
        return false;
    }
    file->socket = SD_LISTEN_FDS_START;
    return true;
}

static bool claim_path(struct listener *listener)
{
    return (listener->lock = socket_file_claim(&listener->own, listener->path)) >= 0;
}

bool listener_claim(struct listener *listener, const struct settings *settings)
{
    *listener = (struct listener){.own.socket = -1, .lock = -1};
    TAILQ_INIT(&listener->doors);
    int inherited = sd_listen_fds(true);
    if (inherited > 0)
        return inherit(&listener->own, inherited);
    listener->path = settings->socket_path;
    return claim_path(listener);
}

static void unlock(struct listener *listener)
{
    socket_file_unlock(&listener->own, listener->lock);
    listener->lock = -1;
}

bool listener_bind(struct listener *listener)
{
    bool bound = listener->own.socket >= 0 || socket_file_create(&listener->own);
    unlock(listener);
    return bound;
}

void listener_finish(struct listener *listener)
{
    socket_file_close(&listener->own);
    unlock(listener);
}

/* ---- Doors ---- */

static void on_pause_over(uv_timer_t *timer);

static void on_acceptable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    struct door *door = poll->data;
    struct listener *listener = door->listener;
    int client = accept4(door->file.socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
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
    struct door *door;
    TAILQ_FOREACH(door, &listener->doors, link)
        uv_poll_start(&door->poll, UV_READABLE, on_acceptable);
}

static void on_door_closed(uv_handle_t *poll)
{
    free(poll->data);
}

static void close_door(struct listener *listener, struct door *door)
{
    TAILQ_REMOVE(&listener->doors, door, link);
    listener->door_count--;
    uv_close((uv_handle_t *)&door->poll, on_door_closed);
    socket_file_close(&door->file);
}

/* Takes the socket. */
static bool open_door(struct listener *listener, struct socket_file file, bool is_own)
{
    struct door *door = malloc(sizeof *door);
    int error = door ? uv_poll_init(&listener->server->loop, &door->poll, file.socket) : UV_ENOMEM;
    if (error) {
        log_line(LOG_ERR, "cannot poll %s: %s", file.address.sun_path, uv_strerror(error));
        socket_file_close(&file);
        free(door);
        return false;
    }
    door->listener = listener;
    door->file = file;
    door->poll.data = door;
    uv_poll_start(&door->poll, UV_READABLE, on_acceptable);
    if (is_own)
        TAILQ_INSERT_HEAD(&listener->doors, door, link);
    else
        TAILQ_INSERT_TAIL(&listener->doors, door, link);
    listener->door_count++;
    return true;
}

/* ---- Keeping the path ---- */

static void on_recheck(uv_timer_t *timer)
{
    listener_check(timer->data);
}

static void on_socket_changed(uv_fs_event_t *watch, const char *name, int events, int status)
{
    (void)name, (void)events, (void)status;
    struct listener *listener = watch->data;
    if (!uv_is_active((uv_handle_t *)&listener->recheck))
        uv_timer_start(&listener->recheck, on_recheck, RECHECK_MS, 0);
}

/* It watches the file, since the folder may be a busy one such as /tmp. Where this fails or sees
 * nothing, the next daemon that a client starts brings the news. */
static void watch_socket(struct listener *listener)
{
    uv_fs_event_stop(&listener->watch);
    if (!listener->path)
        return;
    uv_fs_event_start(&listener->watch, on_socket_changed, listener->path, 0);
    on_socket_changed(&listener->watch, NULL, 0, 0); /* It may have gone before the watch began. */
}

static bool open_own_door(struct listener *listener)
{
    if (!listener_bind(listener))
        return false;
    watch_socket(listener);
    struct socket_file file = listener->own;
    listener->own.socket = -1;
    return open_door(listener, file, true);
}

void listener_check(struct listener *listener)
{
    struct door *own = TAILQ_FIRST(&listener->doors);
    if (!own || !listener->path || socket_file_is_ours(&own->file))
        return;
    /* One that a client started need not stay: the next client will start another. */
    if (listener->server->settings->detach || !claim_path(listener) || !open_own_door(listener)) {
        server_stop(listener->server, "the loss of its socket");
        return;
    }
    close_door(listener, own);
    log_line(LOG_NOTICE, "listening on %s again", listener->path);
}

void listener_adopt(struct listener *listener, const struct socket_file *file)
{
    const char *path = file->address.sun_path;
    struct door *own = TAILQ_FIRST(&listener->doors);
    bool replaces_own =
        listener->path && strcmp(path, listener->path) == 0 && socket_file_is_ours(file);

    /* Clients ask who listens, and this makes it us. */
    listen(file->socket, SOMAXCONN);
    if (!open_door(listener, *file, replaces_own))
        return;
    log_line(LOG_INFO, "listening on %s too", path);
    if (replaces_own) {
        close_door(listener, own);
        watch_socket(listener);
    } else if (listener->door_count > MAX_DOORS) {
        close_door(listener, TAILQ_NEXT(own, link));
    }
}

/* ---- Life cycle ---- */

static size_t connection_limit(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    rlim_t limit = files.rlim_cur > 2 * RESERVED_DESCRIPTORS ? files.rlim_cur - RESERVED_DESCRIPTORS
                                                             : files.rlim_cur / 2;
    return limit < MAX_CONNECTIONS ? limit : MAX_CONNECTIONS;
}

bool listener_listen(struct listener *listener, struct server *server)
{
    listener->server = server;
    listener->max_connections = connection_limit();
    uv_timer_init(&server->loop, &listener->pause);
    uv_timer_init(&server->loop, &listener->recheck);
    uv_fs_event_init(&server->loop, &listener->watch);
    listener->pause.data = listener->recheck.data = listener->watch.data = listener;
    server->listener = listener;
    return open_own_door(listener);
}

void listener_stop(struct listener *listener)
{
    uv_fs_event_stop(&listener->watch);
    while (!TAILQ_EMPTY(&listener->doors))
        close_door(listener, TAILQ_FIRST(&listener->doors));
}
