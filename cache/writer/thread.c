/* The store's own thread, which takes all waiting for the disk off the requests' path. */
#include "cache/writer/state.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"

/* How long new records gather while they keep coming. The first after a pause goes at once. */
#define GATHER_MS 1
#define IDLE_MS 1000
#define RESCAN_POLL_MS 50
/* While the disk refuses, this much stays in memory, to be served from there and written later. */
#define UNWRITTEN_MAX_BYTES (UINT64_C(4) << 20)

/* Writes one batch of new records, or evicts towards that. Returns how many bytes no longer wait,
 * and sets *stuck if calling again would not help. */
static uint64_t drain_step(struct cache_store *store, bool *stuck)
{
    struct batch batch;
    *stuck = !staging_peek(store, &batch);
    if (*stuck)
        return 0;

    bool fits = evict_has_room(store, batch_charge(&batch));
    if (!fits && evict_step(store)) {
        if (store->eviction.copied_bytes > 2 * store->segment_bytes)
            staging_mark_congested(store);
        return 0;
    }
    evict_note_arrivals(store, &batch);
    if (!fits || !batch_append(store, &batch, QUEUE_PROBATION)) {
        *stuck = fits && store->staging.waiting_bytes <= UNWRITTEN_MAX_BYTES;
        if (*stuck)
            return 0;
        evict_drop(store, &batch);
    }
    store->eviction.copied_bytes = 0;
    staging_advance(store, &batch);
    return batch.size_bytes;
}

/* Takes the lock for a step at a time, and stops at what waited when it began, so that a flood
 * holds up nobody else. */
bool thread_drain(struct cache_store *store)
{
    uint64_t wanted = store->staging.waiting_bytes;
    uint64_t drained = 0;
    for (bool stuck = false; !stuck && drained < wanted;) {
        pthread_mutex_lock(&store->files.lock);
        drained += drain_step(store, &stuck);
        pthread_mutex_unlock(&store->files.lock);
    }
    return drained;
}

static void rescan_if_due(struct cache_store *store)
{
    if (store->files.rescan_ns > monotonic_ns())
        return;
    pthread_mutex_lock(&store->files.lock);
    recover_folder(store);
    pthread_mutex_unlock(&store->files.lock);
}

/* Keeps a segment's worth of room ahead of need. Returns whether there is more to do. */
static bool evict_ahead(struct cache_store *store)
{
    pthread_mutex_lock(&store->files.lock);
    bool wanted = store->eviction.victim || !evict_has_room(store, store->segment_bytes);
    bool busy = wanted && evict_step(store);
    if (!busy)
        store->eviction.copied_bytes = 0;
    pthread_mutex_unlock(&store->files.lock);
    return busy;
}

/* Returns whether the time ran out. */
static bool wait_for_news(struct cache_store *store, int timeout_ms)
{
    struct pollfd sources[] = {{.fd = store->wakeup, .events = POLLIN},
                               {.fd = store->files.folder.watcher, .events = POLLIN}};
    int ready = poll(sources, 2, timeout_ms);
    eventfd_t count;
    if (sources[0].revents)
        eventfd_read(store->wakeup, &count);
    if (sources[1].revents) {
        pthread_mutex_lock(&store->files.lock);
        recover_from_changes(store);
        pthread_mutex_unlock(&store->files.lock);
    }
    return ready == 0;
}

static void save_contents(struct cache_store *store)
{
    pthread_mutex_lock(&store->files.lock);
    while (store->eviction.victim)
        evict_step(store);
    for (unsigned number = 0; number < FILE_SEGMENTS; number++) {
        if (store->files.segments[number].id.salt)
            contents_save(store, &store->files.segments[number]);
    }
    pthread_mutex_unlock(&store->files.lock);
}

static int sleep_ms(const struct cache_store *store, bool holds_memory)
{
    if (store->files.rescan_ns != NEVER)
        return RESCAN_POLL_MS;
    return holds_memory || store->staging.waiting_bytes ? IDLE_MS : -1;
}

static void *run(void *context)
{
    struct cache_store *store = context;
    bool holds_memory = false;
    while (!store->stopping) {
        bool wrote = thread_drain(store);
        rescan_if_due(store);
        bool evicting = evict_ahead(store);
        holds_memory |= wrote;
        if (wrote || evicting) {
            /* The news of our own write must not cut the pause short. */
            wait_for_news(store, 0);
            if (!evicting && store->staging.waiting_bytes < STAGING_BUFFER_BYTES)
                wait_for_news(store, GATHER_MS);
            continue;
        }

        /* Whatever is put after this is announced. What came just before is drained here. */
        store->sleeping = true;
        if (thread_drain(store)) {
            holds_memory = true;
        } else if (wait_for_news(store, sleep_ms(store, holds_memory))) {
            pthread_mutex_lock(&store->files.lock);
            staging_trim(store);
            pthread_mutex_unlock(&store->files.lock);
            holds_memory = remains_tend(store);
        } else {
            holds_memory |= !store->sleeping;
        }
        store->sleeping = false;
    }
    thread_drain(store);
    save_contents(store);
    return NULL;
}

int thread_start(struct cache_store *store)
{
    store->wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (store->wakeup < 0)
        return errno;

    /* With SIGXFSZ among the blocked, a limit on file sizes is an error like a full disk. */
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(&store->thread, NULL, run, store);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        close(store->wakeup);
    return error;
}

void thread_wake(struct cache_store *store)
{
    if (store->sleeping && atomic_exchange(&store->sleeping, false))
        eventfd_write(store->wakeup, 1);
}

void thread_stop(struct cache_store *store)
{
    store->stopping = true;
    eventfd_write(store->wakeup, 1);
    pthread_join(store->thread, NULL);
    close(store->wakeup);
}
