#ifndef DAEMON_LISTING_H
#define DAEMON_LISTING_H

#include "daemon/connection.h"

/* Answers with a descriptor of a file that holds a Listing of the cache. */
void listing_serve(struct connection *connection, uint64_t id);

#endif
