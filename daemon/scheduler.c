#include "daemon/scheduler.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>

#include "base/clock.h"
#include "daemon/server.h"
#include "daemon/worker.h"

#define TRIM_AFTER_NS (500 * NS_PER_MS)
#define STACK_BYTES (8u << 20)
#define SPARE_WORKERS 8

/* Waking the loop and then the client costs as much as a small compile. So a worker keeps results
 * back while it goes on with the same lane, until modules and results add up to this. */
#define REPORT_BATCH_BYTES (384u << 10)
#define OVERDUE_MS 5 /* In case a small module turns out slow, the loop also looks this often. */

/* Lanes are held by the loop, so workers must not run far ahead of it. */
#define MAX_FINISHED_BYTES (8u << 20)

/* The kernel lets a prefetch finish its time slice while the threads that carry an urgent request
 * wait for a processor. So for this long after one, prefetches leave a processor free, and offer
 * their own before they start. Lowering their priority works less well: it also slows them while
 * they hold a lock that the loop needs. */
#define POLITE_NS (500 * NS_PER_MS)

void lane_init(struct lane *lane, enum priority priority)
{
    *lane = (struct lane){.priority = priority};
    TAILQ_INIT(&lane->waiters);
}

static void update_rotation(struct scheduler *scheduler, struct lane *lane)
{
    bool in_turn = !lane->held && !TAILQ_EMPTY(&lane->waiters);
    if (in_turn && !lane->in_turn)
        TAILQ_INSERT_TAIL(&scheduler->rotation[lane->priority], lane, in_rotation);
    else if (!in_turn && lane->in_turn)
        TAILQ_REMOVE(&scheduler->rotation[lane->priority], lane, in_rotation);
    lane->in_turn = in_turn;
}

static void unqueue(struct scheduler *scheduler, struct waiter *waiter)
{
    TAILQ_REMOVE(&waiter->lane->waiters, waiter, in_lane);
    update_rotation(scheduler, waiter->lane);
    waiter->lane = NULL;
    scheduler->queued_count--;
}

static bool is_polite(const struct scheduler *scheduler)
{
    return monotonic_ns() < scheduler->polite_until_ns;
}

void scheduler_note_urgent(struct scheduler *scheduler)
{
    atomic_store_explicit(&scheduler->polite_until_ns, monotonic_ns() + POLITE_NS,
                          memory_order_relaxed);
}

static unsigned running_count(const struct scheduler *scheduler)
{
    return scheduler->running[URGENT] + scheduler->running[PREFETCH];
}

static bool has_running_flight(const struct scheduler *scheduler, const struct lane *lane)
{
    const struct flight *flight;
    LIST_FOREACH(flight, &scheduler->running_flights, in_running)
        if (flight->lane == (uintptr_t)lane)
            break;
    return flight;
}

/* A lane that is held up by the long compiles of others alone. */
static struct lane *starved_lane(struct scheduler *scheduler)
{
    const struct flight *newest = LIST_FIRST(&scheduler->running_flights);
    if (running_count(scheduler) >= scheduler->limit + SPARE_WORKERS ||
        (monotonic_ns() - newest->started_ns) / NS_PER_MS <
            scheduler->server->settings->long_compile_ms)
        return NULL;
    struct lane *lane = NULL;
    for (int priority = 0; !lane && priority < PRIORITY_COUNT; priority++)
        TAILQ_FOREACH(lane, &scheduler->rotation[priority], in_rotation)
            if (!has_running_flight(scheduler, lane))
                break;
    return lane;
}

static struct lane *next_lane(struct scheduler *scheduler)
{
    if (scheduler->finished_bytes > MAX_FINISHED_BYTES || scheduler->queued_count == 0)
        return NULL;
    unsigned limit = scheduler->limit, running = running_count(scheduler);
    struct lane *urgent = TAILQ_FIRST(&scheduler->rotation[URGENT]);
    if (urgent && scheduler->running[URGENT] < limit && running <= limit)
        return urgent;
    limit = is_polite(scheduler) ? scheduler->polite_limit : limit;
    return running < limit ? TAILQ_FIRST(&scheduler->rotation[PREFETCH]) : starved_lane(scheduler);
}

/* A started flight, and where it came from. The lane may be gone by now, so it is only compared. */
struct turn {
    struct flight *flight;
    uintptr_t lane;
    enum priority priority;
    bool gives_way;
};

static struct turn take_turn(struct scheduler *scheduler)
{
    for (struct lane *lane; (lane = next_lane(scheduler));) {
        struct flight *flight = TAILQ_FIRST(&lane->waiters)->flight;
        unqueue(scheduler, TAILQ_FIRST(&lane->waiters));
        if (flight->started)
            continue;
        flight->started = true;
        flight->started_ns = monotonic_ns();
        flight->lane = (uintptr_t)lane;
        LIST_INSERT_HEAD(&scheduler->running_flights, flight, in_running);
        scheduler->running[lane->priority]++;
        if (lane->in_turn) {
            TAILQ_REMOVE(&scheduler->rotation[lane->priority], lane, in_rotation);
            TAILQ_INSERT_TAIL(&scheduler->rotation[lane->priority], lane, in_rotation);
        }
        bool gives_way = lane->priority == PREFETCH && is_polite(scheduler);
        return (struct turn){flight, (uintptr_t)lane, lane->priority, gives_way};
    }
    return (struct turn){0};
}

/* Runs flights until none is runnable. Called, and returns, with the lock held. */
static void run_turns(struct scheduler *scheduler, struct worker *worker, struct turn turn)
{
    size_t unreported_bytes = 0;
    bool report = false;
    for (;;) {
        bool more = next_lane(scheduler) != NULL;
        pthread_mutex_unlock(&scheduler->lock);
        if (more)
            pthread_cond_signal(&scheduler->work_ready);
        if (report)
            uv_async_send(&scheduler->finished_signal);
        if (turn.gives_way) {
            cache_store_give_way(scheduler->server->store, scheduler->polite_until_ns);
            sched_yield();
        }
        if (turn.flight)
            worker_run(worker, turn.flight);
        pthread_mutex_lock(&scheduler->lock);
        if (!turn.flight)
            return;

        scheduler->running[turn.priority]--;
        LIST_REMOVE(turn.flight, in_running);
        STAILQ_INSERT_TAIL(&scheduler->finished, turn.flight, in_finished);
        size_t result_bytes = turn.flight->outcome ? turn.flight->outcome->size_bytes : 0;
        scheduler->finished_bytes += result_bytes;
        unreported_bytes =
            (report ? 0 : unreported_bytes) + worker_effort(turn.flight) + result_bytes;
        struct turn next = take_turn(scheduler);
        report = next.lane != turn.lane ||
                 unreported_bytes + worker_effort(next.flight) > REPORT_BATCH_BYTES;
        turn = next;
    }
}

static void *worker_main(void *argument)
{
    struct scheduler *scheduler = argument;
    pthread_setname_np(pthread_self(), "shaderd-worker");
    struct worker worker;
    worker_init(&worker, scheduler->server);

    bool trimmed = true;
    pthread_mutex_lock(&scheduler->lock);
    while (!scheduler->exiting) {
        struct turn turn = take_turn(scheduler);
        struct timespec trim_at = timespec_from_ns(monotonic_ns() + TRIM_AFTER_NS);
        if (turn.flight) {
            run_turns(scheduler, &worker, turn);
            trimmed = false;
        } else if (trimmed) {
            pthread_cond_wait(&scheduler->work_ready, &scheduler->lock);
        } else if (pthread_cond_timedwait(&scheduler->work_ready, &scheduler->lock, &trim_at) ==
                   ETIMEDOUT) {
            pthread_mutex_unlock(&scheduler->lock);
            worker_trim(&worker);
            trimmed = true;
            pthread_mutex_lock(&scheduler->lock);
        }
    }
    pthread_mutex_unlock(&scheduler->lock);
    worker_finish(&worker);
    return NULL;
}

static bool start_thread(struct scheduler *scheduler)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    bool started = pthread_create(&scheduler->threads[scheduler->thread_count], &attributes,
                                  worker_main, scheduler) == 0;
    pthread_attr_destroy(&attributes);
    scheduler->thread_count += started;
    return started;
}

static void deliver_finished(struct scheduler *scheduler)
{
    struct flight_queue finished = STAILQ_HEAD_INITIALIZER(finished);
    pthread_mutex_lock(&scheduler->lock);
    STAILQ_CONCAT(&finished, &scheduler->finished);
    scheduler->has_news |= scheduler->finished_bytes > MAX_FINISHED_BYTES;
    scheduler->finished_bytes = 0;
    if (running_count(scheduler) == 0 && !next_lane(scheduler))
        uv_timer_stop(&scheduler->overdue_timer);
    pthread_mutex_unlock(&scheduler->lock);

    for (struct flight *flight = STAILQ_FIRST(&finished), *next; flight; flight = next) {
        next = STAILQ_NEXT(flight, in_finished);
        flight_deliver(scheduler->server, flight);
    }
}

static void on_finished(uv_async_t *signal)
{
    deliver_finished(signal->data);
}

static void on_overdue(uv_timer_t *timer)
{
    struct scheduler *scheduler = timer->data;
    deliver_finished(scheduler);
    scheduler->has_news = true; /* The running compiles may have become long ones. */
}

bool scheduler_init(struct scheduler *scheduler, struct server *server, unsigned limit)
{
    *scheduler =
        (struct scheduler){.server = server, .limit = limit, .lock = PTHREAD_MUTEX_INITIALIZER};
    scheduler->polite_limit = limit - (limit > 1 && limit >= uv_available_parallelism());
    monotonic_cond_init(&scheduler->work_ready);
    for (int priority = 0; priority < PRIORITY_COUNT; priority++)
        TAILQ_INIT(&scheduler->rotation[priority]);
    STAILQ_INIT(&scheduler->finished);
    uv_timer_init(&server->loop, &scheduler->overdue_timer);
    scheduler->finished_signal.data = scheduler->overdue_timer.data = scheduler;
    scheduler->threads = calloc(limit + SPARE_WORKERS, sizeof *scheduler->threads);

    /* With one worker sure to exist, failing to start more only costs speed. */
    return scheduler->threads &&
           uv_async_init(&server->loop, &scheduler->finished_signal, on_finished) == 0 &&
           start_thread(scheduler);
}

void scheduler_finish(struct scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    scheduler->exiting = true;
    pthread_mutex_unlock(&scheduler->lock);
    pthread_cond_broadcast(&scheduler->work_ready);
    for (unsigned i = 0; i < scheduler->thread_count; i++)
        pthread_join(scheduler->threads[i], NULL);
    free(scheduler->threads);
}

void scheduler_enqueue(struct scheduler *scheduler, struct lane *lane, struct waiter *waiter)
{
    pthread_mutex_lock(&scheduler->lock);
    if (!waiter->flight->started) {
        waiter->lane = lane;
        TAILQ_INSERT_TAIL(&lane->waiters, waiter, in_lane);
        update_rotation(scheduler, lane);
        scheduler->queued_count++;
        scheduler->has_news = true;
    }
    pthread_mutex_unlock(&scheduler->lock);
}

void scheduler_dispatch(struct scheduler *scheduler)
{
    if (!scheduler->has_news)
        return;
    scheduler->has_news = false;

    pthread_mutex_lock(&scheduler->lock);
    bool runnable = next_lane(scheduler) != NULL;
    size_t running = running_count(scheduler), flights = running + scheduler->queued_count;
    pthread_mutex_unlock(&scheduler->lock);

    if (flights > 1 && !uv_is_active((uv_handle_t *)&scheduler->overdue_timer))
        uv_timer_start(&scheduler->overdue_timer, on_overdue, OVERDUE_MS, OVERDUE_MS);

    /* A worker that takes a flight wakes the next if there is more. */
    if (runnable)
        pthread_cond_signal(&scheduler->work_ready);
    size_t wanted = flights < scheduler->limit + 1 ? flights : scheduler->limit + 1;
    if (runnable && wanted <= running)
        wanted = running + 1;
    while (scheduler->thread_count < wanted)
        if (!start_thread(scheduler))
            break;
}

void scheduler_withdraw(struct scheduler *scheduler, struct waiter *waiter)
{
    pthread_mutex_lock(&scheduler->lock);
    if (waiter->lane)
        unqueue(scheduler, waiter);
    pthread_mutex_unlock(&scheduler->lock);
}

void scheduler_hold(struct scheduler *scheduler, struct lane *lane, bool held)
{
    if (lane->held == held) /* No other thread writes it. */
        return;
    pthread_mutex_lock(&scheduler->lock);
    lane->held = held;
    update_rotation(scheduler, lane);
    pthread_mutex_unlock(&scheduler->lock);
    scheduler->has_news = true;
}

bool scheduler_has_started(struct scheduler *scheduler, const struct flight *flight)
{
    pthread_mutex_lock(&scheduler->lock);
    bool started = flight->started;
    pthread_mutex_unlock(&scheduler->lock);
    return started;
}
