#include "daemon/glsl/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptor.h"
#include "daemon/glsl/channel.h"

/* How often a wait looks at its stop flag. */
#define STOP_CHECK_MS 20

/* ---- Starting and ending ---- */

/* Overlays that were preloaded into a game, and its secrets, have no business in the helper. */
static char *library_path_setting(void)
{
    for (char **setting = environ; setting && *setting; setting++)
        if (strncmp(*setting, "LD_LIBRARY_PATH=", strlen("LD_LIBRARY_PATH=")) == 0)
            return *setting;
    return NULL;
}

/* Returns 0 or an errno value. The helper closes whatever else it inherits. */
static int spawn(pid_t *child, const char *program, int channel)
{
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO && !error; stream++)
        error = posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_WRONLY, 0);

    char *arguments[] = {(char *)program, NULL}, *environment[] = {library_path_setting(), NULL};
    if (!error)
        error = posix_spawn(child, program, &actions, &attributes, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static int open_channel(struct helper *helper, const char *program)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    int ours = above_standard_streams(ends[0]), theirs = above_standard_streams(ends[1]);
    int error = ours < 0 || theirs < 0 ? EMFILE : spawn(&helper->pid, program, theirs);
    if (theirs >= 0)
        close(theirs);
    if (!error)
        helper->socket = ours;
    else if (ours >= 0)
        close(ours);
    return error;
}

/* Returns its status as waitpid() gives it, or -1. If the program reaps children itself, the first
 * wait fails, and the number may be somebody else's by now. */
static int reap(struct helper *helper)
{
    int status = -1;
    if (helper->socket < 0)
        return status;
    if (helper->parent == getpid() && waitpid(helper->pid, &status, WNOHANG) == 0) {
        kill(helper->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(helper->pid, &status, 0));
    }
    close(helper->socket);
    helper->socket = -1;
    return status;
}

void helper_end(struct helper *helper)
{
    reap(helper);
}

bool helper_is_ready(const struct helper *helper)
{
    struct pollfd channel = {.fd = helper->socket, .events = POLLIN};
    return helper->socket >= 0 && helper->parent == getpid() && poll(&channel, 1, 0) <= 0;
}

/* ---- Talking ---- */

static shaderd_status await(const struct helper *helper, short events,
                            const struct patience *patience)
{
    for (;;) {
        if (patience->stop && atomic_load(patience->stop))
            return SHADERD_CANCELLED;
        if (monotonic_ns() >= patience->deadline_ns)
            return SHADERD_TIMED_OUT;
        if (poll(&(struct pollfd){helper->socket, events, 0}, 1, STOP_CHECK_MS) > 0)
            return SHADERD_OK;
    }
}

static shaderd_status send_all(const struct helper *helper, struct iovec parts[2],
                               const struct patience *patience)
{
    shaderd_status status = SHADERD_OK;
    while (status == SHADERD_OK && parts[0].iov_len + parts[1].iov_len > 0) {
        struct msghdr packet = {.msg_iov = parts, .msg_iovlen = 2};
        ssize_t sent = sendmsg(helper->socket, &packet, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent >= 0)
            channel_advance(parts, (size_t)sent);
        else
            status = errno == EAGAIN ? await(helper, POLLOUT, patience) : SHADERD_CRASHED;
    }
    return status;
}

static shaderd_status receive_all(const struct helper *helper, void *out, size_t size_bytes,
                                  const struct patience *patience)
{
    shaderd_status status = SHADERD_OK;
    for (size_t done = 0; status == SHADERD_OK && done < size_bytes;) {
        ssize_t got = recv(helper->socket, (char *)out + done, size_bytes - done, MSG_DONTWAIT);
        if (got > 0)
            done += (size_t)got;
        else
            status = got < 0 && errno == EAGAIN ? await(helper, POLLIN, patience) : SHADERD_CRASHED;
    }
    return status;
}

/* Ends a helper that broke off or was given up on, and says which. */
static shaderd_status explain(struct helper *helper, shaderd_status status,
                              struct helper_reply *reply)
{
    free(reply->bytes);
    reply->bytes = NULL;
    int ending = reap(helper);
    const char *subject = helper->identity ? "on this shader" : "as it started";
    if (status != SHADERD_CRASHED) {
        message_format(reply->message, "%s", status_phrase(status));
    } else if (ending != -1 && WIFSIGNALED(ending)) {
        message_format(reply->message, "the GLSL front end crashed %s (%s)", subject,
                       strsignal(WTERMSIG(ending)));
    } else if (ending != -1 && WEXITSTATUS(ending) == HELPER_EXIT_OUT_OF_MEMORY) {
        message_format(reply->message,
                       "the GLSL front end ran out of memory %s; its limit is %u MiB", subject,
                       HELPER_MEMORY_MIB);
        return SHADERD_LIMIT_EXCEEDED;
    } else {
        message_format(reply->message, "the GLSL front end exited %s", subject);
    }
    return status;
}

/* The helper has read hostile input, so nothing in a packet is taken on trust. */
static shaderd_status receive_packet(struct helper *helper, const struct patience *patience,
                                     struct helper_reply *reply)
{
    struct channel_header header;
    shaderd_status status = await(helper, POLLIN, patience);
    if (status == SHADERD_OK)
        status = receive_all(helper, &header, sizeof header, patience);
    if (status != SHADERD_OK)
        return explain(helper, status, reply);
    if (header.size_bytes > CHANNEL_MAX_PACKET_BYTES)
        return explain(helper, SHADERD_PROTOCOL_ERROR, reply);
    reply->size_bytes = header.size_bytes;
    if (!(reply->bytes = malloc(reply->size_bytes + 1)))
        return explain(helper, SHADERD_OUT_OF_MEMORY, reply);
    if ((status = receive_all(helper, reply->bytes, reply->size_bytes, patience)) != SHADERD_OK)
        return explain(helper, status, reply);

    if (header.is_last)
        reap(helper);
    if (header.status != SHADERD_OK) {
        message_format(reply->message, "%.*s", (int)reply->size_bytes, (char *)reply->bytes);
        free(reply->bytes);
        reply->bytes = NULL;
    }
    return (shaderd_status)header.status;
}

shaderd_status helper_start(struct helper *helper, const char *program,
                            const struct patience *patience, struct helper_reply *reply)
{
    *helper = (struct helper){.socket = -1, .parent = getpid()};
    reply->bytes = NULL;
    int error = open_channel(helper, program);
    if (error) {
        message_format(reply->message, "the GLSL front end %s cannot be run: %s", program,
                       strerror(error));
        return error == ENOENT || error == EACCES || error == ENOEXEC ? SHADERD_UNSUPPORTED
                                                                      : SHADERD_BUSY;
    }

    shaderd_status status = receive_packet(helper, patience, reply);
    if (status == SHADERD_OK && reply->size_bytes == sizeof helper->identity)
        memcpy(&helper->identity, reply->bytes, sizeof helper->identity);
    if (status == SHADERD_OK && (!helper->identity || helper->socket < 0))
        status = explain(helper, SHADERD_PROTOCOL_ERROR, reply);
    if (status != SHADERD_OK)
        helper_end(helper);
    free(reply->bytes);
    reply->bytes = NULL;
    return status;
}

shaderd_status helper_ask(struct helper *helper, const void *bundle, size_t size_bytes,
                          const struct patience *patience, struct helper_reply *reply)
{
    reply->bytes = NULL;
    struct channel_header header = {.size_bytes = (uint32_t)size_bytes};
    struct iovec parts[] = {{&header, sizeof header}, {(void *)bundle, size_bytes}};
    shaderd_status status = send_all(helper, parts, patience);
    return status == SHADERD_OK ? receive_packet(helper, patience, reply)
                                : explain(helper, status, reply);
}
