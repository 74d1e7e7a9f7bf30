#include "compiler/link/shapes.h"

static uint32_t count_within(const struct ir_module *module, ir_ref type, uint32_t limit,
                             unsigned depth)
{
    job_check_stack(module->job);
    unsigned op = ir_op(module, type);
    if (op == OpTypeVector || ir_scalar_width(module, type))
        return shape_count(module, type, limit);
    if (depth == SHAPE_MAX_DEPTH || (op != OpTypeStruct && op != OpTypeArray && op != OpTypeMatrix))
        return 0;
    uint64_t count = 0;
    for (uint32_t i = 0; i < (op == OpTypeStruct ? ir_operand_count(module, type) : 1); i++) {
        uint32_t member =
            count_within(module, ir_operand(module, type, i), limit - (uint32_t)count, depth + 1);
        count += member;
        if (!member || count > limit)
            return 0;
    }
    count *= op == OpTypeStruct ? 1 : ir_member_count(module, type);
    return count <= limit ? (uint32_t)count : 0;
}

uint32_t shape_count_aggregate(const struct ir_module *module, ir_ref type, uint32_t limit)
{
    return count_within(module, type, limit, 0);
}

struct shape_part shape_member(const struct ir_module *module, struct shape_part part,
                               uint64_t index)
{
    if (index >= ir_member_count(module, part.type))
        return (struct shape_part){0};
    struct shape_part member = shape_whole(module, ir_member_type(module, part.type, index));
    member.first = part.first;
    if (ir_op(module, part.type) != OpTypeStruct)
        member.first += (uint32_t)index * member.count;
    else
        for (uint32_t i = 0; i < index; i++)
            member.first += shape_whole(module, ir_operand(module, part.type, i)).count;
    return member;
}

struct shape_part shape_follow(const struct ir_module *module, struct shape_part part,
                               const uint32_t *indices, uint32_t depth)
{
    for (uint32_t i = 0; i < depth && part.type; i++)
        part = shape_member(module, part, indices[i]);
    return part;
}

struct shape_path shape_path_to(const struct ir_module *module, ir_ref type, uint32_t scalar)
{
    struct shape_path path = {.depth = 0};
    while (ir_member_count(module, type)) {
        uint32_t index = 0, count = shape_whole(module, ir_member_type(module, type, 0)).count;
        while (scalar >= count) {
            scalar -= count;
            count = shape_whole(module, ir_member_type(module, type, ++index)).count;
        }
        path.indices[path.depth++] = index;
        type = ir_member_type(module, type, index);
    }
    return path;
}

bool shape_equal(const struct ir_module *module, ir_ref type, const struct ir_module *other,
                 ir_ref other_type)
{
    job_check_stack(module->job);
    unsigned op = ir_op(module, type);
    uint32_t count = ir_member_count(module, type);
    if (op != ir_op(other, other_type) || count != ir_member_count(other, other_type))
        return false;
    if (!count)
        return ir_scalar_width(module, type) == ir_scalar_width(other, other_type) &&
               ir_operand_count(module, type) == ir_operand_count(other, other_type);
    for (uint32_t i = 0; i < (op == OpTypeStruct ? count : 1); i++)
        if (!shape_equal(module, ir_operand(module, type, i), other,
                         ir_operand(other, other_type, i)))
            return false;
    return true;
}
