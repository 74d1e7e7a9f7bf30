/* Where daemon and clients meet, and where the cache lives. */
#ifndef PROTO_PATHS_H
#define PROTO_PATHS_H

#include <limits.h>
#include <stdbool.h>
#include <sys/un.h>

#define SYSTEM_SOCKET_PATH "/run/shaderd/socket"

/* Set in a daemon that libshaderd starts. */
#define AUTOSTART_VARIABLE "SHADERD_AUTOSTARTED"

/* The value of an environment variable; NULL if it is unset or empty, or the program is set-uid. */
const char *environment_value(const char *name);

/* The user's own socket: in $XDG_RUNTIME_DIR/shaderd, /run/user/UID/shaderd or /tmp/shaderd-UID.
 * False if the path is too long. */
bool user_socket_path(char out[PATH_MAX]);

/* $SHADERD_CACHE_DIR, or else shaderd in $XDG_CACHE_HOME or ~/.cache. False if none is known. */
bool default_cache_dir(char out[PATH_MAX]);

/* False if the path is empty or too long for a socket, which some libraries would cut silently. */
bool socket_address(const char *path, struct sockaddr_un *out);

#endif
