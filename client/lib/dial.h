/* Getting a connection, getting over its loss, and backing off when there is none to be had. No
 * step blocks: one that must wait sets the time of the next. */
#ifndef CLIENT_LIB_DIAL_H
#define CLIENT_LIB_DIAL_H

#include "client/lib/client.h"

/* Takes one step towards a connection, if any call needs one. */
void dial_step(shaderd_client *client, uint64_t now_ns);

/* Closes the socket, and queues what was in flight again. */
void dial_lose(shaderd_client *client);

/* Closes any socket, and ends the calls that need a daemon for want of one. */
void dial_give_up(shaderd_client *client, const char *reason);

#endif
