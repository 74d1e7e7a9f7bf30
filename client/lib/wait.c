#include "client/lib/wait.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "client/lib/dial.h"
#include "client/lib/exchange.h"

#define BLIND_POLL_NS (5 * NS_PER_MS) /* For a thread that nothing could wake. */

static struct interest client_interest(const shaderd_client *client)
{
    const struct link *link = &client->link;
    struct interest interest = {
        .socket = link->socket, .serial = link->serial, .wake_ns = client->calls.next_deadline_ns};
    if (link->socket >= 0)
        interest.events = POLLIN | (frame_writer_is_empty(&link->writer) ? 0 : POLLOUT);
    else if (calls_need_daemon(&client->calls))
        interest.wake_ns = earlier(interest.wake_ns, link->retry_ns);
    return interest;
}

static uint64_t advance(shaderd_client *client)
{
    uint64_t now_ns = monotonic_ns();
    exchange_expire(client, now_ns);
    dial_step(client, now_ns);
    exchange_send(client, now_ns);
    return now_ns;
}

void client_advance(shaderd_client *client)
{
    advance(client);
}

void client_catch_up(shaderd_client *client)
{
    if (!client->polling)
        exchange_receive(client);
}

static bool poll_is_outdated(const shaderd_client *client)
{
    struct interest now = client_interest(client);
    const struct interest *polled = &client->polled;
    return client->calls.has_progress || now.socket != polled->socket ||
           now.serial != polled->serial || (now.events & ~polled->events) ||
           now.wake_ns < polled->wake_ns;
}

static void announce(shaderd_client *client)
{
    if (client->polling && client->wake >= 0 && poll_is_outdated(client))
        eventfd_write(client->wake, 1);
    if (client->calls.has_progress)
        pthread_cond_broadcast(&client->progress);
    client->calls.has_progress = false;
    if (client->watch.epoll >= 0)
        watch_update(&client->watch, client_interest(client), calls_are_ready(&client->calls));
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
        exchange_receive(client);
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
        client->calls.has_progress = true; /* So that a sleeper takes over. */
}

static bool is_zero(const void *count)
{
    return *(const size_t *)count == 0;
}

void client_wait_for_calls(shaderd_client *client, const size_t *unfinished, uint64_t deadline_ns)
{
    client_wait(client, is_zero, unfinished, deadline_ns);
}
