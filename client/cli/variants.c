#include "client/cli/variants.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "client/cli/cli.h"
#include "client/cli/text.h"

enum { MAX_VARIANTS_BYTES = 16 << 20 };

static char *without_comment(char *line)
{
    *strchrnul(line, '#') = '\0';
    char *comment = strstr(line, "//");
    if (comment)
        *comment = '\0';
    return line;
}

/* It becomes part of a file's name, between two dots. */
static void check_name(const char *name, const char *place)
{
    bool fits = *name;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        fits &= isalnum(*at) || strchr("_-+", *at) || *at >= 0x80;
    if (!fits)
        usage_error("%s: \"%.40s\" cannot name a variant; use letters, digits, _, - and +", place,
                    name);
}

/* Takes "NAME:" from the start of the line, or gives NULL. Rust's constants have names like
 * sky::STEPS, so a double colon ends no name. */
static char *take_name(const char **line, const char *place)
{
    const char *start = *line + strspn(*line, SPEC_SEPARATORS),
               *colon = start + strcspn(start, ":=");
    if (*colon != ':' || colon[1] == ':')
        return NULL;
    size_t length = (size_t)(colon - start);
    while (length && strchr(SPEC_BLANKS, start[length - 1]))
        length--;
    char *name = checked(strndup(start, length));
    check_name(name, place);
    *line = colon + 1;
    return name;
}

/* Some file systems ignore letter case. */
static int compare_names(const void *left_pointer, const void *right_pointer)
{
    const struct variant *left = left_pointer, *right = right_pointer;
    int order = strcasecmp(left->name, right->name);
    return order ? order : left->line < right->line ? -1 : 1;
}

static void refuse_repeated_names(const struct variant_list *list, const char *path)
{
    size_t size_bytes = list->count * sizeof *list->items;
    struct variant *sorted = memcpy(checked(malloc(size_bytes)), list->items, size_bytes);
    qsort(sorted, list->count, sizeof *sorted, compare_names);
    for (size_t i = 1; i < list->count; i++) {
        if (strcasecmp(sorted[i].name, sorted[i - 1].name) == 0)
            usage_error("%s:%zu: the variant on line %zu is already called \"%s\"", path,
                        sorted[i].line, sorted[i - 1].line, sorted[i - 1].name);
    }
    free(sorted);
}

void variant_list_read(struct variant_list *list, const char *path, const struct spec_list *common)
{
    char *text = read_text(path, MAX_VARIANTS_BYTES), *rest = text;
    for (size_t number = 1, unnamed = 0; *rest; number++) {
        const char *line = without_comment(take_line(&rest));
        if (line[strspn(line, SPEC_SEPARATORS)] == '\0')
            continue;
        char *place = format_string("%s:%zu", path, number), *name = take_name(&line, place);
        list->items = grow(list->items, list->count, sizeof *list->items);
        struct variant *variant = &list->items[list->count++];
        *variant = (struct variant){name ? name : format_string("%zu", ++unnamed),
                                    spec_list_copy(common), number};
        spec_list_parse(&variant->specs, line, place);
        free(place);
    }
    free(text);
    if (list->count == 0)
        usage_error("%s: no variants; write a line of ID=VALUE pairs for each", path);
    refuse_repeated_names(list, path);
}

void variant_list_finish(struct variant_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].name);
        spec_list_finish(&list->items[i].specs);
    }
    free(list->items);
}
