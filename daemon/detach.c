#include "daemon/detach.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/connection.h"
#include "daemon/log.h"
#include "daemon/process.h"
#include "daemon/server.h"

#define TICK_MS 750
/* More than one, since a launcher may be between two programs. */
#define LONELY_TICKS 3

static void close_inherited_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder) {
        for (long descriptor = sysconf(_SC_OPEN_MAX); --descriptor > STDERR_FILENO;)
            close((int)descriptor);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor > STDERR_FILENO && descriptor != dirfd(folder))
            close(descriptor);
    }
    closedir(folder);
}

bool detach(void)
{
    close_inherited_descriptors();
    unsetenv("NOTIFY_SOCKET"); /* It is the starter's service that this would report on. */
    unsetenv("WATCHDOG_USEC");
    pid_t child = fork();
    if (child > 0)
        _exit(EXIT_SUCCESS);
    if (child == 0 && setsid() >= 0 && chdir("/") == 0)
        return true;
    log_line(LOG_ERR, "cannot detach: %s", strerror(errno));
    return false;
}

/* Two daemons must not keep each other running. */
static bool is_sibling(pid_t pid, const struct process *self)
{
    struct process other;
    return pid > 0 && process_read(pid, &other) && other.parent == self->parent &&
           !other.has_ended && strcmp(other.name, self->name) != 0;
}

static pid_t find_sibling(const struct process *self)
{
    DIR *folder = opendir("/proc");
    if (!folder)
        return 0;
    pid_t found = 0;
    for (const struct dirent *entry; !found && (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        found = is_sibling(pid, self) ? pid : 0;
    }
    closedir(folder);
    return found;
}

static bool is_client(const struct server *server, pid_t pid)
{
    const struct connection *connection;
    TAILQ_FOREACH(connection, &server->connections, in_server)
        if (connection->program.pid == pid)
            break;
    return connection;
}

static void on_tick(uv_timer_t *timer)
{
    struct launcher_watch *watch = timer->data;
    struct server *server = timer->loop->data;
    struct process self;
    if (!process_read(getpid(), &self) || self.parent <= 1) {
        uv_timer_stop(timer);
        return;
    }
    if (!is_sibling(watch->sibling, &self))
        watch->sibling = find_sibling(&self);
    if (watch->sibling || is_client(server, self.parent))
        watch->lonely_ticks = 0;
    else if (++watch->lonely_ticks == LONELY_TICKS)
        server_stop(server, "the end of the program that started it");
}

void launcher_watch_start(struct launcher_watch *watch, struct server *server)
{
    *watch = (struct launcher_watch){.timer.data = watch};
    uv_timer_init(&server->loop, &watch->timer);
    uv_timer_start(&watch->timer, on_tick, TICK_MS, TICK_MS);
}
