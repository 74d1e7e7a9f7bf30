#include "daemon/compile_request.h"

#include <stdlib.h>

#include "cache/query.h"
#include "compiler/specialize/normal_form.h"
#include "daemon/server.h"
#include "proto/canonical.h"
#include "proto/source.h"

struct request {
    struct connection *connection;
    uint64_t id;
    const Shaderd__Compile *message;
    const struct frame *frame;

    struct cache_query query;
    struct hash128 module_hash;
    struct source *source; /* Owned. NULL while the module is only in the frame. */
    void *encoded_options; /* Owned. */
    const char *complaint;
    struct arrival arrival;
};

static struct spec_value spec_from_message(const Shaderd__Spec *spec)
{
    bool named = spec->constant_case == SHADERD__SPEC__CONSTANT_NAME;
    bool textual = spec->value_case == SHADERD__SPEC__VALUE_TEXT;
    return (struct spec_value){.name = named ? spec->name : NULL,
                               .id = named ? 0 : spec->id,
                               .text = textual ? spec->text : NULL,
                               .bits = textual ? 0 : spec->bits};
}

static struct options options_from_message(const Shaderd__Options *message,
                                           struct spec_value *specs, shaderd_rebind *rebinds)
{
    for (size_t i = 0; i < message->n_rebinds; i++) {
        const Shaderd__Rebind *each = message->rebinds[i];
        rebinds[i] = (shaderd_rebind){each->set, each->binding, each->new_set, each->new_binding};
    }
    for (size_t i = 0; i < message->n_specs; i++)
        specs[i] = spec_from_message(message->specs[i]);
    return (struct options){
        .emit = (shaderd_emit)message->emit,
        .flags = message->flags | (message->optimize ? SHADERD_OPTIMIZE : 0) |
                 (message->strip ? SHADERD_STRIP : 0) |
                 (message->freeze_specs ? SHADERD_FREEZE_SPECS : 0) |
                 (message->lower_switch ? SHADERD_LOWER_SWITCH : 0) |
                 (message->lower_continue ? SHADERD_LOWER_CONTINUE : 0) |
                 (message->lower_phis ? SHADERD_LOWER_PHIS : 0),
        .disabled_passes = message->disabled_passes,
        .entry_stage = (shaderd_stage)message->entry_stage,
        .entry_name = *message->entry_name ? message->entry_name : NULL,
        .specs = specs,
        .spec_count = message->n_specs,
        .rebinds = rebinds,
        .rebind_count = message->n_rebinds,
    };
}

static shaderd_status encode_options(struct request *request, const struct options *options)
{
    shaderd_status status = canonical_check(options, &request->complaint);
    if (status != SHADERD_OK)
        return status;
    if (!(request->encoded_options = malloc(canonical_bound(options))))
        return SHADERD_OUT_OF_MEMORY;
    request->query.options = request->encoded_options;
    request->query.options_bytes = canonical_encode(options, request->encoded_options);
    return SHADERD_OK;
}

/* Canonical options are checked after a miss: bad ones cannot equal any in the store. */
static shaderd_status take_options(struct request *request)
{
    const Shaderd__Compile *message = request->message;
    if (message->form_case == SHADERD__COMPILE__FORM_CANONICAL_OPTIONS) {
        request->query.options = message->canonical_options.data;
        request->query.options_bytes = message->canonical_options.len;
        return request->query.options_bytes > 0 ? SHADERD_OK : SHADERD_INVALID_OPTIONS;
    }
    if (message->form_case != SHADERD__COMPILE__FORM_OPTIONS)
        return encode_options(request, &(struct options){0});

    struct spec_value *specs = calloc(message->options->n_specs + 1, sizeof *specs);
    shaderd_rebind *rebinds = calloc(message->options->n_rebinds + 1, sizeof *rebinds);
    shaderd_status status = SHADERD_OUT_OF_MEMORY;
    if (specs && rebinds) {
        struct options options = options_from_message(message->options, specs, rebinds);
        status = encode_options(request, &options);
    }
    free(rebinds);
    free(specs);
    return status;
}

static bool keep_payload(struct request *request, struct prepared_set *prepared)
{
    void *bytes = frame_reader_keep_payload(&request->connection->reader, request->frame);
    request->source =
        source_create(bytes, request->frame->payload_bytes, request->module_hash, prepared);
    if (!request->source) /* The bytes may have gone with it. */
        request->query.source_bytes = 0;
    return request->source != NULL;
}

static shaderd_status take_module(struct request *request)
{
    struct server *server = request->connection->server;
    struct handle_list *owner = &request->connection->handles;
    const struct frame *frame = request->frame;
    uint64_t handle = request->message->handle;
    if (handle && frame->payload_bytes == 0) {
        struct source *source = handles_use(&server->handles, owner, handle);
        if (!source)
            return SHADERD_UNKNOWN_HANDLE;
        request->source = source_retain(source);
        request->module_hash = source->hash;
        return SHADERD_OK;
    }

    /* Whatever goes wrong below, the number must not go on naming an earlier module. */
    if (handle)
        handles_close(&server->handles, owner, handle);
    if (!frame->payload)
        return SHADERD_OUT_OF_MEMORY;
    request->module_hash = hash_bytes(frame->payload, frame->payload_bytes);
    if (handle) {
        if (!keep_payload(request, &server->prepared))
            return SHADERD_OUT_OF_MEMORY;
        handles_bind(&server->handles, owner, handle, request->source);
    }
    return SHADERD_OK;
}

static void set_source(struct request *request)
{
    struct source *source = request->source;
    request->query.source = source ? source->bytes : request->frame->payload;
    request->query.source_bytes = source ? source->size_bytes : request->frame->payload_bytes;
    request->query.source_memo = source ? &source->memo : NULL;
    request->query.source_key = request->module_hash;
}

static shaderd_status set_keys(struct request *request)
{
    struct server *server = request->connection->server;
    uint64_t seed = server->key_seed;
    shaderd_status status = SHADERD_OK;
    if (source_is_bundle(request->query.source, request->query.source_bytes))
        status = helpers_admit(server, &seed, &request->complaint);
    cache_query_set_keys(&request->query, seed, request->module_hash);
    return status;
}

static shaderd_status encode_normal_form(struct request *request, const struct options *given)
{
    static const shaderd_allocator heap;
    struct cache_query *query = &request->query;
    _Atomic(struct spec_table *) own = NULL;
    const struct spec_table *table =
        spec_table_shared(request->source ? &request->source->spec_table : &own, &heap,
                          query->source, query->source_bytes);
    struct normal_options normal;
    shaderd_status status = normal_options_init(&normal, table, query->source, given)
                                ? encode_options(request, &normal.options)
                                : SHADERD_OUT_OF_MEMORY;
    normal_options_finish(&normal);
    spec_table_free(own);
    return status;
}

/* Only the normal form of specialization values is stored. Sets *changed if these were another. */
static shaderd_status normalize(struct request *request, bool *changed)
{
    const struct cache_query before = request->query;
    struct options given;
    shaderd_status status = canonical_decode(before.options, before.options_bytes, &given);
    if (status == SHADERD_OK && given.spec_count > 0) {
        void *earlier = request->encoded_options;
        request->encoded_options = NULL;
        status = encode_normal_form(request, &given);
        if (status != SHADERD_OK)
            request->query.options_bytes = 0;
        *changed = !cache_same_bytes(before.options, before.options_bytes, request->query.options,
                                     request->query.options_bytes);
        cache_query_set_keys(&request->query, before.compiler, before.source_key);
        free(earlier);
    }
    canonical_finish(&given);
    return status;
}

static bool answer_from_store(const struct request *request)
{
    struct server *server = request->connection->server;
    struct cache_view view;
    if (!cache_store_lookup(server->store, &request->query, &view))
        return false;

    server->counts.hits++;
    events_report(&(struct ending){request->connection, &request->query, request->arrival,
                                   SHADERD_OK, "hit", view.data, view.size_bytes});
    Shaderd__Response response = SHADERD__RESPONSE__INIT;
    response.origin = SHADERD__ORIGIN__ORIGIN_CACHE;
    struct frame_cargo cargo = {.payload = view.data,
                                .payload_bytes = view.size_bytes,
                                .release = cache_mapping_release,
                                .owner = view.mapping};
    connection_send(request->connection, request->id, &response, &cargo);
    return true;
}

/* A worker stores its result before the loop forgets the flight, so a request that missed the store
 * cannot miss the flight as well. */
static shaderd_status await_flight(struct request *request)
{
    struct server *server = request->connection->server;
    events_note_miss(server, &request->query, &request->arrival);
    struct flight *flight = flight_find(server, &request->query);
    if (!flight && quarantine_holds(&server->quarantine, request->module_hash)) {
        request->complaint = "this module has crashed the compiler twice, and is refused until the "
                             "compiler changes or the cache is cleared";
        return SHADERD_CRASHED;
    }
    if (!flight && (request->source || keep_payload(request, NULL)))
        flight = flight_create(server, request->source, &request->query);
    if (!flight)
        return SHADERD_OUT_OF_MEMORY;

    /* The variants of a handle share their source, so one of them in a row pays for it. */
    const struct waiter *last = TAILQ_LAST(&request->connection->waiters, waiter_list);
    bool shares_source = last && last->flight->source == flight->source;
    flight_await(flight, request->connection, request->id, request->message, request->arrival,
                 request->query.options_bytes + (shares_source ? 0 : flight->source->size_bytes));
    return SHADERD_OK;
}

static shaderd_status serve(struct request *request)
{
    struct connection *connection = request->connection;
    shaderd_status status = take_module(request);
    if (status != SHADERD_OK)
        return status;
    set_source(request);
    if ((status = take_options(request)) != SHADERD_OK ||
        (status = set_keys(request)) != SHADERD_OK)
        return status;
    if (request->message->priority == SHADERD__PRIORITY__PRIORITY_URGENT &&
        connection->waiter_count == 0 && !connection_has_more(connection))
        scheduler_note_urgent(&connection->server->scheduler);
    if (answer_from_store(request))
        return SHADERD_OK;

    bool changed = false;
    if ((status = normalize(request, &changed)) != SHADERD_OK)
        return status;
    return changed && answer_from_store(request) ? SHADERD_OK : await_flight(request);
}

void compile_request_serve(struct connection *connection, uint64_t id,
                           const Shaderd__Compile *message, const struct frame *frame)
{
    struct request request = {.connection = connection,
                              .id = id,
                              .message = message,
                              .frame = frame,
                              .arrival = events_note_arrival(connection->server)};
    shaderd_status status = serve(&request);
    if (status != SHADERD_OK)
        connection_send_status(connection, id, status, request.complaint);

    /* The client repeats a request whose handle was dropped, and it counts then. */
    if (status != SHADERD_UNKNOWN_HANDLE) {
        connection->server->counts.requests++;
        connection->server->counts.errors += status != SHADERD_OK;
    }
    if (status != SHADERD_OK && status != SHADERD_UNKNOWN_HANDLE)
        events_report(&(struct ending){connection, &request.query, request.arrival, status,
                                       .bytes = request.complaint});
    if (request.source)
        source_release(request.source);
    free(request.encoded_options);
}
