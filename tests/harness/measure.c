/* The measures that shaderd and its peers are compared by. */
#include "tests/harness/harness.h"

#include <spirv/unified1/spirv.h>
#include <time.h>

enum { HEADER_WORDS = 5 };

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t clock_now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t clock_processor_ns(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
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

void read_every_byte(const void *data, size_t size_bytes)
{
    typedef uint64_t block __attribute__((vector_size(16), aligned(1), may_alias));
    const block *blocks = data;
    block even = {0}, odd = {0};
    size_t count = size_bytes / sizeof(block) & ~(size_t)1;
    for (size_t i = 0; i < count; i += 2) {
        even += blocks[i];
        odd += blocks[i + 1];
    }
    uint64_t sum = even[0] + even[1] + odd[0] + odd[1];
    for (size_t i = count * sizeof(block); i < size_bytes; i++)
        sum += ((const unsigned char *)data)[i];
    __asm__ volatile("" : : "r"(sum));
}
