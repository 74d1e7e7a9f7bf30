/* What the kernel tells of other processes. */
#ifndef DAEMON_PROCESS_H
#define DAEMON_PROCESS_H

#include <stdbool.h>
#include <sys/socket.h>

#define PROCESS_NAME_BYTES 16

struct process {
    pid_t parent;
    bool has_ended;
    char name[PROCESS_NAME_BYTES]; /* Any bytes that the process chose. */
};

/* False if it is gone, or hidden from the daemon. */
bool process_read(pid_t pid, struct process *out);

/* Who is at the other end of a Unix socket. Where that is unknown, nobody's numbers. */
struct ucred process_at(int socket);

#endif
