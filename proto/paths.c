#include "proto/paths.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

const char *environment_value(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

/* The XDG specification says to ignore a relative path. */
static const char *folder_variable(const char *name)
{
    const char *value = environment_value(name);
    return value && *value == '/' ? value : NULL;
}

static bool join(char out[PATH_MAX], const char *folder, const char *rest)
{
    if (strlen(folder) + strlen(rest) >= PATH_MAX)
        return false;
    stpcpy(stpcpy(out, folder), rest);
    return true;
}

bool user_socket_path(char out[PATH_MAX])
{
    const char *runtime = folder_variable("XDG_RUNTIME_DIR");
    if (runtime)
        return join(out, runtime, "/shaderd/socket");

    /* A cron job should meet the daemon of its user's session, which has the cache. */
    char session[32];
    struct stat folder;
    snprintf(session, sizeof session, "/run/user/%u", (unsigned)geteuid());
    if (stat(session, &folder) == 0 && folder.st_uid == geteuid())
        return join(out, session, "/shaderd/socket");

    /* Not $TMPDIR, which differs between one user's processes. */
    return snprintf(out, PATH_MAX, "/tmp/shaderd-%u/socket", (unsigned)geteuid()) > 0;
}

bool default_cache_dir(char out[PATH_MAX])
{
    const char *folder = environment_value("SHADERD_CACHE_DIR");
    if (folder)
        return join(out, folder, "");
    if ((folder = folder_variable("XDG_CACHE_HOME")))
        return join(out, folder, "/shaderd");
    return (folder = folder_variable("HOME")) && join(out, folder, "/.cache/shaderd");
}

bool socket_address(const char *path, struct sockaddr_un *out)
{
    *out = (struct sockaddr_un){.sun_family = AF_UNIX};
    size_t length = strlen(path);
    if (length == 0 || length >= sizeof out->sun_path)
        return false;
    memcpy(out->sun_path, path, length);
    return true;
}
