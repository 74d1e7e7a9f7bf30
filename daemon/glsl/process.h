/* One helper process, seen from the daemon or the program that started it. Serves one thread at a
 * time. Like the rest of libshaderd it prints nothing, raises no signal and always has a deadline.
 */
#ifndef DAEMON_GLSL_PROCESS_H
#define DAEMON_GLSL_PROCESS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/message.h"

/* When to give up waiting. */
struct patience {
    const atomic_bool *stop; /* May be NULL. */
    uint64_t deadline_ns;
};

struct helper_reply {
    void *bytes; /* The caller's, from malloc(). NULL after a failure. */
    size_t size_bytes;
    char message[MESSAGE_MAX_BYTES]; /* Of a failure. */
};

struct helper {
    int socket; /* -1 once it has ended. */
    pid_t pid, parent;
    uint64_t identity; /* Of its front end. Never 0. */
};

/* Waits for its greeting, but not for glslang's tables. After a failure it has ended. */
shaderd_status helper_start(struct helper *helper, const char *program,
                            const struct patience *patience, struct helper_reply *reply);

/* Whether it is alive, and this process's own and not a parent's from before fork(). */
bool helper_is_ready(const struct helper *helper);

/* A helper that fails in any way but by refusing the bundle has ended. */
shaderd_status helper_ask(struct helper *helper, const void *bundle, size_t size_bytes,
                          const struct patience *patience, struct helper_reply *reply);

/* Kills and reaps it. Harmless if it has ended. */
void helper_end(struct helper *helper);

#endif
