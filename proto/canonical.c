#include "proto/canonical.h"

#include <stdlib.h>

shaderd_status canonical_decode(const void *bytes, size_t size_bytes, struct options *out)
{
    shaderd_status status = canonical_read(bytes, size_bytes, NULL, out);
    if (status != SHADERD_OK || canonical_storage_bytes(out) == 0)
        return status;
    void *storage = malloc(canonical_storage_bytes(out));
    return storage ? canonical_read(bytes, size_bytes, storage, out) : SHADERD_OUT_OF_MEMORY;
}

void canonical_finish(struct options *decoded)
{
    free((void *)decoded->specs);
    *decoded = (struct options){0};
}
