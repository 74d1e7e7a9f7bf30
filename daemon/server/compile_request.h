#ifndef SERVER_COMPILE_REQUEST_H
#define SERVER_COMPILE_REQUEST_H

#include "daemon/server/connection.h"

/* Answers from the store, or has the request wait for a job, which may be under way already. */
void compile_request_serve(struct connection *connection, uint64_t id,
                           const Shaderd__Compile *message, const struct frame *frame);

#endif
