/* Getting the cache's descriptors from the daemon, for mapped hits. */
#ifndef CLIENT_LIB_MAPPING_H
#define CLIENT_LIB_MAPPING_H

#include "client/lib/client.h"

/* Asks for the cache's current files, unless that is under way or would be wasted. Returns whether
 * client->grant is worth waiting for. `patience_ns` is as in a call. */
bool mapping_refresh(shaderd_client *client, size_t request_count, uint64_t patience_ns);

#endif
