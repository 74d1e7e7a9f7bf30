/* One pipelined connection to the server, which logs in, notices silence and reconnects by itself.
 *
 * It drives a non-blocking hiredis context from a uv_poll_t. hiredis 0.14's own libuv adapter drops
 * poll errors, so a refused or reset connection would never be reported. */
#ifndef DAEMON_TEAM_LINK_H
#define DAEMON_TEAM_LINK_H

#include <hiredis/hiredis.h>
#include <uv.h>

#include "daemon/team/address.h"

enum link_state {
    LINK_CONNECTING, /* With no failure so far, so it is worth waiting for. */
    LINK_UP,
    LINK_DOWN,
    LINK_REFUSED, /* The server answers, and will not take our password. */
    LINK_CLOSED,
};

struct link;

struct link_events {
    size_t max_string_bytes; /* A reply that claims more ends the connection, unread. */
    void (*up)(struct link *link);
    /* Unanswered commands never will be. The reason is printable and holds no password. */
    void (*down)(struct link *link, const char *reason);
    /* Replies come in the order of their commands. The callee frees them. */
    void (*reply)(struct link *link, redisReply *reply);
};

struct link {
    const struct team_address *address;
    const struct link_events *events;
    void *owner;
    enum link_state state;
    size_t unanswered;

    redisContext *context;
    uv_poll_t *poll;  /* Freed in its close callback, which may come after the next connect. */
    uv_timer_t timer; /* Watches for silence while there is a context, else times the retry. */
    struct resolver *resolver; /* NULL unless the host's name is being looked up. */
    struct addrinfo *addresses;
    const struct addrinfo *next_address;
    unsigned greetings; /* Unanswered commands of the login. */
    bool authenticating;
    char reply_type; /* The first byte of the reply that is coming in, or 0. */
    unsigned silent_ticks;
    uint64_t backoff_ms;
    uint64_t up_since_ms;
};

void link_init(struct link *link, uv_loop_t *loop, const struct team_address *address,
               const struct link_events *events, void *owner);

/* Calls no event. The link's memory stays until the loop has run out. */
void link_close(struct link *link);

/* Queues a command on a link that is up. Returns false when out of memory. */
bool link_send(struct link *link, const char *format, ...);

/* Sends the command that costs the server least and needs no more rights than a fetch. */
bool link_send_probe(struct link *link);

/* Drops the connection, and tries again after a delay that grows. */
void link_fail(struct link *link, const char *reason);

/* The code that an error reply opens with, such as "OOM". The rest may quote what we sent. */
struct error_code {
    char text[24];
};
struct error_code link_error_code(const redisReply *reply);

/* The delay that follows `previous_ms`, which is 0 at first. */
uint64_t next_backoff_ms(uint64_t previous_ms);

#endif
