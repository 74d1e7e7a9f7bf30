/* Allocation that succeeds or ends the program. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/cli/cli.h"

void *checked(void *allocation)
{
    if (allocation)
        return allocation;
    fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
    exit(EXIT_FAILED);
}

char *format_string(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

FILE *open_text(struct contents *text)
{
    return checked(open_memstream(&text->bytes, &text->size_bytes));
}

void close_text(FILE *stream)
{
    bool failed = ferror(stream);
    if (fclose(stream) != 0 || failed)
        checked(NULL);
}

void *grow(void *items, size_t count, size_t item_size)
{
    bool full = (count & (count - 1)) == 0; /* The capacity is the next power of two. */
    return full ? checked(reallocarray(items, count ? 2 * count : 1, item_size)) : items;
}
