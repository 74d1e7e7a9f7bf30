/* Imports a pack by asking for each of its entries, as prefetches, a batch at a time. The daemon
 * sees ordinary requests, so a pack can do nothing that a client could not. */
#include "client/lib/import.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cache/pack.h"
#include "cache/pack/format.h"
#include "cache/pack/writer/buffer.h"
#include "client/lib/input.h"
#include "client/lib/module.h"
#include "client/lib/result.h"
#include "client/lib/wait.h"
#include "shaderd/ir_format.h"

#define BATCH_ENTRIES 256
#define BATCH_BYTES (16u << 20) /* Of sources and options. */
#define READ_BYTES (64u << 10)

struct import {
    shaderd_client *client;
    shaderd_request request; /* Its module is the latest source, unless that is past the limit. */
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
           status == SHADERD_INTERNAL || status == SHADERD_INVALID_SOURCE ||
           status == SHADERD_UNSUPPORTED;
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

static bool start_call(struct import *import, const struct input *input)
{
    shaderd_client *client = import->client;
    struct call *call =
        input_to_call(input, client_deadline(client, monotonic_ns(), import->request.timeout_ms));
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

static void add_request(struct import *import, const struct input *input)
{
    if (!start_call(import, input)) {
        note_failure(import, SHADERD_OUT_OF_MEMORY, NULL);
        return;
    }
    import->size_bytes += input->query.source_bytes + input->query.options_bytes;
    if (++import->count == BATCH_ENTRIES || import->size_bytes >= BATCH_BYTES)
        finish_batch(import);
}

static void add_recorded_request(struct import *import, const struct pack_entry *entry)
{
    add_request(import, &(struct input){.request = &import->request,
                                        .query = {.source = import->request.module->code,
                                                  .source_bytes = entry->source_bytes,
                                                  .options = entry->options,
                                                  .options_bytes = entry->options_bytes}});
}

static void add_callers_request(struct import *import)
{
    struct input input;
    shaderd_status status = input_init(&input, import->client, &import->request);
    if (status == SHADERD_OK)
        add_request(import, &input);
    else
        note_failure(import, status, input.complaint);
    input_finish(&input);
}

/* A pack may also hold reflection and text. */
static bool is_shader(const struct pack_entry *entry)
{
    uint32_t magic = 0;
    if (entry->source_bytes >= sizeof magic)
        memcpy(&magic, entry->source, sizeof magic);
    return magic == SPIRV_MAGIC || magic == __builtin_bswap32(SPIRV_MAGIC) ||
           magic == SHADERD_IR_MAGIC;
}

static void add_entry(struct import *import, const struct pack_entry *entry)
{
    shaderd_module **module = &import->request.module;
    if (entry->new_source) {
        shaderd_module_close(*module);
        if (shaderd_module_open(import->client, entry->source, entry->source_bytes, module) ==
            SHADERD_OUT_OF_MEMORY)
            note_failure(import, SHADERD_OUT_OF_MEMORY, NULL);
    }
    if (entry->name && (entry->has_requests || !entry->new_source || !is_shader(entry)))
        return;
    import->summary.entries++;
    if (!*module)
        import->summary.failed++;
    else if (entry->name)
        add_callers_request(import);
    else
        add_recorded_request(import, entry);
}

shaderd_status import_pack(shaderd_client *client, const void *pack, size_t size_bytes,
                           const shaderd_request *request, shaderd_pack_summary *summary)
{
    struct import import = {.client = client, .request = *request};
    import.request.priority = SHADERD_PRIORITY_PREFETCH;
    struct pack_reader *reader = pack_reader_create(pack, size_bytes);
    if (!reader)
        note_failure(&import, SHADERD_OUT_OF_MEMORY, NULL);
    for (struct pack_entry entry; import.status == SHADERD_OK && pack_read(reader, &entry);)
        add_entry(&import, &entry);
    finish_batch(&import);
    shaderd_module_close(import.request.module);
    if (reader && pack_reader_error(reader))
        note_failure(&import, SHADERD_INVALID_BLOB, pack_reader_error(reader));
    pack_reader_free(reader);
    if (summary)
        *summary = import.summary;
    return import.status;
}

/* Stops early in a file that is no pack, which may have no end. */
static shaderd_status read_pack(int descriptor, struct buffer *pack)
{
    while (pack->size_bytes < READ_BYTES ||
           memcmp(pack->bytes, PACK_MAGIC, PACK_MAGIC_BYTES) == 0) {
        uint8_t *room = buffer_reserve(pack, READ_BYTES);
        if (!room)
            return error_set_phrase(SHADERD_OUT_OF_MEMORY);
        ssize_t got = TEMP_FAILURE_RETRY(read(descriptor, room, READ_BYTES));
        if (got < 0)
            return error_set(SHADERD_IO_ERROR, "cannot read the pack: %s", strerror(errno));
        if (got == 0)
            break;
        pack->size_bytes += (size_t)got;
    }
    return SHADERD_OK;
}

shaderd_status shaderd_pack_import_fd(shaderd_client *client, int descriptor, uint32_t timeout_ms,
                                      shaderd_pack_summary *summary)
{
    if (summary)
        *summary = (shaderd_pack_summary){0};
    if (!client)
        return error_set(SHADERD_INVALID_ARGUMENT, "the client is NULL");
    struct buffer pack = {0};
    shaderd_status status = read_pack(descriptor, &pack);
    if (status == SHADERD_OK)
        status = import_pack(client, pack.bytes, pack.size_bytes,
                             &(shaderd_request){.timeout_ms = timeout_ms}, summary);
    buffer_finish(&pack);
    return status;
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
        return error_set(SHADERD_IO_ERROR, "cannot open the pack: %s", strerror(errno));
    shaderd_status status = shaderd_pack_import_fd(client, descriptor, timeout_ms, summary);
    close(descriptor);
    return status;
}
