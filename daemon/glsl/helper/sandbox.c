/* glslang is a large parser that was not written for hostile input, so the helper gives up all it
 * can before it reads any. Nothing here needs a privilege, a namespace or a system call that the
 * systemd units deny: glibc sets limits with prlimit64(), and libseccomp falls back to prctl(). */
#include "daemon/glsl/helper/sandbox.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "daemon/glsl/channel.h"

/* An inherited pipe would keep make or ninja waiting, and an inherited file would be within reach.
 */
static void close_inherited_descriptors(void)
{
    DIR *listing = opendir("/proc/self/fd");
    if (!listing) {
        for (long descriptor = sysconf(_SC_OPEN_MAX) - 1; descriptor > STDERR_FILENO; descriptor--)
            close((int)descriptor);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor > STDERR_FILENO && descriptor != dirfd(listing))
            close(descriptor);
    }
    closedir(listing);
}

static int lower_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return errno;
    limit.rlim_max = limit.rlim_cur = value < limit.rlim_cur ? value : limit.rlim_cur;
    return setrlimit(resource, &limit) == 0 ? 0 : errno;
}

/* C++ aborts when `new` fails, with errno as malloc() left it. */
static void on_abort(int number)
{
    (void)number;
    if (errno == ENOMEM)
        _exit(HELPER_EXIT_OUT_OF_MEMORY);
}

/* An idle helper sees the end of its channel by reading. A busy one must look. */
static void on_busy_second(int number)
{
    (void)number;
    int saved = errno;
    struct pollfd channel = {.fd = STDIN_FILENO};
    if (poll(&channel, 1, 0) > 0)
        _exit(0);
    errno = saved;
}

static int set_signals(void)
{
    /* systemd signals the whole service, and the daemon still has accepted work to finish then. */
    signal(SIGTERM, SIG_IGN);
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort, .sa_flags = SA_RESETHAND}, NULL);
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = on_busy_second, .sa_flags = SA_RESTART},
              NULL);
    struct itimerval every_second = {.it_interval.tv_sec = 1, .it_value.tv_sec = 1};
    return setitimer(ITIMER_PROF, &every_second, NULL) == 0 ? 0 : errno;
}

static int allow_calls(scmp_filter_ctx filter)
{
    static const int plain[] = {
        SCMP_SYS(read),          SCMP_SYS(write),        SCMP_SYS(writev),
        SCMP_SYS(poll),          SCMP_SYS(ppoll),        SCMP_SYS(brk),
        SCMP_SYS(munmap),        SCMP_SYS(mremap),       SCMP_SYS(madvise),
        SCMP_SYS(futex),         SCMP_SYS(getpid),       SCMP_SYS(gettid),
        SCMP_SYS(getrandom),     SCMP_SYS(rt_sigreturn), SCMP_SYS(rt_sigprocmask),
        SCMP_SYS(clock_gettime), SCMP_SYS(sigreturn),    SCMP_SYS(restart_syscall),
        SCMP_SYS(exit_group),
    };
    static const int without_execute[] = {SCMP_SYS(mmap), SCMP_SYS(mmap2), SCMP_SYS(mprotect)};

    /* abort() signals its own process. */
    int error = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(tgkill), 1,
                                 SCMP_A0(SCMP_CMP_EQ, (scmp_datum_t)getpid(), 0));
    for (size_t i = 0; !error && i < sizeof plain / sizeof *plain; i++)
        error = seccomp_rule_add(filter, SCMP_ACT_ALLOW, plain[i], 0);
    for (size_t i = 0; !error && i < sizeof without_execute / sizeof *without_execute; i++)
        error = seccomp_rule_add(filter, SCMP_ACT_ALLOW, without_execute[i], 1,
                                 SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0));
    return error;
}

/* Other calls fail and do not kill, since the C library tries some that it can do without. */
static int filter_system_calls(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    if (!filter)
        return ENOMEM;
    int error = allow_calls(filter);
    if (!error)
        error = seccomp_load(filter);
    seccomp_release(filter);
    return -error;
}

int sandbox_enter(void)
{
    close_inherited_descriptors();
    int error = chdir("/") == 0 ? 0 : errno;
    if (!error)
        error = lower_limit(RLIMIT_AS, (rlim_t)HELPER_MEMORY_MIB << 20);
    if (!error)
        error = lower_limit(RLIMIT_CORE, 0);
    if (!error)
        error = set_signals();
    return error ? error : filter_system_calls();
}
