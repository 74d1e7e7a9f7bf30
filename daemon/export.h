#ifndef DAEMON_EXPORT_H
#define DAEMON_EXPORT_H

#include "daemon/connection.h"

/* Answers with a descriptor of the cache's pack. The client writes the file, so the daemon needs no
 * access to it and never waits for a client's disk. */
void export_serve(struct connection *connection, uint64_t id);

#endif
