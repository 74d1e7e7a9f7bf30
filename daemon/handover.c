#include "daemon/handover.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "daemon/compile_request.h"
#include "daemon/connection.h"
#include "daemon/server.h"
#include "proto/outbox.h"

/* A client that compiles by itself is busy, and gets through a burst sooner if the daemon leaves it
 * the processors. So records wait for a tick, and few are compiled at once unless somebody waits.
 */
#define TICK_MS 250
#define TICKS_BEFORE_SLEEP 4
#define LEISURELY_RECORDS 64
#define LEISURELY_BYTES ((size_t)64 << 10)
#define HURRIED_RECORDS 1024
#define HURRIED_BYTES ((size_t)16 << 20)

#define RECORDS_PER_TURN 64
#define MAX_FLUSHES 1024

struct handover {
    LIST_ENTRY(handover) link;
    struct connection *connection; /* Its own. */
    struct connection *client;     /* NULL once that has gone. */

    /* The client can write anything here at any time. */
    struct outbox_memory *memory;
    size_t read_bytes, touched_bytes;

    bool reading, hurried, asleep;
    unsigned idle_ticks;
};

struct flush {
    LIST_ENTRY(flush) link;
    struct connection *client;
    uint64_t id;
};

static size_t at_most(size_t value, size_t limit)
{
    return value < limit ? value : limit;
}

static size_t used_bytes(const struct handover *handover)
{
    return at_most(handover->memory->state & OUTBOX_USED_MASK, OUTBOX_CAPACITY_BYTES);
}

static bool has_unread(const struct handover *handover)
{
    return used_bytes(handover) > handover->read_bytes;
}

static void start_reading(struct handover *handover, bool hurried)
{
    handover->reading = true;
    handover->hurried |= hurried;
    handover->idle_ticks = 0;
    connection_mark_due(handover->connection);
}

/* ---- Flushes ---- */

static void drop_flush(struct handovers *handovers, struct flush *flush)
{
    LIST_REMOVE(flush, link);
    handovers->flush_count--;
    free(flush);
}

static void answer_flushes_if_done(struct handovers *handovers)
{
    const struct handover *handover;
    LIST_FOREACH(handover, &handovers->all, link)
        if (handover->reading)
            return;
    for (struct flush *flush = LIST_FIRST(&handovers->flushes), *next; flush; flush = next) {
        next = LIST_NEXT(flush, link);
        connection_send_status(flush->client, flush->id, SHADERD_OK, NULL);
        drop_flush(handovers, flush);
    }
}

void handover_serve_flush(struct connection *client, uint64_t id)
{
    struct handovers *handovers = &client->server->handovers;
    struct flush *flush = handovers->flush_count < MAX_FLUSHES ? malloc(sizeof *flush) : NULL;
    if (!flush) {
        connection_send_status(client, id, SHADERD_BUSY, NULL);
        return;
    }
    *flush = (struct flush){.client = client, .id = id};
    LIST_INSERT_HEAD(&handovers->flushes, flush, link);
    handovers->flush_count++;
    struct handover *handover;
    LIST_FOREACH(handover, &handovers->all, link)
        if (has_unread(handover))
            start_reading(handover, true);
    answer_flushes_if_done(handovers);
}

/* ---- Records ---- */

static void serve_record(struct handover *handover, const struct outbox_record *record,
                         uint8_t *bytes)
{
    struct connection *connection = handover->connection;
    struct server *server = connection->server;
    if (record->options_bytes == 0) {
        handles_close(&server->handles, &connection->handles, record->handle);
        return;
    }
    if (record->code_bytes == 0 &&
        !handles_use(&server->handles, &connection->handles, record->handle)) {
        handover->memory->lost_handles++;
        return;
    }
    Shaderd__Compile compile = SHADERD__COMPILE__INIT;
    compile.form_case = SHADERD__COMPILE__FORM_CANONICAL_OPTIONS;
    compile.canonical_options = (ProtobufCBinaryData){record->options_bytes, bytes};
    compile.handle = record->handle;
    compile.priority = SHADERD__PRIORITY__PRIORITY_PREFETCH;
    struct frame frame = {.payload = bytes + record->options_bytes,
                          .payload_bytes = record->code_bytes};
    server->counts.in_process++;
    compile_request_serve(connection, 1, &compile, &frame);
}

/* Returns false if there is no record, or no room for it. */
static bool serve_next(struct handover *handover)
{
    struct connection *connection = handover->connection;
    size_t end = used_bytes(handover);
    if (end <= handover->read_bytes ||
        connection->waiter_count >= (handover->hurried ? HURRIED_RECORDS : LEISURELY_RECORDS) ||
        connection->waiter_bytes >= (handover->hurried ? HURRIED_BYTES : LEISURELY_BYTES))
        return false;

    const unsigned char *start = handover->memory->records + handover->read_bytes;
    struct outbox_record record = {0};
    memcpy(&record, start, at_most(sizeof record, end - handover->read_bytes));
    if (outbox_record_bytes(&record) > end - handover->read_bytes) {
        connection_reject(connection, SHADERD_PROTOCOL_ERROR, NULL);
        return false;
    }
    size_t size_bytes = (size_t)outbox_record_bytes(&record);
    uint8_t *copy = connection_can_hold(connection, size_bytes) ? malloc(size_bytes) : NULL;
    if (!copy)
        return false;
    serve_record(handover, &record, (uint8_t *)memcpy(copy, start, size_bytes) + sizeof record);
    free(copy);
    handover->read_bytes += size_bytes;
    return true;
}

static void on_next_turn(uv_idle_t *idle)
{
    struct server *server = idle->loop->data;
    uv_idle_stop(idle);
    struct handover *handover;
    LIST_FOREACH(handover, &server->handovers.all, link)
        if (handover->reading)
            connection_mark_due(handover->connection);
}

/* If the client appends meanwhile, a later tick tries again. */
static void start_afresh(struct handover *handover)
{
    uint32_t all_read = (uint32_t)handover->read_bytes;
    if (atomic_compare_exchange_strong(&handover->memory->state, &all_read, 0))
        handover->read_bytes = 0;
}

bool handover_attend(struct handover *handover)
{
    struct handovers *handovers = &handover->connection->server->handovers;
    if (!handover->reading)
        return true;
    size_t served = 0;
    while (served < RECORDS_PER_TURN && serve_next(handover))
        served++;
    if (served == RECORDS_PER_TURN)
        uv_idle_start(&handovers->next_turn, on_next_turn);
    if (has_unread(handover) || handover->connection->waiter_count > 0)
        return true;

    start_afresh(handover);
    handover->reading = handover->hurried = false;
    answer_flushes_if_done(handovers);
    return handover->client != NULL;
}

/* ---- Waking and sleeping ---- */

static void try_to_sleep(struct handover *handover)
{
    struct outbox_memory *memory = handover->memory;
    start_afresh(handover);
    if (!atomic_compare_exchange_strong(&memory->state, &(uint32_t){0}, OUTBOX_TRIMMING))
        return;
    madvise((char *)memory + OUTBOX_MIN_RUNWAY_BYTES, OUTBOX_BYTES - OUTBOX_MIN_RUNWAY_BYTES,
            MADV_REMOVE);
    handover->touched_bytes = at_most(handover->touched_bytes, OUTBOX_MIN_RUNWAY_BYTES);
    handover->asleep = true;
    memory->state = OUTBOX_ASLEEP;
}

static void on_tick(uv_timer_t *timer)
{
    struct server *server = timer->loop->data;
    bool all_asleep = true;
    struct handover *handover;
    LIST_FOREACH(handover, &server->handovers.all, link) {
        if (has_unread(handover) || handover->reading)
            start_reading(handover, false);
        else if (!handover->asleep && ++handover->idle_ticks >= TICKS_BEFORE_SLEEP)
            try_to_sleep(handover);
        all_asleep &= handover->asleep && !handover->reading;
    }
    if (all_asleep)
        uv_timer_stop(timer);
}

static void wake(struct handover *handover)
{
    uv_timer_t *tick = &handover->connection->server->handovers.tick;
    handover->asleep = false;
    handover->idle_ticks = 0;
    if (!uv_is_active((uv_handle_t *)tick))
        uv_timer_start(tick, on_tick, TICK_MS, TICK_MS);
}

static void lay_runway(struct handover *handover)
{
    size_t used = used_bytes(handover);
    size_t end = at_most(used + outbox_runway_bytes(used), OUTBOX_CAPACITY_BYTES);
    if (end <= handover->touched_bytes)
        return;
    outbox_touch(handover->memory, used > handover->touched_bytes ? used : handover->touched_bytes,
                 end);
    handover->touched_bytes = end;
}

static struct handover *outbox_of(const struct connection *client)
{
    struct handover *handover;
    LIST_FOREACH(handover, &client->server->handovers.all, link)
        if (handover->client == client)
            break;
    return handover;
}

void handover_serve_read(struct connection *client, bool at_once)
{
    struct handover *handover = outbox_of(client);
    if (!handover)
        return;
    wake(handover);
    if (!at_once) {
        lay_runway(handover);
        return;
    }
    start_reading(handover, true);
    for (size_t served = 0; served < HURRIED_RECORDS && serve_next(handover);)
        served++;
}

/* ---- Life cycle ---- */

void handovers_init(struct server *server)
{
    uv_timer_init(&server->loop, &server->handovers.tick);
    uv_idle_init(&server->loop, &server->handovers.next_turn);
}

/* Reading any other file could raise SIGBUS, or block. */
static struct outbox_memory *map_outbox(int descriptor)
{
    struct stat file;
    struct statfs system;
    int seals = fcntl(descriptor, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(descriptor, &file) != 0 ||
        file.st_size != OUTBOX_BYTES || fstatfs(descriptor, &system) != 0 ||
        system.f_type != TMPFS_MAGIC)
        return NULL;
    struct outbox_memory *memory =
        mmap(NULL, OUTBOX_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED)
        return NULL;
    if (memory->layout == OUTBOX_LAYOUT)
        return memory;
    munmap(memory, OUTBOX_BYTES);
    return NULL;
}

/* Takes the descriptor that the client has sent, if it is an outbox. */
static struct handover *adopt(struct connection *client)
{
    struct frame_descriptors *sent = &client->descriptors;
    struct outbox_memory *memory = sent->count > 0 ? map_outbox(sent->items[0]) : NULL;
    frame_descriptors_close(sent);
    if (!memory)
        return NULL;
    struct handover *handover = malloc(sizeof *handover);
    struct connection *connection = handover ? connection_open_for_outbox(client) : NULL;
    if (!connection) {
        free(handover);
        munmap(memory, OUTBOX_BYTES);
        return NULL;
    }
    *handover = (struct handover){.connection = connection, .client = client, .memory = memory};
    connection->handover = handover;
    LIST_INSERT_HEAD(&client->server->handovers.all, handover, link);
    client->server->handovers.count++;
    wake(handover);
    return handover;
}

void handover_serve_offer(struct connection *client, uint64_t id)
{
    struct handover *handover = outbox_of(client) ? NULL : adopt(client);
    connection_send_status(client, id, handover ? SHADERD_OK : SHADERD_INVALID_ARGUMENT, NULL);
    if (handover)
        lay_runway(handover);
}

static void forget_client(struct connection *client)
{
    struct handovers *handovers = &client->server->handovers;
    for (struct flush *flush = LIST_FIRST(&handovers->flushes), *next; flush; flush = next) {
        next = LIST_NEXT(flush, link);
        if (flush->client == client)
            drop_flush(handovers, flush);
    }
    /* A client that exits at once may have gone before its offer was served. */
    struct handover *handover = outbox_of(client);
    if (!handover && !(handover = adopt(client)))
        return;
    handover->client = NULL;
    handover->memory->state |= OUTBOX_CLOSED;
    wake(handover);
    start_reading(handover, true);
}

void handovers_forget(struct connection *connection)
{
    struct handovers *handovers = &connection->server->handovers;
    struct handover *handover = connection->handover;
    if (!handover) {
        forget_client(connection);
        return;
    }
    handover->memory->state |= OUTBOX_CLOSED;
    munmap(handover->memory, OUTBOX_BYTES);
    LIST_REMOVE(handover, link);
    handovers->count--;
    free(handover);
    answer_flushes_if_done(handovers);
}
