#include "client/lib/result.h"

#include <stdlib.h>
#include <string.h>

#include "base/message.h"

static _Thread_local char last_error[MESSAGE_MAX_BYTES];

const char *shaderd_status_message(shaderd_status status)
{
    return status_phrase(status);
}

const char *shaderd_last_error(void)
{
    return last_error;
}

shaderd_status error_set(shaderd_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    message_vformat(last_error, format, arguments);
    va_end(arguments);
    return status;
}

shaderd_status error_set_phrase(shaderd_status status)
{
    return error_set(status, "%s", status_phrase(status));
}

shaderd_result result_failure(shaderd_status status, const char *message)
{
    char *copy = message && *message ? strdup(message) : NULL;
    return (shaderd_result){.status = status,
                            .message = copy ? copy : status_phrase(status),
                            .owner = copy,
                            .release = free};
}

void shaderd_result_release(shaderd_result *result)
{
    if (!result)
        return;
    if (result->release)
        result->release(result->owner);
    *result = (shaderd_result){.status = result->status,
                               .origin = result->origin,
                               .message = "",
                               .user_data = result->user_data};
}
