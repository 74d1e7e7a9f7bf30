/* Uploads results behind their replies: a batch is compressed on the thread pool, sent in one
 * pipeline and confirmed before the next. What does not fit the queue is dropped. */
#include "daemon/team/state.h"

#include <stdlib.h>

#define MAX_QUEUED_BYTES (128u << 20)
#define BATCH_BYTES (4u << 20)
/* How long a daemon that is stopping goes on uploading. */
#define FAREWELL_MS 3000

struct upload {
    STAILQ_ENTRY(upload) queue;
    struct hash128 key;
    struct team_entry entry;
    void *value; /* Owned; NULL until encoded. */
    size_t value_bytes;
};

static void advance(struct team *team);

static size_t charge_of(const struct upload *upload)
{
    return sizeof *upload + team_entry_size_bytes(&upload->entry);
}

static void free_first(struct uploads *uploads, struct upload_list *list)
{
    struct upload *upload = STAILQ_FIRST(list);
    STAILQ_REMOVE_HEAD(list, queue);
    uploads->queued_count--;
    uploads->queued_bytes -= charge_of(upload);
    free(upload->entry.data);
    free(upload->value);
    free(upload);
}

static void drop_waiting(struct team *team)
{
    for (; !STAILQ_EMPTY(&team->uploads.waiting); team->counts.uploads_dropped++)
        free_first(&team->uploads, &team->uploads.waiting);
}

static void encode_batch(uv_work_t *work)
{
    struct team *team = work->data;
    struct upload *upload;
    STAILQ_FOREACH(upload, &team->uploads.batch, queue)
        upload->value = team_value_encode(&upload->entry, team->identity, &upload->value_bytes);
}

static bool send_upload(struct team *team, const struct upload *upload)
{
    struct link *link = &team->uploads.link;
    if (link->state != LINK_UP || !upload->value)
        return false;
    struct team_key key = team_key_make(team->identity, upload->key);
    if (!team->address->expiry_s)
        return link_send(link, "SET %s %b", key.text, upload->value, upload->value_bytes);
    return link_send(link, "SET %s %b EX %u", key.text, upload->value, upload->value_bytes,
                     team->address->expiry_s);
}

static void on_encoded(uv_work_t *work, int status)
{
    (void)status;
    struct team *team = work->data;
    struct uploads *uploads = &team->uploads;
    uploads->encoding = false;
    while (!STAILQ_EMPTY(&uploads->batch)) {
        if (send_upload(team, STAILQ_FIRST(&uploads->batch)))
            uploads->unconfirmed++;
        else
            team->counts.uploads_dropped++;
        free_first(uploads, &uploads->batch);
    }
    advance(team);
}

static void start_batch(struct team *team)
{
    struct uploads *uploads = &team->uploads;
    for (size_t size_bytes = 0; size_bytes < BATCH_BYTES && !STAILQ_EMPTY(&uploads->waiting);) {
        struct upload *upload = STAILQ_FIRST(&uploads->waiting);
        STAILQ_REMOVE_HEAD(&uploads->waiting, queue);
        STAILQ_INSERT_TAIL(&uploads->batch, upload, queue);
        size_bytes += charge_of(upload);
    }
    uploads->encoding = true;
    uv_queue_work(team->loop, &uploads->work, encode_batch, on_encoded);
}

static void on_farewell(uv_timer_t *timer)
{
    struct team *team = timer->data;
    drop_waiting(team);
    link_close(&team->uploads.link);
    uv_close((uv_handle_t *)timer, NULL);
}

static void advance(struct team *team)
{
    struct uploads *uploads = &team->uploads;
    if (uploads->encoding || uploads->unconfirmed || uploads->link.state == LINK_CLOSED)
        return;
    if (!STAILQ_EMPTY(&uploads->waiting) && uploads->link.state == LINK_UP)
        start_batch(team);
    else if (STAILQ_EMPTY(&uploads->waiting) && team->stopping)
        on_farewell(&uploads->farewell);
}

void uploads_add(struct team *team, const struct cache_query *query, const void *result,
                 size_t result_bytes)
{
    struct uploads *uploads = &team->uploads;
    if (team->address->read_only)
        return;
    size_t size_bytes = result_bytes + query->source_bytes + query->options_bytes;
    bool wanted = (uploads->link.state == LINK_UP || uploads->link.state == LINK_CONNECTING) &&
                  uv_now(team->loop) >= uploads->paused_until_ms &&
                  uploads->queued_bytes + size_bytes <= MAX_QUEUED_BYTES;
    struct upload *upload = wanted ? calloc(1, sizeof *upload) : NULL;
    if (!upload || !team_entry_init(&upload->entry, query, result, result_bytes)) {
        free(upload);
        team->counts.uploads_dropped++;
        return;
    }
    upload->key = query->key;
    STAILQ_INSERT_TAIL(&uploads->waiting, upload, queue);
    uploads->queued_count++;
    uploads->queued_bytes += charge_of(upload);
    advance(team);
}

/* A full server, a replica and a user without the right to write all still serve fetches. */
static void pause_uploads(struct team *team, const redisReply *reply)
{
    struct uploads *uploads = &team->uploads;
    uint64_t now_ms = uv_now(team->loop);
    if (now_ms >= uploads->paused_until_ms) {
        uploads->backoff_ms = next_backoff_ms(uploads->backoff_ms);
        uploads->paused_until_ms = now_ms + uploads->backoff_ms;
    }
    char reason[64];
    snprintf(reason, sizeof reason, "it answers an upload with %s", link_error_code(reply).text);
    team_report_trouble(team, TROUBLE_WRITES, reason);
    team->counts.uploads_dropped++;
    drop_waiting(team);
}

static void on_reply(struct link *link, redisReply *reply)
{
    struct team *team = link->owner;
    team->uploads.unconfirmed--;
    if (reply->type != REDIS_REPLY_STATUS) {
        pause_uploads(team, reply);
    } else {
        team->counts.uploads++;
        team->uploads.backoff_ms = 0;
        team_report_relief(team, TROUBLE_WRITES);
    }
    freeReplyObject(reply);
    advance(team);
}

static void on_up(struct link *link)
{
    team_report_relief(link->owner, TROUBLE_UPLOAD_LINK);
    advance(link->owner);
}

static void on_down(struct link *link, const char *reason)
{
    struct team *team = link->owner;
    team_report_trouble(team, TROUBLE_UPLOAD_LINK, reason);
    team->counts.uploads_dropped += team->uploads.unconfirmed;
    team->uploads.unconfirmed = 0;
    drop_waiting(team);
    advance(team);
}

void uploads_init(struct team *team)
{
    static const struct link_events events = {1 /* A probe's reply. */, on_up, on_down, on_reply};
    struct uploads *uploads = &team->uploads;
    STAILQ_INIT(&uploads->waiting);
    STAILQ_INIT(&uploads->batch);
    uv_timer_init(team->loop, &uploads->farewell);
    uploads->farewell.data = uploads->work.data = team;
    link_init(&uploads->link, team->loop, team->address, &events, team);
    if (team->address->read_only)
        on_farewell(&uploads->farewell);
}

void uploads_stop(struct team *team)
{
    if (team->uploads.link.state == LINK_CLOSED)
        return;
    uv_timer_start(&team->uploads.farewell, on_farewell, FAREWELL_MS, 0);
    advance(team);
}
