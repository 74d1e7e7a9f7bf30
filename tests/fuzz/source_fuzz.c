/* Takes the input as everything that GLSL requests read outside the helper's sandbox: a shader
 * whose includes are parts of itself, a bundle, and a result. */
#include <stdlib.h>

#include "client/lib/source/gather.h"
#include "client/lib/source/source.h"
#include "daemon/team/result_check.h"
#include "tests/harness/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int include_a_tail(void *context, shaderd_include *include)
{
    const shaderd_source *source = context;
    size_t skipped = (unsigned char)*include->written;
    if (skipped > source->size_bytes)
        return 0;
    include->text = (const char *)source->text + skipped;
    include->size_bytes = source->size_bytes - skipped;
    return 1;
}

/* What a client writes, the helper must accept. */
static void check_bundle(const Shaderd__Source *bundle)
{
    size_t size_bytes = source_bundle_size_bytes(bundle);
    void *bytes = allocate(size_bytes, 1);
    source_bundle_write(bundle, bytes);
    struct source_summary summary;
    if (!source_summarize(bytes, size_bytes, &summary))
        abort();
    free(bytes);
}

static void read_as_result(const struct source_folders *folders, const uint8_t *data, size_t size)
{
    void *aligned = memcpy(allocate(size + 1, 1), data, size);
    source_result_is_well_formed(result_is_well_formed, SHADERD_EMIT_SPIRV, aligned, size);
    shaderd_result result = {
        .data = aligned, .size_bytes = size, .message = "", .owner = aligned, .release = free};
    source_result_unwrap(folders, &result);
    if (strchr(result.message, '\n') || strchr(shaderd_result_log(&result), '\x1b'))
        abort();
    if (result.data)
        read_every_byte(result.data, result.size_bytes);
    shaderd_result_release(&result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    struct source_summary summary;
    source_summarize(data, size, &summary);

    shaderd_source source = {.path = "folder/a.comp",
                             .text = data,
                             .size_bytes = size,
                             .include = include_a_tail,
                             .include_context = &source};
    Shaderd__SourceSettings settings = SHADERD__SOURCE_SETTINGS__INIT;
    struct gathering gathering;
    if (gather(&gathering, &source, &settings) == SHADERD_OK)
        check_bundle(&gathering.bundle);
    read_as_result(&gathering.folders, data, size);
    gathering_finish(&gathering);
    return 0;
}
