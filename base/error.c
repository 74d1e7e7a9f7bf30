#include "base/error.h"

#include "base/message.h"
#include "shaderd/request.h"

shaderd_status error_set(shaderd_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    /* Both libraries export this call, so a program that links both has one buffer. */
    message_vformat((char *)shaderd_last_error(), format, arguments);
    va_end(arguments);
    return status;
}

shaderd_status error_set_phrase(shaderd_status status)
{
    return error_set(status, "%s", status_phrase(status));
}
