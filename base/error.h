/* The text behind shaderd_last_error(). */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/printf_like.h"
#include "shaderd/status.h"

/* Both set the thread's last error, and return the status. */
shaderd_status error_set(shaderd_status status, const char *format, ...) PRINTF_ARGUMENTS(2, 3);
shaderd_status error_set_phrase(shaderd_status status);

#endif
