/* Standard error: complaints, and the progress bar that they must not run into. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "client/cli/cli.h"

enum { BAR_WIDTH = 30, REDRAW_MS = 100 };

static bool bar_is_drawn;

/* The length of the well-formed, printable UTF-8 character at `text`, or 0. */
static size_t printable_length(const unsigned char *text)
{
    static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    if (text[0] < 0x80)
        return text[0] >= ' ' && text[0] != 0x7f;
    if (text[0] < 0xc0 || text[0] > 0xf4)
        return 0;
    size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    uint32_t code = text[0] & 0x7f >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

char *printable(const char *text)
{
    char *copy = checked(malloc(strlen(text) * strlen("\\xNN") + 1));
    char *end = copy;
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        size_t length = printable_length(next);
        if (length)
            end = mempcpy(end, next, length);
        else
            end += sprintf(end, "\\x%02x", *next);
        next += length ? length : 1;
    }
    *end = '\0';
    return copy;
}

__attribute__((format(printf, 1, 0))) static void report_list(const char *format, va_list arguments)
{
    char *raw;
    char *line = printable(checked(vasprintf(&raw, format, arguments) < 0 ? NULL : raw));
    progress_erase();
    fprintf(stderr, "shaderctl: %s\n", line);
    free(line);
    free(raw);
}

void report(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report_list(format, arguments);
    va_end(arguments);
}

void usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report_list(format, arguments);
    va_end(arguments);
    exit(EXIT_USAGE);
}

int report_counts(size_t compiled, size_t cached, size_t failed)
{
    fprintf(stderr, "%zu compiled, %zu cached, %zu failed\n", compiled, cached, failed);
    return failed ? EXIT_FAILED : EXIT_OK;
}

static bool terminal_can_redraw(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

void progress_show(size_t done, size_t total)
{
    static int64_t next_draw_ms;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t now_ms = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (now_ms < next_draw_ms)
        return;
    next_draw_ms = now_ms + REDRAW_MS;
    if (!terminal_can_redraw())
        return;

    char bar[BAR_WIDTH + 1] = {0};
    memset(bar, '-', BAR_WIDTH);
    memset(bar, '#', done * BAR_WIDTH / total);
    fprintf(stderr, "\r[%s] %zu/%zu", bar, done, total);
    bar_is_drawn = true;
}

void progress_erase(void)
{
    if (bar_is_drawn)
        fputs("\r\033[K", stderr);
    bar_is_drawn = false;
}
