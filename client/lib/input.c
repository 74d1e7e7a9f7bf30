#include "client/lib/input.h"

#include <stdlib.h>
#include <string.h>

#include "cache/query.h"
#include "client/lib/client.h"
#include "client/lib/module.h"
#include "client/lib/recording.h"
#include "client/lib/result.h"
#include "client/lib/source/source.h"
#include "compiler/api/request.h"
#include "proto/canonical.h"

/* Changes nothing if it fails. */
static shaderd_status write_options(struct input *input, const struct options *options)
{
    shaderd_status status = canonical_check(options, &input->complaint);
    if (status != SHADERD_OK)
        return status;
    size_t bound = canonical_bound(options);
    void *bytes = input->inline_options;
    if (bound > sizeof input->inline_options) {
        if (!(bytes = realloc(input->allocation, bound)))
            return SHADERD_OUT_OF_MEMORY;
        input->allocation = bytes;
    }
    input->query.options = bytes;
    input->query.options_bytes = canonical_encode(options, bytes);
    return SHADERD_OK;
}

static shaderd_status encode(struct input *input, const struct spec_table *table,
                             struct spec_value *specs)
{
    struct options options;
    shaderd_status status = request_options(input->request, specs, &options, &input->complaint);
    if (status != SHADERD_OK)
        return status;
    /* Too many values are refused whether or not the module has their constants. */
    if (!table || options.spec_count > OPTIONS_MAX_SPECS)
        return write_options(input, &options);
    struct normal_options normal;
    status = normal_options_init(&normal, table, input->query.source, &options)
                 ? write_options(input, &normal.options)
                 : SHADERD_OUT_OF_MEMORY;
    normal_options_finish(&normal);
    return status;
}

/* With a table, the specialization values take their normal form. */
static shaderd_status take_options(struct input *input, const struct spec_table *table)
{
    size_t count = request_spec_count(input->request);
    struct spec_value few[INPUT_INLINE_SPECS];
    if (count <= INPUT_INLINE_SPECS)
        return encode(input, table, few);

    struct spec_value *many = calloc(count, sizeof *many);
    shaderd_status status = many ? encode(input, table, many) : SHADERD_OUT_OF_MEMORY;
    free(many);
    return status;
}

shaderd_status input_init(struct input *input, const shaderd_client *client,
                          const shaderd_request *request)
{
    input->request = request;
    input->allocation = NULL;
    shaderd_status status = request_check(client, request, &input->complaint);
    if (status != SHADERD_OK)
        return status;
    if (request->module && module_head(request->module)->client != client) {
        input->complaint = "the module was not opened on this client";
        return SHADERD_INVALID_ARGUMENT;
    }

    shaderd_module *module = request->module;
    input->query.source = module ? module->code : request->code;
    input->query.source_bytes = module ? module->size_bytes : request->size_bytes;
    input->query.source_memo = module ? &module->memo : NULL;
    input->query.key = (struct hash128){0};
    bool has_table = module && module->needs_table && request_spec_count(request) > 0;
    return take_options(input, has_table ? module_spec_table(&module->head) : NULL);
}

void input_finish(struct input *input)
{
    free(input->allocation);
}

/* Gives the serial of the stored module that equals the input's, if there is one. */
static enum cache_lookup look_up_hashed(struct input *input, shaderd_client *client, uint64_t seed,
                                        struct hash128 hash, struct cache_view *view,
                                        uint64_t *serial)
{
    _Atomic uint64_t memo = 0;
    cache_query_set_keys(&input->query, seed, hash);
    struct cache_query query = input->query;
    query.source_memo = &memo;
    enum cache_lookup lookup = cache_reader_lookup(client->reader, &query, view);
    *serial = memo;
    return lookup;
}

/* Returns whether it hit. The table may be another module's, so the input keeps its options. */
static bool look_up_remembered(const struct input *input, shaderd_client *client, uint64_t seed,
                               const struct remembered_table *remembered, struct cache_view *view)
{
    struct input trial;
    trial.request = input->request;
    trial.query = input->query;
    trial.allocation = NULL;
    uint64_t serial;
    bool hit = take_options(&trial, remembered->table) == SHADERD_OK &&
               look_up_hashed(&trial, client, seed, remembered->hash, view, &serial) == CACHE_HIT;
    if (hit && serial != remembered->serial) {
        cache_view_release(view);
        hit = false;
    }
    input_finish(&trial);
    return hit;
}

/* For an input that has its keys. Returns whether they are new now. */
static bool normalize(struct input *input, const struct spec_table *table)
{
    struct cache_query *query = &input->query;
    struct hash128 before = query->key;
    if (table && take_options(input, table) == SHADERD_OK)
        cache_query_set_keys(query, query->compiler, query->source_key);
    return !hash128_equal(query->key, before);
}

static enum cache_lookup look_up_handle(struct input *input, shaderd_client *client, uint64_t seed,
                                        struct cache_view *view)
{
    shaderd_module *module = input->request->module;
    cache_query_set_keys(&input->query, seed, module->hash);
    enum cache_lookup lookup = cache_reader_lookup(client->reader, &input->query, view);
    if (lookup == CACHE_HIT || request_spec_count(input->request) == 0 ||
        !normalize(input, module_spec_table(&module->head)))
        return lookup;
    module->needs_table = true;
    return cache_reader_lookup(client->reader, &input->query, view);
}

/* For specialization values that come with code. The cache holds only their normal form, which most
 * engines' values have as they are. Otherwise it takes the module's table to find it. */
static enum cache_lookup look_up_variant(struct input *input, shaderd_client *client, uint64_t seed,
                                         struct cache_view *view)
{
    struct cache_query *query = &input->query;
    enum cache_lookup lookup;
    uint64_t serial;
    if (!client->tables.slots) {
        lookup = cache_reader_lookup_unhashed(client->reader, seed, query, view);
    } else {
        struct hash128 hash = hash_bytes(query->source, query->source_bytes);
        const struct remembered_table *remembered =
            table_memory_find(&client->tables, hash, query->source_bytes);
        if (remembered && look_up_remembered(input, client, seed, remembered, view))
            return CACHE_HIT;
        lookup = look_up_hashed(input, client, seed, hash, view, &serial);
    }
    if (lookup == CACHE_HIT)
        return lookup;

    struct spec_table *table =
        spec_table_create(&(shaderd_allocator){0}, query->source, query->source_bytes);
    if (normalize(input, table))
        lookup = look_up_hashed(input, client, seed, query->source_key, view, &serial);
    if (lookup == CACHE_HIT)
        table_memory_add(&client->tables, query->source_key, query->source_bytes, serial, table);
    else
        spec_table_free(table);
    return lookup;
}

enum cache_lookup input_look_up(struct input *input, shaderd_client *client, shaderd_result *result)
{
    struct cache_query *query = &input->query;
    if (query->source_bytes == 0)
        return CACHE_ASK;
    if (!client->mapped)
        return CACHE_DETACHED;

    uint64_t seed = client->key_seed;
    if (source_is_bundle(query->source, query->source_bytes)) {
        uint64_t front_end = client->front_end_identity;
        if (!front_end)
            return CACHE_ASK;
        seed = source_key_seed(seed, front_end);
    }
    const shaderd_module *module = input->request->module;
    struct cache_view view;
    enum cache_lookup lookup =
        module ? look_up_handle(input, client, seed, &view)
        : request_spec_count(input->request) > 0
            ? look_up_variant(input, client, seed, &view)
            : cache_reader_lookup_unhashed(client->reader, seed, query, &view);
    if (lookup != CACHE_HIT)
        return lookup;
    result_take_view(result, &view, input->request->user_data);
    if (module && module->is_source)
        source_result_unwrap(&module->folders, result);
    recording_note(client->recording, query, result);
    return lookup;
}

struct call *input_to_call(const struct input *input, uint64_t deadline_ns)
{
    const struct cache_query *query = &input->query;
    struct call *call = malloc(sizeof *call + query->options_bytes);
    if (!call)
        return NULL;
    *call = (struct call){.deadline_ns = deadline_ns,
                          .priority = input->request->priority,
                          .result.user_data = input->request->user_data,
                          .code = query->source,
                          .size_bytes = query->source_bytes,
                          .module = input->request->module,
                          .options_bytes = query->options_bytes};
    memcpy(call->options, query->options, query->options_bytes);
    return call;
}
