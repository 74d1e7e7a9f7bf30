/* The public words for what went wrong. */
#include "base/message.h"
#include "shaderd/request.h"

const char *shaderd_status_message(shaderd_status status)
{
    return status_phrase(status);
}

const char *shaderd_last_error(void)
{
    static _Thread_local char text[MESSAGE_MAX_BYTES];
    return text;
}
