/* Runs many items at the price of one process, and loses only the item that crashes. */
#include "tests/harness/harness.h"

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* An item that waits instead of working is stopped after this many times its limit. */
enum { WAITING_FACTOR = 20 };

/* Shared with the child. */
struct progress {
    size_t next;
    size_t failures;
};

static _Noreturn void run_remaining(const struct isolated_work *work, struct progress *progress)
{
    for (; progress->next < work->count; progress->next++) {
        setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = work->limit_s}, NULL);
        alarm(work->limit_s * WAITING_FACTOR);
        progress->failures += !work->run(work->context, progress->next);
        fflush(stdout);
    }
    _exit(0);
}

static const char *cause_of_death(int status)
{
    if (!WIFSIGNALED(status))
        return "exited";
    int number = WTERMSIG(status);
    return number == SIGPROF || number == SIGALRM ? "timed out" : strsignal(number);
}

size_t isolate(const struct isolated_work *work)
{
    struct progress *progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED)
        err(1, "mmap");

    while (progress->next < work->count) {
        fflush(stdout);
        pid_t child = fork();
        if (child == 0)
            run_remaining(work, progress);
        int status;
        if (child < 0 || waitpid(child, &status, 0) < 0)
            err(1, "fork");
        if (progress->next < work->count) {
            work->report_death(work->context, progress->next++, cause_of_death(status));
            progress->failures++;
        }
    }
    size_t failures = progress->failures;
    munmap(progress, sizeof *progress);
    return failures;
}
