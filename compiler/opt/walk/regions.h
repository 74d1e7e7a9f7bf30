/* Which accesses may reach the same memory. Each pointer leads into a *region*, and accesses in
 * different regions never alias. */
#ifndef COMPILER_OPT_WALK_REGIONS_H
#define COMPILER_OPT_WALK_REGIONS_H

#include "compiler/ir/ir.h"

enum region {
    OWN_REGION_COUNT = 29, /* Of variables that nothing else aliases. Several may share one. */
    REGION_SHARED = OWN_REGION_COUNT, /* Other buffers: two of them may be bound to one memory. */
    REGION_UNKNOWN,                   /* The exception, which may alias any region. */
    REGION_READ_ONLY,
    REGION_COUNT,
};

struct regions {
    const struct ir_module *module;
    bool inputs_change; /* A built-in input may differ from one load to the next. */
    /* By instruction older than the walk, and 0 until known: a variable's region plus one, or the
     * qualifiers of a block type. */
    uint8_t *known;
    size_t known_count;
};

void regions_init(struct regions *regions, const struct ir_module *module, bool inputs_change);

unsigned regions_find(struct regions *regions, ir_ref root);

/* `root` is what pointer_root() gives. */
static inline unsigned regions_of(struct regions *regions, ir_ref root)
{
    unsigned region = root < regions->known_count ? regions->known[root] - 1u : REGION_COUNT;
    return region < REGION_COUNT ? region : regions_find(regions, root);
}

#endif
