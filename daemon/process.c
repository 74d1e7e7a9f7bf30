#include "daemon/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The file starts "PID (NAME) STATE PARENT ", and the name may hold blanks and parentheses. */
bool process_read(pid_t pid, struct process *out)
{
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t got = read(file, text, sizeof text - 1);
    close(file);
    text[got > 0 ? got : 0] = '\0';
    const char *start = strchr(text, '('), *end = strrchr(text, ')');
    if (!start || !end || strlen(end) < strlen(") S 1"))
        return false;
    *out = (struct process){.parent = (pid_t)strtol(end + 4, NULL, 10), .has_ended = end[2] == 'Z'};
    snprintf(out->name, sizeof out->name, "%.*s", (int)(end - start - 1), start + 1);
    return true;
}

struct ucred process_at(int socket)
{
    struct ucred peer = {0, (uid_t)-1, (gid_t)-1};
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer;
}
