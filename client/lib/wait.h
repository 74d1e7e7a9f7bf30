/* Waiting for calls without a thread of our own. The first thread to wait polls the socket and
 * serves everyone; the others sleep until it has news, or leaves and one of them takes over. */
#ifndef CLIENT_LIB_WAIT_H
#define CLIENT_LIB_WAIT_H

#include "client/lib/client.h"

/* Unlocking also tells other threads and the poll descriptor what has changed. */
void client_lock(shaderd_client *client);
void client_unlock(shaderd_client *client);

/* Sends what it can without waiting. */
void client_advance(shaderd_client *client);

/* Takes what the daemon has sent, without waiting. */
void client_catch_up(shaderd_client *client);

/* Moves calls along until `is_done` says so or the deadline passes, which may be at once. */
void client_wait(shaderd_client *client, bool (*is_done)(const void *), const void *subject,
                 uint64_t deadline_ns);

/* Waits for a count of unfinished calls to reach 0. */
void client_wait_for_calls(shaderd_client *client, const size_t *unfinished, uint64_t deadline_ns);

#endif
