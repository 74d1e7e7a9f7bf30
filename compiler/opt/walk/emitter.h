/* The writing end of the walk. An instruction that comes here is simplified, and left out if an
 * equal one dominates the cursor (value numbering). Each function takes an instruction in no list,
 * and returns the value that stands for it. */
#ifndef COMPILER_OPT_WALK_EMITTER_H
#define COMPILER_OPT_WALK_EMITTER_H

#include "compiler/ir/builder.h"
#include "compiler/opt/rules/simplify.h"
#include "compiler/opt/walk/budget.h"
#include "compiler/opt/walk/dominators.h"

struct emitter {
    struct simplifier simplifier; /* First, so that its callback can find the rest. */
    struct ir_builder builder;
    struct budget *budget;
    struct dominator_path path;

    ir_ref *numbered; /* A hash table; NULL if numbering is off. */
    size_t numbered_count, numbered_capacity;
};

/* Comes before the simplifier is asked anything. */
void emitter_init(struct emitter *emitter, struct ir_module *module, unsigned passes,
                  struct budget *budget);

/* Comes before the first instruction. */
void emitter_expect(struct emitter *emitter, uint64_t planned_size);

/* Announces the block that the builder's cursor has just moved to. */
static inline void emitter_enter_block(struct emitter *emitter, ir_node_ref dominator)
{
    struct ir_builder *builder = &emitter->builder;
    budget_spend(emitter->budget, dominator_path_enter(&emitter->path, builder->module,
                                                       builder->cursor.node, dominator));
}

static inline ir_node_ref emitter_block(const struct emitter *emitter)
{
    return emitter->builder.cursor.node;
}

/* Whether an instruction of the copy, or a global, dominates the cursor. */
static always_inline bool emitter_can_use(const struct emitter *emitter, ir_ref ref)
{
    const struct ir_module *module = emitter->builder.module;
    return dominator_path_has(&emitter->path, module, ir_inst(module, ref)->node);
}

ir_ref emit_pure(struct emitter *emitter, ir_ref ref);

/* These two number it as it is. */
ir_ref emit_numbered(struct emitter *emitter, ir_ref ref);
ir_ref emit_numbered_in_block(struct emitter *emitter, ir_ref ref);

/* A value like `value` that is marked NonUniform, where that can matter. */
ir_ref emit_non_uniform(struct emitter *emitter, ir_ref value);

/* Inlining and promotion can part an OpSampledImage from a user, which must share its block. This
 * makes it again for `user`, which is about to be emitted. */
void emit_sampled_images_for(struct emitter *emitter, ir_ref user);

#endif
