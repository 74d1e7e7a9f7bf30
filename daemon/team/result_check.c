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

static bool lies_inside(const shaderd_linked *linked, uint32_t offset_bytes, uint32_t size_bytes)
{
    return offset_bytes % 8 == 0 && (uint64_t)offset_bytes + size_bytes <= linked->size_bytes;
}

bool linked_result_is_well_formed(shaderd_emit emit, const void *data, size_t size_bytes)
{
    if (emit == SHADERD_EMIT_REFLECT || emit == SHADERD_EMIT_REFLECT_JSON)
        return result_is_well_formed(emit, data, size_bytes);
    const shaderd_linked *linked = shaderd_linked_view(data, size_bytes);
    if (!linked ||
        !lies_inside(linked, linked->reflection_offset_bytes, linked->reflection_size_bytes) ||
        !result_is_well_formed(SHADERD_EMIT_REFLECT, shaderd_linked_reflection(linked),
                               linked->reflection_size_bytes))
        return false;
    for (uint32_t i = 0; i < linked->stage_count; i++) {
        const shaderd_linked_stage *stage = &linked->stages[i];
        if (!lies_inside(linked, stage->offset_bytes, stage->size_bytes) ||
            stage->entry >= shaderd_linked_reflection(linked)->entries.count ||
            !result_is_well_formed(emit, shaderd_linked_output(linked, i), stage->size_bytes))
            return false;
    }
    return linked->stage_count > 0;
}

bool source_result_is_well_formed(result_check *check_output, shaderd_emit emit, const void *data,
                                  size_t size_bytes)
{
    size_t output_bytes;
    Shaderd__SourceReport *report = source_result_read(data, size_bytes, &output_bytes);
    if (!report)
        return false;
    bool is_well_formed = output_bytes == 0;
    if (report->outcome == SHADERD__SOURCE_REPORT__OUTCOME__SPIRV)
        is_well_formed = check_output(emit, data, output_bytes);
    else if (report->outcome == SHADERD__SOURCE_REPORT__OUTCOME__TEXT)
        is_well_formed = check_output == result_is_well_formed && emit == SHADERD_EMIT_SPIRV &&
                         !memchr(data, '\0', output_bytes);
    shaderd__source_report__free_unpacked(report, NULL);
    return is_well_formed;
}
