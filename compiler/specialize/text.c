/* Reads the text of a specialization value, the same way in every locale. */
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
                                : ir_truncate(UINT64_MAX, width);
    if (!parse_digits(text + (negative || *text == '+'), 10, limit, bits))
        return false;
    *bits = negative ? -*bits : *bits;
    return true;
}

/* Rewrites 1.25e3 as 125e1, which strtod() reads alike in every locale. NULL if it is no number. */
static char *without_point(struct job *job, const char *text)
{
    enum { EXPONENT_ROOM = 24, MAX_EXPONENT = 100000000 };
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

    char *plain = job_scratch(job, whole + places + EXPONENT_ROOM);
    memcpy(plain, text, whole);
    memcpy(plain + whole, fraction, places);
    snprintf(plain + whole + places, EXPONENT_ROOM, "e%ld", exponent - (long)places);
    return whole + places > 0 ? plain : NULL;
}

static bool parse_magnitude(struct job *job, const char *text, unsigned width, uint64_t *bits)
{
    if (is_word(text, "inf") || is_word(text, "infinity") || is_word(text, "nan")) {
        *bits = float_encode(is_word(text, "nan") ? NAN : INFINITY, width) & ~sign_bit(width);
        return true;
    }
    const char *plain = without_point(job, text);
    if (!plain)
        return false;
    *bits = float_encode(width == 32 ? strtof(plain, NULL) : strtod(plain, NULL), width);
    bool is_zero = plain[strspn(plain, "0")] == 'e';
    return is_zero || (*bits != 0 && !isinf(float_decode(*bits, width)));
}

static bool parse_float(struct job *job, const char *text, unsigned width, uint64_t *bits)
{
    if (!parse_magnitude(job, text + (*text == '-' || *text == '+'), width, bits))
        return false;
    *bits |= *text == '-' ? sign_bit(width) : 0;
    return true;
}

static bool parse(const struct ir_module *module, ir_ref type, const char *text, uint64_t *bits)
{
    unsigned op = ir_op(module, type), width = ir_scalar_width(module, type);
    if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X'))
        return parse_digits(text + 2, 16, ir_truncate(UINT64_MAX, op == OpTypeBool ? 32 : width),
                            bits);
    if (!number_width(module, type))
        return false;
    if (op == OpTypeBool)
        return parse_boolean(text, bits);
    return op == OpTypeInt ? parse_integer(text, width, ir_type_is_signed(module, type), bits)
                           : parse_float(module->job, text, width, bits);
}

static void describe_values(const struct ir_module *module, ir_ref type, char *out, size_t size)
{
    unsigned width = number_width(module, type);
    if (!width)
        snprintf(out, size, "only raw bits, written 0x...");
    else if (ir_op(module, type) == OpTypeBool)
        snprintf(out, size, "true or false");
    else if (ir_op(module, type) == OpTypeFloat)
        snprintf(out, size, "a number that a %u-bit float can hold, such as 0.5", width);
    else if (ir_type_is_signed(module, type))
        snprintf(out, size, "a whole number from -%" PRIu64 " to %" PRIu64, sign_bit(width),
                 sign_bit(width) - 1);
    else
        snprintf(out, size, "a whole number from 0 to %" PRIu64, ir_truncate(UINT64_MAX, width));
}

uint64_t spec_text_parse(const struct ir_module *module, ir_ref constant, uint32_t id,
                         const char *text)
{
    uint64_t bits;
    if (parse(module, ir_type_of(module, constant), text, &bits))
        return bits;

    char expected[96];
    describe_values(module, ir_type_of(module, constant), expected, sizeof expected);
    const char *name = ir_name(module, constant);
    job_fail(module->job, SHADERD_INVALID_OPTIONS,
             "specialization constant %.100s%s(id %u) takes %s, not \"%.100s\"", name ? name : "",
             name ? " " : "", id, expected, text);
}
