/* Specialization values as people type them, after --spec and in a --variants file. */
#ifndef CLIENT_CLI_SPECS_H
#define CLIENT_CLI_SPECS_H

#include "shaderd.h"

/* Quotes mean nothing here, but spreadsheets put them around cells. */
#define SPEC_BLANKS " \t\f\v\"'"
#define SPEC_SEPARATORS SPEC_BLANKS ",;|\r\n"

struct spec_list {
    shaderd_spec_text *items; /* Owns each name and value. */
    size_t count;
};

/* Appends the ID_OR_NAME=VALUE pairs of `text`. A mistake is a usage error that names `place`. */
void spec_list_parse(struct spec_list *list, const char *text, const char *place);
void spec_list_finish(struct spec_list *list);
struct spec_list spec_list_copy(const struct spec_list *list);

#endif
