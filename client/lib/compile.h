/* Blocking compiles, for the layer as well as for shaderd.h. */
#ifndef CLIENT_LIB_COMPILE_H
#define CLIENT_LIB_COMPILE_H

#include "shaderd.h"

/* How long a daemon may keep a caller waiting who could compile by itself, beyond the time that the
 * work should take. */
#define DEFAULT_PATIENCE_MS 500u

/* As shaderd_compile_batch(). A patience of 0 never waits for the daemon, and so gives SHADERD_BUSY
 * for what only the daemon may answer. */
void compile_batch_within(shaderd_client *client, const shaderd_request *requests, size_t count,
                          shaderd_result *results, uint32_t patience_ms);

#endif
