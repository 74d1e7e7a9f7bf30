#ifndef SERVER_REQUESTS_H
#define SERVER_REQUESTS_H

#include "daemon/server/connection.h"

/* Does what one whole frame asks. */
void request_serve(struct connection *connection, const struct frame *frame);

#endif
