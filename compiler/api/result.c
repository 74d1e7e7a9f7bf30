#include "compiler/api/result.h"

#include <stdalign.h>
#include <string.h>

#include "base/allocator.h"
#include "base/message.h"

struct owned_bytes {
    shaderd_allocator allocator;
    alignas(8) char bytes[];
};

static void release_owned_bytes(void *owner)
{
    struct owned_bytes *owned = owner;
    allocator_release(owned->allocator, owned);
}

shaderd_result result_from_output(const shaderd_allocator *allocator, shaderd_status status,
                                  const struct compile_output *output)
{
    bool failed = status != SHADERD_OK;
    if (failed && !(output->message && *output->message))
        return (shaderd_result){.status = status, .message = status_phrase(status)};

    size_t size_bytes = failed ? strlen(output->message) + 1 : output->size_bytes;
    struct owned_bytes *owned = allocator_allocate(allocator, sizeof *owned + size_bytes);
    if (!owned) {
        status = failed ? status : SHADERD_OUT_OF_MEMORY;
        return (shaderd_result){.status = status, .message = status_phrase(status)};
    }
    owned->allocator = *allocator;
    memcpy(owned->bytes, failed ? output->message : output->data, size_bytes);
    return (shaderd_result){.status = status,
                            .data = failed ? NULL : owned->bytes,
                            .size_bytes = failed ? 0 : size_bytes,
                            .message = failed ? owned->bytes : "",
                            .owner = owned,
                            .release = release_owned_bytes};
}

void shaderd_result_release(shaderd_result *result)
{
    if (!result)
        return;
    if (result->release)
        result->release(result->owner);
    *result = (shaderd_result){.status = result->status,
                               .origin = result->origin,
                               .message = "",
                               .user_data = result->user_data};
}
