#include "client/cli/c_array.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/cli.h"

enum { WORDS_PER_LINE = 8, BYTES_PER_LINE = 16 };

static bool fits_identifier(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

bool is_c_identifier(const char *text)
{
    bool fits = *text && !isdigit((unsigned char)*text);
    for (; *text; text++)
        fits &= fits_identifier(*text);
    return fits;
}

char *make_c_identifier(char *text)
{
    for (char *at = text; *at; at++)
        *at = fits_identifier(*at) ? *at : '_';
    return text;
}

struct contents format_c_array(const char *name, bool of_words, const void *data, size_t size_bytes)
{
    struct contents header;
    FILE *out = open_text(&header);
    fprintf(out, "/* Made by shaderctl. */\n#ifndef SHADERD_ARRAY_%s\n#define SHADERD_ARRAY_%s\n\n",
            name, name);
    if (of_words)
        fprintf(out, "#include <stdint.h>\n\nstatic const uint32_t %s[] = {", name);
    else
        fprintf(out, "#include <stdalign.h>\n\nalignas(8) static const unsigned char %s[] = {",
                name);

    size_t item_bytes = of_words ? 4 : 1, per_line = of_words ? WORDS_PER_LINE : BYTES_PER_LINE;
    for (size_t i = 0; i < size_bytes / item_bytes; i++) {
        uint32_t item = 0;
        memcpy(&item, (const char *)data + i * item_bytes, item_bytes);
        fprintf(out, "%s0x%0*x,", i % per_line ? " " : "\n    ", (int)(2 * item_bytes), item);
    }
    fputs("\n};\n\n#endif\n", out);
    close_text(out);
    return header;
}
