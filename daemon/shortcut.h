/* Compiles a lone small request on the loop's own thread. Waking a worker, and being woken by it,
 * would take several times as long as the compile. A timer ends a compile that turns out slow,
 * and a worker then starts it again. */
#ifndef DAEMON_SHORTCUT_H
#define DAEMON_SHORTCUT_H

#include <time.h>

#include "daemon/worker.h"

struct shortcut {
    struct worker worker;
    timer_t timer;
    bool has_timer; /* Without one, nothing takes the shortcut. */
    atomic_bool overtime;
};

/* All of these are for the loop's thread. */

void shortcut_init(struct shortcut *shortcut, struct server *server);
void shortcut_finish(struct shortcut *shortcut);

/* Whether the request is small, and nothing that workers could do side by side comes with it. */
bool shortcut_suits(const struct waiter *waiter);

/* Gives the flight its outcome, or returns false and leaves it as it was. */
bool shortcut_run(struct shortcut *shortcut, struct flight *flight);

#endif
