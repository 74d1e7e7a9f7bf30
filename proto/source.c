#include "proto/source.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>

/* protobuf-c can allocate 44 times its input, and the daemon reads bundles on its loop. This much
 * beyond the input's own size is room for every include that the limits allow. */
#define UNPACK_SPARE_BYTES ((size_t)48 << 20)
#define ALLOCATION_OVERHEAD_BYTES 32

static void *allocate_within(void *context, size_t size_bytes)
{
    size_t *budget_bytes = context, cost_bytes = size_bytes + ALLOCATION_OVERHEAD_BYTES;
    if (cost_bytes > *budget_bytes)
        return NULL;
    *budget_bytes -= cost_bytes;
    return malloc(size_bytes);
}

static void release(void *context, void *allocation)
{
    (void)context;
    free(allocation);
}

/* The message is freed as if it came from protobuf-c's own allocator. */
static void *unpack(const ProtobufCMessageDescriptor *type, const uint8_t *bytes, size_t size_bytes)
{
    size_t budget_bytes = size_bytes + UNPACK_SPARE_BYTES;
    ProtobufCAllocator allocator = {allocate_within, release, &budget_bytes};
    return protobuf_c_message_unpack(type, &allocator, size_bytes, bytes);
}

size_t source_bundle_size_bytes(const Shaderd__Source *source)
{
    return SOURCE_MAGIC_BYTES + shaderd__source__get_packed_size(source);
}

void source_bundle_write(const Shaderd__Source *source, void *out)
{
    shaderd__source__pack(source, mempcpy(out, SOURCE_MAGIC, SOURCE_MAGIC_BYTES));
}

static bool is_whole(const Shaderd__Source *source)
{
    for (size_t i = 0; i < source->n_files; i++)
        for (size_t j = 0; j < source->files[i]->n_includes; j++)
            if (source->files[i]->includes[j]->file >= source->n_files)
                return false;
    return source->n_files > 0 && source->settings;
}

Shaderd__Source *source_bundle_read(const void *input, size_t size_bytes)
{
    if (!source_is_shader(input, size_bytes))
        return NULL;
    Shaderd__Source *source =
        unpack(&shaderd__source__descriptor, (const uint8_t *)input + SOURCE_MAGIC_BYTES,
               size_bytes - SOURCE_MAGIC_BYTES);
    if (!source || is_whole(source))
        return source;
    shaderd__source__free_unpacked(source, NULL);
    return NULL;
}

char *source_name_beside(const char *includer, const char *written)
{
    const char *slash = strrchr(includer, '/');
    int length = slash ? (int)(slash - includer) + 1 : 0;
    if (length > 1 && slash[-1] == '/')
        length--;
    char *name;
    return asprintf(&name, "%.*s%s", length, includer, written) < 0 ? NULL : name;
}

void *source_result_make(const void *output, size_t output_bytes,
                         const Shaderd__SourceReport *report, size_t *size_bytes)
{
    size_t report_bytes = shaderd__source_report__get_packed_size(report);
    uint32_t trailer = htole32((uint32_t)report_bytes);
    *size_bytes = output_bytes + report_bytes + sizeof trailer;
    uint8_t *result = malloc(*size_bytes);
    if (!result)
        return NULL;
    if (output_bytes > 0)
        memcpy(result, output, output_bytes);
    shaderd__source_report__pack(report, result + output_bytes);
    memcpy(result + output_bytes + report_bytes, &trailer, sizeof trailer);
    return result;
}

Shaderd__SourceReport *source_result_read(const void *result, size_t size_bytes,
                                          size_t *output_bytes)
{
    uint32_t trailer;
    if (size_bytes < sizeof trailer)
        return NULL;
    size_bytes -= sizeof trailer;
    memcpy(&trailer, (const uint8_t *)result + size_bytes, sizeof trailer);
    size_t report_bytes = le32toh(trailer);
    if (report_bytes > size_bytes)
        return NULL;
    *output_bytes = size_bytes - report_bytes;
    return unpack(&shaderd__source_report__descriptor, (const uint8_t *)result + *output_bytes,
                  report_bytes);
}
