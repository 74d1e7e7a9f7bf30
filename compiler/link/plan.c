/* Decides what becomes of each variable. Vulkan wants an input and its output declared alike, so
 * every choice is made for both sides at once. From the least change to the most:
 *
 * - A variable is kept if all of it is needed, or if it is observed.
 * - A unit stays whole, as a variable of its own, if all of it is needed or an index is dynamic.
 * - Of any other leaf, the scalars that are needed make a shorter vector: a piece.
 *
 * Nothing changes its location or shares one with a new neighbour. The locations that are still
 * taken are then numbered from 0, so a pipeline never needs more of them than it did. */
#include "compiler/ir/decorations.h"
#include "compiler/link/boundary.h"

static bool stays_in_interface(const struct interface *side, uint32_t index)
{
    const struct scalar *scalar = &side->scalars.items[index];
    return scalar->is_read || (scalar->is_read_back && !unit_of(side, index)->is_shadowed);
}

static bool holds_blocks(const struct ir_module *module, ir_ref type)
{
    while (ir_op(module, type) == OpTypeArray)
        type = ir_operand(module, type, 0);
    return ir_find_decoration(module, type, SpvDecorationBlock);
}

/* The outputs of the arrayed stages are how their invocations talk to each other. */
static bool may_shadow(const struct interface *side, const struct unit *unit)
{
    const struct varying *varying = &side->varyings.items[unit->varying];
    return !(side->stage & (SHADERD_STAGE_TESS_CONTROL | SHADERD_STAGE_MESH)) &&
           !varying->is_observed && !varying->keeps_shape &&
           !holds_blocks(side->module, unit->type);
}

static void keep(struct interface *side, struct varying *varying)
{
    varying->is_kept = true;
    for_each_in_run(varying->units, i)
    {
        side->units.items[i].is_whole = true;
        side->units.items[i].is_shadowed = false;
    }
}

static void find_needs(struct interface *side)
{
    for (uint32_t i = 0; i < side->scalars.count; i++) {
        const struct scalar *scalar = &side->scalars.items[i];
        if (scalar->is_read_back && !scalar->is_read && may_shadow(side, unit_of(side, i)))
            unit_of(side, i)->is_shadowed = true;
    }
    for (uint32_t i = 0; i < side->scalars.count; i++) {
        struct unit *unit = unit_of(side, i);
        struct varying *varying = varying_of(side, i);
        unit->is_needed |= stays_in_interface(side, i);
        unit->is_whole |= unit->is_needed && unit->is_indexed_dynamically;
        if (!varying->is_kept &&
            (varying->is_observed || (varying->keeps_shape && unit->is_needed)))
            keep(side, varying);
    }
}

/* Whether a part of the outputs and a part of the inputs are declared alike in the same place. */
static bool are_twins(const struct boundary *boundary, struct run outputs, ir_ref output_type,
                      struct run inputs, ir_ref input_type)
{
    for (uint32_t i = 0; i < outputs.count; i++)
        if (boundary->outputs.scalars.items[outputs.first + i].partner != inputs.first + i)
            return false;
    return shape_equal(boundary->outputs.module, output_type, boundary->inputs.module, input_type);
}

static void choose_whole(struct boundary *boundary, struct unit *unit)
{
    const struct interface *outputs = &boundary->outputs;
    bool is_read = false;
    for_each_in_run(unit->scalars, i)
    {
        if (!stays_in_interface(outputs, i))
            return;
        is_read |= outputs->scalars.items[i].is_read;
    }
    uint32_t partner = outputs->scalars.items[unit->scalars.first].partner;
    const struct unit *other = partner == LINK_NONE ? NULL : unit_of(&boundary->inputs, partner);
    unit->is_whole |= !is_read || (other && are_twins(boundary, unit->scalars, unit->type,
                                                      other->scalars, other->type));
}

/* What one side cannot take apart, the other must not. Returns whether anything changed. */
static bool agree(struct boundary *boundary, uint32_t output, uint32_t input)
{
    struct unit *units[] = {unit_of(&boundary->outputs, output), unit_of(&boundary->inputs, input)};
    struct varying *varyings[] = {varying_of(&boundary->outputs, output),
                                  varying_of(&boundary->inputs, input)};
    if (!units[1]->is_needed && !units[1]->is_whole)
        return false;
    if (units[0]->depth && units[1]->depth && varyings[0]->is_kept != varyings[1]->is_kept) {
        keep(&boundary->outputs, varyings[0]);
        keep(&boundary->inputs, varyings[1]);
        return true;
    }
    if (units[0]->is_whole == units[1]->is_whole)
        return false;
    units[0]->is_whole = units[1]->is_whole = true;
    return true;
}

static void agree_everywhere(struct boundary *boundary)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < boundary->inputs.scalars.count; i++)
            if (boundary->inputs.scalars.items[i].partner != LINK_NONE)
                changed |= agree(boundary, boundary->inputs.scalars.items[i].partner, i);
    }
}

static bool is_unchanged(const struct interface *side, const struct varying *varying)
{
    for_each_in_run(varying->units, i) if (!side->units.items[i].is_whole ||
                                           side->units.items[i].is_shadowed) return false;
    return true;
}

static void keep_unchanged_units(struct interface *side)
{
    for (size_t i = 0; i < side->varyings.count; i++) {
        struct varying *varying = &side->varyings.items[i];
        varying->is_kept |=
            !side->units.items[varying->units.first].depth && is_unchanged(side, varying);
    }
}

static void keep_unchanged_structs(struct boundary *boundary)
{
    for (size_t i = 0; i < boundary->outputs.varyings.count; i++) {
        struct varying *output = &boundary->outputs.varyings.items[i];
        uint32_t partner = boundary->outputs.scalars.items[output->scalars.first].partner;
        if (output->is_kept || partner == LINK_NONE || !is_unchanged(&boundary->outputs, output))
            continue;
        struct varying *input = varying_of(&boundary->inputs, partner);
        if (is_unchanged(&boundary->inputs, input) &&
            are_twins(boundary, output->scalars, output->type, input->scalars, input->type))
            output->is_kept = input->is_kept = true;
    }
}

/* The consumer's leaf that an output scalar belongs with, if it reads any of that; or NONE. */
static uint32_t reading_leaf(const struct boundary *boundary, uint32_t output)
{
    const struct interface *inputs = &boundary->inputs;
    uint32_t partner = boundary->outputs.scalars.items[output].partner;
    if (partner != LINK_NONE)
        for_each_in_run(leaf_of(inputs, partner)->scalars,
                        i) if (inputs->scalars.items[i].is_read) return inputs->scalars
            .items[partner]
            .leaf;
    return LINK_NONE;
}

static void add_piece(struct boundary *boundary, struct run run, bool is_input)
{
    struct interface *outputs = &boundary->outputs;
    struct piece piece = {.slot = outputs->scalars.items[run.first].slot,
                          .output = run.first,
                          .input =
                              is_input ? outputs->scalars.items[run.first].partner : LINK_NONE};
    for_each_in_run(run, i)
    {
        struct scalar *scalar = &outputs->scalars.items[i];
        if (!stays_in_interface(outputs, i))
            continue;
        scalar->piece = (uint32_t)boundary->pieces.count;
        scalar->lane = (uint8_t)piece.count++;
        if (is_input) {
            boundary->inputs.scalars.items[scalar->partner].piece = scalar->piece;
            boundary->inputs.scalars.items[scalar->partner].lane = scalar->lane;
        }
    }
    if (piece.count)
        *vector_push(outputs->module->job, &boundary->pieces) = piece;
}

/* A piece lies within one leaf on each side, and starts where the two start to overlap. */
static void cut_leaf(struct boundary *boundary, const struct leaf *leaf)
{
    const struct scalar *scalars = boundary->outputs.scalars.items;
    for (uint32_t first = leaf->scalars.first, end = first + leaf->scalars.count, next; first < end;
         first = next) {
        uint32_t reader = reading_leaf(boundary, first);
        bool may_cross = scalars[first].slot % 4 == 0; /* Into the second location of a wide one. */
        for (next = first + 1; next < end && reading_leaf(boundary, next) == reader &&
                               (may_cross || scalars[next].slot % 4);)
            next++;
        add_piece(boundary, (struct run){first, next - first}, reader != LINK_NONE);
    }
}

static bool shares_its_struct(const struct interface *side, const struct varying *varying)
{
    const struct ir_module *module = side->module;
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        ir_ref type =
            ir_op(module, ref) == OpVariable ? ir_pointee_type(module, ir_type_of(module, ref)) : 0;
        if (ref != varying->variable && type &&
            ir_operand(module, ref, 0) != SpvStorageClassPrivate &&
            (type == varying->type ||
             (ir_op(module, type) == OpTypeArray && ir_operand(module, type, 0) == varying->type)))
            return true;
    }
    return false;
}

/* Returns the lowest location that cannot move, because another variable's struct states it too. */
static uint32_t mark_taken(const struct interface *side, bool is_taken[LINK_MAX_LOCATIONS],
                           uint32_t pinned)
{
    for (size_t v = 0; v < side->varyings.count; v++) {
        const struct varying *varying = &side->varyings.items[v];
        bool is_pinned =
            varying->is_kept && varying->has_member_locations && shares_its_struct(side, varying);
        for_each_in_run(varying->scalars, i)
        {
            uint32_t location = slot_location(side->scalars.items[i].slot);
            is_taken[location] |= unit_of(side, i)->is_whole;
            pinned = is_pinned && location < pinned ? location : pinned;
        }
    }
    return pinned;
}

static void number_locations(struct boundary *boundary)
{
    const struct interface *outputs = &boundary->outputs;
    bool is_taken[LINK_MAX_LOCATIONS] = {0};
    uint32_t pinned = mark_taken(outputs, is_taken, LINK_MAX_LOCATIONS);
    pinned = mark_taken(&boundary->inputs, is_taken, pinned);
    for (size_t i = 0; i < boundary->pieces.count; i++) {
        const struct piece *piece = &boundary->pieces.items[i];
        bool is_wide =
            ir_scalar_width(outputs->module, scalar_type_of(outputs, piece->output)) > 32;
        is_taken[slot_location(piece->slot)] = true;
        is_taken[slot_location(piece->slot) + (is_wide && piece->count > 2)] = true;
    }
    uint32_t end = outputs->location_end > boundary->inputs.location_end
                       ? outputs->location_end
                       : boundary->inputs.location_end;
    memset(boundary->new_locations, 0, sizeof boundary->new_locations);
    for (uint32_t location = 0, next = 0; location < end; location++) {
        boundary->new_locations[location] = (uint8_t)(location < pinned ? next : location);
        next += is_taken[location];
    }
}

void boundary_plan(struct boundary *boundary)
{
    struct interface *outputs = &boundary->outputs;
    find_needs(outputs);
    find_needs(&boundary->inputs);
    for (size_t i = 0; i < outputs->units.count; i++)
        choose_whole(boundary, &outputs->units.items[i]);
    agree_everywhere(boundary);
    keep_unchanged_units(outputs);
    keep_unchanged_units(&boundary->inputs);
    keep_unchanged_structs(boundary);

    boundary->pieces.items = NULL;
    boundary->pieces.count = boundary->pieces.capacity = 0;
    for (size_t i = 0; i < outputs->leaves.count; i++)
        if (!outputs->units.items[outputs->leaves.items[i].unit].is_whole)
            cut_leaf(boundary, &outputs->leaves.items[i]);
    number_locations(boundary);
}
