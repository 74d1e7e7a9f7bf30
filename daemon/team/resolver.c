#include "daemon/team/resolver.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct resolver {
    uv_async_t finished;
    resolver_callback *done;
    void *owner;
    atomic_uint references; /* The loop's and the thread's. */

    pthread_mutex_t lock; /* Guards the next three. */
    bool abandoned;
    int error;
    struct addrinfo *addresses;

    const char *port;
    char host[]; /* And then the port. */
};

static void release(struct resolver *resolver)
{
    if (--resolver->references > 0)
        return;
    uv_freeaddrinfo(resolver->addresses);
    free(resolver);
}

static void *look_up(void *argument)
{
    struct resolver *resolver = argument;
    struct addrinfo *addresses = NULL;
    int error = getaddrinfo(resolver->host, resolver->port,
                            &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    pthread_mutex_lock(&resolver->lock);
    resolver->error = error;
    resolver->addresses = addresses;
    if (!resolver->abandoned)
        uv_async_send(&resolver->finished);
    pthread_mutex_unlock(&resolver->lock);
    release(resolver);
    return NULL;
}

static void on_closed(uv_handle_t *handle)
{
    release(handle->data);
}

void resolver_abandon(struct resolver *resolver)
{
    pthread_mutex_lock(&resolver->lock);
    resolver->abandoned = true;
    pthread_mutex_unlock(&resolver->lock);
    uv_close((uv_handle_t *)&resolver->finished, on_closed);
}

static void on_finished(uv_async_t *handle)
{
    struct resolver *resolver = handle->data;
    resolver_abandon(resolver);
    struct addrinfo *addresses = resolver->addresses;
    resolver->addresses = NULL;
    resolver->done(resolver->owner, resolver->error, addresses);
}

struct resolver *resolver_start(uv_loop_t *loop, const char *host, const char *port,
                                resolver_callback *done, void *owner)
{
    struct resolver *resolver = malloc(sizeof *resolver + strlen(host) + strlen(port) + 2);
    if (!resolver)
        return NULL;
    *resolver = (struct resolver){.finished.data = resolver,
                                  .done = done,
                                  .owner = owner,
                                  .references = 2,
                                  .lock = PTHREAD_MUTEX_INITIALIZER};
    resolver->port = memcpy(stpcpy(resolver->host, host) + 1, port, strlen(port) + 1);
    if (uv_async_init(loop, &resolver->finished, on_finished) != 0) {
        free(resolver);
        return NULL;
    }
    pthread_t thread;
    if (pthread_create(&thread, NULL, look_up, resolver) != 0) {
        resolver->references--;
        resolver_abandon(resolver);
        return NULL;
    }
    pthread_detach(thread);
    return resolver;
}
