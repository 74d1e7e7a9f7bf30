/* For programs: what they print must arrive, or they fail. */
#ifndef BASE_STANDARD_OUTPUT_H
#define BASE_STANDARD_OUTPUT_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline void check_standard_output(void)
{
    errno = 0;
    if (fflush(stdout) == 0 && !ferror(stdout))
        return;
    fprintf(stderr, "%s: standard output: %s\n", program_invocation_short_name,
            errno ? strerror(errno) : "write error");
    _Exit(EXIT_FAILURE);
}

/* Call it first in main(), since argp prints --help and exits by itself. */
static inline void check_standard_output_at_exit(void)
{
    /* Room for any help, so that the write that fails is the last, whose errno is known. */
    static char buffer[16 << 10];
    if (!isatty(STDOUT_FILENO))
        setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    atexit(check_standard_output);
}

#endif
