/* Specialization values as people type them, after --spec and in a --variants file. */
#ifndef CLIENT_CLI_SPECS_H
#define CLIENT_CLI_SPECS_H

#include "shaderd.h"

struct spec_list {
    shaderd_spec_text *items; /* Owns each name and value. */
    size_t count;
};

struct variant {
    struct spec_list specs;
    size_t line;
};

struct variant_list {
    struct variant *items;
    size_t count;
};

/* Appends the ID_OR_NAME=VALUE pairs of `text`. A mistake is a usage error that names `place`. */
void spec_list_parse(struct spec_list *list, const char *text, const char *place);
void spec_list_finish(struct spec_list *list);

/* Makes a variant of each line that has pairs: `common`, followed by those. */
void variant_list_read(struct variant_list *list, const char *path, const struct spec_list *common);
void variant_list_finish(struct variant_list *list);

#endif
