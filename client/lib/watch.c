#include "client/lib/watch.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/error.h"

void watch_init(struct watch *watch)
{
    *watch = (struct watch){
        .epoll = -1, .ready = -1, .timer = -1, .interest = {.socket = -1, .wake_ns = NEVER}};
}

void watch_finish(struct watch *watch)
{
    const int descriptors[] = {watch->epoll, watch->ready, watch->timer};
    for (size_t i = 0; i < sizeof descriptors / sizeof *descriptors; i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    watch_init(watch);
}

static bool control(const struct watch *watch, int operation, int descriptor, short events)
{
    struct epoll_event event = {.events = EPOLLIN | (events & POLLOUT ? EPOLLOUT : 0)};
    return epoll_ctl(watch->epoll, operation, descriptor, &event) == 0;
}

/* Closing would not be enough while a child that has yet to exec shares the socket. */
void watch_forget_socket(struct watch *watch)
{
    if (watch->interest.socket >= 0)
        control(watch, EPOLL_CTL_DEL, watch->interest.socket, 0);
    watch->interest.socket = -1;
}

void watch_update(struct watch *watch, struct interest now, bool is_ready)
{
    if (now.socket >= 0 && watch->interest.socket < 0)
        control(watch, EPOLL_CTL_ADD, now.socket, now.events);
    else if (now.socket >= 0 && now.events != watch->interest.events)
        control(watch, EPOLL_CTL_MOD, now.socket, now.events);
    if (now.wake_ns != watch->interest.wake_ns) {
        /* A time of 0 disarms the timer, so "at once" is 1. */
        struct itimerspec timer = {
            .it_value = timespec_from_ns(now.wake_ns == NEVER ? 0 : now.wake_ns | 1)};
        timerfd_settime(watch->timer, TFD_TIMER_ABSTIME, &timer, NULL);
    }
    watch->interest = now;

    if (is_ready && !watch->is_ready)
        eventfd_write(watch->ready, 1);
    else if (!is_ready && watch->is_ready)
        eventfd_read(watch->ready, &(eventfd_t){0});
    watch->is_ready = is_ready;
}

shaderd_status watch_open(struct watch *watch)
{
    if ((watch->epoll = above_standard_streams(epoll_create1(EPOLL_CLOEXEC))) >= 0 &&
        (watch->ready = above_standard_streams(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK))) >= 0 &&
        (watch->timer = above_standard_streams(
             timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK))) >= 0 &&
        control(watch, EPOLL_CTL_ADD, watch->ready, POLLIN) &&
        control(watch, EPOLL_CTL_ADD, watch->timer, POLLIN))
        return SHADERD_OK;
    error_set(SHADERD_IO_ERROR, "cannot make a descriptor to poll: %s", strerror(errno));
    watch_finish(watch);
    return SHADERD_IO_ERROR;
}
