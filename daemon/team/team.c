/* Starts and stops the team cache, and says how it is doing. */
#include "daemon/team/state.h"

#include <stdlib.h>
#include <syslog.h>

/* A server that comes and goes gets no more than one complaint in this time. */
#define QUIET_MS 60000

struct team *team_create(const struct team_config *config)
{
    struct team *team = calloc(1, sizeof *team);
    if (!team)
        return NULL;
    team->address = config->address;
    team->loop = config->loop;
    team->identity = config->identity;
    team->always = config->always;
    team->log = config->log;
    fetches_init(team);
    uploads_init(team);
    return team;
}

void team_stop(struct team *team)
{
    if (team->stopping)
        return;
    team->stopping = true;
    fetches_stop(team);
    uploads_stop(team);
}

bool team_is_uploading(const struct team *team)
{
    return team->uploads.link.state != LINK_CLOSED;
}

void team_free(struct team *team)
{
    free(team);
}

void team_offer(struct team *team, const struct cache_query *query, unsigned cost_class,
                uint64_t compile_ns, const void *result, size_t result_bytes)
{
    costs_note_compile(&team->costs, cost_class, query->source_bytes, compile_ns);
    uploads_add(team, query, result, result_bytes);
}

void team_report_trouble(struct team *team, enum trouble trouble, const char *reason)
{
    team->troubles |= trouble;
    if (team->complained || uv_now(team->loop) < team->quiet_until_ms)
        return;
    team->complained = true;
    team->quiet_until_ms = uv_now(team->loop) + QUIET_MS;
    team->log(LOG_WARNING, "team cache: backing off from the server: %s", reason);
}

void team_report_relief(struct team *team, enum trouble trouble)
{
    team->troubles &= ~trouble;
    if (team->troubles || !team->complained)
        return;
    team->complained = false;
    team->log(LOG_NOTICE, "team cache: the server is back");
}

static const char *describe_state(const struct team *team)
{
    switch (team->fetches.link.state) {
    case LINK_CONNECTING:
        return "connecting";
    case LINK_REFUSED:
        return "password refused";
    case LINK_UP:
        if (team->fetches.slow)
            return "slow";
        if (team->address->read_only)
            return "read-only";
        if (team->troubles & (TROUBLE_WRITES | TROUBLE_UPLOAD_LINK))
            return "uploads refused";
        return "connected";
    default:
        return "down";
    }
}

void team_stats(const struct team *team, struct team_stats *out)
{
    *out = team->counts;
    out->state = describe_state(team);
    out->uploads_waiting = team->uploads.queued_count + team->uploads.unconfirmed;
    out->round_trip_ns = (uint64_t)team->costs.round_trip_ns;
}
