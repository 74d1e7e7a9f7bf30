/* Standard error: complaints, and the progress bar that they must not run into. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/message.h"
#include "client/cli/cli.h"

enum { BAR_WIDTH = 30, REDRAW_MS = 100 };

static bool bar_is_drawn;

__attribute__((format(printf, 1, 0))) static void report_list(const char *format, va_list arguments)
{
    char *line;
    message_clean(checked(vasprintf(&line, format, arguments) < 0 ? NULL : line));
    progress_erase();
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, line);
    free(line);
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
