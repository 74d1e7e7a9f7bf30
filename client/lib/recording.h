/* `shaderctl run --record`: every client in the programs that it starts notes each request that
 * succeeds in one folder. Files are named by their contents, so any number of threads and processes
 * can add to it with no lock, and what they added survives their crash.
 *
 *     SOURCE.source    SOURCE-OPTIONS.options    complete (until a client fails to write) */
#ifndef CLIENT_LIB_RECORDING_H
#define CLIENT_LIB_RECORDING_H

#include "cache/entry.h"
#include "shaderd/request.h"

#define RECORDING_VARIABLE "SHADERD_RECORDING"
#define RECORDING_SOURCE_ENDING ".source"
#define RECORDING_OPTIONS_ENDING ".options"
#define RECORDING_MARKER "complete"
#define RECORDING_HASH_DIGITS 32

/* Reads only the query's source and options. */
void recording_add(const char *folder, const struct cache_query *query);

/* For each place where a result arises. `folder` is NULL unless the client records. */
static inline void recording_note(const char *folder, const struct cache_query *query,
                                  const shaderd_result *result)
{
    if (folder && result->status == SHADERD_OK)
        recording_add(folder, query);
}

#endif
