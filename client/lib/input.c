#include "client/lib/input.h"

#include <stdlib.h>
#include <string.h>

#include "cache/query.h"
#include "client/lib/client.h"
#include "client/lib/result.h"
#include "proto/canonical.h"

shaderd_status input_check_code(const void *code, size_t size_bytes, const char **complaint)
{
    if (size_bytes > SHADERD_MAX_MODULE_BYTES) {
        *complaint = "the module is larger than the limit of 64 MiB";
        return SHADERD_LIMIT_EXCEEDED;
    }
    if (!code && size_bytes > 0) {
        *complaint = "the code is NULL, but has a size";
        return SHADERD_INVALID_ARGUMENT;
    }
    return SHADERD_OK;
}

static const char *misuse(const shaderd_client *client, const shaderd_request *request)
{
    if (!client || !request)
        return "the client or the request is NULL";
    if (request->version != 0)
        return "the request's version is unknown to this library";
    if (request->module && (request->code || request->size_bytes))
        return "the request has both code and a module";
    if (request->module && request->module->client != client)
        return "the module was opened on another client";
    if ((unsigned)request->priority > SHADERD_PRIORITY_PREFETCH)
        return "the priority is unknown";
    const shaderd_specialization *info = request->specialization;
    if ((info && info->entry_count > 0 && (!info->entries || !info->data)) ||
        (request->spec_text_count > 0 && !request->spec_texts))
        return "specialization values are counted, but their pointer is NULL";
    return NULL;
}

static bool read_bits(const shaderd_specialization *info, const shaderd_specialization_entry *entry,
                      uint64_t *bits)
{
    if (entry->size < 1 || entry->size > sizeof *bits || entry->offset > info->data_size ||
        entry->size > info->data_size - entry->offset)
        return false;
    size_t low_end = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof *bits - entry->size : 0;
    *bits = 0;
    memcpy((char *)bits + low_end, (const char *)info->data + entry->offset, entry->size);
    return true;
}

/* Returns what is wrong with them, or NULL. */
static const char *gather_specs(const shaderd_request *request, struct spec_value *specs)
{
    const shaderd_specialization *info = request->specialization;
    for (uint32_t i = 0; info && i < info->entry_count; i++, specs++) {
        *specs = (struct spec_value){.id = info->entries[i].constant_id};
        if (!read_bits(info, &info->entries[i], &specs->bits))
            return "a specialization entry is not 1 to 8 bytes inside the data";
    }
    for (size_t i = 0; i < request->spec_text_count; i++, specs++) {
        const shaderd_spec_text *text = &request->spec_texts[i];
        if (!text->value)
            return "a specialization constant has no value";
        *specs =
            (struct spec_value){.name = text->name, .text = text->value, .id = text->constant_id};
    }
    return NULL;
}

static shaderd_status encode(struct input *input, struct spec_value *specs, size_t spec_count)
{
    const shaderd_request *request = input->request;
    if ((input->complaint = gather_specs(request, specs)))
        return SHADERD_INVALID_OPTIONS;
    struct options options = {.emit = request->emit,
                              .flags = request->flags,
                              .disabled_passes = request->disabled_passes,
                              .entry_stage = request->entry_stage,
                              .entry_name = request->entry_name,
                              .specs = specs,
                              .spec_count = spec_count};
    shaderd_status status = options_check(&options, &input->complaint);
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
    const shaderd_request *request = input->request;
    size_t count = request->spec_text_count +
                   (request->specialization ? request->specialization->entry_count : 0);
    struct spec_value few[INPUT_INLINE_SPECS];
    if (count <= INPUT_INLINE_SPECS)
        return encode(input, few, count);

    struct spec_value *many = calloc(count, sizeof *many);
    shaderd_status status = many ? encode(input, many, count) : SHADERD_OUT_OF_MEMORY;
    free(many);
    return status;
}

shaderd_status input_init(struct input *input, const shaderd_client *client,
                          const shaderd_request *request)
{
    input->request = request;
    input->allocation = NULL;
    if ((input->complaint = misuse(client, request)))
        return SHADERD_INVALID_ARGUMENT;

    shaderd_module *module = request->module;
    input->query.source = module ? module->code : request->code;
    input->query.source_bytes = module ? module->size_bytes : request->size_bytes;
    input->query.source_memo = module ? &module->memo : NULL;
    shaderd_status status =
        input_check_code(input->query.source, input->query.source_bytes, &input->complaint);
    return status == SHADERD_OK ? take_options(input) : status;
}

void input_finish(struct input *input)
{
    free(input->allocation);
}

enum cache_lookup input_look_up(struct input *input, shaderd_client *client, shaderd_result *result)
{
    struct cache_query *query = &input->query;
    if (query->source_bytes == 0)
        return CACHE_MISS;
    if (!client->mapped)
        return CACHE_DETACHED;

    const shaderd_module *module = input->request->module;
    cache_query_set_keys(query, client->key_seed,
                         module ? module->hash : hash_bytes(query->source, query->source_bytes));
    struct cache_view view;
    enum cache_lookup lookup = cache_reader_lookup(client->reader, query, &view);
    if (lookup == CACHE_HIT)
        result_take_view(result, &view, input->request->user_data);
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
