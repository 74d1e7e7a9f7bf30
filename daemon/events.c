#include "daemon/events.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "daemon/connection.h"
#include "daemon/description.h"
#include "daemon/log.h"
#include "daemon/misses.h"
#include "daemon/server.h"
#include "proto/source.h"

#define LOG_PERIOD_MS 60000
#define FAILURES_LOGGED_PER_PERIOD 10
/* A watcher that is this far behind loses events, and holds nobody up. */
#define MAX_UNSENT_BYTES (2u << 20)

struct watcher {
    LIST_ENTRY(watcher) link;
    struct connection *connection;
    uint64_t id, lost;
};

/* ---- Watchers ---- */

static struct watcher *watcher_of(const struct connection *connection)
{
    struct watcher *watcher;
    LIST_FOREACH(watcher, &connection->server->events.watchers, link)
        if (watcher->connection == connection)
            break;
    return watcher;
}

static void survey_store(struct task *task)
{
    task->product = miss_memory_create(task->server->store);
}

static void start_watching(struct task *task)
{
    struct events *events = &task->server->events;
    struct watcher *watcher = task->product ? malloc(sizeof *watcher) : NULL;
    if (watcher) {
        *watcher = (struct watcher){.connection = task->connection, .id = task->id};
        LIST_INSERT_HEAD(&events->watchers, watcher, link);
    }
    if (watcher && !events->misses)
        events->misses = task->product;
    else
        free(task->product);
    connection_send_status(task->connection, task->id, watcher ? SHADERD_OK : SHADERD_OUT_OF_MEMORY,
                           NULL);
}

void events_serve_watch(struct connection *connection, uint64_t id)
{
    if (watcher_of(connection))
        connection_send_status(connection, id, SHADERD_INVALID_ARGUMENT,
                               "this client is watching already");
    else
        connection_run_task(connection, id, survey_store, start_watching);
}

void events_forget(struct connection *connection)
{
    struct events *events = &connection->server->events;
    struct watcher *watcher = watcher_of(connection);
    if (!watcher)
        return;
    LIST_REMOVE(watcher, link);
    free(watcher);
    if (LIST_EMPTY(&events->watchers)) {
        free(events->misses);
        events->misses = NULL;
    }
}

static void tell_watchers(struct events *events, Shaderd__Event *event)
{
    struct watcher *watcher;
    LIST_FOREACH(watcher, &events->watchers, link) {
        if (watcher->connection->writer.held_bytes > MAX_UNSENT_BYTES) {
            watcher->lost++;
            continue;
        }
        Shaderd__Response response = SHADERD__RESPONSE__INIT;
        response.body_case = SHADERD__RESPONSE__BODY_EVENT;
        response.event = event;
        event->lost = watcher->lost;
        watcher->lost = 0;
        connection_send(watcher->connection, watcher->id, &response, NULL);
    }
}

/* ---- The log ---- */

static void end_log_period(struct events *events)
{
    if (events->failure_count > FAILURES_LOGGED_PER_PERIOD)
        log_line(LOG_WARNING, "%u more requests failed; `shaderctl watch` shows every one",
                 events->failure_count - FAILURES_LOGGED_PER_PERIOD);
    events->failure_count = 0;
}

static void on_log_period_over(uv_timer_t *timer)
{
    end_log_period(timer->data);
}

/* Returns whether this one may be logged. */
static bool count_failure(struct events *events)
{
    if (events->failure_count++ == 0)
        uv_timer_start(&events->log_period, on_log_period_over, LOG_PERIOD_MS, 0);
    return events->failure_count <= FAILURES_LOGGED_PER_PERIOD;
}

static void log_failure(const Shaderd__Event *event)
{
    const Shaderd__Shader *shader = event->shader;
    log_line(LOG_WARNING, "%s[%u]: shader %016" PRIx64 "%s%s failed: %s (%s)", event->program,
             event->pid, shader->hash, *shader->name ? " " : "", shader->name, event->message,
             event->options);
}

/* ---- Requests ---- */

void events_init(struct server *server)
{
    uv_timer_init(&server->loop, &server->events.log_period);
    server->events.log_period.data = &server->events;
}

void events_finish(struct server *server)
{
    end_log_period(&server->events);
}

struct arrival events_note_arrival(const struct server *server)
{
    return (struct arrival){.time_ns = server->events.misses ? monotonic_ns() : 0};
}

void events_note_miss(struct server *server, const struct cache_query *query,
                      struct arrival *arrival)
{
    if (server->events.misses)
        arrival->miss_reason = miss_explain(server->events.misses, server->store, query);
}

/* GLSL with errors is a result like any other, which the cache keeps. */
static bool find_glsl_error(const struct ending *ending, char message[MESSAGE_MAX_BYTES])
{
    size_t output_bytes;
    Shaderd__SourceReport *report =
        source_is_bundle(ending->query->source, ending->query->source_bytes)
            ? source_result_read(ending->bytes, ending->size_bytes, &output_bytes)
            : NULL;
    if (!report)
        return false;
    bool failed = report->outcome >= SHADERD__SOURCE_REPORT__OUTCOME__ERRORS;
    const char *log = report->log.len ? (const char *)report->log.data : "";
    const char *error = memmem(log, report->log.len, "error: ", strlen("error: "));
    const char *line = error ? memrchr(log, '\n', (size_t)(error - log)) : NULL;
    line = line ? line + 1 : log;
    size_t length = report->log.len - (size_t)(line - log);
    const char *end = memchr(line, '\n', length);
    message_format(message, "%.*s", (int)(end ? (size_t)(end - line) : length), line);
    shaderd__source_report__free_unpacked(report, NULL);
    return failed;
}

static bool find_failure(const struct ending *ending, char message[MESSAGE_MAX_BYTES])
{
    if (ending->status == SHADERD_OK)
        return find_glsl_error(ending, message);
    if (ending->status == SHADERD_CANCELLED || ending->status == SHADERD_TIMED_OUT)
        return false;
    message_format(message, "%s",
                   ending->bytes ? (const char *)ending->bytes : status_phrase(ending->status));
    return true;
}

static const char *result_word(const struct ending *ending)
{
    if (ending->status == SHADERD_OK)
        return ending->how;
    return ending->status == SHADERD_CANCELLED ? "cancelled" : "timed out";
}

void events_report(const struct ending *ending)
{
    struct connection *connection = ending->connection;
    struct events *events = &connection->server->events;
    char message[MESSAGE_MAX_BYTES];
    bool failed = find_failure(ending, message), is_logged = failed && count_failure(events);
    if (!is_logged && LIST_EMPTY(&events->watchers))
        return;

    struct shader_description shader;
    char options[DESCRIPTION_OPTIONS_BYTES];
    describe_shader(&shader, ending->query);
    describe_options(options, ending->query);
    uv_timeval64_t now = {0};
    uv_gettimeofday(&now);

    Shaderd__Event event = SHADERD__EVENT__INIT;
    event.time_us = (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_usec;
    event.program = message_clean(connection->program.name);
    event.pid = (uint32_t)connection->program.pid;
    event.shader = &shader.message;
    event.options = options;
    event.result = (char *)(failed ? "failed" : result_word(ending));
    event.miss_reason = (char *)(ending->arrival.miss_reason ? ending->arrival.miss_reason : "");
    event.message = failed ? message : (char *)"";
    event.duration_ns = ending->arrival.time_ns ? monotonic_ns() - ending->arrival.time_ns : 0;
    event.in_process = connection->handover != NULL;
    if (is_logged)
        log_failure(&event);
    tell_watchers(events, &event);
}
