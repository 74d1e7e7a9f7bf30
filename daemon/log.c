#include "daemon/log.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "proto/paths.h"

static _Atomic enum { TO_STDERR, TO_JOURNAL, TO_SYSLOG } destination;

void log_init(void)
{
    /* The variable is inherited, so it counts only if it describes our own standard error. */
    const char *journal = environment_value("JOURNAL_STREAM");
    struct stat stream;
    if (!journal || fstat(STDERR_FILENO, &stream) != 0)
        return;
    char ours[48];
    snprintf(ours, sizeof ours, "%ju:%ju", (uintmax_t)stream.st_dev, (uintmax_t)stream.st_ino);
    if (strcmp(journal, ours) == 0)
        destination = TO_JOURNAL;
}

void log_detach(void)
{
    openlog("shaderd", LOG_PID, LOG_USER);
    destination = TO_SYSLOG;
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0)
        return;
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        dup2(null, standard);
    close(null);
}

void log_line(int priority, const char *format, ...)
{
    char line[MESSAGE_MAX_BYTES];
    va_list arguments;
    va_start(arguments, format);
    message_vformat(line, format, arguments);
    va_end(arguments);

    if (destination == TO_SYSLOG)
        syslog(priority, "%s", line);
    else if (destination == TO_JOURNAL)
        fprintf(stderr, "<%d>%s\n", priority, line);
    else
        fprintf(stderr, "shaderd: %s\n", line);
}
