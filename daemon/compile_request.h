#ifndef DAEMON_COMPILE_REQUEST_H
#define DAEMON_COMPILE_REQUEST_H

#include "daemon/connection.h"

/* Answers from the store, or has the request wait for a flight, which may be under way already. */
void compile_request_serve(struct connection *connection, uint64_t id,
                           const Shaderd__Compile *message, const struct frame *frame);

#endif
