/* `shaderctl stats`: a summary for people, or every counter as JSON. */
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "base/message.h"
#include "client/cli/cli.h"

#define FIELD_HELP(name, meaning) "\n  " #name ": " meaning
#define FIELDS_HELP SHADERD_COUNTER_LIST(FIELD_HELP) SHADERD_LABEL_LIST(FIELD_HELP)

/* A path need not be UTF-8, but JSON must. */
static json_t *json_label(const char *text)
{
    char cleaned[MESSAGE_MAX_BYTES];
    message_format(cleaned, "%s", text);
    json_t *string = json_string(text);
    return string ? string : json_string(cleaned);
}

static void print_json(const shaderd_stats *stats)
{
    json_t *object = checked(json_object());
#define ADD_COUNTER(name, meaning)                                                                 \
    json_object_set_new(object, #name, checked(json_integer((json_int_t)stats->name)));
#define ADD_LABEL(name, meaning)                                                                   \
    json_object_set_new(object, #name, checked(json_label(stats->name)));
    SHADERD_COUNTER_LIST(ADD_COUNTER)
    SHADERD_LABEL_LIST(ADD_LABEL)
    json_dumpf(object, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(object);
}

struct unit {
    const char *name; /* NULL ends a table. */
    double size;
};

static const struct unit sizes[] = {
    {"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {0},
};
static const struct unit durations[] = {
    {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"min", 60e9}, {"h", 3600e9}, {0},
};

static void print_scaled(const char *before, uint64_t value, const struct unit *unit)
{
    while (unit[1].name && (double)value >= unit[1].size)
        unit++;
    printf("%s%.*f %s", before, unit->size > 1, (double)value / unit->size, unit->name);
}

void print_duration(const char *before, uint64_t duration_ns)
{
    print_scaled(before, duration_ns, durations);
}

static void print_label(const char *before, const char *text)
{
    char cleaned[MESSAGE_MAX_BYTES];
    message_format(cleaned, "%s", text);
    printf("%s%s", before, cleaned);
}

static void print_team_cache(const shaderd_stats *stats)
{
    print_label("\nteam cache    ", stats->remote_state);
    if (strcmp(stats->remote_state, "off") == 0)
        return;
    print_duration(", round trip ", stats->remote_round_trip_ns);
    printf("\n  look-ups    %" PRIu64 " hits, %" PRIu64 " misses, %" PRIu64 " rejected, %" PRIu64
           " timed out, %" PRIu64 " skipped",
           stats->remote_hits, stats->remote_misses, stats->remote_rejected, stats->remote_timeouts,
           stats->remote_skipped);
    printf("\n  uploads     %" PRIu64 " sent, %" PRIu64 " waiting, %" PRIu64 " dropped",
           stats->remote_uploads, stats->remote_uploads_waiting, stats->remote_uploads_dropped);
}

static void print_give_ups(const shaderd_stats *stats)
{
    if (stats->give_ups_budget || stats->give_ups_nesting || stats->give_ups_invalid ||
        stats->give_ups_bug)
        printf("\nunoptimized   functions: %" PRIu64 " past the budget, %" PRIu64
               " nested too deep, %" PRIu64 " invalid, %" PRIu64 " by a bug in shaderd",
               stats->give_ups_budget, stats->give_ups_nesting, stats->give_ups_invalid,
               stats->give_ups_bug);
}

static void print_summary(const shaderd_stats *stats)
{
    double hit_rate = stats->requests ? (double)stats->hits / (double)stats->requests : 0;
    printf("hit rate      %.1f%% (%" PRIu64 " of %" PRIu64 " requests, %" PRIu64 " mapped)",
           100 * hit_rate, stats->hits, stats->requests, stats->mapped_hits);
    printf("\ncompiles      %" PRIu64 " (%" PRIu64 " errors, %" PRIu64 " cancelled, %" PRIu64
           " queued)",
           stats->compiles, stats->errors, stats->cancelled, stats->queued);

    print_duration("\ncompile time  p50 ", stats->compile_p50_ns);
    print_duration(", p90 ", stats->compile_p90_ns);
    print_duration(", p99 ", stats->compile_p99_ns);
    print_duration(", longest ", stats->compile_max_ns);

    print_scaled("\ncache         ", stats->bytes, sizes);
    print_scaled(" of ", stats->capacity_bytes, sizes);
    printf(" (%" PRIu64 " entries, %" PRIu64 " evictions)", stats->entries, stats->evictions);
    print_label("\nfolder        ", stats->cache_dir);

    if (stats->damaged)
        printf("\ndamaged       %" PRIu64 " (dropped; see the daemon's log)", stats->damaged);
    print_give_ups(stats);
    print_team_cache(stats);

    printf("\ndaemon        pid %" PRIu64 ", %" PRIu64 " workers, %" PRIu64 " clients", stats->pid,
           stats->workers, stats->connections);
    print_duration(", up ", stats->uptime_ms * 1000000);
    putchar('\n');
}

int command_stats(int argc, char **argv, shaderd_config *config)
{
    bool json = parse_json_arguments(
        argc, argv, config, NULL,
        "Show what the daemon has counted since it started.\vThe JSON fields:" FIELDS_HELP);

    shaderd_client *client = open_client(config);
    shaderd_stats *stats;
    shaderd_status status = shaderd_stats_read(client, &stats);
    if (status == SHADERD_OK) {
        (json ? print_json : print_summary)(stats);
        shaderd_stats_free(stats);
    }
    return close_client(client, status);
}
