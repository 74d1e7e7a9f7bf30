/* Seeing into the daemon, for shaderctl. These set the thread's last error. */
#ifndef CLIENT_LIB_INSPECTION_H
#define CLIENT_LIB_INSPECTION_H

#include "proto/wire.h"
#include "shaderd.h"

/* End *out with shaderd__listing__free_unpacked(). */
shaderd_status inspection_list(shaderd_client *client, uint32_t timeout_ms, Shaderd__Listing **out);

/* Gets NULL once the daemon has begun to tell. Returns whether to go on. */
typedef bool event_handler(void *context, const Shaderd__Event *event);

/* Returns when the daemon has stopped, or the handler has had enough. Nothing else may use the
 * client meanwhile, and afterwards it can only be freed. */
shaderd_status inspection_watch(shaderd_client *client, event_handler *handle, void *context);

#endif
