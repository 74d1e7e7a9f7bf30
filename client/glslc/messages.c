#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/glslc/command.h"

/* In one write, so that the lines of a parallel build do not mix. */
__attribute__((format(printf, 1, 0))) static void print_error_list(const char *format,
                                                                   va_list arguments)
{
    char *text;
    text = checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
    fprintf(stderr, "glslc: error: %s\n", text);
    free(text);
}

void print_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_error_list(format, arguments);
    va_end(arguments);
}

void exit_with_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_error_list(format, arguments);
    va_end(arguments);
    exit(EXIT_FAILED);
}

void print_unreadable(const char *path, int error)
{
    print_error("cannot open input file: '%s': %s", path,
                error == EFBIG ? "it is larger than the limit of 32 MiB" : file_error_text(error));
}

void print_totals(unsigned warning_count, unsigned error_count)
{
    const char *warnings = warning_count > 1 ? "warnings" : "warning";
    const char *errors = error_count > 1 ? "errors" : "error";
    if (warning_count && error_count)
        fprintf(stderr, "%u %s and %u %s generated.\n", warning_count, warnings, error_count,
                errors);
    else if (warning_count || error_count)
        fprintf(stderr, "%u %s generated.\n", warning_count + error_count,
                warning_count ? warnings : errors);
}
