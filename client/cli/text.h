/* Text files as people save them. */
#ifndef CLIENT_CLI_TEXT_H
#define CLIENT_CLI_TEXT_H

#include <stddef.h>

/* Reads UTF-8, or UTF-16 with a byte order mark, as UTF-8 that the caller frees. What word
 * processors and chat windows add becomes plain spaces: other spaces, quotation marks and invisible
 * marks. A failure is a usage error. */
char *read_text(const char *path, size_t limit_bytes);

/* Takes the next line from *text, and ends it where its CR, LF or CRLF was. */
char *take_line(char **text);

#endif
