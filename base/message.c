#include "base/message.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

const char *status_phrase(shaderd_status status)
{
    switch (status) {
#define STATUS_CASE(name, number, message)                                                         \
    case SHADERD_##name:                                                                           \
        return message;
        SHADERD_STATUS_LIST(STATUS_CASE)
    }
    return "unknown status";
}

/* Characters that show nothing, but reorder, break or hide the text around them. The joiners, which
 * some scripts need, are not among them. */
static bool is_invisible_control(uint32_t code)
{
    static const uint32_t ranges[][2] = {
        {0x061c, 0x061c}, {0x200b, 0x200b}, {0x200e, 0x200f}, {0x2028, 0x202e},
        {0x2060, 0x206f}, {0xfeff, 0xfeff}, {0xfff9, 0xfffb}, {0xe0000, 0xe007f},
    };
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++) {
        if (code >= ranges[i][0] && code <= ranges[i][1])
            return true;
    }
    return false;
}

size_t message_printable_length(const char *start)
{
    const unsigned char *text = (const unsigned char *)start;
    if (text[0] < 0x80)
        return text[0] >= ' ' && text[0] != 0x7f;
    if (text[0] < 0xc0 || text[0] >= 0xf8)
        return 0;
    size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    uint32_t code = text[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    bool is_character = code >= least[length] && code <= 0x10ffff && code >> 11 != 0xd800 >> 11;
    return is_character && !is_invisible_control(code) ? length : 0;
}

char *message_clean(char *text)
{
    for (char *next = text; *next;) {
        size_t length = message_printable_length(next);
        if (length == 0)
            *next++ = '?';
        next += length;
    }
    return text;
}

void message_vformat(char out[MESSAGE_MAX_BYTES], const char *format, va_list arguments)
{
    vsnprintf(out, MESSAGE_MAX_BYTES, format, arguments);
    message_clean(out);
}

void message_format(char out[MESSAGE_MAX_BYTES], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    message_vformat(out, format, arguments);
    va_end(arguments);
}
