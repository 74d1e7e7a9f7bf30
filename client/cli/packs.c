/* The commands that read a pack: list, unpack and import. */
#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"
#include "cache/pack.h"
#include "client/cli/cli.h"
#include "client/cli/request_arguments.h"
#include "client/lib/import.h"

#define MAX_PACK_BYTES ((size_t)1 << 31)

/* Exits on failure. */
static struct contents read_pack(const char *path)
{
    struct contents pack;
    int error = read_file(path, MAX_PACK_BYTES, &pack);
    if (error) {
        report("%s: %s", path, error == EFBIG ? "over the limit of 2 GiB" : file_error_text(error));
        exit(EXIT_FAILED);
    }
    protect_input(path);
    return pack;
}

/* Returns false, having said why, if the pack cannot be read to its end. */
static bool visit_pack(const char *path, void (*visit)(const struct pack_entry *, void *),
                       void *context)
{
    struct contents pack = read_pack(path);
    struct pack_reader *reader = checked(pack_reader_create(pack.bytes, pack.size_bytes));
    for (struct pack_entry entry; pack_read(reader, &entry);)
        visit(&entry, context);
    const char *error = pack_reader_error(reader);
    if (error)
        report("%s: %s", path, error);
    pack_reader_free(reader);
    free(pack.bytes);
    return !error;
}

/* ---- list ---- */

struct row {
    char *name;
    size_t size_bytes, request_count;
};

struct listing {
    struct row *rows;
    size_t count;
};

static void add_row(const struct pack_entry *entry, void *context)
{
    struct listing *listing = context;
    if (!entry->name) {
        listing->rows[listing->count - 1].request_count++;
        return;
    }
    listing->rows = grow(listing->rows, listing->count, sizeof *listing->rows);
    listing->rows[listing->count++] =
        (struct row){checked(strdup(entry->name)), entry->source_bytes, 0};
}

static int compare_rows(const void *left, const void *right)
{
    return strcmp(((const struct row *)left)->name, ((const struct row *)right)->name);
}

static void print_rows(const struct listing *listing)
{
    for (const struct row *row = listing->rows; row < listing->rows + listing->count; row++) {
        printf("%9zu  %s", row->size_bytes, message_clean(row->name));
        if (row->request_count)
            printf("  (%zu request%s)", row->request_count, row->request_count > 1 ? "s" : "");
        putchar('\n');
    }
}

static void print_rows_as_json(const struct listing *listing)
{
    json_t *array = checked(json_array());
    for (const struct row *row = listing->rows; row < listing->rows + listing->count; row++) {
        json_t *name = json_string(row->name); /* NULL unless it is UTF-8. */
        json_array_append_new(array,
                              checked(json_pack("{sosIsI}", "name",
                                                name ? name : json_string(message_clean(row->name)),
                                                "bytes", (json_int_t)row->size_bytes, "requests",
                                                (json_int_t)row->request_count)));
    }
    json_dumpf(array, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(array);
}

static int list_pack(const char *path, bool json)
{
    struct listing listing = {0};
    bool whole = visit_pack(path, add_row, &listing);
    if (listing.count)
        qsort(listing.rows, listing.count, sizeof *listing.rows, compare_rows);
    if (whole)
        (json ? print_rows_as_json : print_rows)(&listing);
    for (size_t i = 0; i < listing.count; i++)
        free(listing.rows[i].name);
    free(listing.rows);
    return whole ? EXIT_OK : EXIT_FAILED;
}

int command_list(int argc, char **argv, shaderd_config *config)
{
    const char *pack = NULL;
    bool json = parse_json_arguments(
        argc, argv, config, &pack,
        "Show the cache's entries: each result's size, its shader and its options. With a pack, "
        "check that and show each module's size and name.");
    return pack ? list_pack(pack, json) : list_cache(config, json);
}

/* ---- unpack ---- */

enum { OPTION_OUT_DIR = 0x200 };

struct unpacking {
    shaderd_config *config; /* For --timeout. */
    const char *out_dir;
    bool quiet;
    size_t written, failed;
};

static bool stays_below_its_folder(const char *name)
{
    for (size_t length;; name += length + 1) {
        length = strcspn(name, "/");
        if (length <= 2 && strspn(name, ".") == length)
            return false;
        if (!name[length])
            return true;
    }
}

static void extract(const struct pack_entry *entry, void *context)
{
    struct unpacking *unpacking = context;
    if (!entry->name)
        return;
    char *path = format_string("%s/%s", unpacking->out_dir, entry->name);
    bool written = stays_below_its_folder(entry->name);
    if (written)
        written = write_output(entry->name, path, MAKE_FOLDERS, entry->source, entry->source_bytes);
    else
        report("%s: not the name of a file below the folder", entry->name);
    ++*(written ? &unpacking->written : &unpacking->failed);
    free(path);
}

static error_t parse_unpack_option(int key, char *argument, struct argp_state *state)
{
    struct unpacking *unpacking = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = unpacking->config;
    else if (key == OPTION_OUT_DIR)
        unpacking->out_dir = nonempty(argument, "--out-dir");
    else if (key == 'q')
        unpacking->quiet = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

int command_unpack(int argc, char **argv, shaderd_config *config)
{
    static const struct argp_option options[] = {
        {"out-dir", OPTION_OUT_DIR, "DIR", 0, "Write each module below DIR, under its name", 0},
        {"quiet", 'q', NULL, 0, "Report nothing but failures", 0},
        {0},
    };
    const struct argp parser = {.options = options,
                                .parser = parse_unpack_option,
                                .args_doc = "PACK",
                                .doc = "Write a pack's modules to files.",
                                .children = connection_options};
    struct unpacking unpacking = {.config = config};
    const char *path = parse_one_argument(&parser, argc, argv, &unpacking);
    if (!unpacking.out_dir)
        usage_error("give --out-dir DIR, the folder for the pack's modules");
    bool fine = visit_pack(path, extract, &unpacking) && !unpacking.failed;
    if (fine ? !unpacking.quiet : unpacking.written > 0)
        fprintf(stderr, "%zu unpacked\n", unpacking.written);
    return fine ? EXIT_OK : EXIT_FAILED;
}

/* ---- import ---- */

struct import_arguments {
    shaderd_config *config;
    struct request_arguments request;
};

static error_t parse_import_option(int key, char *argument, struct argp_state *state)
{
    (void)argument;
    struct import_arguments *arguments = state->input;
    if (key != ARGP_KEY_INIT)
        return ARGP_ERR_UNKNOWN;
    state->child_inputs[0] = &arguments->request;
    state->child_inputs[1] = arguments->config;
    return 0;
}

int command_import(int argc, char **argv, shaderd_config *config)
{
    const struct argp_child children[] = {{.argp = &request_parser}, connection_options[0], {0}};
    const struct argp parser = {
        .parser = parse_import_option,
        .args_doc = "PACK",
        .doc = "Compile what a pack holds into the cache: the requests that it recorded, and its "
               "other modules with the options given here.",
        .children = children,
    };
    struct import_arguments arguments = {.config = config};
    const char *path = parse_one_argument(&parser, argc, argv, &arguments);
    if (arguments.request.rebind_count)
        usage_error("import takes no --rebind; give it to `shaderctl pack`, or record the program");
    struct contents pack = read_pack(path);
    shaderd_client *client = open_client(config);
    shaderd_pack_summary summary;
    int status = close_client(client, import_pack(client, pack.bytes, pack.size_bytes,
                                                  &arguments.request.request, &summary));
    free(pack.bytes);
    request_arguments_finish(&arguments.request);
    if (status != EXIT_OK)
        return status;
    return report_counts(summary.entries - summary.cached - summary.failed, summary.cached,
                         summary.failed);
}
