#include "daemon/source.h"

#include <stdlib.h>

#include "compiler/specialize/normal_form.h"
#include "daemon/prepared.h"

struct source *source_create(void *bytes, size_t size_bytes, struct hash128 hash,
                             struct prepared_set *prepared)
{
    struct source *source = bytes ? malloc(sizeof *source) : NULL;
    if (!source) {
        free(bytes);
        return NULL;
    }
    *source = (struct source){.bytes = bytes,
                              .size_bytes = size_bytes,
                              .hash = hash,
                              .prepared = prepared,
                              .references = 1};
    return source;
}

struct source *source_retain(struct source *source)
{
    source->references++;
    return source;
}

void source_release(struct source *source)
{
    if (--source->references > 0)
        return;
    if (source->prepared)
        prepared_set_forget(source->prepared, source);
    spec_table_free(source->spec_table);
    free(source->bytes);
    free(source);
}
