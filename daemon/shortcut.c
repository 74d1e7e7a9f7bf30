#include "daemon/shortcut.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "daemon/connection.h"
#include "daemon/server.h"

#define MAX_MODULE_BYTES (64u << 10)
/* Past the kernel's next tick, so that setting the timer seldom reprograms the hardware's. */
#define TIME_LIMIT_NS (5 * NS_PER_MS)

static void on_overtime(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    if (info->si_code == SI_TIMER)
        *(atomic_bool *)info->si_value.sival_ptr = true;
}

void shortcut_init(struct shortcut *shortcut, struct server *server)
{
    worker_init(&shortcut->worker, server);
    struct sigaction action = {.sa_sigaction = on_overtime, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL,
                             .sigev_signo = SIGRTMIN,
                             .sigev_value.sival_ptr = &shortcut->overtime};
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGRTMIN);
    shortcut->has_timer = sigaction(SIGRTMIN, &action, NULL) == 0 &&
                          pthread_sigmask(SIG_UNBLOCK, &wanted, NULL) == 0 &&
                          timer_create(CLOCK_MONOTONIC, &event, &shortcut->timer) == 0;
}

void shortcut_finish(struct shortcut *shortcut)
{
    if (shortcut->has_timer)
        timer_delete(shortcut->timer);
    worker_finish(&shortcut->worker);
}

static bool is_small_module(const struct source *source)
{
    return source->size_bytes >= sizeof SpvMagicNumber && source->size_bytes <= MAX_MODULE_BYTES &&
           memcmp(source->bytes, &SpvMagicNumber, sizeof SpvMagicNumber) == 0;
}

/* With many clients at once the loop would become the one worker of them all. */
static bool is_crowded(const struct server *server)
{
    const struct connection *next = TAILQ_FIRST(&server->due);
    return next && TAILQ_NEXT(next, in_due);
}

bool shortcut_suits(const struct waiter *waiter)
{
    const struct connection *connection = waiter->connection;
    const struct flight *flight = waiter->flight;
    return connection->server->shortcut.has_timer && is_small_module(flight->source) &&
           TAILQ_FIRST(&flight->waiters) == waiter && connection->waiter_count == 1 &&
           !connection_has_more(connection) && !is_crowded(connection->server);
}

static void set_timer(struct shortcut *shortcut, uint64_t ns)
{
    timer_settime(shortcut->timer, 0, &(struct itimerspec){.it_value = timespec_from_ns(ns)}, NULL);
}

bool shortcut_run(struct shortcut *shortcut, struct flight *flight)
{
    shortcut->overtime = false;
    set_timer(shortcut, TIME_LIMIT_NS);
    worker_compile(&shortcut->worker, flight, &shortcut->overtime);
    set_timer(shortcut, 0);
    if (flight->status != SHADERD_CANCELLED)
        return true;
    free(flight->outcome);
    flight->outcome = NULL;
    return false;
}
