#include "compiler/opt/paths.h"

#include "compiler/ir/decorations.h"
#include "compiler/ir/intern.h"
#include "compiler/opt/access.h"
#include "compiler/opt/reshape.h"

/* Of the chains that a pointer passes through, and of the instructions that make up a value. */
enum { MAX_LINKS = 32, MAX_PIECES = 4096 };

static bool add_step(struct path *path, struct path_step step)
{
    if (path->count == PATH_MAX_STEPS)
        return false;
    path->steps[path->count++] = step;
    return true;
}

static bool add_index(const struct ir_module *module, struct path *path, ir_ref index)
{
    uint64_t bits;
    if (ir_constant_bits(module, index, &bits) && bits <= INT32_MAX)
        return add_step(path, (struct path_step){.constant = (uint32_t)bits});
    path->is_non_uniform |= (ir_inst(module, index)->flags & IR_NON_UNIFORM) != 0;
    return add_step(path, (struct path_step){.index = index});
}

bool path_of_pointer(const struct ir_module *module, ir_ref pointer, struct path *out)
{
    ir_ref links[MAX_LINKS];
    unsigned count = 0;
    while (count < MAX_LINKS && (ir_has_trait(module, pointer, OP_ACCESS_CHAIN) ||
                                 ir_op(module, pointer) == OpCopyObject)) {
        links[count++] = pointer;
        pointer = ir_operand(module, pointer, 0);
    }
    *out = (struct path){.variable = pointer};
    while (count-- > 0) {
        const struct ir_inst *link = ir_inst(module, links[count]);
        out->is_non_uniform |= (link->flags & IR_NON_UNIFORM) != 0;
        for (uint32_t i = 1; link->op != OpCopyObject && i < link->operand_count; i++)
            if (!add_index(module, out, ir_operand(module, links[count], i)))
                return false;
    }
    return ir_op(module, pointer) == OpVariable;
}

static bool trace_value(const struct ir_module *module, ir_ref value, int *spare_pieces,
                        struct path *out);

static bool trace_construct(const struct ir_module *module, ir_ref construct, int *spare_pieces,
                            struct path *out)
{
    uint32_t count = ir_operand_count(module, construct);
    for (uint32_t i = 0; i < count; i++) {
        struct path part;
        if (!trace_value(module, ir_operand(module, construct, i), spare_pieces, &part) ||
            !part.count--)
            return false;
        if (i == 0)
            *out = part;
        if (part.steps[part.count].index || part.steps[part.count].constant != i ||
            !path_equal(&part, out))
            return false;
        out->is_non_uniform |= part.is_non_uniform;
    }
    return count && ir_member_count(module, ir_type_of(module, construct)) == count &&
           types_have_same_outline(module, ir_type_of(module, construct), path_type(module, out));
}

static bool trace_value(const struct ir_module *module, ir_ref value, int *spare_pieces,
                        struct path *out)
{
    job_check_stack(module->job);
    const struct ir_inst *inst = ir_inst(module, value);
    bool found = false;
    if (--*spare_pieces < 0)
        return false;
    switch (inst->op) {
    case OpLoad:
        found = !access_is_ordered(module, value) &&
                path_of_pointer(module, ir_operand(module, value, 0), out);
        break;
    case OpCopyObject:
    case OpCopyLogical:
    case OpCompositeExtract:
        found = trace_value(module, ir_operand(module, value, 0), spare_pieces, out);
        for (uint32_t i = 1; found && i < inst->operand_count; i++)
            found = add_step(out, (struct path_step){.constant = ir_operand(module, value, i)});
        break;
    case OpCompositeConstruct:
        found = trace_construct(module, value, spare_pieces, out);
        break;
    default:
        break;
    }
    if (found && inst->flags & IR_NON_UNIFORM)
        out->is_non_uniform = true;
    return found;
}

bool path_of_value(const struct ir_module *module, ir_ref value, struct path *out)
{
    int spare_pieces = MAX_PIECES;
    return trace_value(module, value, &spare_pieces, out);
}

bool path_extend(struct path *path, const struct path *tail)
{
    path->is_non_uniform |= tail->is_non_uniform;
    for (uint32_t i = 0; i < tail->count; i++)
        if (!add_step(path, tail->steps[i]))
            return false;
    return true;
}

bool path_equal(const struct path *a, const struct path *b)
{
    return a->variable == b->variable && a->count == b->count &&
           memcmp(a->steps, b->steps, a->count * sizeof *a->steps) == 0;
}

bool path_is_read_only(struct regions *regions, const struct path *path)
{
    const struct ir_module *module = regions->module;
    ir_ref type = ir_pointee_type(module, ir_type_of(module, path->variable));
    if (ir_op(module, type) == OpTypeArray || ir_op(module, type) == OpTypeRuntimeArray)
        type = ir_operand(module, type, 0);
    /* On an image the decoration is about its texels. */
    bool is_volatile =
        (ir_inst(module, path->variable)->flags | ir_inst(module, type)->flags) & IR_VOLATILE &&
        ir_operand(module, path->variable, 0) != SpvStorageClassUniformConstant;
    return !is_volatile && regions_of(regions, path->variable) == REGION_READ_ONLY;
}

ir_ref path_type(const struct ir_module *module, const struct path *path)
{
    ir_ref type = ir_pointee_type(module, ir_type_of(module, path->variable));
    for (uint32_t i = 0; i < path->count; i++)
        type = ir_member_type(module, type,
                              path->steps[i].index ? UINT64_MAX : path->steps[i].constant);
    return type;
}

ir_ref path_build_pointer(struct ir_builder *builder, const struct path *path)
{
    struct ir_module *module = builder->module;
    if (!path->count)
        return path->variable;
    uint32_t operands[1 + PATH_MAX_STEPS] = {path->variable};
    for (uint32_t i = 0; i < path->count; i++) {
        struct path_step step = path->steps[i];
        operands[1 + i] = step.index
                              ? step.index
                              : ir_scalar_constant(module, ir_uint_type(module), step.constant);
    }
    ir_ref type =
        ir_pointer_type(module, ir_operand(module, path->variable, 0), path_type(module, path));
    ir_ref chain = ir_build(builder, OpAccessChain, type, operands, 1 + path->count);
    ir_decorate_like(module, chain, path->is_non_uniform ? IR_NON_UNIFORM : 0);
    return chain;
}

ir_ref path_build_load(struct ir_builder *builder, const struct path *path)
{
    struct ir_module *module = builder->module;
    ir_ref pointer = path_build_pointer(builder, path);
    ir_ref load = ir_build(builder, OpLoad, path_type(module, path), IR_OPERANDS(pointer));
    ir_decorate_like(module, load,
                     (path->is_non_uniform ? IR_NON_UNIFORM : 0) |
                         (ir_inst(module, path->variable)->flags & IR_RELAXED));
    return load;
}
