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

static shaderd_status encode(struct input *input, struct spec_value *specs)
{
    struct options options;
    shaderd_status status = request_options(input->request, specs, &options, &input->complaint);
    if (status == SHADERD_OK)
        status = canonical_check(&options, &input->complaint);
    if (status != SHADERD_OK)
        return status;

    size_t bound = canonical_bound(&options);
    void *bytes = input->inline_options;
    if (bound > sizeof input->inline_options && !(bytes = input->allocation = malloc(bound)))
        return SHADERD_OUT_OF_MEMORY;
    input->query.options = bytes;
    input->query.options_bytes = canonical_encode(&options, bytes);
    return SHADERD_OK;
}

static shaderd_status take_options(struct input *input)
{
    size_t count = request_spec_count(input->request);
    struct spec_value few[INPUT_INLINE_SPECS];
    if (count <= INPUT_INLINE_SPECS)
        return encode(input, few);

    struct spec_value *many = calloc(count, sizeof *many);
    shaderd_status status = many ? encode(input, many) : SHADERD_OUT_OF_MEMORY;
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
    return take_options(input);
}

void input_finish(struct input *input)
{
    free(input->allocation);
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
    if (module)
        cache_query_set_keys(query, seed, module->hash);
    struct cache_view view;
    enum cache_lookup lookup =
        module ? cache_reader_lookup(client->reader, query, &view)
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
