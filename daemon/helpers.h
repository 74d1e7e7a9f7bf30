/* The daemon's GLSL helpers, as its loop sees them. Workers use `front_end` directly. */
#ifndef DAEMON_HELPERS_H
#define DAEMON_HELPERS_H

#include <uv.h>

#include "daemon/glsl/front_end.h"

struct server;

struct helpers {
    struct front_end *front_end;
    uv_timer_t trim_timer;
    char complaint[MESSAGE_MAX_BYTES];
};

/* False when out of memory. Starts no helper. */
bool helpers_init(struct server *server);

/* Once the workers have ended. */
void helpers_finish(struct server *server);

/* Gives the seed for a bundle's keys. The first call waits for a helper's greeting. On failure
 * *complaint is valid until the next call. */
shaderd_status helpers_admit(struct server *server, uint64_t *key_seed, const char **complaint);

#endif
