#include "daemon/meeting.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "compiler/compiler.h"
#include "daemon/process.h"
#include "daemon/server.h"

#define HOST_WAIT_SECONDS 5
#define NEWCOMER_WAIT_US 100000
#define RETRY_US 2000

/* The socket's name has a version, which covers these. */
struct greeting {
    uint64_t compiler;
    uint64_t folder_device, folder_inode; /* In a container, one path can be another folder. */
    uint64_t socket_device, socket_inode; /* Of the socket that comes with it, if one does. */
};

enum answer { ANSWER_NONE, ANSWER_ADOPTED = 'a', ANSWER_REFUSED = 'r' };

union one_descriptor {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static struct greeting greeting_for(const struct settings *settings)
{
    struct stat folder = {0};
    stat(settings->cache_dir, &folder);
    return (struct greeting){key_seed(compiler_identity()), folder.st_dev, folder.st_ino, 0, 0};
}

/* Anybody may bind or reach an abstract socket. */
static bool is_same_user(int socket)
{
    return process_at(socket).uid == geteuid();
}

static bool become_host(struct meeting *meeting)
{
    int made = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (made >= 0 &&
        bind(made, (struct sockaddr *)&meeting->address, sizeof meeting->address) == 0 &&
        listen(made, SOMAXCONN) == 0)
        meeting->socket = made;
    else if (made >= 0)
        close(made);
    return meeting->socket >= 0;
}

/* ---- The newcomer ---- */

static void name_meeting(struct meeting *meeting, const char *cache_dir)
{
    char buffer[PATH_MAX];
    cache_make_folder(cache_dir);
    const char *path = realpath(cache_dir, buffer) ? buffer : cache_dir;
    meeting->address.sun_family = AF_UNIX;
    snprintf(meeting->address.sun_path + 1, sizeof meeting->address.sun_path - 1,
             "shaderd-1-%u-%016" PRIx64, (unsigned)geteuid(), hash_bytes(path, strlen(path)).low);
}

/* `file` is NULL to ask for the folder. */
static enum answer greet(int host, struct greeting greeting, const struct socket_file *file)
{
    union one_descriptor control = {.header = {.cmsg_len = CMSG_LEN(sizeof(int)),
                                               .cmsg_level = SOL_SOCKET,
                                               .cmsg_type = SCM_RIGHTS}};
    struct msghdr message = {.msg_iov = &(struct iovec){&greeting, sizeof greeting},
                             .msg_iovlen = 1};
    if (file) {
        greeting.socket_device = file->device;
        greeting.socket_inode = file->inode;
        memcpy(CMSG_DATA(&control.header), &file->socket, sizeof(int));
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    char answer = ANSWER_NONE;
    if (sendmsg(host, &message, MSG_NOSIGNAL) == sizeof greeting)
        (void)!read(host, &answer, 1);
    return (enum answer)answer;
}

static enum answer visit(const struct meeting *meeting, const struct settings *settings,
                         const struct socket_file *file)
{
    int host = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (host < 0)
        return ANSWER_REFUSED;
    struct timeval wait = {.tv_sec = HOST_WAIT_SECONDS};
    setsockopt(host, SOL_SOCKET, SO_SNDTIMEO, &wait, sizeof wait);
    setsockopt(host, SOL_SOCKET, SO_RCVTIMEO, &wait, sizeof wait);
    enum answer answer = ANSWER_NONE;
    if (connect(host, (const struct sockaddr *)&meeting->address, sizeof meeting->address) == 0)
        answer = is_same_user(host) ? greet(host, greeting_for(settings), file) : ANSWER_REFUSED;
    close(host);
    return answer;
}

enum meeting_outcome meeting_attend(struct meeting *meeting, const struct settings *settings,
                                    struct listener *listener)
{
    *meeting = (struct meeting){.socket = -1};
    name_meeting(meeting, settings->cache_dir);
    uint64_t give_up_ns = monotonic_ns() + HOST_WAIT_SECONDS * NS_PER_SECOND;
    while (!become_host(meeting) && monotonic_ns() < give_up_ns) {
        if (settings->detach && !listener_bind(listener))
            return MEETING_FAIL;
        enum answer answer = visit(meeting, settings, settings->detach ? &listener->own : NULL);
        if (answer == ANSWER_ADOPTED) {
            listener->own.inode = 0;
            return MEETING_LEAVE;
        }
        if (answer != ANSWER_NONE)
            break;
        usleep(RETRY_US);
    }
    return MEETING_SERVE;
}

/* ---- The host ---- */

/* Leaves the socket that came with the greeting, or -1, in file->socket even if it fails. */
static bool receive(int newcomer, struct greeting *greeting, struct socket_file *file)
{
    union one_descriptor control;
    struct msghdr message = {.msg_iov = &(struct iovec){greeting, sizeof *greeting},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_LEN(sizeof(int))};
    setsockopt(newcomer, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_usec = NEWCOMER_WAIT_US},
               sizeof(struct timeval));
    ssize_t got = recvmsg(newcomer, &message, MSG_CMSG_CLOEXEC);
    if (got > 0 && message.msg_controllen > 0) {
        memcpy(&file->socket, CMSG_DATA(&control.header), sizeof(int));
        getsockname(file->socket, (struct sockaddr *)&file->address,
                    &(socklen_t){sizeof file->address - 1});
    }
    return got == sizeof *greeting && !(message.msg_flags & MSG_CTRUNC);
}

static bool tell(int newcomer, enum answer answer)
{
    return send(newcomer, &(char){(char)answer}, 1, MSG_NOSIGNAL) == 1;
}

/* A newcomer that gets no answer comes again. */
static void welcome(struct server *server, int newcomer)
{
    struct greeting theirs, ours = greeting_for(server->settings);
    struct socket_file file = {.socket = -1};
    if (!receive(newcomer, &theirs, &file)) {
        socket_file_close(&file);
        return;
    }
    bool is_same_folder =
        theirs.folder_device == ours.folder_device && theirs.folder_inode == ours.folder_inode;
    if (is_same_folder && file.socket < 0) {
        if (server->settings->detach)
            server_stop(server, "another daemon's request for the cache");
        listener_check(server->listener);
    }
    bool adopts = is_same_folder && file.socket >= 0 && theirs.compiler == ours.compiler;
    if (!server->stopping && tell(newcomer, adopts ? ANSWER_ADOPTED : ANSWER_REFUSED) && adopts) {
        file.device = theirs.socket_device;
        file.inode = theirs.socket_inode;
        listener_adopt(server->listener, &file);
        return;
    }
    socket_file_close(&file);
    listener_check(server->listener);
}

static void on_newcomer(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    struct meeting *meeting = poll->data;
    int newcomer =
        meeting->server->stopping ? -1 : accept4(meeting->socket, NULL, NULL, SOCK_CLOEXEC);
    if (newcomer < 0) {
        uv_poll_stop(
            poll); /* For good if stopping; otherwise until meeting_host() is next called. */
        return;
    }
    if (is_same_user(newcomer))
        welcome(meeting->server, newcomer);
    close(newcomer);
}

void meeting_host(struct meeting *meeting, struct server *server)
{
    server->meeting = meeting;
    if (meeting->socket < 0 && !become_host(meeting))
        return;
    if (!meeting->server && uv_poll_init(&server->loop, &meeting->poll, meeting->socket) != 0)
        return;
    meeting->server = server;
    meeting->poll.data = meeting;
    if (!uv_is_active((uv_handle_t *)&meeting->poll))
        uv_poll_start(&meeting->poll, UV_READABLE, on_newcomer);
}

void meeting_finish(struct meeting *meeting)
{
    if (meeting->socket < 0)
        return;
    if (meeting->server)
        uv_close((uv_handle_t *)&meeting->poll, NULL);
    close(meeting->socket);
    meeting->socket = -1;
}
