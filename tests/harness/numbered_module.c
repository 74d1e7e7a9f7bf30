#include "tests/harness/numbered_module.h"

#include <spirv/unified1/spirv.h>
#include <string.h>

#define OP(name, word_count) ((uint32_t)(word_count) << SpvWordCountShift | SpvOp##name)

struct file numbered_module(uint32_t number, size_t size_bytes)
{
    enum { MAIN = 1, TEXT, VOID, SIGNATURE, BLOCK, BOUND };
    /* clang-format off */
    const uint32_t head[] = {
        SpvMagicNumber, 0x10000, 0, BOUND, 0,
        OP(Capability, 2), SpvCapabilityShader,
        OP(MemoryModel, 3), SpvAddressingModelLogical, SpvMemoryModelGLSL450,
        OP(EntryPoint, 4), SpvExecutionModelGLCompute, MAIN, 'm',
        OP(ExecutionMode, 6), MAIN, SpvExecutionModeLocalSize, number + 1, 1, 1,
    };
    const uint32_t tail[] = {
        OP(Source, 4), SpvSourceLanguageGLSL, 450, TEXT,
        OP(TypeVoid, 2), VOID,
        OP(TypeFunction, 3), SIGNATURE, VOID,
        OP(Function, 5), VOID, MAIN, 0, SIGNATURE,
        OP(Label, 2), BLOCK,
        OP(Return, 1),
        OP(FunctionEnd, 1),
    };
    /* clang-format on */
    struct file file = {allocate(size_bytes + 4, 1), size_bytes};
    uint32_t *string = mempcpy(file.words, head, sizeof head);
    size_t string_words = (size_bytes - sizeof head - sizeof tail) / 4;
    string[0] = OP(String, string_words);
    string[1] = TEXT;
    for (size_t i = 2; i + 1 < string_words; i++) {
        number = number * 1664525 + 1013904223;
        string[i] = 0x61616161 + (number >> 4 & 0x0f0f0f0f);
    }
    memcpy(string + string_words, tail, sizeof tail);
    return file;
}
