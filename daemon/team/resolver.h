/* Looks a host's name up on a thread that nothing waits for. A look-up cannot be interrupted, and
 * on libuv's pool a slow one would hold up the pool's other work and the daemon's exit. */
#ifndef DAEMON_TEAM_RESOLVER_H
#define DAEMON_TEAM_RESOLVER_H

#include <netdb.h>
#include <uv.h>

struct resolver;

/* Called on the loop, with the resolver gone. `error` is getaddrinfo()'s. The callee owns the
 * addresses. */
typedef void resolver_callback(void *owner, int error, struct addrinfo *addresses);

/* Returns NULL if it cannot start. */
struct resolver *resolver_start(uv_loop_t *loop, const char *host, const char *port,
                                resolver_callback *done, void *owner);

/* The callback will not come. */
void resolver_abandon(struct resolver *resolver);

#endif
