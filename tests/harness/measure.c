/* The measures that shaderd and its peers are compared by. */
#include "tests/harness/harness.h"

#include <spirv/unified1/spirv.h>
#include <time.h>

enum { HEADER_WORDS = 5 };

uint64_t clock_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

size_t spirv_function_instructions(const uint32_t *words, size_t word_count)
{
    size_t count = 0;
    bool in_functions = false;
    for (size_t at = HEADER_WORDS; at < word_count && words[at] >> 16; at += words[at] >> 16) {
        uint32_t opcode = words[at] & SpvOpCodeMask;
        in_functions |= opcode == SpvOpFunction;
        count += in_functions && opcode != SpvOpLine && opcode != SpvOpNoLine;
    }
    return count;
}
