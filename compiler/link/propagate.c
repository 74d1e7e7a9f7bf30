/* Moves constant outputs into the consumer, and has it read one of each set of equal outputs.
 *
 * Each output scalar gets a history: what was stored to it, for which vertex, and in which stretch
 * of code. It is constant if every entry is the same number, since where it is not written it is
 * undefined anyway. Two scalars are equal if their histories are. The outputs that this leaves
 * unread go later, like any others. */
#include "compiler/ir/decorations.h"
#include "compiler/ir/intern.h"
#include "compiler/link/boundary.h"

/* One scalar of a value. */
struct lane {
    ir_ref value;
    uint32_t index;
};

struct write {
    struct lane source;
    ir_ref vertex;
    uint32_t stretch;
    uint32_t previous; /* Of the same scalar, plus one. */
};

enum knowledge { UNWRITTEN, CONSTANT, COMPUTED, UNKNOWN };

struct history {
    enum knowledge knowledge;
    uint32_t last_write; /* Plus one. */
    uint64_t bits;       /* Of a constant. */
};

struct propagator {
    struct boundary *boundary;
    struct history *histories; /* By output scalar. */
    VECTOR(struct write) writes;
    uint32_t
        *stand_ins; /* By input scalar: itself, an earlier equal one, or NONE for a constant. */
};

static struct shape_part shape_of(const struct ir_module *module, ir_ref value)
{
    ir_ref type = ir_type_of(module, value);
    uint32_t count = shape_count(module, type, LINK_PATCH_SLOTS);
    return (struct shape_part){count ? type : 0, 0, count};
}

/* Moves to the operand that supplies the scalar. Returns false if there is none. */
static bool step_back(const struct ir_module *module, struct lane *lane)
{
    const uint32_t *operands = ir_operands(module, lane->value);
    uint32_t count = ir_operand_count(module, lane->value), index = lane->index;
    struct shape_part part;
    switch (ir_op(module, lane->value)) {
    case OpCompositeConstruct:
    case OpConstantComposite:
        for (uint32_t i = 0; i < count && (part = shape_of(module, operands[i])).type; i++) {
            if (index < part.count) {
                *lane = (struct lane){operands[i], index};
                return true;
            }
            index -= part.count;
        }
        return false;
    case OpCompositeExtract:
        part = shape_follow(module, shape_of(module, operands[0]), operands + 1, count - 1);
        if (part.type)
            *lane = (struct lane){operands[0], part.first + index};
        return part.type;
    case OpCompositeInsert:
        part = shape_follow(module, shape_of(module, operands[1]), operands + 2, count - 2);
        if (part.type)
            *lane = index - part.first < part.count ? (struct lane){operands[0], index - part.first}
                                                    : (struct lane){operands[1], index};
        return part.type;
    case OpVectorShuffle:
        part = shape_of(module, operands[0]);
        if (!part.type || index >= count - 2 || (index = operands[2 + index]) == UINT32_MAX)
            return false;
        *lane = index < part.count ? (struct lane){operands[0], index}
                                   : (struct lane){operands[1], index - part.count};
        return true;
    default:
        return false;
    }
}

static struct lane trace(const struct ir_module *module, struct lane lane)
{
    enum { MAX_STEPS = 32 };
    for (unsigned step = 0; step < MAX_STEPS && step_back(module, &lane); step++)
        continue;
    return lane;
}

/* Interpolating an infinity need not give it back. */
static bool is_finite(const struct ir_module *module, ir_ref type, uint64_t bits)
{
    unsigned width = ir_scalar_width(module, type), exponent_bits = width == 64   ? 11
                                                                    : width == 32 ? 8
                                                                                  : 5;
    return ir_op(module, type) != OpTypeFloat || width < 16 ||
           bits_truncate(~bits >> (width - 1 - exponent_bits), exponent_bits) != 0;
}

static void note_write(struct propagator *propagator, const struct access *store, uint32_t index)
{
    const struct interface *outputs = &propagator->boundary->outputs;
    const struct ir_module *module = outputs->module;
    struct history *history = &propagator->histories[store->scalars.first + index];
    struct lane source = trace(module, (struct lane){ir_operand(module, store->inst, 1), index});
    *vector_push(module->job, &propagator->writes) =
        (struct write){source, store->vertex, store->stretch, history->last_write};
    history->last_write = (uint32_t)propagator->writes.count;
    if (history->knowledge >= COMPUTED || ir_op(module, source.value) == OpUndef)
        return;
    uint64_t bits = 0;
    bool is_constant =
        (ir_op(module, source.value) == OpConstantNull ||
         ir_constant_bits(module, source.value, &bits)) &&
        is_finite(module, scalar_type_of(outputs, store->scalars.first + index), bits);
    history->knowledge = is_constant && (history->knowledge == UNWRITTEN || history->bits == bits)
                             ? CONSTANT
                             : COMPUTED;
    history->bits = bits;
}

static bool is_traceable(const struct interface *side, uint32_t scalar)
{
    return !varying_of(side, scalar)->escapes && !varying_of(side, scalar)->keeps_shape &&
           !unit_of(side, scalar)->is_indexed_dynamically;
}

static void gather_histories(struct propagator *propagator)
{
    const struct interface *outputs = &propagator->boundary->outputs;
    for (uint32_t i = 0; i < outputs->scalars.count; i++)
        propagator->histories[i] = (struct history){
            .knowledge = outputs->scalars.items[i].is_read && is_traceable(outputs, i) ? UNWRITTEN
                                                                                       : UNKNOWN};
    for (size_t i = 0; i < outputs->accesses.count; i++) {
        const struct access *access = &outputs->accesses.items[i];
        for (uint32_t index = 0; access_writes(outputs, access) && index < access->scalars.count;
             index++)
            if (propagator->histories[access->scalars.first + index].knowledge != UNKNOWN)
                note_write(propagator, access, index);
    }
}

static bool same_writes(const struct propagator *propagator, uint32_t first, uint32_t second)
{
    while (first && second) {
        const struct write *a = &propagator->writes.items[first - 1],
                           *b = &propagator->writes.items[second - 1];
        if (a->source.value != b->source.value || a->source.index != b->source.index ||
            a->vertex != b->vertex || a->stretch != b->stretch)
            return false;
        first = a->previous;
        second = b->previous;
    }
    return first == second;
}

static const struct history *history_of(const struct propagator *propagator, uint32_t input)
{
    return &propagator->histories[propagator->boundary->inputs.scalars.items[input].partner];
}

/* Equal outputs give equal inputs only if both are interpolated alike. */
static bool are_equal(const struct propagator *propagator, uint32_t a, uint32_t b)
{
    const struct interface *inputs = &propagator->boundary->inputs,
                           *outputs = &propagator->boundary->outputs;
    return same_writes(propagator, history_of(propagator, a)->last_write,
                       history_of(propagator, b)->last_write) &&
           scalar_type_of(inputs, a) == scalar_type_of(inputs, b) &&
           leaf_of(inputs, a)->qualifiers == leaf_of(inputs, b)->qualifiers &&
           leaf_of(outputs, inputs->scalars.items[a].partner)->qualifiers ==
               leaf_of(outputs, inputs->scalars.items[b].partner)->qualifiers;
}

/* An input that is interpolated at each sample stays, since it decides how often the stage runs. */
static enum disturbance choose_stand_ins(struct propagator *propagator)
{
    const struct interface *inputs = &propagator->boundary->inputs;
    uint32_t *originals =
        job_scratch(inputs->module->job, inputs->scalars.count * sizeof *originals);
    uint32_t original_count = 0;
    enum disturbance disturbance = UNDISTURBED;
    for (uint32_t i = 0; i < inputs->scalars.count; i++) {
        uint32_t *stand_in = &propagator->stand_ins[i];
        *stand_in = i;
        if (!inputs->scalars.items[i].is_read || history_of(propagator, i)->knowledge == UNKNOWN ||
            !is_traceable(inputs, i) || leaf_of(inputs, i)->qualifiers & QUALIFIER_SAMPLE)
            continue;
        if (history_of(propagator, i)->knowledge != COMPUTED)
            *stand_in = LINK_NONE;
        for (uint32_t each = 0; *stand_in == i && each < original_count; each++)
            if (are_equal(propagator, originals[each], i))
                *stand_in = originals[each];
        if (*stand_in == i)
            originals[original_count++] = i;
        else if (disturbance != NEEDS_OPTIMIZER)
            disturbance = *stand_in == LINK_NONE ? HAS_NEW_CODE : NEEDS_OPTIMIZER;
    }
    return disturbance;
}

static ir_ref build_stand_in(const struct propagator *propagator, struct ir_builder *builder,
                             const struct access *load, uint32_t scalar)
{
    const struct interface *inputs = &propagator->boundary->inputs;
    struct ir_module *module = inputs->module;
    uint32_t other = propagator->stand_ins[scalar];
    ir_ref type = scalar_type_of(inputs, scalar);
    if (other == LINK_NONE)
        return ir_scalar_constant(module, type, history_of(propagator, scalar)->bits);

    /* Reading its whole leaf lets the optimizer share the load. */
    const struct varying *varying = varying_of(inputs, other);
    const struct leaf *leaf = leaf_of(inputs, other);
    struct shape_path path = shape_path_to(module, varying->type, other - varying->scalars.first);
    path.depth -= leaf->type != type;
    for (uint32_t i = 0; i < path.depth; i++)
        path.indices[i] = link_index_constant(module, path.indices[i]);
    ir_ref pointer = link_build_pointer(builder, varying->variable, load->vertex, path.indices,
                                        path.depth, leaf->type);
    ir_ref value = link_build_read(builder, load->inst, pointer);
    return leaf->type == type ? value
                              : ir_build(builder, OpCompositeExtract, type,
                                         IR_OPERANDS(value, other - leaf->scalars.first));
}

static void substitute(const struct propagator *propagator, const struct access *load)
{
    struct ir_module *module = propagator->boundary->inputs.module;
    struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, load->inst));
    ir_ref value = 0;
    for_each_in_run(load->scalars, i)
    {
        if (propagator->stand_ins[i] == i)
            continue;
        struct shape_path path = shape_path_to(module, load->type, i - load->scalars.first);
        if (!value && path.depth)
            value = ir_insert(&builder, ir_inst_clone(module, load->inst));
        uint32_t operands[SHAPE_MAX_DEPTH + 3] = {build_stand_in(propagator, &builder, load, i),
                                                  value};
        memcpy(operands + 2, path.indices, path.depth * sizeof *operands);
        value = path.depth
                    ? ir_build(&builder, OpCompositeInsert, load->type, operands, 2 + path.depth)
                    : operands[0];
    }
    if (value)
        link_replace_value(module, load->inst, value);
}

enum disturbance boundary_propagate(struct boundary *boundary)
{
    const struct interface *inputs = &boundary->inputs;
    struct job *job = inputs->module->job;
    if (!inputs->accesses.count)
        return UNDISTURBED;
    struct propagator propagator = {.boundary = boundary};
    propagator.histories =
        job_scratch(job, boundary->outputs.scalars.count * sizeof *propagator.histories);
    propagator.stand_ins = job_scratch(job, inputs->scalars.count * sizeof *propagator.stand_ins);
    gather_histories(&propagator);
    enum disturbance disturbance = choose_stand_ins(&propagator);
    for (size_t i = 0; disturbance && i < inputs->accesses.count; i++)
        substitute(&propagator, &inputs->accesses.items[i]);
    return disturbance;
}
