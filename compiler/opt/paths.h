/* A path names a part of a variable, whatever chains lead there. It can also say where a value was
 * loaded from: `extract (load (chain v i)) 2` has the path v, i, 2. */
#ifndef COMPILER_OPT_PATHS_H
#define COMPILER_OPT_PATHS_H

#include "compiler/ir/builder.h"
#include "compiler/opt/walk/regions.h"

enum { PATH_MAX_STEPS = 12 };

struct path_step {
    ir_ref index; /* 0 for a constant. */
    uint32_t constant;
};

struct path {
    ir_ref variable;
    bool is_non_uniform;
    uint32_t count;
    struct path_step steps[PATH_MAX_STEPS];
};

/* These three return false if there is no such path, or it would be too long. */
bool path_of_pointer(const struct ir_module *module, ir_ref pointer, struct path *out);

/* The value may also have been put together again from all the parts, even as another type of the
 * same shape. Whether the memory has changed since is for the caller to know. */
bool path_of_value(const struct ir_module *module, ir_ref value, struct path *out);

/* Appends the steps of `tail`. */
bool path_extend(struct path *path, const struct path *tail);

bool path_equal(const struct path *a, const struct path *b);

/* Whether a load from there gives the same value wherever it stands. */
bool path_is_read_only(struct regions *regions, const struct path *path);

/* Of what it leads to; 0 if it leads nowhere. */
ir_ref path_type(const struct ir_module *module, const struct path *path);

/* For a path that has a type. */
ir_ref path_build_pointer(struct ir_builder *builder, const struct path *path);
ir_ref path_build_load(struct ir_builder *builder, const struct path *path);

#endif
