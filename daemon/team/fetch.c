/* Asks the server for results, and gives each request back to the compiler by its deadline. */
#include "daemon/team/state.h"

#include <stdlib.h>
#include <string.h>

/* A request waits about as long as compiling it and those ahead of it would take, within these. */
#define MIN_WAIT_MS 2
#define MAX_WAIT_MS 50
/* With `always`, for a server that is not silent but trickles. */
#define ALWAYS_WAIT_MS 5000
#define PROBE_INTERVAL_MS 1000
#define SLOW_ROUND_TRIP_NS (25 * NS_PER_MS)
#define MAX_LATE_IN_A_ROW 8

/* One command, which outlives its fetch if that runs out of time. */
struct lookup {
    TAILQ_ENTRY(lookup) queue;
    struct team *team;
    struct team_fetch *fetch; /* NULL in a probe, and once handed back. */
    uint64_t deadline_ms;
    uint64_t sent_ns; /* 0 if it queued behind others, and so measures nothing. */
    redisReply *reply;
    bool accepted;
    uv_work_t work;
};

static void hand_back(struct lookup *lookup, bool accepted)
{
    struct team_fetch *fetch = lookup->fetch;
    lookup->fetch = NULL;
    if (fetch)
        fetch->done(fetch, accepted);
}

static void finish(struct lookup *lookup)
{
    hand_back(lookup, lookup->accepted);
    freeReplyObject(lookup->reply);
    free(lookup);
}

static void finish_all(struct fetches *fetches)
{
    TAILQ_CONCAT(&fetches->sent, &fetches->unsent, queue);
    struct lookup *lookup = TAILQ_FIRST(&fetches->sent);
    TAILQ_INIT(&fetches->sent);
    while (lookup) {
        struct lookup *next = TAILQ_NEXT(lookup, queue);
        finish(lookup);
        lookup = next;
    }
}

static bool send_lookup(struct team *team, struct lookup *lookup)
{
    struct link *link = &team->fetches.link;
    lookup->sent_ns = link->unanswered ? 0 : uv_hrtime();
    /* Unlike GET, this bounds the reply whatever is stored. A missing key reads as empty. */
    bool sent = lookup->fetch
                    ? link_send(link, "GETRANGE %s 0 %u",
                                team_key_make(team->identity, lookup->fetch->query.key).text,
                                TEAM_MAX_VALUE_BYTES)
                    : link_send_probe(link);
    if (sent)
        TAILQ_INSERT_TAIL(&team->fetches.sent, lookup, queue);
    return sent;
}

static void send_probe(struct team *team)
{
    team->fetches.last_probe_ms = uv_now(team->loop);
    struct lookup *lookup = calloc(1, sizeof *lookup);
    if (lookup && !send_lookup(team, lookup))
        free(lookup);
}

static void set_slow(struct team *team, bool slow)
{
    team->fetches.slow = slow && !team->always;
    if (team->fetches.slow)
        team_report_trouble(team, TROUBLE_SLOW, "it is too slow to wait for");
    else
        team_report_relief(team, TROUBLE_SLOW);
}

/* Deadlines rise along the queues, and all that was sent is older than all that was not. */
static struct lookup *most_urgent(struct fetches *fetches)
{
    struct lookup *lookup;
    TAILQ_FOREACH(lookup, &fetches->sent, queue) {
        if (lookup->fetch)
            return lookup;
    }
    return TAILQ_FIRST(&fetches->unsent);
}

static void on_deadline(uv_timer_t *timer)
{
    struct team *team = timer->data;
    struct fetches *fetches = &team->fetches;
    uint64_t now_ms = uv_now(team->loop);
    struct lookup *lookup;
    while ((lookup = most_urgent(fetches)) && lookup->deadline_ms <= now_ms) {
        team->counts.timeouts++;
        fetches->late_count++;
        if (lookup == TAILQ_FIRST(&fetches->unsent)) {
            TAILQ_REMOVE(&fetches->unsent, lookup, queue);
            finish(lookup);
        } else {
            hand_back(lookup, false);
        }
    }
    if (lookup)
        uv_timer_start(timer, on_deadline, lookup->deadline_ms - now_ms, 0);
    if (fetches->late_count >= MAX_LATE_IN_A_ROW && !team->always)
        set_slow(team, true);
    else if (fetches->late_count >= MAX_LATE_IN_A_ROW && fetches->link.state == LINK_UP)
        link_fail(&fetches->link, "it is too slow to wait for");
}

static bool is_worth_asking(struct team *team, const struct team_fetch *fetch, double compile_ns)
{
    struct fetches *fetches = &team->fetches;
    double fetch_ns = costs_fetch_ns(&team->costs, fetch->query.source_bytes);
    if (team->always ||
        (!fetches->slow && compile_ns > fetch_ns && fetch_ns < MAX_WAIT_MS * NS_PER_MS))
        return true;
    /* The estimates stay fresh while there is work, and an idle daemon sends nothing. */
    if (fetches->link.state == LINK_UP && !fetches->link.unanswered &&
        uv_now(team->loop) - fetches->last_probe_ms >= PROBE_INTERVAL_MS)
        send_probe(team);
    return false;
}

static uint64_t choose_deadline_ms(struct team *team, double compile_ns)
{
    struct fetches *fetches = &team->fetches;
    uv_update_time(team->loop);
    uint64_t now_ms = uv_now(team->loop);
    if (team->always)
        return now_ms + ALWAYS_WAIT_MS;
    uint64_t deadline_ms = now_ms + MIN_WAIT_MS;
    if (!TAILQ_EMPTY(&fetches->sent) && fetches->last_deadline_ms > deadline_ms)
        deadline_ms = fetches->last_deadline_ms;
    deadline_ms += (uint64_t)(compile_ns / NS_PER_MS + 0.5);
    return deadline_ms < now_ms + MAX_WAIT_MS ? deadline_ms : now_ms + MAX_WAIT_MS;
}

bool team_fetch(struct team *team, struct team_fetch *fetch)
{
    struct fetches *fetches = &team->fetches;
    enum link_state state = fetches->link.state;
    double compile_ns =
        costs_compile_ns(&team->costs, fetch->cost_class, fetch->query.source_bytes);
    bool wanted =
        (state == LINK_UP || state == LINK_CONNECTING) && is_worth_asking(team, fetch, compile_ns);
    struct lookup *lookup = wanted ? malloc(sizeof *lookup) : NULL;
    if (lookup)
        *lookup = (struct lookup){
            .team = team, .fetch = fetch, .deadline_ms = choose_deadline_ms(team, compile_ns)};
    if (!lookup || (state == LINK_UP && !send_lookup(team, lookup))) {
        free(lookup);
        team->counts.skipped++;
        return false;
    }
    if (state != LINK_UP)
        TAILQ_INSERT_TAIL(&fetches->unsent, lookup, queue);

    uint64_t wait_ms = lookup->deadline_ms - uv_now(team->loop);
    fetches->last_deadline_ms = lookup->deadline_ms;
    if (!uv_is_active((uv_handle_t *)&fetches->deadline) ||
        wait_ms < uv_timer_get_due_in(&fetches->deadline))
        uv_timer_start(&fetches->deadline, on_deadline, wait_ms, 0);
    return true;
}

static void check_value(uv_work_t *work)
{
    struct lookup *lookup = work->data;
    struct team_entry entry;
    if (!team_value_decode(lookup->reply->str, lookup->reply->len, lookup->team->identity,
                           &lookup->fetch->query, &entry))
        return;
    lookup->accepted = lookup->fetch->accept(lookup->fetch, entry.data, entry.result_bytes);
    free(entry.data);
}

static void on_checked(uv_work_t *work, int status)
{
    (void)status;
    struct lookup *lookup = work->data;
    struct team *team = lookup->team;
    if (!lookup->accepted)
        team->counts.rejected++;
    else if (lookup->sent_ns)
        costs_note_hit(&team->costs, lookup->fetch->query.source_bytes,
                       uv_hrtime() - lookup->sent_ns);
    finish(lookup);
}

static void take_empty_reply(struct team *team, const struct lookup *lookup)
{
    team->counts.misses += lookup->fetch != NULL;
    if (!lookup->sent_ns)
        return;
    uint64_t elapsed_ns = uv_hrtime() - lookup->sent_ns;
    costs_note_round_trip(&team->costs, elapsed_ns);
    team->fetches.late_count = 0;
    set_slow(team,
             elapsed_ns > SLOW_ROUND_TRIP_NS && team->costs.round_trip_ns > SLOW_ROUND_TRIP_NS);
}

static void on_reply(struct link *link, redisReply *reply)
{
    struct team *team = link->owner;
    struct lookup *lookup = TAILQ_FIRST(&team->fetches.sent);
    TAILQ_REMOVE(&team->fetches.sent, lookup, queue);
    lookup->reply = reply;
    lookup->work.data = lookup;
    if (lookup->fetch)
        team->fetches.late_count = 0;

    struct error_code code = link_error_code(reply);
    if (reply->type == REDIS_REPLY_STRING && reply->len && lookup->fetch) {
        uv_queue_work(team->loop, &lookup->work, check_value, on_checked);
        return;
    }
    if (reply->type == REDIS_REPLY_NIL || (reply->type == REDIS_REPLY_STRING && !reply->len)) {
        take_empty_reply(team, lookup);
    } else if (strcmp(code.text, "WRONGTYPE") == 0) {
        team->counts.rejected++;
    } else if (reply->type != REDIS_REPLY_STRING) {
        char reason[64];
        snprintf(reason, sizeof reason, "it answers a read with %s", code.text);
        link_fail(link, reason);
    }
    finish(lookup);
}

static void on_up(struct link *link)
{
    struct team *team = link->owner;
    struct fetches *fetches = &team->fetches;
    fetches->late_count = 0;
    team_report_relief(team, TROUBLE_FETCH_LINK);
    send_probe(team);
    struct lookup *lookup = TAILQ_FIRST(&fetches->unsent);
    TAILQ_INIT(&fetches->unsent);
    while (lookup) {
        struct lookup *next = TAILQ_NEXT(lookup, queue);
        if (!send_lookup(team, lookup))
            finish(lookup);
        lookup = next;
    }
}

static void on_down(struct link *link, const char *reason)
{
    struct team *team = link->owner;
    team_report_trouble(team, TROUBLE_FETCH_LINK, reason);
    finish_all(&team->fetches);
}

void fetches_init(struct team *team)
{
    static const struct link_events events = {TEAM_MAX_VALUE_BYTES + 1, on_up, on_down, on_reply};
    struct fetches *fetches = &team->fetches;
    TAILQ_INIT(&fetches->unsent);
    TAILQ_INIT(&fetches->sent);
    uv_timer_init(team->loop, &fetches->deadline);
    fetches->deadline.data = team;
    link_init(&fetches->link, team->loop, team->address, &events, team);
}

void fetches_stop(struct team *team)
{
    link_close(&team->fetches.link);
    uv_close((uv_handle_t *)&team->fetches.deadline, NULL);
    finish_all(&team->fetches);
}
