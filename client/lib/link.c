#include "client/lib/link.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "proto/paths.h"

#define SEND_BUFFER_BYTES (1 << 20)

void client_link_init(struct link *link)
{
    *link = (struct link){.socket = -1, .serial = link->serial, .launch.pipe = -1};
    link->reader.max_payload_bytes = FRAME_MAX_RESULT_BYTES;
    link->reader.descriptors = &link->descriptors;
}

void client_link_close(struct link *link)
{
    if (link->socket >= 0)
        close(link->socket);
    link->socket = -1;
    frame_reader_finish(&link->reader);
    frame_writer_finish(&link->writer);
}

void client_link_mark_silent(struct link *link)
{
    link->presence = DAEMON_SILENT;
    message_format(link->absence, "the daemon does not answer");
}

void client_link_finish(struct link *link)
{
    client_link_close(link);
    launch_finish(&link->launch);
}

/* Results go straight to a driver, so they may come only from this user or from root, who owns the
 * system service's socket. */
static bool is_trusted(int socket, const char *path, char reason[MESSAGE_MAX_BYTES])
{
    struct ucred peer = {.uid = (uid_t)-1};
    socklen_t size = sizeof peer;
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    if (peer.uid == 0 || peer.uid == geteuid())
        return true;
    message_format(reason, "%s belongs to another user (uid %u)", path, (unsigned)peer.uid);
    return false;
}

enum attempt client_link_open(struct link *link, const char *path, char reason[MESSAGE_MAX_BYTES])
{
    struct sockaddr_un address;
    if (!socket_address(path, &address)) {
        message_format(reason, "a socket's path must have 1 to %zu bytes: %s",
                       sizeof address.sun_path - 1, path);
        return REFUSED;
    }

    enum attempt attempt = CONNECTED;
    link->socket =
        above_standard_streams(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (link->socket < 0 ||
        connect(link->socket, (struct sockaddr *)&address, sizeof address) != 0) {
        attempt = errno == ENOENT || errno == ECONNREFUSED ? ABSENT
                  : errno == EAGAIN                        ? CONGESTED
                                                           : REFUSED;
        if (attempt == ABSENT)
            message_format(reason, "no daemon is listening on %s", path);
        else
            message_format(reason, "cannot connect to %s: %s", path, strerror(errno));
    } else if (!is_trusted(link->socket, path, reason)) {
        attempt = REFUSED;
    }
    if (attempt == CONNECTED)
        setsockopt(link->socket, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER_BYTES}, sizeof(int));
    else
        client_link_close(link);
    return attempt;
}

void client_link_queue(struct link *link, const Shaderd__Request *request,
                       const struct frame_cargo *cargo)
{
    if (link->socket >= 0 && !frame_writer_add(&link->writer, &request->base, cargo))
        shutdown(link->socket, SHUT_RDWR); /* The next read or write finds the link lost. */
}
