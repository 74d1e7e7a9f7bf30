/* What SPIR-V's grammar says about each opcode: its name and the layout of its operands.
 * "Operands" here never include an instruction's result type or result id. */
#ifndef FORMATS_GRAMMAR_GRAMMAR_H
#define FORMATS_GRAMMAR_GRAMMAR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "formats/grammar/opcodes.h"

enum grammar_flag {
    GRAMMAR_HAS_RESULT = 1 << 0,
    GRAMMAR_HAS_TYPE = 1 << 1,
    GRAMMAR_IRREGULAR = 1 << 2,      /* Only a walk can tell its ids from its literals. */
    GRAMMAR_IRREGULAR_TAIL = 1 << 3, /* The same, but only if it has optional operands. */
    GRAMMAR_EXTENDED = 1 << 4,       /* Its operands are those of an extended instruction. */
    GRAMMAR_DECLARES = 1 << 5,       /* Declares a type or a constant. */
};

/* The outcome of a walk, worked out beforehand for the opcodes where it never varies. */
struct grammar_shape {
    uint16_t literal_mask; /* Bit i: operand i is no id. Bit 15 also stands for all later ones. */
    uint8_t min_words;     /* Of the whole instruction; 0 for a number that is no opcode. */
    uint8_t flags;
};

extern const struct grammar_shape grammar_shapes[GRAMMAR_OPCODE_LIMIT];
extern const uint8_t grammar_classes[GRAMMAR_OPCODE_LIMIT]; /* Of shaderd_ir_class. */

enum grammar_kind {
    GRAMMAR_END,
    GRAMMAR_OPTIONAL, /* In a signature: the operands may stop here. */
    GRAMMAR_REPEAT,   /* In a signature: the rest repeats any number of times. */
    GRAMMAR_ID,
    GRAMMAR_INTEGER,
    GRAMMAR_FLOAT,
    GRAMMAR_STRING,
    GRAMMAR_NUMBER,      /* As wide as the instruction's type. */
    GRAMMAR_SPEC_OPCODE, /* An opcode, followed by that opcode's operands. */
    GRAMMAR_FIRST_ENUM,  /* This and above: an enum grammar_enum_kind, or an extended set's. */
};

/* Instruction sets go by number. The extended ones follow the core. */
enum { GRAMMAR_CORE = 0, GRAMMAR_UNKNOWN_SET = 0xff };

unsigned grammar_find_set(const char *import_name);

/* These return NULL for what the grammar lacks. Core names keep their "Op". */
const char *grammar_instruction_name(unsigned set, uint32_t number);
const char *grammar_enumerant_name(unsigned kind, uint32_t value);

/* Whether the values of an enumeration are bits to be combined. */
bool grammar_enum_is_mask(unsigned kind);

/* What can have needs, besides the enumerations, which go by their kinds. */
enum grammar_subject { GRAMMAR_CORE_INSTRUCTION, GRAMMAR_GLSL_INSTRUCTION };

/* A capability or an extension that allows an instruction or an enumerant. Where there are several
 * of either, the grammar does not say which fits. A capability "needs" those that it implies. */
struct grammar_need {
    uint32_t value;
    uint8_t subject;
    uint8_t is_extension;
    uint16_t what; /* The capability; for an extension see grammar_need_extension(). */
};

struct grammar_needs {
    const struct grammar_need *first, *end;
};

struct grammar_needs grammar_find_needs(unsigned subject, uint32_t value);
const char *grammar_need_extension(const struct grammar_need *need);

struct grammar_operand {
    unsigned kind;
    uint32_t first_word;
    uint32_t word_count;
};

struct grammar_walk {
    const uint32_t *words;
    uint32_t word_count;
    uint32_t at;  /* Short of word_count at the end if the grammar explains no more. */
    bool cut_off; /* Set at the end if an operand is missing or a string has no end. */

    const uint8_t *signature, *repeat; /* The instruction's own operands. */
    const uint8_t *parameters;         /* Those of the enumerant just read. */
    uint32_t pending_bits;             /* Bits of the mask just read, whose parameters follow. */
    unsigned pending_kind;
};

/* Starts a walk over the operands of an instruction of a set; for an extended instruction those
 * are the ones after its number. Returns false, and the walk is empty, if the grammar lacks it. */
bool grammar_walk_init(struct grammar_walk *walk, unsigned set, uint32_t number,
                       const uint32_t *words, uint32_t word_count);

/* Returns false at the end. Never reads past the words, whatever they hold. */
bool grammar_walk_next(struct grammar_walk *walk, struct grammar_operand *operand);

/* The words that a string takes with its terminator, or 0 if it has none. */
static inline uint32_t grammar_string_words(const uint32_t *words, uint32_t word_count)
{
    if (word_count == 1)
        return ((words[0] - 0x01010101u) & ~words[0] & 0x80808080u) != 0;
    const char *end = memchr(words, '\0', word_count * sizeof *words);
    return end ? (uint32_t)(end - (const char *)words) / sizeof *words + 1 : 0;
}

#endif
