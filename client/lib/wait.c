/* Waiting for calls without a thread of our own. The first thread to wait polls the socket and
 * serves everyone; the others sleep until it has news, or leaves and one of them takes over. */
#include <poll.h>
#include <sys/eventfd.h>

#include "client/lib/client.h"

#define BLIND_POLL_NS (5 * NS_PER_MS) /* For a thread that nothing could wake. */

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

struct interest client_interest(const shaderd_client *client)
{
    const struct link *link = &client->link;
    struct interest interest = {
        .socket = link->socket, .serial = link->serial, .wake_ns = client->calls.next_deadline_ns};
    if (link->socket >= 0)
        interest.events = POLLIN | (frame_writer_is_empty(&link->writer) ? 0 : POLLOUT);
    else if (client->calls.unfinished_count > 0)
        interest.wake_ns = earlier(interest.wake_ns, link->retry_ns);
    return interest;
}

static uint64_t advance(shaderd_client *client)
{
    uint64_t now_ns = monotonic_ns();
    calls_expire(client, now_ns);
    client_link_connect(client, now_ns);
    client_link_send(client, now_ns);
    return now_ns;
}

void client_advance(shaderd_client *client)
{
    advance(client);
}

static bool poll_is_outdated(const shaderd_client *client)
{
    struct interest now = client_interest(client);
    const struct interest *polled = &client->polled;
    return client->has_progress || now.socket != polled->socket || now.serial != polled->serial ||
           (now.events & ~polled->events) || now.wake_ns < polled->wake_ns;
}

static void announce(shaderd_client *client)
{
    if (client->polling && client->wake >= 0 && poll_is_outdated(client))
        eventfd_write(client->wake, 1);
    if (client->has_progress)
        pthread_cond_broadcast(&client->progress);
    client->has_progress = false;
    watch_update(client);
}

/* A thread that was cancelled in here would keep the lock, and leave calls that point into its
 * stack. */
static _Thread_local int callers_cancel_state;

void client_lock(shaderd_client *client)
{
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &callers_cancel_state);
    pthread_mutex_lock(&client->lock);
}

void client_unlock(shaderd_client *client)
{
    announce(client);
    pthread_mutex_unlock(&client->lock);
    pthread_setcancelstate(callers_cancel_state, NULL);
}

/* Another thread may close the socket meanwhile. Polling what then has its number is harmless,
 * because only the link's current socket is ever read. */
static void poll_link(shaderd_client *client, uint64_t now_ns, uint64_t deadline_ns)
{
    client->polled = client_interest(client);
    client->polled.wake_ns = earlier(client->polled.wake_ns, deadline_ns);
    if (client->wake < 0)
        client->polled.wake_ns = earlier(client->polled.wake_ns, now_ns + BLIND_POLL_NS);
    struct pollfd watched[] = {{.fd = client->polled.socket, .events = client->polled.events},
                               {.fd = client->wake, .events = POLLIN}};
    struct timespec timeout =
        timespec_from_ns(client->polled.wake_ns - earlier(now_ns, client->polled.wake_ns));

    client->polling = true;
    pthread_mutex_unlock(&client->lock);
    ppoll(watched, 2, &timeout, NULL);
    pthread_mutex_lock(&client->lock);
    client->polling = false;

    if (watched[1].revents)
        eventfd_read(client->wake, &(eventfd_t){0});
    if (watched[0].revents & ~POLLOUT)
        client_link_receive(client);
}

void client_wait(shaderd_client *client, bool (*is_done)(const void *), const void *subject,
                 uint64_t deadline_ns)
{

    for (;;) {
        uint64_t now_ns = advance(client);
        if (is_done(subject) || now_ns >= deadline_ns)
            break;
        announce(client);
        if (client->polling) {
            struct timespec until =
                timespec_from_ns(earlier(deadline_ns, client->calls.next_deadline_ns));
            pthread_cond_timedwait(&client->progress, &client->lock, &until);
        } else {
            poll_link(client, now_ns, deadline_ns);
        }
    }
    if (!client->polling)
        client->has_progress = true; /* So that a sleeper takes over. */
}

static bool is_zero(const void *count)
{
    return *(const size_t *)count == 0;
}

void client_wait_for_calls(shaderd_client *client, const size_t *unfinished, uint64_t deadline_ns)
{
    client_wait(client, is_zero, unfinished, deadline_ns);
}
