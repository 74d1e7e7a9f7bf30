/* Specialization values that are given as text. */
#ifndef COMPILER_SPECIALIZE_TEXT_H
#define COMPILER_SPECIALIZE_TEXT_H

#include <stdbool.h>
#include <stdint.h>

/* What spec_text_read() needs beyond the length of the text. */
enum { SPEC_TEXT_EXTRA_BYTES = 24 };

struct spec_type {
    enum { SPEC_RAW, SPEC_BOOLEAN, SPEC_UNSIGNED, SPEC_SIGNED, SPEC_FLOAT } kind;
    unsigned width; /* 1 in a boolean. */
};

/* The type that a SPIR-V instruction declares; `operands` are those after its result. Whatever is
 * no plain number, such as an 8-bit float, takes only raw bits. */
struct spec_type spec_type_declared(unsigned op, const uint32_t *operands, uint32_t operand_count);

/* Needs the default floating-point mode. */
bool spec_text_read(struct spec_type type, const char *text, char *scratch, uint64_t *bits);

#endif
