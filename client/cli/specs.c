/* Reads ID_OR_NAME=VALUE pairs. Only the compiler knows a constant's type, so values stay text. */
#include "client/cli/specs.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/cli.h"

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
    for (const char *key = text; *(key += strspn(key, SPEC_SEPARATORS));) {
        size_t key_length = strcspn(key, SPEC_SEPARATORS "=");
        const char *equals = key + key_length + strspn(key + key_length, SPEC_BLANKS);
        if (key_length == 0 || *equals != '=') {
            bool decimal_comma = key > text && key[-1] == ',' && isdigit((unsigned char)*key);
            usage_error("%s: expected ID_OR_NAME=VALUE at \"%.40s\"%s", place, key,
                        decimal_comma ? "; write numbers without a comma, as in 1234.5" : "");
        }
        const char *value = equals + 1 + strspn(equals + 1, SPEC_BLANKS);
        size_t value_length = strcspn(value, SPEC_SEPARATORS "=");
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

struct spec_list spec_list_copy(const struct spec_list *list)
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
