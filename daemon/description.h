/* Inputs and options in words, for watchers, listings and the log. Any thread may call these. Each
 * text is one line of printable UTF-8, whatever the bytes were. */
#ifndef DAEMON_DESCRIPTION_H
#define DAEMON_DESCRIPTION_H

#include "base/message.h"
#include "cache/entry.h"
#include "proto/wire.h"

#define DESCRIPTION_OPTIONS_BYTES 4096

struct shader_description {
    Shaderd__Shader message; /* Points to `name`. */
    char name[128];
};

/* Needs the query's source and source_key. */
void describe_shader(struct shader_description *out, const struct cache_query *query);

/* Ends with "..." if they do not fit. */
void describe_options(char out[DESCRIPTION_OPTIONS_BYTES], const struct cache_query *query);

#endif
