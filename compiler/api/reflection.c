/* The public face of formats/reflection. */
#include "shaderd/reflection.h"

#include "base/error.h"
#include "formats/reflection/check.h"

static const char *problem_of(const void *data, size_t size_bytes)
{
    const shaderd_reflection *header = data;
    if ((uintptr_t)data % 8)
        return "reflection must be aligned to 8 bytes";
    if (!data || size_bytes < sizeof *header || header->magic != SHADERD_REFLECT_MAGIC)
        return "the data is not reflection structs, such as --emit reflect-structs makes";
    if (header->version != SHADERD_REFLECT_VERSION)
        return "the reflection's format version is one that this shaderd does not know";
    if (header->size_bytes != size_bytes)
        return "the reflection is cut off, or followed by other data";
    return reflection_is_well_formed(data, size_bytes) ? NULL : "the reflection is damaged";
}

shaderd_status shaderd_reflection_check(const void *data, size_t size_bytes,
                                        const shaderd_reflection **out)
{
    const char *problem = problem_of(data, size_bytes);
    if (out)
        *out = problem ? NULL : data;
    return problem ? error_set(SHADERD_INVALID_BLOB, "%s", problem) : SHADERD_OK;
}
