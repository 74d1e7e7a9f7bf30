/* The daemon's log: standard error, or syslog once it has detached. */
#ifndef DAEMON_LOG_H
#define DAEMON_LOG_H

#include <syslog.h>

void log_init(void);

/* Lets go of the standard descriptors, which tells the starter that the daemon is up. */
void log_detach(void);

/* Takes a syslog priority. Any thread may call it. */
void log_line(int priority, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
