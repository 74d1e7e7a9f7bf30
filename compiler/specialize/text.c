/* Reads the text of a specialization value, the same way in every locale. */
#include "compiler/specialize/text.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "compiler/ir/decorations.h"
#include "compiler/opt/rules/constant.h"
#include "compiler/opt/rules/floats.h"
#include "compiler/specialize/values.h"

#define DIGITS "0123456789"

static bool parse_digits(const char *text, int base, uint64_t limit, uint64_t *value)
{
    if (!*text || text[strspn(text, base == 16 ? DIGITS "abcdefABCDEF" : DIGITS)])
        return false;
    errno = 0;
    *value = strtoull(text, NULL, base);
    return errno == 0 && *value <= limit;
}

/* `word` is in lower case. strcasecmp() would follow the locale. */
static bool is_word(const char *text, const char *word)
{
    for (; *word && (*text | 0x20) == *word; word++)
        text++;
    return !*text && !*word;
}

static bool parse_boolean(const char *text, uint64_t *bits)
{
    *bits = is_word(text, "true");
    return *bits || is_word(text, "false") || parse_digits(text, 10, 1, bits);
}

static bool parse_integer(const char *text, unsigned width, bool is_signed, uint64_t *bits)
{
    bool negative = *text == '-';
    uint64_t limit = is_signed  ? sign_bit(width) - !negative
                     : negative ? 0
                                : bits_truncate(UINT64_MAX, width);
    if (!parse_digits(text + (negative || *text == '+'), 10, limit, bits))
        return false;
    *bits = negative ? -*bits : *bits;
    return true;
}

/* Rewrites 1.25e3 as 125e1, which strtod() reads alike in every locale. NULL if it is no number. */
static char *without_point(const char *text, char *plain)
{
    enum { MAX_EXPONENT = 100000000 };
    size_t whole = strspn(text, DIGITS);
    const char *fraction = text + whole + (text[whole] == '.');
    size_t places = strspn(fraction, DIGITS);
    const char *rest = fraction + places;

    long exponent = 0;
    if (*rest == 'e' || *rest == 'E') {
        const char *digits = rest + 1 + (rest[1] == '-' || rest[1] == '+');
        if (!*digits || digits[strspn(digits, DIGITS)])
            return NULL;
        exponent = strtol(rest + 1, NULL, 10);
        exponent = exponent > MAX_EXPONENT    ? MAX_EXPONENT
                   : exponent < -MAX_EXPONENT ? -MAX_EXPONENT
                                              : exponent;
    } else if (*rest) {
        return NULL;
    }

    memcpy(plain, text, whole);
    memcpy(plain + whole, fraction, places);
    snprintf(plain + whole + places, SPEC_TEXT_EXTRA_BYTES, "e%ld", exponent - (long)places);
    return whole + places > 0 ? plain : NULL;
}

static bool parse_magnitude(const char *text, char *scratch, unsigned width, uint64_t *bits)
{
    if (is_word(text, "inf") || is_word(text, "infinity") || is_word(text, "nan")) {
        *bits = float_encode(is_word(text, "nan") ? NAN : INFINITY, width) & ~sign_bit(width);
        return true;
    }
    const char *plain = without_point(text, scratch);
    if (!plain)
        return false;
    *bits = float_encode(width == 32 ? strtof(plain, NULL) : strtod(plain, NULL), width);
    bool is_zero = plain[strspn(plain, "0")] == 'e';
    return is_zero || (*bits != 0 && !isinf(float_decode(*bits, width)));
}

static bool parse_float(const char *text, char *scratch, unsigned width, uint64_t *bits)
{
    if (!parse_magnitude(text + (*text == '-' || *text == '+'), scratch, width, bits))
        return false;
    *bits |= *text == '-' ? sign_bit(width) : 0;
    return true;
}

struct spec_type spec_type_declared(unsigned op, const uint32_t *operands, uint32_t operand_count)
{
    if (op == OpTypeBool)
        return (struct spec_type){SPEC_BOOLEAN, 1};
    bool has_width = (op == OpTypeInt || op == OpTypeFloat) && operand_count > 0;
    unsigned width = has_width && operands[0] <= 64 ? operands[0] : 0;
    if (!width || width & (width - 1))
        return (struct spec_type){SPEC_RAW, width};
    if (op == OpTypeFloat)
        return (struct spec_type){width >= 16 && operand_count == 1 ? SPEC_FLOAT : SPEC_RAW, width};
    return (struct spec_type){operand_count > 1 && operands[1] ? SPEC_SIGNED : SPEC_UNSIGNED,
                              width};
}

bool spec_text_read(struct spec_type type, const char *text, char *scratch, uint64_t *bits)
{
    if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X'))
        return parse_digits(text + 2, 16,
                            bits_truncate(UINT64_MAX, type.kind == SPEC_BOOLEAN ? 32 : type.width),
                            bits);
    switch (type.kind) {
    case SPEC_RAW:
        return false;
    case SPEC_BOOLEAN:
        return parse_boolean(text, bits);
    case SPEC_FLOAT:
        return parse_float(text, scratch, type.width, bits);
    default:
        return parse_integer(text, type.width, type.kind == SPEC_SIGNED, bits);
    }
}

static void describe_values(struct spec_type type, char *out, size_t size)
{
    unsigned width = type.width;
    if (type.kind == SPEC_RAW)
        snprintf(out, size, "only raw bits, written 0x...");
    else if (type.kind == SPEC_BOOLEAN)
        snprintf(out, size, "true or false");
    else if (type.kind == SPEC_FLOAT)
        snprintf(out, size, "a number that a %u-bit float can hold, such as 0.5", width);
    else if (type.kind == SPEC_SIGNED)
        snprintf(out, size, "a whole number from -%" PRIu64 " to %" PRIu64, sign_bit(width),
                 sign_bit(width) - 1);
    else
        snprintf(out, size, "a whole number from 0 to %" PRIu64, bits_truncate(UINT64_MAX, width));
}

uint64_t spec_text_parse(const struct ir_module *module, ir_ref constant, uint32_t id,
                         const char *text)
{
    ir_ref declaration = ir_type_of(module, constant);
    struct spec_type type =
        spec_type_declared(ir_op(module, declaration), ir_operands(module, declaration),
                           ir_operand_count(module, declaration));
    uint64_t bits;
    if (spec_text_read(type, text, job_scratch(module->job, strlen(text) + SPEC_TEXT_EXTRA_BYTES),
                       &bits))
        return bits;

    char expected[96];
    describe_values(type, expected, sizeof expected);
    const char *name = ir_name(module, constant);
    job_fail(module->job, SHADERD_INVALID_OPTIONS,
             "specialization constant %.100s%s(id %u) takes %s, not \"%.100s\"", name ? name : "",
             name ? " " : "", id, expected, text);
}
