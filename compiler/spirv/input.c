#include "compiler/spirv/input.h"

#include "compiler/spirv/from_ir.h"
#include "compiler/spirv/spirv.h"
#include "shaderd/compile.h"

enum { SAMPLE_BYTES = 16 << 10 };

struct sign {
    const char *text, *description;
};

#define GLSL "GLSL source text; compile it to SPIR-V first, with glslang for one"
#define HLSL "HLSL source text; compile it to SPIR-V first, with dxc -spirv for one"
#define WGSL "WGSL source text; compile it to SPIR-V first, with naga or Tint"
#define ASSEMBLY "SPIR-V assembly text; assemble it first, with spirv-as"
#define OPENCL "the source text of an OpenCL kernel, not a SPIR-V shader"

/* In order of how sure they are. */
static const struct sign text_signs[] = {
    {"git-lfs.github.com/spec", "a Git LFS pointer; fetch the real file with `git lfs pull`"},
    {"; SPIR-V", ASSEMBLY},
    {"OpCapability", ASSEMBLY},
    {"#version", GLSL},
    {"__kernel", OPENCL},
    {"kernel void", OPENCL},
    {"@vertex", WGSL},
    {"@fragment", WGSL},
    {"@compute", WGSL},
    {"SV_", HLSL},
    {"numthreads", HLSL},
    {"cbuffer", HLSL},
    {"float4", HLSL},
    {"float3", HLSL},
    {"gl_", GLSL},
    {"layout(", GLSL},
    {"layout (", GLSL},
    {"vec4", GLSL},
    {"void main", "GLSL or HLSL source text; compile it to SPIR-V first"},
};

static const char *describe_text(struct job *job, const unsigned char *bytes, size_t size_bytes)
{
    /* Dropping zero bytes lets the same signs match in UTF-16. */
    char *text = job_scratch(job, SAMPLE_BYTES + 1);
    size_t length = 0;
    for (size_t i = 0; i < size_bytes && i < SAMPLE_BYTES; i++) {
        if (bytes[i] && bytes[i] < '\t')
            return NULL;
        if (bytes[i])
            text[length++] = (char)bytes[i];
    }
    text[length] = '\0';
    for (size_t i = 0; i < sizeof text_signs / sizeof *text_signs; i++)
        if (strstr(text, text_signs[i].text))
            return text_signs[i].description;
    return length > size_bytes / 4 || length > SAMPLE_BYTES / 4 ? "text, not a SPIR-V binary"
                                                                : NULL;
}

static bool has_dxil_part(const char *container, size_t size_bytes)
{
    for (size_t at = 0; at + 4 <= size_bytes; at++)
        if (memcmp(container + at, "DXIL", 4) == 0)
            return true;
    return false;
}

static _Noreturn void refuse_foreign(struct job *job, const void *bytes, size_t size_bytes)
{
    const char *description = describe_text(job, bytes, size_bytes);
    if (size_bytes >= 4 && memcmp(bytes, "DXBC", 4) == 0)
        description = has_dxil_part(bytes, size_bytes)
                          ? "a DXIL container; compile the source with dxc -spirv instead"
                          : "a DXBC container; compile the source with dxc -spirv instead";
    else if (size_bytes >= 4 && memcmp(bytes, "BC\xc0\xde", 4) == 0)
        description = "LLVM bitcode, such as DXIL, not SPIR-V";
    job_fail(job, SHADERD_INVALID_MODULE, "the input is %s",
             description ? description : "not SPIR-V: word 0 is not the magic number 0x07230203");
}

static void check_header(struct job *job, const uint32_t *words)
{
    uint32_t major = words[1] >> 16 & 0xff, minor = words[1] >> 8 & 0xff;
    if (major != 1 || minor > 6)
        job_fail(job, SHADERD_INVALID_MODULE, "word 1: SPIR-V %u.%u is not one of 1.0 to 1.6",
                 major, minor);
    if (words[3] > SPIRV_MAX_ID_BOUND)
        job_fail(job, SHADERD_LIMIT_EXCEEDED, "word 3: the id bound %u is over the limit of %d",
                 words[3], SPIRV_MAX_ID_BOUND);
}

const uint32_t *spirv_input_words(struct job *job, const void *bytes, size_t size_bytes,
                                  size_t *word_count)
{
    if (size_bytes == 0)
        job_fail(job, SHADERD_INVALID_MODULE, "the input is empty");
    if (size_bytes > SHADERD_MAX_MODULE_BYTES)
        job_fail(job, SHADERD_LIMIT_EXCEEDED, "the module has %zu bytes, over the limit of 64 MiB",
                 size_bytes);

    if (is_serialized_ir((struct bytes){bytes, size_bytes})) {
        struct bytes spirv = spirv_from_ir(job, (struct bytes){bytes, size_bytes});
        bytes = spirv.data;
        size_bytes = spirv.size;
    }

    const uint32_t magic = SpvMagicNumber, swapped_magic = __builtin_bswap32(SpvMagicNumber);
    size_t magic_bytes = size_bytes < 4 ? size_bytes : 4;
    bool swapped = memcmp(bytes, &magic, magic_bytes) != 0;
    if (swapped && memcmp(bytes, &swapped_magic, magic_bytes) != 0)
        refuse_foreign(job, bytes, size_bytes);

    size_t count = size_bytes / 4;
    if (count < SPIRV_HEADER_WORDS)
        job_fail(job, SHADERD_INVALID_MODULE, "the module is cut off inside its header");
    for (size_t i = count * 4; i < size_bytes; i++)
        if (((const char *)bytes)[i])
            job_fail(job, SHADERD_INVALID_MODULE, "the module is cut off inside word %zu", count);

    const uint32_t *words = bytes;
    if (swapped || (uintptr_t)bytes % sizeof *words) {
        uint32_t *copy = memcpy(job_scratch(job, count * 4), bytes, count * 4);
        for (size_t i = 0; swapped && i < count; i++)
            copy[i] = __builtin_bswap32(copy[i]);
        words = copy;
    }
    check_header(job, words);
    *word_count = count;
    return words;
}
