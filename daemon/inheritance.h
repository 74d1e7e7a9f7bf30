/* A daemon that a client starts inherits that client's priorities and limits, yet goes on to serve
 * everybody. It sheds what it may. The rest only privilege can undo, so it gives way to the first
 * client that can start a less restricted daemon. */
#ifndef DAEMON_INHERITANCE_H
#define DAEMON_INHERITANCE_H

#include <stdbool.h>

/* Does nothing unless libshaderd started this process. Call it before any fork or thread. */
void inheritance_shed(void);

/* Whether a daemon that the client on this socket starts would be better off, and in nothing worse.
 */
bool inheritance_is_better_from(int socket);

#endif
