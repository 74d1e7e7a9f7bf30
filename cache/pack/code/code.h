/* How a pack codes a module, so that zstd finds what it shares with others.
 *
 * Two variants of a shader have almost the same instructions, but one added line shifts every id
 * after it. So the code names no ids. It has *symbols*, and says how to find each from what came
 * before, in ways that an edit elsewhere does not disturb:
 *
 *     %20 = OpLoad %float %x         the variable in bucket 0x9c; the type is what that points to
 *     %21 = OpFMul %float %20 %half  the latest unused value, the first unused constant; same type
 *           OpStore %y %21           the first unused variable, the latest unused value
 *
 * Each such way is a *step*. An opcode with its steps is a *form*, and the pack has one table of
 * them, commonest first. These three instructions take four bytes: three forms and the bucket.
 * Which id each symbol has is coded afterwards, by numbering.h.
 *
 * Only the writer consults SPIR-V's grammar. The forms say all that the reader needs, so a stored
 * pack never depends on the grammar's tables, and an unknown opcode merely takes more room. */
#ifndef CACHE_PACK_CODE_CODE_H
#define CACHE_PACK_CODE_CODE_H

#include "cache/pack/code/bytes.h"

#define SPIRV_MAGIC 0x07230203u
enum { HEADER_WORDS = 5, HEADER_VERSION = 1, HEADER_GENERATOR, HEADER_BOUND, HEADER_SCHEMA };

/* Bytes of one sort compress best together. */
enum stream {
    STREAM_CODE,      /* Forms and buckets. */
    STREAM_ARGUMENTS, /* Those of the steps to symbols, if they are not in the form. */
    STREAM_LITERALS,
    STREAM_TEXT,
    STREAM_IDS,
    STREAM_COUNT,
};

/* The first byte of a module's ids. */
enum layout {
    LAYOUT_VERBATIM, /* Not a run of little-endian instructions: the text stream has its bytes. */
    LAYOUT_FIRST_MENTION, /* The others are orders in which producers hand out ids. */
    LAYOUT_FIRST_USE,
    LAYOUT_COUNT,
};

/* Each kind has an argument, named here first. symbols.h describes the lists. */
enum step_kind {
    STEP_LITERAL, /* The word. */
    STEP_WORD,    /* None: the word is in the literals, as four bytes. */
    STEP_LINE,    /* Its difference from the word of the last such step. */
    STEP_STRING,  /* None: the string is in the text. */

    STEP_NEW,            /* None: a symbol that has not been mentioned before. */
    STEP_UNUSED,         /* A depth in the stack of unused values. */
    STEP_FRESH_GLOBAL,   /* How many unused globals to pass over. */
    STEP_FRESH_VARIABLE, /* The same for the function's variables and parameters. */
    STEP_GLOBAL,         /* A rank in the bucket that the code's next byte names. */
    STEP_LOCAL,          /* The same for the buckets of locals. */
    STEP_BUCKET,         /* A bucket of globals, of which the first is meant. */
    STEP_LABEL,          /* A rank among the labels. */
    STEP_PENDING,        /* A rank among the symbols that a function has mentioned, undefined. */
    STEP_ALONG,          /* Its difference from the symbol after that of the last such step. */
    STEP_BACK,           /* How many symbols are newer. */
    STEP_TYPE_OF,        /* How often to go inward from the type of the first typed operand. */
    STEP_KIND_COUNT,
};

/* A step is its kind, plus this times one more than its argument. With the kind alone, the argument
 * is a number in a stream. */
enum { STEP_ARGUMENT_UNIT = 16 };
_Static_assert((int)STEP_KIND_COUNT <= (int)STEP_ARGUMENT_UNIT, "a kind fits below the argument");

static inline enum stream argument_stream(enum step_kind kind)
{
    return kind <= STEP_STRING ? STREAM_LITERALS : STREAM_ARGUMENTS;
}

/* What an instruction does for later ones. */
enum role {
    ROLE_NONE,
    ROLE_ANNOTATION, /* Names its first operand, which makes the name a part of its hash. */
    ROLE_GLOBAL,     /* This and those below have a result. */
    ROLE_FUNCTION,
    ROLE_VARIABLE,
    ROLE_LABEL,
    ROLE_VALUE,
    ROLE_COUNT,
};

enum { FORM_MAX_OPERANDS = 6 };

/* The steps are taken in this order: operands, tail, type, result. */
struct form {
    uint16_t opcode;
    uint8_t role;
    uint8_t operand_count;
    uint8_t has_tail; /* More operands follow: the code has their count, and each one's step. */
    uint8_t has_type;
    uint16_t operands[FORM_MAX_OPERANDS];
    uint16_t type, result;
};

/* A form's number takes one byte if it is below this. Otherwise the bytes above hold 5 more bits of
 * the excess, from bit 7 up, and a number with its other bits follows. */
#define SHORT_FORMS 224u

#endif
