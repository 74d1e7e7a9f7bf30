/* Numbers and strings, into the printer's buffer. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/message.h"
#include "formats/ir/printer.h"

enum { MAX_DOT_STRING_BYTES = 60 };

static const char hex_digits[] = "0123456789abcdef";

bool printer_flush(struct printer *printer)
{
    const struct ir_print_job *job = printer->job;
    if (!printer->stopped)
        printer->stopped = !job->write(job->context, printer->buffer, printer->used_bytes);
    printer->used_bytes = 0;
    return !printer->stopped;
}

static inline void print_digits(struct printer *printer, uint64_t number, unsigned base)
{
    enum { MAX_DIGITS = 20 };
    char digits[MAX_DIGITS * 2] = {0};
    size_t count = 0;
    do
        digits[MAX_DIGITS - ++count] = hex_digits[number % base];
    while (number /= base);
    /* A copy of fixed size is much the quicker; the excess is taken back. */
    print_bytes(printer, digits + MAX_DIGITS - count, MAX_DIGITS);
    printer->used_bytes -= MAX_DIGITS - count;
}

void print_decimal(struct printer *printer, uint64_t number)
{
    print_digits(printer, number, 10);
}

void print_hex(struct printer *printer, uint64_t number)
{
    print_word(printer, "0x");
    print_digits(printer, number, 16);
}

static void print_plain(struct printer *printer, char character)
{
    if (printer->in_dot && (character == '"' || character == '\\'))
        print_char(printer, '\\');
    print_char(printer, character);
    if (printer->in_dot && character == '&')
        print_word(printer, "amp;");
}

static void print_escape(struct printer *printer, unsigned char byte)
{
    print_plain(printer, '\\');
    if (byte == '"' || byte == '\\')
        print_plain(printer, (char)byte);
    else if (byte == '\n' || byte == '\t')
        print_char(printer, byte == '\n' ? 'n' : 't');
    else
        print_bytes(printer, (const char[]){'x', hex_digits[byte >> 4], hex_digits[byte & 15]}, 3);
}

void print_string(struct printer *printer, const char *text)
{
    const char *next = text;
    print_plain(printer, '"');
    while (*next && !(printer->in_dot && next - text >= MAX_DOT_STRING_BYTES)) {
        size_t length = *next == '"' || *next == '\\' ? 0 : message_printable_length(next);
        if (length == 0)
            print_escape(printer, (unsigned char)*next++);
        while (length--)
            print_plain(printer, *next++);
    }
    print_plain(printer, '"');
    if (*next)
        print_word(printer, "...");
}

static double half_value(uint64_t bits)
{
    unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
    uint64_t units = exponent ? (uint64_t)(fraction | 1024) << (exponent - 1) : fraction;
    double magnitude = exponent == 31 ? INFINITY : (double)units * 0x1p-24;
    return bits & 0x8000 ? -magnitude : magnitude;
}

static double float_value(uint64_t bits, unsigned width)
{
    union {
        uint64_t bits;
        float single;
        double wide;
    } number = {bits};
    return width == 16 ? half_value(bits) : width == 32 ? number.single : number.wide;
}

void format_float(char text[FLOAT_TEXT_BYTES], uint64_t bits, unsigned width)
{
    double value = float_value(bits, width);
    if (!isfinite(value)) {
        snprintf(text, FLOAT_TEXT_BYTES, "0x%" PRIx64, bits);
        return;
    }
    char local[FLOAT_TEXT_BYTES];
    for (int digits = width == 64 ? 15 : 6; digits <= 17; digits++) {
        snprintf(local, sizeof local, "%.*g", digits, value);
        if ((width == 64 ? strtod(local, NULL) : strtof(local, NULL)) == value)
            break;
    }
    /* The host program's locale may have any decimal point. */
    size_t before = strspn(local, "0123456789e+-");
    const char *after = local + before + strcspn(local + before, "0123456789");
    memcpy(text, local, before);
    text += before;
    if (*after)
        *text++ = '.';
    memcpy(text, after, strlen(after) + 1);
}
