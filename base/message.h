/* Messages for people: in logs, in errors and on the wire. */
#ifndef BASE_MESSAGE_H
#define BASE_MESSAGE_H

#include <stdarg.h>
#include <stddef.h>

#include "base/printf_like.h"
#include "shaderd/status.h"

#define MESSAGE_MAX_BYTES 1024

/* The fixed phrase for a status. */
const char *status_phrase(shaderd_status status);

/* The bytes of the printable character at `start`, or 0 if there is none. */
size_t message_printable_length(const char *start);

/* Makes `text` one line of printable UTF-8, and returns it: other bytes become '?'. */
char *message_clean(char *text);

/* Formats such a line, whatever the arguments hold. */
void message_format(char out[MESSAGE_MAX_BYTES], const char *format, ...) PRINTF_ARGUMENTS(2, 3);
void message_vformat(char out[MESSAGE_MAX_BYTES], const char *format, va_list arguments)
    PRINTF_ARGUMENTS(2, 0);

#endif
