#include "daemon/team/result_check.h"

#include <spirv/unified1/spirv.h>
#include <stdint.h>
#include <string.h>

#include "formats/ir/blob.h"
#include "formats/reflection/check.h"
#include "proto/source.h"

#define SPIRV_HEADER_WORDS 5

static bool is_spirv(const uint32_t *words, size_t size_bytes)
{
    size_t count = size_bytes / sizeof *words;
    if (size_bytes % sizeof *words || count < SPIRV_HEADER_WORDS || words[0] != SpvMagicNumber)
        return false;
    size_t position = SPIRV_HEADER_WORDS;
    while (position < count && words[position] >> SpvWordCountShift)
        position += words[position] >> SpvWordCountShift;
    return position == count;
}

bool result_is_well_formed(shaderd_emit emit, const void *data, size_t size_bytes)
{
    switch (emit) {
    case SHADERD_EMIT_IR:
        return !ir_blob_problem(data, size_bytes);
    case SHADERD_EMIT_REFLECT:
        return reflection_is_well_formed(data, size_bytes);
    case SHADERD_EMIT_SPIRV:
        return is_spirv(data, size_bytes);
    case SHADERD_EMIT_TEXT:
    case SHADERD_EMIT_DOT:
    case SHADERD_EMIT_REFLECT_JSON:
        return size_bytes && !memchr(data, '\0', size_bytes);
    }
    return false;
}

bool source_result_is_well_formed(shaderd_emit emit, const void *data, size_t size_bytes)
{
    size_t output_bytes;
    Shaderd__SourceReport *report = source_result_read(data, size_bytes, &output_bytes);
    if (!report)
        return false;
    bool is_well_formed = output_bytes == 0;
    if (report->outcome == SHADERD__SOURCE_REPORT__OUTCOME__SPIRV)
        is_well_formed = result_is_well_formed(emit, data, output_bytes);
    else if (report->outcome == SHADERD__SOURCE_REPORT__OUTCOME__TEXT)
        is_well_formed = emit == SHADERD_EMIT_SPIRV && !memchr(data, '\0', output_bytes);
    shaderd__source_report__free_unpacked(report, NULL);
    return is_well_formed;
}
