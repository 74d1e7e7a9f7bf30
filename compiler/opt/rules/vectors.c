/* Constructs, inserts and shuffles of vectors. Each component is traced to where it came from, and
 * the vector is then made from those sources in one instruction, if one can do it. */
#include "compiler/opt/rules/constant.h"

#define UNDEFINED_COMPONENT UINT32_MAX /* In a shuffle. */

struct layout {
    struct ir_module *module;
    ir_ref ref, type;
    uint32_t count;
    struct component components[MAX_COMPONENTS];
};

static always_inline uint32_t size_of(const struct ir_module *module, ir_ref value)
{
    return ir_vector_size(module, ir_type_of(module, value));
}

/* An operand of a shuffle or a construct may also have a type that gives its size by an id.
 * 0 if that is not known. */
static always_inline uint32_t components_in(const struct ir_module *module, ir_ref operand)
{
    ir_ref type = ir_type_of(module, operand);
    uint64_t size;
    if (likely(ir_op(module, type) != OpTypeVectorIdEXT))
        return ir_vector_size(module, type);
    return ir_constant_bits(module, ir_operand(module, type, 1), &size) ? (uint32_t)size : 0;
}

static always_inline struct component from_scalar(const struct ir_module *module, ir_ref user,
                                                  ir_ref scalar)
{
    unsigned op = visible_op(module, user, scalar);
    if (op == OpCompositeExtract && ir_operand_count(module, scalar) == 2) {
        const uint32_t *operands = ir_operands(module, scalar);
        if (operands[1] < size_of(module, operands[0]))
            return (struct component){scalar, operands[0], operands[1]};
    }
    return (struct component){.scalar = op == OpUndef ? 0 : scalar};
}

/* Moves to the operand that supplies the component. Returns false if there is none to move to. */
static always_inline bool step_back(const struct ir_module *module, ir_ref user, unsigned op,
                                    struct component *component)
{
    const uint32_t *operands = ir_operands(module, component->vector);
    uint32_t count = ir_operand_count(module, component->vector), index = component->index;
    switch (op) {
    case OpUndef:
        *component = (struct component){0};
        return true;
    case OpCompositeInsert:
        if (count != 3)
            return false;
        if (operands[2] == index)
            *component = from_scalar(module, user, operands[0]);
        else
            component->vector = operands[1];
        return true;
    case OpVectorShuffle: {
        uint32_t first_size = components_in(module, operands[0]);
        if (index >= count - 2 || !first_size || !components_in(module, operands[1]))
            return false;
        uint32_t chosen = operands[2 + index];
        if (chosen == UNDEFINED_COMPONENT)
            *component = (struct component){0};
        else if (chosen < first_size)
            *component = (struct component){0, operands[0], chosen};
        else
            *component = (struct component){0, operands[1], chosen - first_size};
        return true;
    }
    case OpCompositeConstruct:
    case OpConstantComposite:
    case OpSpecConstantComposite:
        for (uint32_t i = 0; i < count && i < MAX_COMPONENTS; i++) {
            uint32_t size = components_in(module, operands[i]);
            if (!size && !ir_scalar_width(module, ir_type_of(module, operands[i])))
                return false;
            if (index < (size ? size : 1)) {
                *component = size ? (struct component){0, operands[i], index}
                                  : from_scalar(module, user, operands[i]);
                return true;
            }
            index -= size ? size : 1;
        }
        return false;
    default:
        return false;
    }
}

/* Goes no further than `limit`, if it comes to that vector. */
static always_inline struct component trace(const struct ir_module *module, ir_ref user,
                                            struct component component, ir_ref limit)
{
    for (unsigned step = 0; step < MAX_CHAIN_STEPS; step++)
        if (component.scalar || component.vector == limit || !component.vector ||
            !step_back(module, user, visible_op(module, user, component.vector), &component))
            break;
    return component;
}

struct component trace_component(const struct ir_module *module, ir_ref user, ir_ref vector,
                                 uint32_t index)
{
    return trace(module, user, (struct component){0, vector, index}, 0);
}

static bool is_undefined(struct component component)
{
    return !component.scalar && !component.vector;
}

static bool is_known(const struct ir_module *module, struct component component)
{
    return component.scalar ? is_constant(module, component.scalar)
                            : ir_op(module, component.vector) == OpConstantNull;
}

static ir_ref become(const struct layout *layout, unsigned op, const uint32_t *operands,
                     size_t count)
{
    return rule_rewrite(layout->module, layout->ref, op, operands, count);
}

/* A vector with the components that are constants, and zeros for the rest. */
static ir_ref known_part(const struct layout *layout)
{
    struct ir_module *module = layout->module;
    ir_ref scalars[MAX_COMPONENTS];
    for (uint32_t i = 0; i < layout->count; i++) {
        scalars[i] = layout->components[i].scalar;
        if (!is_constant(module, scalars[i]))
            scalars[i] = constant_zero(module, ir_component_type(module, layout->type));
    }
    return ir_intern(module, OpConstantComposite, layout->type, scalars, layout->count);
}

/* The vectors that supply components, and how many components come from elsewhere. */
struct census {
    ir_ref sources[2];
    uint32_t in_place[2]; /* How many of a source's components keep their index. */
    uint32_t undefined, known, others;
};

static struct census take_census(const struct layout *layout)
{
    struct census census = {0};
    for (uint32_t i = 0; i < layout->count; i++) {
        struct component component = layout->components[i];
        unsigned side = census.sources[0] && census.sources[0] != component.vector;
        if (is_undefined(component)) {
            census.undefined++;
        } else if (is_known(layout->module, component)) {
            census.known++;
        } else if (!component.vector ||
                   (census.sources[side] && census.sources[side] != component.vector)) {
            census.others++;
        } else {
            census.sources[side] = component.vector;
            census.in_place[side] += component.index == i;
        }
    }
    return census;
}

/* Constants, if there are any, come from `second`. */
static ir_ref as_shuffle(const struct layout *layout, ir_ref first, ir_ref second)
{
    uint32_t operands[2 + MAX_COMPONENTS] = {first, second};
    uint32_t first_size = components_in(layout->module, first);
    for (uint32_t i = 0; i < layout->count; i++) {
        struct component component = layout->components[i];
        if (is_known(layout->module, component))
            operands[2 + i] = first_size + i;
        else if (component.vector)
            operands[2 + i] = component.index + (component.vector == first ? 0 : first_size);
    }
    return become(layout, OpVectorShuffle, operands, 2 + layout->count);
}

/* The size of the vector that starts at this component and is there whole, or 0. */
static uint32_t whole_vector_at(const struct layout *layout, uint32_t first)
{
    const struct component *components = &layout->components[first];
    uint32_t size = size_of(layout->module, components->vector);
    if (size > layout->count - first || size == layout->count)
        return 0;
    for (uint32_t i = 0; i < size; i++)
        if (components[i].vector != components->vector || components[i].index != i)
            return 0;
    return size;
}

/* With `keeps_extracts`, a component may come by way of an extract that is already there. */
static ir_ref as_construct(const struct layout *layout, bool keeps_extracts)
{
    struct ir_module *module = layout->module;
    ir_ref operands[MAX_COMPONENTS], type = ir_component_type(module, layout->type);
    uint32_t count = 0;
    for (uint32_t i = 0; i < layout->count;) {
        struct component component = layout->components[i];
        uint32_t size = whole_vector_at(layout, i);
        if (size)
            operands[count++] = component.vector;
        else if (component.scalar && (keeps_extracts || !component.vector))
            operands[count++] = component.scalar;
        else if (is_undefined(component) || is_known(module, component))
            operands[count++] =
                component.vector ? constant_zero(module, type) : ir_undef(module, type);
        else
            return 0;
        i += size ? size : 1;
    }
    return become(layout, OpCompositeConstruct, operands, count);
}

static ir_ref as_insert(const struct layout *layout, ir_ref base)
{
    for (uint32_t i = 0; i < layout->count; i++) {
        struct component component = layout->components[i];
        if (component.scalar && (component.vector != base || component.index != i))
            return become(layout, OpCompositeInsert, IR_OPERANDS(component.scalar, base, i));
    }
    return 0;
}

/* The forms are tried in the order of how little they keep alive. */
static ir_ref choose_form(const struct layout *layout)
{
    struct ir_module *module = layout->module;
    struct census census = take_census(layout);
    ir_ref first = census.sources[0], second = census.sources[1], result;
    if (!first && !census.others)
        return census.known ? known_part(layout) : ir_undef(module, layout->type);

    uint32_t defined = layout->count - census.undefined;
    if (census.in_place[0] == defined && ir_type_of(module, first) == layout->type)
        return first;
    if ((result = as_construct(layout, false)))
        return result;
    if (!census.others && !census.known)
        return as_shuffle(layout, first, second ? second : first);
    for (unsigned side = 0; side < 2; side++)
        if (census.in_place[side] == defined - 1 &&
            ir_type_of(module, census.sources[side]) == layout->type &&
            (result = as_insert(layout, census.sources[side])))
            return result;
    if (!census.others && !second)
        return as_shuffle(layout, first, known_part(layout));
    return as_construct(layout, true);
}

static ir_ref trace_and_choose(struct layout *layout, ir_ref limit)
{
    const struct ir_module *module = layout->module;
    for (uint32_t i = 0; i < layout->count; i++) {
        struct component component = {0, layout->ref, i};
        if (!step_back(module, layout->ref, ir_op(module, layout->ref), &component))
            return 0;
        layout->components[i] = trace(module, layout->ref, component, limit);
    }
    return choose_form(layout);
}

static always_inline bool is_assembled(const struct ir_module *module, ir_ref vector)
{
    unsigned op = ir_op(module, vector);
    return op == OpVectorShuffle || op == OpCompositeInsert || op == OpCompositeConstruct ||
           op == OpUndef || op == OpSpecConstantComposite || op_traits[op] & OP_CONSTANT;
}

/* Most shuffles are plain swizzles that narrow or widen a computed vector. */
static always_inline bool is_plain_swizzle(const struct layout *layout)
{
    const struct ir_module *module = layout->module;
    const uint32_t *operands = ir_operands(module, layout->ref);
    return operands[0] == operands[1] && !is_assembled(module, operands[0]) &&
           ir_type_of(module, operands[0]) != layout->type;
}

/* Most constructs put computed values and constants side by side. */
static always_inline bool is_plain_construct(const struct layout *layout)
{
    const struct ir_module *module = layout->module;
    bool computed = false;
    for (uint32_t i = 0; i < ir_operand_count(module, layout->ref); i++) {
        ir_ref operand = ir_operand(module, layout->ref, i);
        if (ir_op(module, operand) == OpConstant)
            continue;
        if (is_assembled(module, operand) || ir_op(module, operand) == OpCompositeExtract)
            return false;
        computed = true;
    }
    return computed;
}

ir_ref simplify_vector(struct simplifier *simplifier, ir_ref ref)
{
    struct ir_module *module = simplifier->module;
    struct layout layout;
    layout.module = module;
    layout.ref = ref;
    layout.type = ir_type_of(module, ref);
    layout.count = ir_vector_size(module, layout.type);
    unsigned op = ir_op(module, ref);
    if (layout.count < 2 || layout.count > MAX_COMPONENTS ||
        (op == OpVectorShuffle && is_plain_swizzle(&layout)) ||
        (op == OpCompositeConstruct && is_plain_construct(&layout)))
        return 0;

    /* If there are too many sources, one operand may still be bypassed while the other stays. */
    ir_ref result = trace_and_choose(&layout, 0);
    for (uint32_t i = 0; !result && i < 2 && i < ir_operand_count(module, ref); i++)
        if (is_assembled(module, ir_operand(module, ref, i)))
            result = trace_and_choose(&layout, ir_operand(module, ref, i));
    return result;
}
