/* The file of --variants: a line for each variant, such as `low: steps=16 shadows=false`. */
#ifndef CLIENT_CLI_VARIANTS_H
#define CLIENT_CLI_VARIANTS_H

#include "client/cli/specs.h"

struct variant {
    char *name; /* Its own, or its number among those that have none. */
    struct spec_list specs;
    size_t line;
};

struct variant_list {
    struct variant *items;
    size_t count;
};

/* Makes a variant of each line that has a name or pairs: `common`, followed by those pairs. A
 * mistake is a usage error. */
void variant_list_read(struct variant_list *list, const char *path, const struct spec_list *common);
void variant_list_finish(struct variant_list *list);

#endif
