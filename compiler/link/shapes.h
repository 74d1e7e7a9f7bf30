/* Numbers the scalars of a type in order, so that any part of a value is a run of them.
 * In struct { vec2 a; mat2 b; }, a is 0 to 1, b is 2 to 5, and b[1].x is 4. */
#ifndef COMPILER_LINK_SHAPES_H
#define COMPILER_LINK_SHAPES_H

#include "compiler/ir/types.h"

enum { SHAPE_MAX_DEPTH = 12 };

uint32_t shape_count_aggregate(const struct ir_module *module, ir_ref type, uint32_t limit);

/* 0 if there are more than `limit`, which is at least 16, or if it holds anything but scalars in
 * composites of known length that nest at most SHAPE_MAX_DEPTH deep. */
static inline uint32_t shape_count(const struct ir_module *module, ir_ref type, uint32_t limit)
{
    uint32_t size = ir_vector_size(module, type);
    if (size)
        return size <= 4 && ir_scalar_width(module, ir_operand(module, type, 0)) ? size : 0;
    return ir_scalar_width(module, type) ? 1 : shape_count_aggregate(module, type, limit);
}

/* The rest is for types that shape_count() accepts. */

struct shape_part {
    ir_ref type; /* 0 if an index is out of bounds. */
    uint32_t first, count;
};

static inline struct shape_part shape_whole(const struct ir_module *module, ir_ref type)
{
    return (struct shape_part){type, 0, shape_count(module, type, UINT16_MAX)};
}

struct shape_part shape_member(const struct ir_module *module, struct shape_part part,
                               uint64_t index);
struct shape_part shape_follow(const struct ir_module *module, struct shape_part part,
                               const uint32_t *indices, uint32_t depth);

struct shape_path {
    uint32_t indices[SHAPE_MAX_DEPTH + 1];
    uint32_t depth;
};

/* The indices that lead to one scalar of a type. */
struct shape_path shape_path_to(const struct ir_module *module, ir_ref type, uint32_t scalar);

/* Whether types of two modules are equivalent, but for signedness. */
bool shape_equal(const struct ir_module *module, ir_ref type, const struct ir_module *other,
                 ir_ref other_type);

#endif
