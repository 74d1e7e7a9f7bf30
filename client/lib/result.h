/* Making results. */
#ifndef CLIENT_LIB_RESULT_H
#define CLIENT_LIB_RESULT_H

#include "base/error.h"
#include "cache/query.h"
#include "shaderd.h"

/* Field by field: GCC builds a compound literal on the stack, and copying that stalls. */
static inline void result_take_view(shaderd_result *result, const struct cache_view *view,
                                    void *user_data)
{
    result->status = SHADERD_OK;
    result->origin = SHADERD_ORIGIN_MAPPED;
    result->data = view->data;
    result->size_bytes = view->size_bytes;
    result->message = "";
    result->user_data = user_data;
    result->owner = view->mapping;
    result->release = cache_mapping_release;
}

/* Copies the message. NULL stands for the status's own phrase. */
shaderd_result result_failure(shaderd_status status, const char *message);

#endif
