#include "daemon/team/link.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/team/resolver.h"

#define MIN_BACKOFF_MS 100
#define MAX_BACKOFF_MS 10000
/* A connection that lasted this long starts the back-off anew, and may be closed for being idle. */
#define SETTLED_MS 1000
/* Silence is counted in ticks, so that a pause of our own loop is not blamed on the server. */
#define TICK_MS 250
#define MAX_SILENT_TICKS 6
/* Room for a status, an error, or what frames a string. */
#define LINE_BYTES (64u << 10)
/* hiredis reads 16 kB at a time. */
#define READS_PER_EVENT 64

static void connect_anew(struct link *link);
static bool connect_next_address(struct link *link);

uint64_t next_backoff_ms(uint64_t previous_ms)
{
    if (!previous_ms)
        return MIN_BACKOFF_MS;
    return 2 * previous_ms < MAX_BACKOFF_MS ? 2 * previous_ms : MAX_BACKOFF_MS;
}

struct error_code link_error_code(const redisReply *reply)
{
    struct error_code code = {"an unexpected reply"};
    size_t length =
        reply->type == REDIS_REPLY_ERROR ? strspn(reply->str, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") : 0;
    if (length && length < sizeof code.text)
        *(char *)mempcpy(code.text, reply->str, length) = '\0';
    return code;
}

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

static void disconnect(struct link *link)
{
    if (link->poll)
        uv_close((uv_handle_t *)link->poll, free_handle);
    if (link->context)
        redisFree(link->context);
    link->poll = NULL;
    link->context = NULL;
    link->reply_type = 0;
    link->unanswered = link->greetings = link->silent_ticks = 0;
    uv_timer_stop(&link->timer);
}

static void forget_addresses(struct link *link)
{
    uv_freeaddrinfo(link->addresses);
    link->next_address = link->addresses = NULL;
}

static bool has_settled(const struct link *link)
{
    return link->state == LINK_UP && uv_now(link->timer.loop) - link->up_since_ms >= SETTLED_MS;
}

static void on_retry(uv_timer_t *timer)
{
    connect_anew(timer->data);
}

static void give_up(struct link *link, enum link_state state, const char *reason)
{
    char kept[160]; /* The reason may live in the context. */
    snprintf(kept, sizeof kept, "%s", reason);
    disconnect(link);
    forget_addresses(link);
    link->backoff_ms = next_backoff_ms(has_settled(link) ? 0 : link->backoff_ms);
    link->state = state;
    uv_timer_start(&link->timer, on_retry, link->backoff_ms, 0);
    link->events->down(link, kept);
}

void link_fail(struct link *link, const char *reason)
{
    give_up(link, LINK_DOWN, reason);
}

static void lose_connection(struct link *link, const char *reason)
{
    if (has_settled(link) && !link->unanswered) {
        disconnect(link);
        link->state = LINK_CONNECTING;
        link->backoff_ms = 0;
        connect_anew(link);
    } else if (!link->next_address) {
        link_fail(link, reason);
    } else if (!connect_next_address(link)) {
        link_fail(link, "none of its addresses can be reached");
    }
}

static void on_tick(uv_timer_t *timer)
{
    struct link *link = timer->data;
    if (!link->unanswered)
        uv_timer_stop(timer);
    else if (++link->silent_ticks >= MAX_SILENT_TICKS)
        lose_connection(link, "it does not answer");
}

static void take_greeting(struct link *link, const redisReply *reply)
{
    bool authenticating = link->authenticating;
    link->authenticating = false;
    if (reply->type == REDIS_REPLY_ERROR) {
        struct error_code code = link_error_code(reply);
        char reason[80];
        snprintf(reason, sizeof reason, "it answers %s with %s",
                 link->greetings > 1 ? "the choice of database" : "a read", code.text);
        if (authenticating)
            give_up(link, LINK_REFUSED, "it refuses the password");
        else if (strcmp(code.text, "NOAUTH") == 0)
            give_up(link, LINK_REFUSED, "it wants a password");
        else
            link_fail(link, reason);
    } else if (--link->greetings == 0) {
        forget_addresses(link);
        link->state = LINK_UP;
        link->up_since_ms = uv_now(link->timer.loop);
        link->events->up(link);
    }
}

/* hiredis would buffer a string of any length, and allocate whatever an array claims to hold. No
 * command of ours is answered with an array. */
static bool take_reply_type(struct link *link)
{
    const redisReader *reader = link->context->reader;
    if (!link->reply_type)
        link->reply_type = reader->buf[reader->pos];
    return link->reply_type && strchr("$+-:", link->reply_type);
}

/* Of a reply that is not whole, hiredis has taken only the byte that gives its type. */
static bool is_too_long(const struct link *link)
{
    const redisReader *reader = link->context->reader;
    size_t held_bytes = reader->len - reader->pos;
    size_t claimed_bytes =
        link->reply_type == '$' ? strtoull(reader->buf + reader->pos, NULL, 10) : 0;
    return claimed_bytes > link->events->max_string_bytes ||
           held_bytes > claimed_bytes + LINE_BYTES;
}

/* An event may end the connection, and a new one never starts before this returns. */
static void take_replies(struct link *link)
{
    while (link->context && link->context->reader->pos < link->context->reader->len) {
        void *reply = NULL;
        if (!take_reply_type(link) || redisGetReplyFromReader(link->context, &reply) != REDIS_OK ||
            (reply && !link->unanswered)) {
            freeReplyObject(reply);
            link_fail(link, "it does not speak the Redis protocol");
            return;
        }
        if (!reply) {
            if (is_too_long(link))
                link_fail(link, "it sends more than was asked for");
            return;
        }
        link->reply_type = 0;
        link->unanswered--;
        if (link->greetings) {
            take_greeting(link, reply);
            freeReplyObject(reply);
        } else {
            link->events->reply(link, reply);
        }
    }
}

static void read_available(redisContext *context)
{
    for (unsigned i = 0; i < READS_PER_EVENT; i++) {
        size_t before = context->reader->len;
        if (redisBufferRead(context) != REDIS_OK || context->reader->len == before)
            return;
    }
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    struct link *link = poll->data;
    redisContext *context = link->context;
    int flushed = 0;
    link->silent_ticks = 0;
    /* libuv calls every error of the socket EBADF. A read finds out which it is. */
    if (status < 0 || events & UV_READABLE)
        read_available(context);
    if (events & UV_WRITABLE && redisBufferWrite(context, &flushed) == REDIS_OK && flushed)
        uv_poll_start(poll, UV_READABLE, on_ready);
    take_replies(link); /* A server's last words may say why it hung up. */
    if (link->context && (context->err || status < 0))
        lose_connection(link, context->err ? context->errstr : "the connection broke");
}

bool link_send(struct link *link, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool queued = redisvAppendCommand(link->context, format, arguments) == REDIS_OK;
    va_end(arguments);
    if (!queued)
        return false;
    /* Written when the loop next polls, together with whatever else is queued by then. */
    uv_poll_start(link->poll, UV_READABLE | UV_WRITABLE, on_ready);
    if (!link->unanswered++) {
        link->silent_ticks = 0;
        uv_timer_start(&link->timer, on_tick, TICK_MS, TICK_MS);
    }
    return true;
}

bool link_send_probe(struct link *link)
{
    return link_send(link, "GETRANGE shaderd:probe 0 0");
}

static bool greet(struct link *link)
{
    const struct team_address *address = link->address;
    bool queued = true;
    link->authenticating = address->password_bytes;
    if (address->user)
        queued = link_send(link, "AUTH %s %b", address->user, address->password,
                           address->password_bytes);
    else if (address->password_bytes)
        queued = link_send(link, "AUTH %b", address->password, address->password_bytes);
    if (address->database)
        queued = queued && link_send(link, "SELECT %u", address->database);
    queued = queued && link_send_probe(link);
    link->greetings = (unsigned)link->unanswered;
    return queued;
}

/* Takes over the context. */
static bool start(struct link *link, redisContext *context)
{
    disconnect(link);
    link->context = context;
    uv_poll_t *poll = context && !context->err ? malloc(sizeof *poll) : NULL;
    if (!poll || uv_poll_init(link->timer.loop, poll, context->fd) != 0) {
        free(poll);
        return false;
    }
    fcntl(context->fd, F_SETFD, FD_CLOEXEC);
    /* From 1.0 on, hiredis leaves this out of a connect that does not block. */
    if (!link->address->socket_path)
        setsockopt(context->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    poll->data = link;
    link->poll = poll;
    return greet(link);
}

static const char *start_error(const struct link *link)
{
    return link->context && link->context->err ? link->context->errstr : "out of memory";
}

/* hiredis gets a numeric address, since it would block the loop to look up a name. */
static bool connect_next_address(struct link *link)
{
    while (link->next_address) {
        const struct addrinfo *address = link->next_address;
        link->next_address = address->ai_next;
        char host[NI_MAXHOST];
        if (getnameinfo(address->ai_addr, address->ai_addrlen, host, sizeof host, NULL, 0,
                        NI_NUMERICHOST) == 0 &&
            start(link, redisConnectNonBlock(host, (int)strtol(link->address->port, NULL, 10))))
            return true;
    }
    return false;
}

static void on_resolved(void *owner, int error, struct addrinfo *addresses)
{
    struct link *link = owner;
    link->resolver = NULL;
    link->next_address = link->addresses = addresses;
    if (error)
        link_fail(link, gai_strerror(error));
    else if (!connect_next_address(link))
        link_fail(link, start_error(link));
}

static void connect_anew(struct link *link)
{
    const struct team_address *address = link->address;
    if (address->socket_path) {
        if (!start(link, redisConnectUnixNonBlock(address->socket_path)))
            link_fail(link, start_error(link));
        return;
    }
    link->resolver =
        resolver_start(link->timer.loop, address->host, address->port, on_resolved, link);
    if (!link->resolver)
        link_fail(link, "no thread can be started to look its name up");
}

void link_init(struct link *link, uv_loop_t *loop, const struct team_address *address,
               const struct link_events *events, void *owner)
{
    *link = (struct link){.address = address, .events = events, .owner = owner};
    uv_timer_init(loop, &link->timer);
    link->timer.data = link;
    uv_timer_start(&link->timer, on_retry, 0, 0);
}

void link_close(struct link *link)
{
    if (link->state == LINK_CLOSED)
        return;
    link->state = LINK_CLOSED;
    disconnect(link);
    forget_addresses(link);
    if (link->resolver)
        resolver_abandon(link->resolver);
    uv_close((uv_handle_t *)&link->timer, NULL);
}
