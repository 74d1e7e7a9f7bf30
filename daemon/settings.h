/* The daemon's configuration: flags, then the environment, then defaults. */
#ifndef DAEMON_SETTINGS_H
#define DAEMON_SETTINGS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "daemon/team/address.h"

struct settings {
    char socket_path[PATH_MAX]; /* Absolute if the daemon detaches. */
    char cache_dir[PATH_MAX];   /* Absolute. */
    uint64_t cache_bytes;
    unsigned jobs;
    uint64_t idle_exit_ms;    /* 0: never. */
    uint64_t long_compile_ms; /* After this, a compile lets other clients pass. */
    uint64_t stop_grace_ms;   /* How long a daemon that is stopping goes on compiling. */
    const char *remote_url;   /* NULL for no team cache. */
    struct team_address remote;
    bool remote_always;
    bool detach;
    bool validate;
};

/* Exits with status 2 on bad usage. */
void settings_parse(struct settings *settings, int argc, char **argv);

#endif
