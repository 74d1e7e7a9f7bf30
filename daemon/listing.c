#include "daemon/listing.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/description.h"
#include "daemon/server.h"
#include "proto/source.h"

struct writer {
    ProtobufCBuffer buffer; /* First, so that it leads back to its writer. */
    FILE *file;
    uint64_t key_seed;
    struct shader_description shader;
};

static void append(ProtobufCBuffer *buffer, size_t size_bytes, const uint8_t *bytes)
{
    fwrite(bytes, 1, size_bytes, ((struct writer *)buffer)->file);
}

/* A result of GLSL is under a seed that also covers its front end, which the result names. */
static bool is_current(uint64_t key_seed, const struct cache_query *entry, const void *result,
                       size_t result_bytes)
{
    if (!source_is_bundle(entry->source, entry->source_bytes))
        return entry->compiler == key_seed;
    size_t output_bytes;
    Shaderd__SourceReport *report = source_result_read(result, result_bytes, &output_bytes);
    if (!report)
        return false;
    uint64_t front_end = report->front_end;
    shaderd__source_report__free_unpacked(report, NULL);
    return entry->compiler == source_key_seed(key_seed, front_end);
}

/* Listings of one entry each, written one after another, are the listing of them all. */
static bool write_entry(void *context, const struct cache_query *query, const void *result,
                        size_t result_bytes, bool new_source)
{
    struct writer *writer = context;
    if (new_source) {
        struct cache_query hashed = *query;
        hashed.source_key = hash_bytes(query->source, query->source_bytes);
        describe_shader(&writer->shader, &hashed);
    }
    char options[DESCRIPTION_OPTIONS_BYTES];
    describe_options(options, query);

    Shaderd__Listing__Entry entry = SHADERD__LISTING__ENTRY__INIT, *entries = &entry;
    entry.shader = &writer->shader.message;
    entry.options = options;
    entry.result_bytes = result_bytes;
    entry.is_current = is_current(writer->key_seed, query, result, result_bytes);
    Shaderd__Listing listing = SHADERD__LISTING__INIT;
    listing.entries = &entries;
    listing.n_entries = 1;
    shaderd__listing__pack_to_buffer(&listing, &writer->buffer);
    return !ferror(writer->file);
}

static void write_listing(struct task *task)
{
    int descriptor = memfd_create("shaderd-listing", MFD_CLOEXEC);
    struct writer writer = {.buffer.append = append,
                            .file = descriptor < 0 ? NULL : fdopen(descriptor, "w"),
                            .key_seed = task->server->key_seed};
    if (writer.file && cache_store_list(task->server->store, write_entry, &writer) &&
        fflush(writer.file) == 0)
        task->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (writer.file)
        fclose(writer.file);
    else if (descriptor >= 0)
        close(descriptor);
}

static void send_listing(struct task *task)
{
    if (task->descriptor < 0) {
        connection_send_status(task->connection, task->id, SHADERD_OUT_OF_MEMORY,
                               "the daemon lacks the memory or a descriptor to list the cache");
        return;
    }
    Shaderd__Response response = SHADERD__RESPONSE__INIT;
    connection_send(task->connection, task->id, &response,
                    &(struct frame_cargo){.descriptors = &task->descriptor, .descriptor_count = 1});
}

void listing_serve(struct connection *connection, uint64_t id)
{
    connection_run_task(connection, id, write_listing, send_listing);
}
