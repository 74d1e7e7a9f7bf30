/* Starting a daemon. It is run with --detach, so our child exits at once and the daemon proper
 * belongs to init, or to a subreaper. Its standard error is a pipe to us, which it closes once it
 * listens. */
#ifndef CLIENT_LIB_LAUNCH_H
#define CLIENT_LIB_LAUNCH_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/message.h"

struct launch {
    int pipe; /* -1 when no launch is under way. */
    pid_t child;
    size_t output_bytes;
    char output[512];
};

/* `program` may be NULL, to search for it. Writes `reason` only on failure. */
bool launch_start(struct launch *launch, const char *program, const char *socket_path,
                  char reason[MESSAGE_MAX_BYTES]);

/* Whether a launch is under way whose daemon has either started or failed. Does not wait. */
bool launch_has_ended(struct launch *launch);

/* Describes a launch that ended with no daemon listening. */
void launch_explain(const struct launch *launch, char reason[MESSAGE_MAX_BYTES]);

/* Reaps the child, and finishes. Harmless when no launch is under way. */
void launch_abandon(struct launch *launch);

/* Only closes the pipe. */
void launch_finish(struct launch *launch);

/* The program or library that holds this code. */
bool launch_own_file(char out[PATH_MAX]);

/* Where the daemon was built, or is installed, together with this copy of the library. */
extern const char launch_home_path[];

#endif
