/* What a slot can hold, and into how many slots a type splits. Worked out on first asking. */
#ifndef COMPILER_OPT_WALK_TYPE_FACTS_H
#define COMPILER_OPT_WALK_TYPE_FACTS_H

#include "compiler/ir/types.h"
#include "compiler/opt/rules/simplify.h"

struct type_fact {
    uint16_t slot_count; /* One for each scalar, vector or matrix; 0 if it cannot be split. */
    uint8_t height;      /* How deep its aggregates nest, which bounds recursion over its slots. */
    bool is_known : 1;
    bool fits_phi : 1;   /* SPIR-V allows a phi and an OpUndef of it. */
    bool has_handle : 1; /* It is or holds an image, a sampler or a logical pointer. */
    bool fits_slot : 1;  /* It fits a phi, or would but for handles that are being legalized. */
};

struct type_facts {
    const struct simplifier *simplifier; /* Knows the widths that the module may compute with. */
    bool legalizes;
    struct type_fact *by_type;
};

void type_facts_init(struct type_facts *types, const struct simplifier *simplifier, bool legalizes);

struct type_fact type_facts_find(struct type_facts *types, ir_ref type, unsigned depth);

/* `type` is older than the walk. */
static inline struct type_fact type_facts_of(struct type_facts *types, ir_ref type)
{
    return likely(types->by_type[type].is_known) ? types->by_type[type]
                                                 : type_facts_find(types, type, 0);
}

static inline bool type_is_aggregate(const struct ir_module *module, ir_ref type)
{
    return ir_op(module, type) == OpTypeStruct || ir_op(module, type) == OpTypeArray;
}

#endif
