/* Matches the two sides scalar by scalar, and finds which scalars matter. Only what the consumer
 * really reads must match: drivers accept the rest, and linking removes it. */
#include "compiler/link/boundary.h"

#include <stdio.h>

#include "compiler/ir/decorations.h"
#include "compiler/ir/entry_points.h"

static void find_partners(struct boundary *boundary)
{
    struct interface *outputs = &boundary->outputs, *inputs = &boundary->inputs;
    for (uint32_t input = 0; input < inputs->scalars.count; input++) {
        uint32_t slot = inputs->scalars.items[input].slot, output = outputs->slots[slot] - 1u;
        if (output != LINK_NONE && outputs->scalars.items[output].slot == slot &&
            shape_equal(inputs->module, scalar_type_of(inputs, input), outputs->module,
                        scalar_type_of(outputs, output)) &&
            !((leaf_of(inputs, input)->qualifiers ^ leaf_of(outputs, output)->qualifiers) &
              QUALIFIER_PER_PRIMITIVE)) {
            inputs->scalars.items[input].partner = output;
            outputs->scalars.items[output].partner = input;
        }
    }
}

/* Returns whether it was not marked before. */
static bool mark_scalar(struct interface *side, uint32_t index)
{
    struct scalar *scalar = &side->scalars.items[index];
    bool *mark = side->storage == SpvStorageClassInput ? &scalar->is_read : &scalar->is_read_back;
    bool is_new = !*mark;
    *mark = true;
    return is_new;
}

/* At least all that an access may reach. */
static struct run reach_of(const struct interface *side, const struct access *access)
{
    return access->step ? unit_of(side, access->scalars.first)->scalars : access->scalars;
}

static bool mark_load(struct interface *side, const struct demand *demand,
                      const struct access *load)
{
    const struct varying *varying = &side->varyings.items[load->varying];
    uint64_t mask = demand->masks[load->inst];
    bool found_more = false;
    /* Nothing can stand in for a value of a type that is only for storage. */
    if (varying->keeps_shape || (mask && load->is_blurred)) {
        struct run run = reach_of(side, load);
        for_each_in_run(run, i) found_more |= mark_scalar(side, i);
        return found_more;
    }
    for (uint32_t step = 0; mask && step <= load->step_count; step++)
        for (uint32_t i = 0; i < load->scalars.count; i++)
            if (demand_covers(mask, load->scalars.count, i))
                found_more |= mark_scalar(side, load->scalars.first + step * load->step + i);
    return found_more;
}

static bool mark_loads(struct interface *side, struct demand *demand)
{
    bool found_more = false;
    job_check_stop(side->module->job);
    for (size_t i = 0; i < side->accesses.count; i++)
        if (!access_writes(side, &side->accesses.items[i]))
            found_more |= mark_load(side, demand, &side->accesses.items[i]);
    return found_more;
}

enum { DESCRIPTION_BYTES = 256 };

/* Such as `"data.uv" (float32x2)`. */
static void describe(const struct interface *side, uint32_t scalar, char text[DESCRIPTION_BYTES])
{
    const struct ir_module *module = side->module;
    const struct unit *unit = unit_of(side, scalar);
    const struct leaf *leaf = leaf_of(side, scalar);
    const char *outer = ir_name(module, varying_of(side, scalar)->variable);
    const char *inner =
        ir_op(module, unit->name) == OpMemberName ? ir_string(module, unit->name, 1) : "";
    ir_ref type = scalar_type_of(side, scalar);
    char size[sizeof "x4294967295"] = "", component[sizeof " from component 0"] = "";
    unsigned first_component = side->scalars.items[leaf->scalars.first].slot % 4;
    if (leaf->scalars.count > 1)
        snprintf(size, sizeof size, "x%u", (unsigned)leaf->scalars.count);
    if (first_component)
        snprintf(component, sizeof component, " from component %u", first_component);
    outer = outer ? outer : "";
    snprintf(text, DESCRIPTION_BYTES, "\"%.80s%s%.80s\" (%s%s%u%s%s)", outer,
             *outer && *inner ? "." : "", inner,
             leaf->qualifiers & QUALIFIER_PATCH           ? "patch "
             : leaf->qualifiers & QUALIFIER_PER_PRIMITIVE ? "per-primitive "
                                                          : "",
             ir_op(module, type) == OpTypeFloat ? "float"
             : ir_type_is_signed(module, type)  ? "int"
                                                : "uint",
             ir_scalar_width(module, type), size, component);
}

/* The output in that slot, or else any at that location, or NONE. */
static uint32_t nearest_output(const struct interface *outputs, uint32_t slot)
{
    for (uint32_t i = 0; i < 8; i++) {
        uint32_t near =
            (slot - slot % 4 + (slot + 4 - i % 4) % 4 + i / 4 * LINK_PATCH_SLOTS) % LINK_SLOT_COUNT;
        if (outputs->slots[near])
            return outputs->slots[near] - 1u;
    }
    return LINK_NONE;
}

static _Noreturn void refuse(const struct boundary *boundary, uint32_t input)
{
    const struct interface *outputs = &boundary->outputs, *inputs = &boundary->inputs;
    uint32_t slot = inputs->scalars.items[input].slot, output = nearest_output(outputs, slot);
    char read[DESCRIPTION_BYTES], written[DESCRIPTION_BYTES] = "nothing there";
    describe(inputs, input, read);
    if (output != LINK_NONE)
        describe(outputs, output, written);
    job_fail(
        inputs->module->job, SHADERD_INVALID_MODULE,
        "the stages do not fit at location %u: the %s stage reads %s, but the %s stage writes %s",
        (unsigned)slot_location(slot), stage_name(inputs->stage), read, stage_name(outputs->stage),
        written);
}

/* One such input, read or not, makes the stage run for each sample. */
static void keep_sample_shading(struct interface *inputs)
{
    uint32_t chosen = LINK_NONE;
    for (uint32_t i = 0; inputs->stage == SHADERD_STAGE_FRAGMENT && i < inputs->scalars.count;
         i++) {
        if (!(leaf_of(inputs, i)->qualifiers & QUALIFIER_SAMPLE))
            continue;
        if (inputs->scalars.items[i].is_read)
            return;
        chosen = chosen == LINK_NONE ? i : chosen;
    }
    if (chosen != LINK_NONE && inputs->scalars.items[chosen].partner != LINK_NONE)
        inputs->scalars.items[chosen].is_read = true;
    else if (chosen != LINK_NONE)
        varying_of(inputs, chosen)->is_observed = true;
}

/* Such a unit stays in one piece. lavapipe 26.2 misplaces a mesh stage's outputs if a location that
 * the fragment stage declares is never written, so all of it is taken to be read. */
static void read_indexed_units_whole(struct boundary *boundary)
{
    struct interface *inputs = &boundary->inputs;
    for (size_t u = 0; u < inputs->units.count; u++) {
        const struct unit *unit = &inputs->units.items[u];
        bool is_read = false, is_indexed = unit->is_indexed_dynamically;
        for_each_in_run(unit->scalars, i)
        {
            const struct scalar *scalar = &inputs->scalars.items[i];
            is_read |= scalar->is_read;
            is_indexed |= scalar->partner != LINK_NONE &&
                          unit_of(&boundary->outputs, scalar->partner)->is_indexed_dynamically;
        }
        for_each_in_run(unit->scalars, i) inputs->scalars.items[i].is_read |=
            is_read && is_indexed && inputs->scalars.items[i].partner != LINK_NONE;
    }
}

static void trace_consumer(struct boundary *boundary)
{
    struct interface *inputs = &boundary->inputs;
    boundary->consumer = (struct demand){0};
    if (inputs->accesses.count) {
        demand_init(&boundary->consumer, inputs->module, inputs->marks);
        demand_propagate(&boundary->consumer);
        mark_loads(inputs, &boundary->consumer);
    }
    keep_sample_shading(inputs);
    if (boundary->outputs.stage == SHADERD_STAGE_MESH)
        read_indexed_units_whole(boundary);
    for (uint32_t i = 0; i < inputs->scalars.count; i++) {
        struct scalar *scalar = &inputs->scalars.items[i];
        scalar->is_read |= varying_of(inputs, i)->escapes;
        if (scalar->is_read && scalar->partner == LINK_NONE)
            refuse(boundary, i);
        if (scalar->is_read)
            boundary->outputs.scalars.items[scalar->partner].is_read = true;
    }
}

bool boundary_open(struct boundary *boundary, struct ir_module *producer,
                   struct ir_module *consumer)
{
    if (!interface_read(&boundary->outputs, producer, SpvStorageClassOutput) ||
        !interface_read(&boundary->inputs, consumer, SpvStorageClassInput))
        return false;
    interface_find_accesses(&boundary->outputs);
    interface_find_accesses(&boundary->inputs);
    find_partners(boundary);
    trace_consumer(boundary);
    return true;
}

void boundary_reread_consumer(struct boundary *boundary)
{
    for (size_t i = 0; i < boundary->inputs.scalars.count; i++)
        boundary->inputs.scalars.items[i].is_read = false;
    for (size_t i = 0; i < boundary->outputs.scalars.count; i++)
        boundary->outputs.scalars.items[i].is_read = false;
    interface_find_accesses(&boundary->inputs);
    trace_consumer(boundary);
}

static bool matters(const struct interface *outputs, uint32_t scalar)
{
    return outputs->scalars.items[scalar].is_read || outputs->scalars.items[scalar].is_read_back;
}

uint64_t boundary_stored_mask(const struct interface *outputs, const struct access *store)
{
    if (outputs->varyings.items[store->varying].is_observed)
        return DEMAND_ALL;
    if (store->is_blurred || store->scalars.count > DEMAND_MAX_SCALARS) {
        struct run run = reach_of(outputs, store);
        for_each_in_run(run, i) if (matters(outputs, i)) return DEMAND_ALL;
        return 0;
    }
    uint64_t mask = 0;
    for (uint32_t step = 0; step <= store->step_count; step++)
        for (uint32_t i = 0; i < store->scalars.count; i++)
            mask |= (uint64_t)matters(outputs, store->scalars.first + step * store->step + i) << i;
    return mask == bits_truncate(DEMAND_ALL, store->scalars.count) ? DEMAND_ALL : mask;
}

/* Without a store that matters in part or an output that is read back, dead-code elimination
 * finds all that there is to find. */
static bool needs_tracing(const struct interface *outputs)
{
    for (size_t i = 0; i < outputs->accesses.count; i++) {
        const struct access *access = &outputs->accesses.items[i];
        if (!access_writes(outputs, access))
            return true;
        uint64_t mask = boundary_stored_mask(outputs, access);
        if (mask && mask != DEMAND_ALL)
            return true;
    }
    return false;
}

void boundary_trace_producer(struct boundary *boundary)
{
    struct interface *outputs = &boundary->outputs;
    struct demand *demand = &boundary->producer;
    *demand = (struct demand){0};
    if (!needs_tracing(outputs))
        return;
    demand_init(demand, outputs->module, outputs->marks);
    /* What is read back makes its stores matter, and these may need more that is read back. */
    do {
        for (size_t i = 0; i < outputs->accesses.count; i++) {
            const struct access *access = &outputs->accesses.items[i];
            uint64_t mask =
                access_writes(outputs, access) ? boundary_stored_mask(outputs, access) : 0;
            if (mask) {
                demand_add(demand, ir_operand(outputs->module, access->inst, 0), DEMAND_ALL);
                demand_add(demand, ir_operand(outputs->module, access->inst, 1), mask);
            }
        }
        demand_propagate(demand);
    } while (mark_loads(outputs, demand));
}
