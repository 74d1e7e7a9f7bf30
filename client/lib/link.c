/* Getting a connection to a daemon that may be trusted, and getting over its loss. No step blocks:
 * one that must wait sets the time of the next. */
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/message.h"
#include "client/lib/client.h"
#include "client/lib/descriptor.h"
#include "client/lib/result.h"
#include "proto/paths.h"

#define RETRY_NS (1 * NS_PER_MS)
#define GRACE_NS (1000 * NS_PER_MS)
#define GRACE_RETRY_NS (10 * NS_PER_MS)
#define MAX_LOSSES 4
#define MAX_FAILED_LAUNCHES 3
#define MAX_SETBACKS 20
#define SEND_BUFFER_BYTES (1 << 20)

enum attempt { CONNECTED, ABSENT, CONGESTED, REFUSED };

void client_link_init(struct link *link)
{
    *link = (struct link){.socket = -1, .serial = link->serial, .launch.pipe = -1};
    link->reader.max_payload_bytes = FRAME_MAX_RESULT_BYTES;
    link->reader.descriptors = &link->descriptors;
}

static void close_socket(struct link *link)
{
    if (link->socket >= 0)
        close(link->socket);
    link->socket = -1;
    frame_reader_finish(&link->reader);
    frame_writer_finish(&link->writer);
}

void client_link_finish(struct link *link)
{
    close_socket(link);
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

static enum attempt connect_to(struct link *link, const char *path, char reason[MESSAGE_MAX_BYTES])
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
    if (attempt != CONNECTED)
        close_socket(link);
    return attempt;
}

/* `path` is the client's own socket. By default the system's is the second choice. */
static enum attempt connect_to_any(shaderd_client *client, const char *path,
                                   char reason[MESSAGE_MAX_BYTES])
{
    enum attempt attempt = connect_to(&client->link, path, reason);
    if (client->socket_path || attempt == CONNECTED || attempt == CONGESTED)
        return attempt;
    char ignored[MESSAGE_MAX_BYTES];
    enum attempt second = connect_to(&client->link, SYSTEM_SOCKET_PATH, ignored);
    return second == CONNECTED || second == CONGESTED ? second : attempt;
}

static void greet(shaderd_client *client)
{
    struct link *link = &client->link;
    link->serial++;
    link->welcomed = false;
    link->grace_end_ns = 0;
    launch_abandon(&link->launch);
    setsockopt(link->socket, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER_BYTES}, sizeof(int));

    /* Requests follow in the same write, so the handshake costs no round trip. */
    Shaderd__Hello hello = SHADERD__HELLO__INIT;
    hello.version = PROTOCOL_VERSION;
    Shaderd__Request request = SHADERD__REQUEST__INIT;
    request.body_case = SHADERD__REQUEST__BODY_HELLO;
    request.hello = &hello;
    client_link_notify(client, &request);
}

static bool is_stop(const struct call *call)
{
    return call->message && call->message->body_case == SHADERD__REQUEST__BODY_STOP;
}

static void fail_stop_calls(shaderd_client *client, const char *reason)
{
    struct call *call = TAILQ_FIRST(&client->calls.waiting[SHADERD_PRIORITY_URGENT]), *next;
    for (; call; call = next) {
        next = TAILQ_NEXT(call, in_queue);
        if (is_stop(call))
            call_fail(client, call, SHADERD_UNAVAILABLE, reason);
    }
}

/* With no daemon there, returns whether one may yet come. */
static bool expect_daemon(shaderd_client *client, const char *path, uint64_t now_ns,
                          char reason[MESSAGE_MAX_BYTES])
{
    struct link *link = &client->link;
    fail_stop_calls(client, reason);
    if (client->calls.unfinished_count == 0)
        return true;
    if (client->flags & SHADERD_NO_AUTOSTART) {
        link->retry_ns = now_ns + GRACE_RETRY_NS;
        return now_ns < link->grace_end_ns;
    }
    return link->launch.pipe >= 0 || launch_start(&link->launch, client->daemon_path, path, reason);
}

static void give_up(shaderd_client *client, const char *reason)
{
    launch_abandon(&client->link.launch);
    client->link.retry_ns = client->link.setbacks = 0;
    calls_fail_all(client, SHADERD_UNAVAILABLE, reason);
}

void client_link_connect(shaderd_client *client, uint64_t now_ns)
{
    struct link *link = &client->link;
    if (link->socket >= 0 || client->calls.unfinished_count == 0 || now_ns < link->retry_ns)
        return;
    link->retry_ns = now_ns + RETRY_NS;

    char user_path[PATH_MAX], reason[MESSAGE_MAX_BYTES];
    const char *path = client->socket_path;
    if (!path)
        path = user_socket_path(user_path) ? user_path : "";

    /* Looked at first, since the daemon listens before its launch ends. A launch that lost a race
     * ends too, and then the winner is there. */
    bool launch_ended = launch_has_ended(&link->launch);
    enum attempt attempt = connect_to_any(client, path, reason);
    if (attempt == CONNECTED) {
        greet(client);
        return;
    }
    if (attempt == ABSENT && launch_ended) {
        launch_explain(&link->launch, reason);
        launch_abandon(&link->launch);
        if (++link->setbacks < MAX_FAILED_LAUNCHES) /* The winner may have died since. */
            return;
    } else if (attempt == CONGESTED ||
               (attempt == ABSENT && expect_daemon(client, path, now_ns, reason))) {
        return;
    }
    give_up(client, reason);
}

void client_link_lose(shaderd_client *client)
{
    struct link *link = &client->link;
    watch_forget_socket(&client->watch);
    close_socket(link);

    /* A dying daemon's socket still takes connections for a moment, and no request is to blame for
     * losing one of those. */
    link->retry_ns = link->welcomed ? 0 : monotonic_ns() + GRACE_RETRY_NS;
    if (!link->welcomed && ++link->setbacks >= MAX_SETBACKS)
        give_up(client, "what is listening on the socket hangs up without a word");

    for (struct call *call; (call = TAILQ_LAST(&client->calls.sent, call_queue));) {
        if (call->acknowledged)
            call_complete(client, call, (shaderd_result){.message = ""});
        else if (link->welcomed && ++call->losses >= MAX_LOSSES)
            call_fail(client, call, SHADERD_CRASHED, "the daemon died on each try at this request");
        else
            call_requeue(&client->calls, call);
    }
    link->grace_end_ns = client->calls.unfinished_count ? monotonic_ns() + GRACE_NS : 0;
}
