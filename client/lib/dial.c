#include "client/lib/dial.h"

#include <string.h>

#include <errno.h>

#include "proto/paths.h"

#define RETRY_NS (1 * NS_PER_MS)
#define GRACE_NS (1000 * NS_PER_MS)
#define GRACE_RETRY_NS (10 * NS_PER_MS)
#define MAX_LOSSES 4
#define MAX_FAILED_LAUNCHES 3
#define MAX_SETBACKS 20
#define STARTING_NS (3000 * NS_PER_MS)
#define FIRST_BACK_OFF_NS (500 * NS_PER_MS)
#define MAX_BACK_OFF_NS (32000 * NS_PER_MS)

/* `path` is the client's own socket. By default the system's is the second choice. */
static enum attempt connect_to_any(shaderd_client *client, const char *path,
                                   char reason[MESSAGE_MAX_BYTES])
{
    enum attempt attempt = client_link_open(&client->link, path, reason);
    if (client->socket_path || attempt == CONNECTED || attempt == CONGESTED)
        return attempt;
    char ignored[MESSAGE_MAX_BYTES];
    enum attempt second = client_link_open(&client->link, SYSTEM_SOCKET_PATH, ignored);
    return second == CONNECTED || second == CONGESTED ? second : attempt;
}

static void greet(shaderd_client *client)
{
    struct link *link = &client->link;
    link->serial++;
    link->welcomed = false;
    link->grace_end_ns = 0;
    launch_abandon(&link->launch);
    if (link->presence == DAEMON_ABSENT)
        link->presence = DAEMON_SILENT;

    /* Requests follow in the same write, so the handshake costs no round trip. */
    Shaderd__Hello hello = SHADERD__HELLO__INIT;
    hello.version = PROTOCOL_VERSION;
    hello.can_start = !(client->flags & SHADERD_NO_AUTOSTART);
    hello.program = (ProtobufCBinaryData){strnlen(program_invocation_short_name, NAME_MAX),
                                          (uint8_t *)program_invocation_short_name};
    Shaderd__Request request = SHADERD__REQUEST__INIT;
    request.body_case = SHADERD__REQUEST__BODY_HELLO;
    request.hello = &hello;
    client_link_queue(link, &request, NULL);
}

static bool is_worth_a_launch(const struct call *call)
{
    return !call->message || (call->message->body_case != SHADERD__REQUEST__BODY_STOP &&
                              call->message->body_case != SHADERD__REQUEST__BODY_FLUSH);
}

static void fail_calls_not_worth_a_launch(shaderd_client *client, const char *reason)
{
    struct call *call = TAILQ_FIRST(&client->calls.waiting[SHADERD_PRIORITY_URGENT]), *next;
    for (; call; call = next) {
        next = TAILQ_NEXT(call, in_queue);
        if (!is_worth_a_launch(call))
            call_fail(&client->calls, call, SHADERD_UNAVAILABLE, reason);
    }
}

/* With no daemon there, returns whether one may yet come. */
static bool expect_daemon(shaderd_client *client, const char *path, uint64_t now_ns,
                          char reason[MESSAGE_MAX_BYTES])
{
    struct link *link = &client->link;
    fail_calls_not_worth_a_launch(client, reason);
    if (!calls_need_daemon(&client->calls))
        return true;
    if (client->flags & SHADERD_NO_AUTOSTART) {
        link->retry_ns = now_ns + GRACE_RETRY_NS;
        return now_ns < link->grace_end_ns;
    }
    if (link->launch.pipe >= 0)
        return true;
    link->starting_until_ns = now_ns + STARTING_NS;
    return launch_start(&link->launch, client->daemon_path, path, reason);
}

static void hang_up(shaderd_client *client)
{
    watch_forget_socket(&client->watch);
    client_link_close(&client->link);
}

void dial_give_up(shaderd_client *client, const char *reason)
{
    struct link *link = &client->link;
    message_format(link->absence, "%s", reason);
    hang_up(client);
    launch_abandon(&link->launch);
    link->retry_ns = link->setbacks = 0;
    link->presence = DAEMON_ABSENT;
    link->back_off_ns = link->back_off_ns ? 2 * link->back_off_ns : FIRST_BACK_OFF_NS;
    if (link->back_off_ns > MAX_BACK_OFF_NS)
        link->back_off_ns = MAX_BACK_OFF_NS;
    link->next_probe_ns = monotonic_ns() + link->back_off_ns;
    calls_fail_all(&client->calls, SHADERD_UNAVAILABLE, link->absence);
}

void dial_step(shaderd_client *client, uint64_t now_ns)
{
    struct link *link = &client->link;
    if (link->socket >= 0 || !calls_need_daemon(&client->calls) || now_ns < link->retry_ns)
        return;
    if (client->flags & SHADERD_NO_DAEMON) {
        dial_give_up(client, "this needs a daemon, and the client was told to use none");
        return;
    }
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
        /* The winner may have died since. */
        if (++link->setbacks < MAX_FAILED_LAUNCHES && link->presence != DAEMON_ABSENT)
            return;
    } else if (attempt == CONGESTED ||
               (attempt == ABSENT && expect_daemon(client, path, now_ns, reason))) {
        return;
    }
    dial_give_up(client, reason);
}

void dial_lose(shaderd_client *client)
{
    struct link *link = &client->link;
    hang_up(client);

    /* A dying daemon's socket still takes connections for a moment, and no request is to blame for
     * losing one of those. */
    link->retry_ns = link->welcomed ? 0 : monotonic_ns() + GRACE_RETRY_NS;
    if (!link->welcomed && ++link->setbacks >= MAX_SETBACKS)
        dial_give_up(client, "what is listening on the socket hangs up without a word");

    for (struct call *call; (call = TAILQ_LAST(&client->calls.sent, call_queue));) {
        if (call->acknowledged)
            call_complete(&client->calls, call, (shaderd_result){.message = ""});
        else if (link->welcomed && ++call->losses >= MAX_LOSSES)
            call_fail(&client->calls, call, SHADERD_CRASHED,
                      "the daemon died on each try at this request");
        else
            call_requeue(&client->calls, call);
    }
    link->grace_end_ns = calls_need_daemon(&client->calls) ? monotonic_ns() + GRACE_NS : 0;
}
