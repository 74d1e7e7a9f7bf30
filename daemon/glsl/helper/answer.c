#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "daemon/glsl/channel.h"
#include "daemon/glsl/helper/helper.h"

void *checked(void *allocation)
{
    if (!allocation)
        _exit(HELPER_EXIT_OUT_OF_MEMORY);
    return allocation;
}

__attribute__((format(printf, 1, 0))) static char *text_vformat(const char *format,
                                                                va_list arguments)
{
    char *text;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

struct answer refusal(shaderd_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return (struct answer){status, text, strlen(text)};
}

struct answer answer_make(const void *output, size_t output_bytes,
                          const Shaderd__SourceReport *report)
{
    struct answer answer = {SHADERD_OK, NULL, 0};
    answer.bytes = checked(source_result_make(output, output_bytes, report, &answer.size_bytes));
    return answer;
}
