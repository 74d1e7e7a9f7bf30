/* Making results, and the thread's last error. */
#ifndef CLIENT_RESULT_H
#define CLIENT_RESULT_H

#include "cache/entry.h"
#include "shaderd.h"

/* What a result's `internal` pointers own. */
enum { RESULT_ALLOCATION, RESULT_MAPPING };

static inline shaderd_result result_from_view(const struct cache_view *view, void *user_data)
{
    return (shaderd_result){.origin = SHADERD_ORIGIN_MAPPED,
                            .data = view->data,
                            .size_bytes = view->size_bytes,
                            .message = "",
                            .user_data = user_data,
                            .internal[RESULT_MAPPING] = view->mapping};
}

/* Copies the message. NULL stands for the status's own phrase. */
shaderd_result result_failure(shaderd_status status, const char *message);

/* Both set the thread's last error, and return the status. */
shaderd_status error_set(shaderd_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
shaderd_status error_set_phrase(shaderd_status status);

#endif
