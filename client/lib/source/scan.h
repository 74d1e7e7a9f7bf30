/* Finds #include directives without preprocessing. It cannot tell which of them an #if or a block
 * comment leaves out, and so finds those too. The name in a directive is never a macro's expansion,
 * so these are all that the front end can ask for. */
#ifndef CLIENT_LIB_SOURCE_SCAN_H
#define CLIENT_LIB_SOURCE_SCAN_H

#include <stdbool.h>

struct scanner {
    const char *start, *next, *end;
};

struct directive {
    char written[1025]; /* glslang's longest token, and a NUL. */
    bool quoted;
};

/* False at the end of the text. */
bool scan_next_include(struct scanner *scanner, struct directive *out);

#endif
