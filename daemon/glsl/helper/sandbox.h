#ifndef DAEMON_GLSL_HELPER_SANDBOX_H
#define DAEMON_GLSL_HELPER_SANDBOX_H

/* Leaves the process with its standard streams and its memory. Returns 0 or an errno value. */
int sandbox_enter(void);

#endif
