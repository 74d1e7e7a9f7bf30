/* `shaderctl watch`, and `shaderctl list` for the cache. */
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/message.h"
#include "client/cli/cli.h"
#include "client/lib/inspection.h"

enum { LIST_TIMEOUT_MS = 10 * 60 * 1000 };

struct hash_text {
    char text[17];
};

static struct hash_text hash_text(const Shaderd__Shader *shader)
{
    struct hash_text hash;
    snprintf(hash.text, sizeof hash.text, "%016" PRIx64, shader->hash);
    return hash;
}

/* The daemon sends clean text, but is not relied on for that. */
static const char *clean(char *text)
{
    return *text ? message_clean(text) : "";
}

static const char *null_if_empty(char *text)
{
    return *text ? clean(text) : NULL;
}

static json_t *json_request(const Shaderd__Shader *shader, char *options)
{
    return checked(json_pack("{ss ss ss? sI ss}", "shader", hash_text(shader).text, "kind",
                             clean(shader->kind), "name", null_if_empty(shader->name), "bytes",
                             (json_int_t)shader->size_bytes, "options", clean(options)));
}

/* Takes both objects. */
static json_t *merged(json_t *first, json_t *second)
{
    json_object_update(checked(first), checked(second));
    json_decref(second);
    return first;
}

static void print_json(json_t *object)
{
    json_dumpf(object, stdout, JSON_ENSURE_ASCII);
    json_decref(object);
}

static void print_request(const Shaderd__Shader *shader, char *options)
{
    printf("%s  %s  %s", hash_text(shader).text, clean(*shader->name ? shader->name : shader->kind),
           clean(options));
}

/* ---- list ---- */

static int compare_entries(const void *left, const void *right)
{
    const Shaderd__Listing__Entry *a = *(Shaderd__Listing__Entry *const *)left;
    const Shaderd__Listing__Entry *b = *(Shaderd__Listing__Entry *const *)right;
    int order = strcmp(a->shader->name, b->shader->name);
    order =
        order ? order : (a->shader->hash > b->shader->hash) - (a->shader->hash < b->shader->hash);
    return order ? order : strcmp(a->options, b->options);
}

static void print_entries(const Shaderd__Listing *listing)
{
    for (size_t i = 0; i < listing->n_entries; i++) {
        const Shaderd__Listing__Entry *entry = listing->entries[i];
        printf("%9" PRIu64 "  ", entry->result_bytes);
        print_request(entry->shader, entry->options);
        puts(entry->is_current ? "" : "  (by another compiler)");
    }
}

static void print_entries_as_json(const Shaderd__Listing *listing)
{
    putchar('[');
    for (size_t i = 0; i < listing->n_entries; i++) {
        const Shaderd__Listing__Entry *entry = listing->entries[i];
        fputs(i ? ",\n  " : "\n  ", stdout);
        print_json(merged(json_request(entry->shader, entry->options),
                          json_pack("{sI sb}", "result_bytes", (json_int_t)entry->result_bytes,
                                    "current", entry->is_current)));
    }
    puts(listing->n_entries ? "\n]" : "]");
}

int list_cache(const shaderd_config *config, bool json)
{
    shaderd_client *client = open_client(config);
    Shaderd__Listing *listing;
    shaderd_status status = inspection_list(
        client, config->timeout_ms ? config->timeout_ms : LIST_TIMEOUT_MS, &listing);
    if (status == SHADERD_OK) {
        if (listing->n_entries)
            qsort((void *)listing->entries, listing->n_entries, sizeof *listing->entries,
                  compare_entries);
        (json ? print_entries_as_json : print_entries)(listing);
        shaderd__listing__free_unpacked(listing, NULL);
    }
    return close_client(client, status);
}

/* ---- watch ---- */

static struct tm local_time(const Shaderd__Event *event)
{
    struct tm local = {0};
    localtime_r(&(time_t){(time_t)(event->time_us / 1000000)}, &local);
    return local;
}

static void print_event(const Shaderd__Event *event)
{
    struct tm time = local_time(event);
    printf("%02d:%02d:%02d.%03u  %s[%" PRIu32 "]  ", time.tm_hour, time.tm_min, time.tm_sec,
           (unsigned)(event->time_us / 1000 % 1000), clean(event->program), event->pid);
    print_request(event->shader, event->options);
    printf("  %s", clean(event->result));
    print_duration(" in ", event->duration_ns);
    if (event->in_process)
        fputs(", as in the program itself", stdout);
    if (*event->miss_reason)
        printf(" (%s)", clean(event->miss_reason));
    printf("%s%s", *event->message ? ": " : "", clean(event->message));
}

static void print_event_as_json(const Shaderd__Event *event)
{
    json_t *start =
        checked(json_pack("{sI ss sI}", "time_us", (json_int_t)event->time_us, "program",
                          clean(event->program), "pid", (json_int_t)event->pid));
    json_t *end =
        json_pack("{ss ss? ss? sI sb}", "result", clean(event->result), "miss_reason",
                  null_if_empty(event->miss_reason), "message", null_if_empty(event->message),
                  "duration_ns", (json_int_t)event->duration_ns, "in_process", event->in_process);
    print_json(merged(merged(start, json_request(event->shader, event->options)), end));
}

static bool show_event(void *as_json, const Shaderd__Event *event)
{
    if (!event) {
        report("watching; hits in the mapped cache never reach the daemon, and are not shown");
        return true;
    }
    if (event->lost)
        report("%" PRIu64 " requests came too fast to be shown", event->lost);
    (*(bool *)as_json ? print_event_as_json : print_event)(event);
    putchar('\n');
    return fflush(stdout) == 0;
}

int command_watch(int argc, char **argv, shaderd_config *config)
{
    bool json = parse_json_arguments(argc, argv, config, NULL,
                                     "Print each request that the daemon sees, and why it missed "
                                     "the cache, until the daemon stops.");
    config->flags |= SHADERD_NO_MAPPING;
    shaderd_client *client = open_client(config);
    return close_client(client, inspection_watch(client, show_event, &json));
}
