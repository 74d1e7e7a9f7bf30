/* Compiling in this process. The daemon gets the request through the outbox and compiles it again
 * for the cache, since it takes no client's word for a result. */
#ifndef CLIENT_LIB_LOCAL_H
#define CLIENT_LIB_LOCAL_H

#include "client/lib/client.h"

/* Whether the client may compile by itself. Needs no lock. */
bool local_is_allowed(const shaderd_client *client);

/* Whether the daemon is worth waiting for. If not, this also looks for one now and then. */
bool local_expects_daemon(shaderd_client *client);

/* Whether the request was handed over a moment ago. If so the daemon is told to start on it, and
 * asking for it now shares that compile. */
bool local_is_repeat(shaderd_client *client, const struct cache_query *query);

/* Leaves the request for the daemon, if there is one and it has room. `module` may be NULL. */
bool local_hand_over(shaderd_client *client, const struct cache_query *query,
                     shaderd_module *module);

/* Compiles on this thread, which must not hold the lock. Only GLSL's front end heeds the deadline.
 * Leaves `user_data` NULL. */
shaderd_result local_compile(shaderd_client *client, const struct cache_query *query,
                             shaderd_module *module, uint64_t deadline_ns);

#endif
