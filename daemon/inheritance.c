#include "daemon/inheritance.h"

#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "daemon/process.h"
#include "proto/paths.h"

#define IOPRIO_WHO_PROCESS 1
#define DEFAULT_TIMER_SLACK_NS 50000

static const int limits[] = {RLIMIT_FSIZE, RLIMIT_CPU, RLIMIT_AS, RLIMIT_DATA};
enum { LIMIT_COUNT = sizeof limits / sizeof *limits, NICENESS = LIMIT_COUNT, POLICY, KINDS };

/* How tightly a process is held in each way that it cannot undo; 0 is not at all. */
struct restraints {
    uint64_t of[KINDS];
};

/* The starter's, and all zero if this process could shed them. Comparing with the starter, and not
 * with one of its threads, means that each new daemon is a step up and the steps end. */
static struct restraints inherited;

static bool read_restraints(pid_t pid, struct restraints *out)
{
    for (int i = 0; i < LIMIT_COUNT; i++) {
        struct rlimit limit;
        if (prlimit(pid, limits[i], NULL, &limit) != 0)
            return false;
        out->of[i] = RLIM_INFINITY - limit.rlim_max;
    }
    int niceness = getpriority(PRIO_PROCESS, (id_t)pid);
    out->of[NICENESS] = niceness > 0 ? (uint64_t)niceness : 0;
    out->of[POLICY] = sched_getscheduler(pid) == SCHED_IDLE;
    return true;
}

static void lift_limits(void)
{
    for (int i = 0; i < LIMIT_COUNT; i++) {
        struct rlimit limit;
        if (setrlimit(limits[i], &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}) != 0 &&
            getrlimit(limits[i], &limit) == 0)
            setrlimit(limits[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
    }
}

static void restore_scheduling(void)
{
    cpu_set_t processors[8];
    memset(processors, 0xff, sizeof processors);
    sched_setaffinity(0, sizeof processors, processors);
    sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    setpriority(PRIO_PROCESS, 0, 0);
    syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, 0);
    prctl(PR_SET_TIMERSLACK, DEFAULT_TIMER_SLACK_NS);

    int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (score >= 0) {
        (void)!write(score, "0", 1);
        close(score);
    }
}

void inheritance_shed(void)
{
    if (!environment_value(AUTOSTART_VARIABLE))
        return;
    unsetenv(AUTOSTART_VARIABLE);
    umask(077);
    lift_limits();
    restore_scheduling();

    struct restraints own;
    if (!read_restraints(0, &own) || memcmp(&own, &inherited, sizeof own) == 0 ||
        !read_restraints(getppid(), &inherited))
        inherited = (struct restraints){0};
}

bool inheritance_is_better_from(int socket)
{
    static const struct restraints none;
    if (memcmp(&inherited, &none, sizeof none) == 0)
        return false;
    pid_t client = process_at(socket).pid;
    struct restraints theirs;
    if (client <= 0 || !read_restraints(client, &theirs))
        return false;
    for (int kind = 0; kind < KINDS; kind++)
        if (theirs.of[kind] > inherited.of[kind])
            return false;
    return memcmp(&theirs, &inherited, sizeof theirs) != 0;
}
