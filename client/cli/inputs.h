/* The files that `shaderctl compile` was asked for. */
#ifndef CLIENT_CLI_INPUTS_H
#define CLIENT_CLI_INPUTS_H

#include <stdbool.h>
#include <stddef.h>

struct input {
    char *path;
    char *stem;    /* Its name below the folder that was named, without the extension. */
    char *problem; /* Why it will not be compiled, or NULL. */
};

struct input_list {
    struct input *items;
    size_t count;
    bool has_folder;
    const char *base;   /* If set, names are paths below it. Set it before adding. */
    bool takes_sources; /* GLSL in folders counts too. Set it before adding. */
};

/* Adds a file, "-", or the SPIR-V below a folder, but for what is in `out_dir` (may be NULL). */
void input_list_add(struct input_list *list, const char *path, const char *out_dir);

/* Gives a problem to each input whose outputs would replace those of an earlier one. */
void input_list_reject_clashes(struct input_list *list);

void input_list_finish(struct input_list *list);

/* In either byte order. */
bool starts_as_spirv(const void *bytes, size_t size_bytes);

#endif
