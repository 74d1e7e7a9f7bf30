#include "compiler/api/request.h"

#include <string.h>

#include "compiler/api/module.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "values and formats are read in place");

shaderd_status request_check_code(const void *code, size_t size_bytes, const char **complaint)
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

static const char *misuse(const void *receiver, const shaderd_request *request)
{
    if (!receiver || !request)
        return "the request, or the client or compiler for it, is NULL";
    if (request->version != 0)
        return "the request's version is unknown to this library";
    if (request->module && (request->code || request->size_bytes))
        return "the request has both code and a module";
    if ((unsigned)request->priority > SHADERD_PRIORITY_PREFETCH)
        return "the priority is unknown";
    const shaderd_specialization *info = request->specialization;
    if ((info && info->entry_count > 0 && (!info->entries || !info->data)) ||
        (request->spec_text_count > 0 && !request->spec_texts))
        return "specialization values are counted, but their pointer is NULL";
    return NULL;
}

shaderd_status request_check(const void *receiver, const shaderd_request *request,
                             const char **complaint)
{
    if ((*complaint = misuse(receiver, request)))
        return SHADERD_INVALID_ARGUMENT;
    if (request->spec_text_count > OPTIONS_MAX_SPECS ||
        (request->specialization && request->specialization->entry_count > OPTIONS_MAX_SPECS))
        return options_check(&(struct options){.spec_count = SIZE_MAX}, complaint);
    return request_check_code(request->code, request->size_bytes, complaint);
}

static bool read_bits(const shaderd_specialization *info, const shaderd_specialization_entry *entry,
                      uint64_t *bits)
{
    if (entry->size < 1 || entry->size > sizeof *bits || entry->offset > info->data_size ||
        entry->size > info->data_size - entry->offset)
        return false;
    *bits = 0;
    memcpy(bits, (const char *)info->data + entry->offset, entry->size);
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

shaderd_status request_options(const shaderd_request *request, struct spec_value *specs,
                               struct options *out, const char **complaint)
{
    *out = (struct options){.emit = request->emit,
                            .flags = request->flags,
                            .disabled_passes = request->disabled_passes,
                            .entry_stage = request->entry_stage,
                            .entry_name = request->entry_name,
                            .specs = specs,
                            .spec_count = request_spec_count(request)};
    if (request->module) {
        out->rebinds = module_head(request->module)->rebinds;
        out->rebind_count = module_head(request->module)->rebind_count;
    }
    return (*complaint = gather_specs(request, specs)) ? SHADERD_INVALID_OPTIONS : SHADERD_OK;
}
