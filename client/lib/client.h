/* The inside of libshaderd.
 *
 * Whatever needs the daemon becomes a call. A call waits in a queue, is sent when the link has room
 * for it, and goes back to its queue if the link breaks. The library has no thread: of the threads
 * that wait in it, one polls the socket for all. Nothing blocks with the client's lock held, and
 * the functions declared here need that lock unless they say otherwise. */
#ifndef CLIENT_LIB_CLIENT_H
#define CLIENT_LIB_CLIENT_H

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "cache/reader.h"
#include "client/lib/launch.h"
#include "client/lib/slab.h"
#include "compiler/api/module.h"
#include "proto/wire.h"
#include "shaderd.h"

struct shaderd_module {
    struct module_head head;
    shaderd_client *client;
    struct hash128 hash;
    _Atomic uint64_t memo; /* The cache reader's. */
    size_t size_bytes;

    /* Under the client's lock. */
    size_t references;
    uint64_t handle;     /* The number under which it was last sent. */
    uint64_t connection; /* The link's serial then, or 0 if the daemon has dropped it. */

    unsigned char code[];
};

/* ---- Calls (calls.c) ---- */

/* A response and its descriptors, which are closed afterwards unless a handler sets them to -1.
 * Some may have been lost on the way: compare their count with the response's. */
struct reply {
    const Shaderd__Response *response;
    struct frame_descriptors descriptors;
};

/* Takes what a control call wants from its successful response, with the client's lock held. */
typedef shaderd_status reply_handler(shaderd_client *client, struct reply *reply, void *context);

TAILQ_HEAD(call_queue, call);

struct call {
    TAILQ_ENTRY(call) in_queue;
    struct call_queue *queue;
    shaderd_ticket ticket; /* Also its id on the wire. */
    uint64_t deadline_ns;
    shaderd_priority priority;
    unsigned losses;   /* Connections that broke while it was in flight. */
    bool in_writer;    /* An unsent frame still points at its code. */
    bool acknowledged; /* It is a Stop that the daemon took; it ends with the connection. */
    size_t sent_bytes;

    /* Where a blocking call's result goes, and the count that its thread is waiting to see at 0.
     * With neither, the call was submitted, and keeps its result until it is polled. */
    shaderd_result *destination;
    size_t *unfinished;
    shaderd_result result;

    /* A control call has a message; a compile has the rest. */
    Shaderd__Request *message;
    reply_handler *on_reply;
    void *context;

    const void *code;
    size_t size_bytes;
    shaderd_module *module; /* Retained. */
    struct slab **slab;     /* Its batch's, or NULL. */
    uint64_t handle;
    size_t options_bytes;
    unsigned char options[];
};

struct calls {
    struct call_queue waiting[2]; /* By priority. */
    struct call_queue sent, finished;
    size_t unfinished_count, submitted_count;
    struct tally {
        size_t count, size_bytes;
    } in_flight[2];            /* What is in `sent`, by priority. */
    uint64_t next_deadline_ns; /* No call's is earlier. */

    /* A ticket is a serial number above an index into `slots`. */
    struct call_slot {
        struct call *call;
        uint32_t next_free;
    } * slots;
    uint32_t slot_count, first_free, serial;
};

void calls_init(struct calls *calls);

/* Frees every call, and answers none. */
void calls_finish(shaderd_client *client);

/* Takes a call from malloc() with its request filled in. False, with the call freed, when out of
 * memory. */
bool call_start(shaderd_client *client, struct call *call);

struct call *call_find(struct calls *calls, shaderd_ticket ticket);
void call_mark_sent(struct calls *calls, struct call *call, size_t size_bytes);

/* Puts a sent call back at the front of its queue. */
void call_requeue(struct calls *calls, struct call *call);

/* These end the call, and take the result. A NULL message stands for the status's own phrase. */
void call_complete(shaderd_client *client, struct call *call, shaderd_result result);
void call_fail(shaderd_client *client, struct call *call, shaderd_status status,
               const char *message);

/* Fails a call that the daemon has not answered, and tells the daemon. */
void call_abandon(shaderd_client *client, struct call *call, shaderd_status status);

void calls_fail_all(shaderd_client *client, shaderd_status status, const char *message);
void calls_expire(shaderd_client *client, uint64_t now_ns);

/* Moves up to `capacity` results of submitted calls out. */
size_t calls_collect(struct calls *calls, shaderd_result *results, size_t capacity);

/* ---- The link to the daemon (link.c, exchange.c) ---- */

struct link {
    int socket;      /* -1 while disconnected. */
    uint64_t serial; /* Counts connections. */
    uint64_t last_handle;
    uint32_t workers; /* The daemon's; 0 until it has said. */
    struct frame_reader reader;
    struct frame_writer writer;
    struct frame_descriptors descriptors;

    bool welcomed;
    unsigned setbacks; /* Launches and connections in a row that brought no Welcome. */

    /* While disconnected. */
    uint64_t retry_ns;
    uint64_t grace_end_ns; /* Until then, a daemon that went away may still come back. */
    struct launch launch;
};

void client_link_init(struct link *link);

/* Takes one step towards a connection, if any call needs one. */
void client_link_connect(shaderd_client *client, uint64_t now_ns);

/* Closes the socket, and queues what was in flight again. */
void client_link_lose(shaderd_client *client);

/* Only closes our descriptors, so it suits a forked child too. */
void client_link_finish(struct link *link);

void client_link_send(shaderd_client *client, uint64_t now_ns);
void client_link_receive(shaderd_client *client);

/* Queues a request that has no response of its own, if there is a connection. */
void client_link_notify(shaderd_client *client, const Shaderd__Request *request);

/* ---- Waiting (wait.c, watch.c) ---- */

/* What must end a sleep. */
struct interest {
    int socket;
    short events;
    uint64_t serial;
    uint64_t wake_ns;
};

/* The descriptor of shaderd_poll_descriptor(), and those that it watches. All -1 until asked for.
 */
struct watch {
    int epoll, ready, timer;
    bool is_ready;
    struct interest interest;
};

struct shaderd_client {
    /* A mapped hit reads these without the lock. */
    struct cache_reader *reader;
    _Atomic uint64_t key_seed;
    atomic_bool mapped; /* A grant has been attached at some time. */

    /* Constant. */
    uint32_t flags, timeout_ms;
    char *socket_path, *daemon_path; /* NULL for the defaults. */

    pthread_mutex_t lock;
    LIST_ENTRY(shaderd_client) in_process;
    struct calls calls;
    struct link link;
    struct watch watch;

    pthread_cond_t progress; /* For the threads that are not polling. */
    bool has_progress;       /* A call has ended since they were last told. */
    bool polling;
    struct interest polled;
    int wake; /* An eventfd that interrupts the thread that polls; -1 if none could be made. */

    /* mapping.c */
    bool has_asked;
    uint64_t unmappable_serial;
    size_t grants_unfinished;
    shaderd_result grant_result;
    Shaderd__Request grant_request;
    Shaderd__Map grant_body;
};

struct interest client_interest(const shaderd_client *client);

/* Moves calls along until `is_done` says so or the deadline passes, which may be at once. */
void client_wait(shaderd_client *client, bool (*is_done)(const void *), const void *subject,
                 uint64_t deadline_ns);

/* Waits for a count of unfinished calls to reach 0. */
void client_wait_for_calls(shaderd_client *client, const size_t *unfinished, uint64_t deadline_ns);

/* Sends what it can without waiting. */
void client_advance(shaderd_client *client);

/* Unlocking also tells other threads and the poll descriptor what has changed. */
void client_lock(shaderd_client *client);
void client_unlock(shaderd_client *client);

void watch_init(struct watch *watch);
void watch_update(shaderd_client *client);
void watch_forget_socket(struct watch *watch);
void watch_finish(struct watch *watch);

/* ---- The rest ---- */

/* When a call that starts now must end. Needs no lock. */
uint64_t client_deadline(const shaderd_client *client, uint64_t now_ns, uint32_t timeout_ms);

/* Sends a control request and waits for its response; `on_reply` may be NULL. Takes the lock
 * itself, and sets the thread's last error. */
shaderd_status client_call(shaderd_client *client, Shaderd__Request *message, uint32_t timeout_ms,
                           reply_handler *on_reply, void *context);

/* Asks for the cache's current files, unless that is under way or would be wasted. Returns whether
 * `grants_unfinished` is worth waiting on. */
bool mapping_refresh(shaderd_client *client, size_t request_count);

void module_release(shaderd_module *module);

#endif
