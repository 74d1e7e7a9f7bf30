/* Calls out and responses in, and the calls that end without a response. */
#ifndef CLIENT_LIB_EXCHANGE_H
#define CLIENT_LIB_EXCHANGE_H

#include "client/lib/client.h"

void exchange_send(shaderd_client *client, uint64_t now_ns);
void exchange_receive(shaderd_client *client);

/* Has the daemon look at the outbox: at once, or in its own time. */
void exchange_announce_outbox(shaderd_client *client, bool at_once);

/* Fails a call that the daemon has not answered, and tells the daemon. */
void exchange_abandon(shaderd_client *client, struct call *call, shaderd_status status);

/* Abandons the calls whose deadline or patience has ended. */
void exchange_expire(shaderd_client *client, uint64_t now_ns);

#endif
