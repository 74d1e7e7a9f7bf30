/* A listening socket and its name in the file system. Anybody may delete that name or bind it anew,
 * so it is ours only while it leads to the file that we made. */
#ifndef DAEMON_SOCKET_FILE_H
#define DAEMON_SOCKET_FILE_H

#include <stdbool.h>
#include <sys/types.h>
#include <sys/un.h>

struct socket_file {
    struct sockaddr_un address;
    int socket; /* Owned; -1 while not listening. */
    dev_t device;
    ino_t inode; /* 0 if the file is another's, such as systemd's. */
};

/* Those that can fail log why. */

/* Takes the lock on PATH.lock, which racing daemons hold from looking at the path to listening on
 * it. Returns it, or -1 if there is a listener already or the path is unfit. */
int socket_file_claim(struct socket_file *file, const char *path);
void socket_file_unlock(const struct socket_file *file, int lock);

/* Needs the claim. */
bool socket_file_create(struct socket_file *file);

bool socket_file_is_ours(const struct socket_file *file);

/* Also removes the name, if that is still ours. */
void socket_file_close(struct socket_file *file);

#endif
