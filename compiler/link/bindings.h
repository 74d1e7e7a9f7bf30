/* The sets and bindings of one module, or of a pipeline's stages together. */
#ifndef COMPILER_LINK_BINDINGS_H
#define COMPILER_LINK_BINDINGS_H

#include "compiler/options.h"
#include "compiler/reflect/reflect.h"

static inline bool options_rebind(const struct options *options)
{
    return options->rebind_count > 0 || options->flags & SHADERD_COMPACT_BINDINGS;
}

/* Removes the bindings and push constants that no code uses, unless the flags keep them. */
void bindings_drop_unused(struct ir_module *module, uint32_t flags);

/* Applies the options' rebinds, then compacts if they ask. Fills in a subject for each module, with
 * where its variables were; reflecting those refuses a clash of types. */
void bindings_move(struct ir_module *const *modules, size_t count, const struct options *options,
                   struct reflect_subject *subjects);

#endif
