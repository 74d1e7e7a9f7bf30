/* Reads ID_OR_NAME=VALUE pairs. Only the compiler knows a constant's type, so values stay text. */
#include "client/cli/specs.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/cli.h"

enum { MAX_VARIANTS_BYTES = 16 << 20 };

/* Quotes mean nothing here, but spreadsheets put them around cells. */
#define BLANKS " \t\f\v\"'"
#define SEPARATORS BLANKS ",;|\r\n"

static void append(struct spec_list *list, shaderd_spec_text spec)
{
    list->items = grow(list->items, list->count, sizeof spec);
    list->items[list->count++] = spec;
}

static shaderd_spec_text parse_key(const char *key, size_t length, const char *place)
{
    if (!strchr("0123456789+-.", key[0]))
        return (shaderd_spec_text){.name = checked(strndup(key, length))};
    unsigned long long id = strtoull(key, NULL, 10);
    if (strspn(key, "0123456789") != length || id > UINT32_MAX)
        usage_error("%s: \"%.*s\" is not a constant's id, which is a whole number below 2^32",
                    place, (int)length, key);
    return (shaderd_spec_text){.constant_id = (uint32_t)id};
}

/* TRUE and true are one value, so they should be one cache entry. */
static char *lower_case_copy(const char *text, size_t length)
{
    char *copy = checked(strndup(text, length));
    for (char *letter = copy; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return copy;
}

void spec_list_parse(struct spec_list *list, const char *text, const char *place)
{
    for (const char *key = text; *(key += strspn(key, SEPARATORS));) {
        size_t key_length = strcspn(key, SEPARATORS "=");
        const char *equals = key + key_length + strspn(key + key_length, BLANKS);
        if (key_length == 0 || *equals != '=') {
            bool decimal_comma = key > text && key[-1] == ',' && isdigit((unsigned char)*key);
            usage_error("%s: expected ID_OR_NAME=VALUE at \"%.40s\"%s", place, key,
                        decimal_comma ? "; write numbers without a comma, as in 1234.5" : "");
        }
        const char *value = equals + 1 + strspn(equals + 1, BLANKS);
        size_t value_length = strcspn(value, SEPARATORS "=");
        if (value_length == 0 || value[value_length] == '=')
            usage_error("%s: expected one value after \"%.*s=\"", place, (int)key_length, key);

        shaderd_spec_text spec = parse_key(key, key_length, place);
        spec.value = lower_case_copy(value, value_length);
        append(list, spec);
        key = value + value_length;
    }
}

void spec_list_finish(struct spec_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free((char *)list->items[i].name);
        free((char *)list->items[i].value);
    }
    free(list->items);
}

static struct spec_list spec_list_copy(const struct spec_list *list)
{
    struct spec_list copy = {0};
    for (size_t i = 0; i < list->count; i++) {
        shaderd_spec_text spec = list->items[i];
        spec.name = spec.name ? checked(strdup(spec.name)) : NULL;
        spec.value = checked(strdup(spec.value));
        append(&copy, spec);
    }
    return copy;
}

/* The caller frees the text, which is UTF-8 even where PowerShell or Notepad saved UTF-16. */
static char *read_text(const char *path)
{
    struct contents file;
    int error = read_file(path, MAX_VARIANTS_BYTES, &file);
    if (error)
        usage_error("%s: %s", path,
                    error == EFBIG ? "over the limit of 16 MiB" : file_error_text(error));
    protect_input(path);

    /* The C library has UCS-2 built in, while UTF-16 is a module that it would have to load. */
    bool little = strncmp(file.bytes, "\xff\xfe", 2) == 0;
    if (little || strncmp(file.bytes, "\xfe\xff", 2) == 0) {
        size_t room = 2 * file.size_bytes;
        char *text = checked(calloc(room + 1, 1)), *in = file.bytes, *out = text;
        iconv_t converter = iconv_open("UTF-8", little ? "UCS-2LE" : "UCS-2BE");
        if (iconv(converter, &in, &file.size_bytes, &out, &room) == (size_t)-1)
            usage_error("%s: cannot be read as UTF-16; save it as UTF-8", path);
        iconv_close(converter);
        free(file.bytes);
        file = (struct contents){text, (size_t)(out - text)};
    }
    if (strlen(file.bytes) != file.size_bytes)
        usage_error("%s: not a text file; save it as UTF-8", path);
    return file.bytes;
}

/* Blanks out byte order marks, no-break and zero-width spaces, curly quotes and DOS's end mark. */
static void blank_typography(char *text)
{
    static const char *const marks[] = {"\ufeff", "\u00a0", "\u202f", "\u200b", "\u2018",
                                        "\u2019", "\u201c", "\u201d", "\x1a"};
    for (char *at = text; *at; at++) {
        for (size_t i = 0; i < COUNT_OF(marks); i++) {
            if (*at == marks[i][0] && strncmp(at, marks[i], strlen(marks[i])) == 0)
                memset(at, ' ', strlen(marks[i]));
        }
    }
}

/* Takes the next line from *text, without its comment and whichever ending it has. */
static char *next_line(char **text)
{
    char *line = *text, *end = line + strcspn(line, "\r\n");
    *text = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
    *end = '\0';
    *strchrnul(line, '#') = '\0';
    char *comment = strstr(line, "//");
    if (comment)
        *comment = '\0';
    return line;
}

void variant_list_read(struct variant_list *list, const char *path, const struct spec_list *common)
{
    char *text = read_text(path), *rest = text;
    blank_typography(text);
    for (size_t number = 1; *rest; number++) {
        const char *line = next_line(&rest);
        if (line[strspn(line, SEPARATORS)] == '\0')
            continue;
        struct variant variant = {spec_list_copy(common), number};
        char *place = format_string("%s:%zu", path, number);
        spec_list_parse(&variant.specs, line, place);
        free(place);
        list->items = grow(list->items, list->count, sizeof variant);
        list->items[list->count++] = variant;
    }
    free(text);
    if (list->count == 0)
        usage_error("%s: no variants; write a line of ID=VALUE pairs for each", path);
}

void variant_list_finish(struct variant_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        spec_list_finish(&list->items[i].specs);
    free(list->items);
}
