/* The inside of libshaderd. Each file calls only those of the layers above it in this list.
 *
 *     result, slab, launch, watch, outbox, ...     parts that know nothing of the rest
 *     input                                        a request, checked and looked up
 *     link, module                                 the socket; a handle's references
 *     calls                                        what waits for the daemon, and how it ends
 *     dial                                         getting a connection, and doing without one
 *     exchange                                     calls out, responses in, deadlines
 *     wait                                         the lock, and sleeping on the socket
 *     control                                      calls that are no compile
 *     mapping, local                               the mapped cache; compiling in this process
 *     the others                                   the calls of shaderd.h
 *
 * The library has no thread: of the threads that wait in it, one polls the socket for all. Nothing
 * blocks or compiles with the client's lock held, and a function that takes a client needs that
 * lock unless it says otherwise. */
#ifndef CLIENT_LIB_CLIENT_H
#define CLIENT_LIB_CLIENT_H

#include <pthread.h>
#include <stdatomic.h>

#include "cache/reader.h"
#include "client/lib/calls.h"
#include "client/lib/link.h"
#include "client/lib/outbox.h"
#include "client/lib/table_memory.h"
#include "client/lib/watch.h"
#include "shaderd_compiler.h"

/* A control call that nobody need wait for, and so keeps its message and result in the client. */
struct errand {
    Shaderd__Request request;
    union {
        Shaderd__Hello hello;
        Shaderd__Map map;
        Shaderd__Empty empty;
    };
    shaderd_result result;
    size_t unfinished;
};

struct shaderd_client {
    /* A mapped hit reads these without the lock. */
    struct cache_reader *reader;
    struct table_memory tables;
    _Atomic uint64_t key_seed;           /* Of the compiler in the daemon that last greeted us. */
    _Atomic uint64_t front_end_identity; /* Of that daemon's; 0 until a result has shown it. */
    atomic_bool mapped;                  /* A grant has been attached at some time. */

    /* Constant. */
    uint32_t flags, timeout_ms;
    char *socket_path, *daemon_path; /* NULL for the defaults. */
    char *recording;                 /* The folder of client/lib/recording.h, or NULL. */
    shaderd_compiler *compiler;
    uint64_t own_key_seed;

    /* What else the last greeting said. */
    bool daemon_takes_outbox, daemon_knows_bundles;
    Shaderd__TeamCache team_cache;

    pthread_mutex_t lock;
    LIST_ENTRY(shaderd_client) in_process;
    struct calls calls;
    struct link link;
    struct watch watch;

    /* wait.c */
    pthread_cond_t progress; /* For the threads that are not polling. */
    bool polling;
    struct interest polled;
    int wake; /* An eventfd that interrupts the thread that polls; -1 if none could be made. */

    /* mapping.c */
    bool has_asked;
    uint64_t unmappable_serial;
    struct errand grant;

    /* local.c */
    struct outbox outbox;
    uint64_t outbox_serial; /* The link's when the daemon answered the offer of the outbox. */
    struct errand offer, probe;

    /* source/local.c, without the lock. NULL until GLSL is compiled with no daemon. */
    _Atomic(struct front_end *) front_end;
};

/* When a call that starts now must end. Needs no lock. */
static inline uint64_t client_deadline(const shaderd_client *client, uint64_t now_ns,
                                       uint32_t timeout_ms)
{
    return now_ns + (timeout_ms ? timeout_ms : client->timeout_ms) * NS_PER_MS;
}

/* Whether the daemon at the other end may give other bytes than the compiler in this process. */
static inline bool client_has_other_build(const shaderd_client *client)
{
    return client->link.socket >= 0 && client->link.welcomed &&
           client->key_seed != client->own_key_seed;
}

#endif
