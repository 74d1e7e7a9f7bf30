/* Steps through the instructions of a SPIR-V module that come before its first function, for those
 * who want a few facts of it and no IR. Takes any bytes, at any alignment. */
#ifndef FORMATS_GRAMMAR_PREAMBLE_H
#define FORMATS_GRAMMAR_PREAMBLE_H

#include <spirv/unified1/spirv.h>
#include <stdbool.h>
#include <string.h>

#include "formats/grammar/grammar.h"

struct preamble {
    const char *code;
    size_t word_count, at;
    unsigned op, length; /* Of the instruction at `at`. */
    bool is_malformed;   /* Or not SPIR-V in this machine's byte order. */
};

/* `index` is below the instruction's length. */
static inline uint32_t preamble_word(const struct preamble *preamble, size_t index)
{
    uint32_t word;
    memcpy(&word, preamble->code + (preamble->at + index) * sizeof word, sizeof word);
    return word;
}

/* The string that starts at that word, or NULL if it does not end in the instruction. */
static inline const char *preamble_string(const struct preamble *preamble, size_t index)
{
    if (index >= preamble->length)
        return NULL;
    const char *string = preamble->code + (preamble->at + index) * sizeof(uint32_t);
    return memchr(string, 0, (preamble->length - index) * sizeof(uint32_t)) ? string : NULL;
}

/* Stands on the header, before the first instruction. */
static inline struct preamble preamble_start(const void *code, size_t size_bytes)
{
    enum { HEADER_WORDS = 5 };
    struct preamble start = {code, size_bytes / sizeof(uint32_t), .length = HEADER_WORDS};
    bool is_spirv = start.word_count >= HEADER_WORDS && preamble_word(&start, 0) == SpvMagicNumber;
    return is_spirv ? start : (struct preamble){.is_malformed = true};
}

/* Returns false at the end. */
static inline bool preamble_next(struct preamble *preamble)
{
    preamble->at += preamble->length;
    if (preamble->at >= preamble->word_count)
        return false;
    preamble->op = preamble_word(preamble, 0) & SpvOpCodeMask;
    preamble->length = preamble_word(preamble, 0) >> SpvWordCountShift;
    preamble->is_malformed =
        preamble->length == 0 || preamble->length > preamble->word_count - preamble->at;
    return !preamble->is_malformed && preamble->op != OpFunction;
}

#endif
