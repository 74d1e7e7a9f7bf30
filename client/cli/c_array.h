/* A result as a header for C and C++. */
#ifndef CLIENT_CLI_C_ARRAY_H
#define CLIENT_CLI_C_ARRAY_H

#include "client/cli/files.h"

bool is_c_identifier(const char *text);

/* Turns what an identifier cannot hold into underscores, and returns `text`. */
char *make_c_identifier(char *text);

/* Declares an array whose sizeof is `size_bytes`: of 32-bit words, or of bytes aligned to 8. */
struct contents format_c_array(const char *name, bool of_words, const void *data,
                               size_t size_bytes);

#endif
