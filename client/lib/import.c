/* Imports a pack by asking for each of its entries, as prefetches, a batch at a time. The daemon
 * sees ordinary requests, so a pack can do nothing that a client could not. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cache/pack.h"
#include "client/lib/input.h"
#include "client/lib/module.h"
#include "client/lib/result.h"
#include "client/lib/wait.h"

#define BATCH_ENTRIES 256
#define BATCH_BYTES (16u << 20) /* Of sources and options. */

struct import {
    shaderd_client *client;
    uint32_t timeout_ms;
    shaderd_module *module; /* The latest source; NULL if it is past what a request may be. */
    shaderd_pack_summary summary;
    shaderd_status status;

    shaderd_result results[BATCH_ENTRIES];
    size_t count, unfinished, size_bytes;
};

/* Whether a failure concerns one entry, rather than the daemon. */
static bool is_refusal(shaderd_status status)
{
    return status == SHADERD_INVALID_MODULE || status == SHADERD_INVALID_OPTIONS ||
           status == SHADERD_LIMIT_EXCEEDED || status == SHADERD_CRASHED ||
           status == SHADERD_INTERNAL;
}

static void note_failure(struct import *import, shaderd_status status, const char *message)
{
    if (import->status == SHADERD_OK)
        import->status =
            error_set(status, "%s", message ? message : shaderd_status_message(status));
}

static void finish_batch(struct import *import)
{
    client_lock(import->client);
    client_wait_for_calls(import->client, &import->unfinished, NEVER); /* Each has a deadline. */
    client_unlock(import->client);

    for (shaderd_result *result = import->results; import->count; import->count--, result++) {
        if (result->status == SHADERD_OK)
            import->summary.cached += result->origin != SHADERD_ORIGIN_COMPILED;
        else if (is_refusal(result->status))
            import->summary.failed++;
        else
            note_failure(import, result->status, result->message);
        shaderd_result_release(result);
    }
    import->size_bytes = 0;
}

static bool start_call(struct import *import, const struct pack_entry *entry)
{
    shaderd_client *client = import->client;
    shaderd_request request = {.module = import->module, .priority = SHADERD_PRIORITY_PREFETCH};
    struct input input = {.request = &request,
                          .query = {.source = import->module->code,
                                    .source_bytes = entry->source_bytes,
                                    .options = entry->options,
                                    .options_bytes = entry->options_bytes}};
    struct call *call =
        input_to_call(&input, client_deadline(client, monotonic_ns(), import->timeout_ms));
    if (!call)
        return false;
    call->discards_data = true;
    call->destination = &import->results[import->count];
    call->unfinished = &import->unfinished;
    client_lock(client);
    bool started = call_start(&client->calls, call);
    client_unlock(client);
    return started;
}

static void add_entry(struct import *import, const struct pack_entry *entry)
{
    import->summary.entries++;
    if (entry->new_source) {
        shaderd_module_close(import->module);
        if (shaderd_module_open(import->client, entry->source, entry->source_bytes,
                                &import->module) == SHADERD_OUT_OF_MEMORY)
            note_failure(import, SHADERD_OUT_OF_MEMORY, NULL);
    }
    if (!import->module) {
        import->summary.failed++;
    } else if (!start_call(import, entry)) {
        note_failure(import, SHADERD_OUT_OF_MEMORY, NULL);
    } else {
        import->size_bytes += entry->source_bytes + entry->options_bytes;
        if (++import->count == BATCH_ENTRIES || import->size_bytes >= BATCH_BYTES)
            finish_batch(import);
    }
}

shaderd_status shaderd_pack_import_fd(shaderd_client *client, int descriptor, uint32_t timeout_ms,
                                      shaderd_pack_summary *summary)
{
    if (summary)
        *summary = (shaderd_pack_summary){0};
    if (!client)
        return error_set(SHADERD_INVALID_ARGUMENT, "the client is NULL");
    struct pack_reader *reader = pack_reader_create(descriptor);
    if (!reader)
        return error_set_phrase(SHADERD_OUT_OF_MEMORY);

    struct import import = {.client = client, .timeout_ms = timeout_ms};
    for (struct pack_entry entry; import.status == SHADERD_OK && pack_read(reader, &entry);)
        add_entry(&import, &entry);
    finish_batch(&import);
    shaderd_module_close(import.module);
    if (pack_reader_error(reader))
        note_failure(&import, SHADERD_INVALID_BLOB, pack_reader_error(reader));
    pack_reader_free(reader);
    if (summary)
        *summary = import.summary;
    return import.status;
}

shaderd_status shaderd_pack_import(shaderd_client *client, const char *path, uint32_t timeout_ms,
                                   shaderd_pack_summary *summary)
{
    if (summary)
        *summary = (shaderd_pack_summary){0};
    if (!path)
        return error_set(SHADERD_INVALID_ARGUMENT, "the path is NULL");
    /* Not blocking, so that a pipe with no writer is an error and not a wait without end. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_set(SHADERD_IO_ERROR, "cannot open the pack: %s", strerrordesc_np(errno));
    shaderd_status status = shaderd_pack_import_fd(client, descriptor, timeout_ms, summary);
    close(descriptor);
    return status;
}
