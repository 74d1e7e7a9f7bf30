/* What the parts of shaderd-opt share. It ends at its first failure, and keeps what it allocates
 * until then. */
#ifndef CLIENT_OPT_PROGRAM_H
#define CLIENT_OPT_PROGRAM_H

#include "shaderd_compiler.h"

struct plan {
    shaderd_request request; /* All but the module. */
    const char *input_path, *output_path;
    const char *target_env; /* NULL takes any version of SPIR-V. */
    unsigned max_minor_version;
};

struct words {
    char **items; /* Followed by NULL. */
    size_t count;
};

struct contents {
    char *data; /* Followed by a NUL. */
    size_t size_bytes;
};

/* arguments.c. Prints --help and --version, and exits. */
void plan_from_arguments(struct words arguments, struct plan *out);

/* config.c. Puts the words of each file that -Oconfig names in its place. */
struct words expand_configs(int count, char **arguments);

/* system.c. For a path, "-" is standard input or output. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void finish(void);
void *reallocate(void *memory, size_t count, size_t item_bytes);
struct contents read_whole(const char *path);
void write_whole(const char *path, const void *data, size_t size_bytes);

#endif
