/* Calls that are no compile. */
#ifndef CLIENT_LIB_CONTROL_H
#define CLIENT_LIB_CONTROL_H

#include "client/lib/client.h"

/* Sends a request and waits for its response; `on_reply` may be NULL. Takes the lock itself, and
 * sets the thread's last error. The daemon first gets a second to finish what clients have handed
 * over, so that the request meets a cache and counts that include it. */
shaderd_status client_call(shaderd_client *client, Shaderd__Request *message, uint32_t timeout_ms,
                           reply_handler *on_reply, void *context);

/* Starts the errand's request, with the deadline and the rest that `settings` has. */
bool errand_start(shaderd_client *client, struct errand *errand, struct call settings);

/* Makes an errand's request a Hello, whose answer shows that a daemon is there. */
void errand_set_hello(struct errand *errand);

#endif
