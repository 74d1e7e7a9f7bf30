/* The resource limits that a bundle can set, by the names of glslang's configuration files. */
#ifndef PROTO_SOURCE_LIMITS_H
#define PROTO_SOURCE_LIMITS_H

#include <stddef.h>

/* In the order of enum shaderc_limit, of which an older shaderc has only the start. */
extern const struct source_limit {
    const char *name;
    int default_value; /* shaderc's, which its interface does not tell. */
} source_limits[];
extern const size_t source_limit_count;

/* The limit's index, or source_limit_count. */
size_t source_limit_find(const char *name);

#endif
