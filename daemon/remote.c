#include "daemon/remote.h"

#include <stdlib.h>

#include "compiler/compiler.h"
#include "daemon/log.h"
#include "daemon/server.h"
#include "daemon/team/result_check.h"
#include "proto/canonical.h"
#include "proto/source.h"

struct errand {
    struct team_fetch fetch; /* First, so that a fetch leads back to its errand. */
    struct server *server;
    struct flight *flight;
    shaderd_emit emit;
};

struct flight_kind {
    shaderd_emit emit;
    unsigned cost_class;
};

static bool classify(const struct flight *flight, struct flight_kind *kind)
{
    struct options options;
    if (canonical_decode(flight->options, flight->query.options_bytes, &options) != SHADERD_OK)
        return false;
    bool optimizes = options.flags & SHADERD_OPTIMIZE;
    bool specializes = options.spec_count > 0 || options.flags & SHADERD_FREEZE_SPECS;
    *kind = (struct flight_kind){options.emit, (options.emit * 4 + optimizes * 2 + specializes) %
                                                   TEAM_GLSL_CLASS};
    if (source_is_bundle(flight->query.source, flight->query.source_bytes))
        kind->cost_class = TEAM_GLSL_CLASS;
    canonical_finish(&options);
    return true;
}

bool remote_start(struct server *server)
{
    const struct settings *settings = server->settings;
    if (!settings->remote_url)
        return true;
    server->team = team_create(&(struct team_config){
        .loop = &server->loop,
        .address = &settings->remote,
        .identity = compiler_identity(),
        .always = settings->remote_always,
        .log = log_line,
    });
    return server->team;
}

void remote_drain(struct server *server)
{
    if (!server->team)
        return;
    team_stop(server->team);
    while (team_is_uploading(server->team))
        uv_run(&server->loop, UV_RUN_ONCE);
}

static bool accept_result(struct team_fetch *fetch, const void *result, size_t result_bytes)
{
    struct errand *errand = (struct errand *)fetch;
    struct flight *flight = errand->flight;
    result_check *check = bundle_is_pipeline(flight->query.source, flight->query.source_bytes)
                              ? linked_result_is_well_formed
                              : result_is_well_formed;
    bool is_well_formed =
        fetch->cost_class == TEAM_GLSL_CLASS
            ? source_result_is_well_formed(check, errand->emit, result, result_bytes)
            : check(errand->emit, result, result_bytes);
    if (!is_well_formed || !(flight->outcome = outcome_create(result, result_bytes)))
        return false;
    cache_store_put(errand->server->store, &flight->query, result, result_bytes);
    return true;
}

static void finish_errand(struct team_fetch *fetch, bool accepted)
{
    struct errand *errand = (struct errand *)fetch;
    flight_resume(errand->server, errand->flight, accepted);
    free(errand);
}

bool remote_fetch(struct server *server, struct flight *flight)
{
    struct flight_kind kind;
    struct errand *errand = server->team && classify(flight, &kind) ? malloc(sizeof *errand) : NULL;
    if (!errand)
        return false;
    *errand = (struct errand){
        {flight->query, kind.cost_class, accept_result, finish_errand}, server, flight, kind.emit};
    if (team_fetch(server->team, &errand->fetch))
        return true;
    free(errand);
    return false;
}

void remote_offer(struct server *server, const struct flight *flight)
{
    struct flight_kind kind;
    if (server->team && !flight->is_off_key && classify(flight, &kind))
        team_offer(server->team, &flight->query, kind.cost_class, flight->compile_ns,
                   flight->outcome->bytes, flight->outcome->size_bytes);
}

void remote_collect_stats(const struct server *server, shaderd_stats *out)
{
    struct team_stats team = {.state = "off"};
    if (server->team)
        team_stats(server->team, &team);
    out->remote_state = team.state;
    out->remote_misses = team.misses;
    out->remote_rejected = team.rejected;
    out->remote_timeouts = team.timeouts;
    out->remote_skipped = team.skipped;
    out->remote_uploads = team.uploads;
    out->remote_uploads_dropped = team.uploads_dropped;
    out->remote_uploads_waiting = team.uploads_waiting;
    out->remote_round_trip_ns = team.round_trip_ns;
}
