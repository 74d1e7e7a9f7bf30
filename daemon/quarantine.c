#include "daemon/quarantine.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "daemon/log.h"

#define MAGIC "shdcrsh1"
#define STRIKES_TO_REFUSE 2 /* One crash may have had another cause. */

_Static_assert(sizeof(struct strike) == 32, "stored as it is");

static const struct quarantine *catcher;
static struct sigaction earlier_actions[NSIG];
static _Thread_local const struct hash128 *volatile suspect;

/* Returns a descriptor, or -1 if the file is missing or is not one that a daemon wrote. */
static int open_strikes(const struct quarantine *quarantine, int flags)
{
    int file = open(quarantine->path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
    if (file < 0)
        return -1;
    char magic[sizeof MAGIC - 1];
    ssize_t got = pread(file, magic, sizeof magic, 0);
    if ((got == 0 && (flags & O_CREAT)) ||
        (got == sizeof magic && memcmp(magic, MAGIC, sizeof magic) == 0))
        return file;
    close(file);
    return -1;
}

void quarantine_init(struct quarantine *quarantine, const char *cache_dir, uint64_t key_seed)
{
    strcat(strcpy(quarantine->path, cache_dir), "/crashes");
    quarantine->compiler = key_seed;
    quarantine->strike_count = 0;
    int file = open_strikes(quarantine, O_RDONLY);
    if (file < 0)
        return;

    size_t count = 0;
    for (struct strike strike; read(file, &strike, sizeof strike) == sizeof strike;)
        if (strike.compiler == key_seed)
            quarantine->strikes[count++ % QUARANTINE_MAX_STRIKES] = strike;
    close(file);
    quarantine->strike_count = count < QUARANTINE_MAX_STRIKES ? count : QUARANTINE_MAX_STRIKES;
    if (count > 0)
        log_line(LOG_WARNING, "%s records %zu crashes of this compiler", quarantine->path, count);
}

bool quarantine_holds(const struct quarantine *quarantine, struct hash128 module)
{
    size_t count = 0;
    for (size_t i = 0; i < quarantine->strike_count; i++)
        count += hash128_equal(quarantine->strikes[i].module, module);
    return count >= STRIKES_TO_REFUSE;
}

int quarantine_clear(struct quarantine *quarantine)
{
    quarantine->strike_count = 0;
    int file = open_strikes(quarantine, O_RDONLY);
    if (file < 0)
        return 0;
    close(file);
    return unlink(quarantine->path) == 0 ? 0 : errno;
}

static void on_crash(int number, siginfo_t *info, void *context)
{
    (void)context;
    int file = suspect ? open_strikes(catcher, O_RDWR | O_CREAT | O_APPEND) : -1;
    if (file >= 0) {
        struct strike strike = {.compiler = catcher->compiler, .module = *suspect};
        memcpy(strike.magic, MAGIC, sizeof strike.magic);
        (void)!write(file, &strike, sizeof strike);
        close(file);
    }

    /* A fault happens again on return, now to its usual effect; a sent signal must be sent again.
     */
    sigaction(number, &earlier_actions[number], NULL);
    if (info->si_code <= 0)
        raise(number);
}

void quarantine_catch_crashes(const struct quarantine *quarantine)
{
    static const int crashes[] = {SIGSEGV, SIGABRT, SIGILL, SIGFPE, SIGTRAP};
    catcher = quarantine;
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++)
        sigaction(crashes[i], &action, &earlier_actions[crashes[i]]);
}

void quarantine_suspect(const struct hash128 *module)
{
    suspect = module;
}
