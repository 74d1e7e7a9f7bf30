#ifndef DAEMON_REQUESTS_H
#define DAEMON_REQUESTS_H

#include "daemon/connection.h"

/* Does what one whole frame asks. */
void request_serve(struct connection *connection, const struct frame *frame);

#endif
