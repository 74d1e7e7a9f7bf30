/* Reads the text of a specialization value, the same way in every locale. */
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "compiler/ir/decorations.h"
#include "compiler/opt/rules/constant.h"
#include "compiler/opt/rules/floats.h"
#include "compiler/specialize/values.h"

static bool parse_digits(const char *text, int base, uint64_t limit, uint64_t *value)
{
    if (!*text || text[strspn(text, base == 16 ? "0123456789abcdefABCDEF" : "0123456789")])
        return false;
    errno = 0;
    *value = strtoull(text, NULL, base);
    return errno == 0 && *value <= limit;
}

static bool parse_boolean(const char *text, locale_t plain, uint64_t *bits)
{
    *bits = strcasecmp_l(text, "true", plain) == 0;
    return *bits || strcasecmp_l(text, "false", plain) == 0 || parse_digits(text, 10, 1, bits);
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

static bool parse_float(const char *text, unsigned width, locale_t plain, uint64_t *bits)
{
    /* The C library would also take leading blanks, hexadecimal and a NaN's payload. */
    if (text[strcspn(text, " \t\n\v\f\rxX(")])
        return false;
    char *end;
    errno = 0;
    double value = width == 32 ? strtof_l(text, &end, plain) : strtod_l(text, &end, plain);
    bool beyond_range = errno == ERANGE;
    *bits = float_encode(value, width);
    double rounded = float_decode(*bits, width);
    bool lost = (isinf(rounded) || rounded == 0) && (beyond_range || rounded != value);
    return end != text && !*end && !lost;
}

static bool parse(const struct ir_module *module, ir_ref type, const char *text, locale_t plain,
                  uint64_t *bits)
{
    unsigned op = ir_op(module, type), width = ir_scalar_width(module, type);
    if (strncasecmp_l(text, "0x", 2, plain) == 0)
        return parse_digits(text + 2, 16, ir_truncate(UINT64_MAX, op == OpTypeBool ? 32 : width),
                            bits);
    if (!number_width(module, type))
        return false;
    if (op == OpTypeBool)
        return parse_boolean(text, plain, bits);
    return op == OpTypeInt ? parse_integer(text, width, ir_type_is_signed(module, type), bits)
                           : parse_float(text, width, plain, bits);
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
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        job_fail(module->job, SHADERD_OUT_OF_MEMORY, "out of memory");
    uint64_t bits;
    bool parsed = parse(module, ir_type_of(module, constant), text, plain, &bits);
    freelocale(plain);
    if (parsed)
        return bits;

    char expected[96];
    describe_values(module, ir_type_of(module, constant), expected, sizeof expected);
    const char *name = ir_name(module, constant);
    job_fail(module->job, SHADERD_INVALID_OPTIONS,
             "specialization constant %.100s%s(id %u) takes %s, not \"%.100s\"", name ? name : "",
             name ? " " : "", id, expected, text);
}
