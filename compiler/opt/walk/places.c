#include "compiler/opt/walk/places.h"

#include "compiler/ir/decorations.h"

static struct ir_module *module_of(const struct places *places)
{
    return places->slots->emitter->builder.module;
}

static struct budget *budget_of(const struct places *places)
{
    return places->slots->emitter->budget;
}

static uint32_t slot_count(const struct places *places, ir_ref type)
{
    return type_facts_of(places->slots->types, type).slot_count;
}

static place_ref add_place(struct places *places, struct place place)
{
    *vector_push(module_of(places)->job, &places->all) = place;
    return places_end(places) - 1;
}

uint32_t places_slots(const struct places *places, place_ref ref, slot_ref *first)
{
    const struct place *place = &places->all.items[ref];
    *first = place->slot;
    return !place->type ? 0 : place->is_split ? slot_count(places, place->type) : 1;
}

static void add_split_slots(struct places *places, ir_ref type, ir_ref variable)
{
    const struct ir_module *module = module_of(places);
    budget_spend(budget_of(places), 1);
    if (!type_is_aggregate(module, type)) {
        slots_add(places->slots, type, variable);
        return;
    }
    job_check_stack(module->job);
    for (uint32_t i = 0, count = ir_member_count(module, type); i < count; i++)
        add_split_slots(places, ir_member_type(module, type, i), variable);
}

place_ref places_add_variable(struct places *places, ir_ref variable, bool is_indexed)
{
    const struct ir_module *module = module_of(places);
    struct place place = {.slot = slots_end(places->slots),
                          .type = ir_pointee_type(module, ir_type_of(module, variable))};
    place.is_split = is_indexed && type_is_aggregate(module, place.type);
    if (place.is_split)
        add_split_slots(places, place.type, variable);
    else
        slots_add(places->slots, place.type, variable);
    return add_place(places, place);
}

static void step_to_member(struct places *places, struct place *place, uint64_t index)
{
    const struct ir_module *module = module_of(places);
    if (index >= ir_member_count(module, place->type)) {
        *place = (struct place){0};
        return;
    }
    ir_ref member_type = ir_member_type(module, place->type, index);
    if (!place->is_split) {
        if (place->index_count == 2 || index > UINT16_MAX)
            budget_give_up(budget_of(places), GIVE_UP_INVALID_INPUT);
        place->indices[place->index_count++] = (uint16_t)index;
    } else if (ir_op(module, place->type) == OpTypeArray) {
        place->slot += (uint32_t)index * slot_count(places, member_type);
    } else {
        budget_spend(budget_of(places), (size_t)index);
        for (uint32_t i = 0; i < index; i++)
            place->slot += slot_count(places, ir_operand(module, place->type, i));
    }
    place->is_split &= type_is_aggregate(module, member_type);
    place->type = member_type;
}

place_ref places_follow(struct places *places, place_ref base, ir_ref chain)
{
    const struct ir_module *module = module_of(places);
    struct place place = places->all.items[base];
    for (uint32_t i = 1; i < ir_operand_count(module, chain); i++) {
        uint64_t index;
        if (!ir_constant_bits(module, ir_operand(module, chain, i), &index))
            budget_give_up(budget_of(places), GIVE_UP_INVALID_INPUT);
        step_to_member(places, &place, index);
    }
    return add_place(places, place);
}

/* Moves *slot past those of `type`. */
static ir_ref read_split(struct places *places, slot_ref *slot, ir_ref type)
{
    struct ir_module *module = module_of(places);
    if (!type_is_aggregate(module, type))
        return slots_read(places->slots, (*slot)++);
    job_check_stack(module->job);
    size_t first = places->parts.count;
    uint32_t count = ir_member_count(module, type);
    budget_spend(budget_of(places), INST_WORDS + count);
    for (uint32_t i = 0; i < count; i++) {
        ir_ref part = read_split(places, slot, ir_member_type(module, type, i));
        *vector_push(module->job, &places->parts) = part;
    }
    places->parts.count = first;
    return emit_pure(places->slots->emitter, ir_inst_create(module, OpCompositeConstruct, type,
                                                            &places->parts.items[first], count));
}

ir_ref places_read(struct places *places, place_ref ref, ir_ref load)
{
    struct ir_module *module = module_of(places);
    struct place place = places->all.items[ref];
    if (unlikely(!place.type))
        return ir_undef(module, ir_type_of(module, load));
    if (unlikely(place.is_split))
        return read_split(places, &place.slot, place.type);
    ir_ref value = slots_read(places->slots, place.slot);
    if (!place.index_count)
        return value;

    uint32_t operands[] = {value, place.indices[0], place.indices[1]};
    ir_ref extract =
        ir_inst_create(module, OpCompositeExtract, place.type, operands, 1u + place.index_count);
    if (unlikely(ir_inst(module, load)->flags & IR_RELAXED))
        ir_decorate_like(module, extract, IR_RELAXED);
    return emit_pure(places->slots->emitter, extract);
}

/* Moves *slot past those of `type`. */
static void write_split(struct places *places, slot_ref *slot, ir_ref type, ir_ref value)
{
    struct ir_module *module = module_of(places);
    if (!type_is_aggregate(module, type)) {
        slots_write(places->slots, (*slot)++, value);
        return;
    }
    uint32_t count = ir_member_count(module, type);
    job_check_stack(module->job);
    budget_spend(budget_of(places), (size_t)count * INST_WORDS);
    for (uint32_t i = 0; i < count; i++) {
        ir_ref member_type = ir_member_type(module, type, i);
        ir_ref extract =
            ir_inst_create(module, OpCompositeExtract, member_type, IR_OPERANDS(value, i));
        write_split(places, slot, member_type, emit_pure(places->slots->emitter, extract));
    }
}

void places_write(struct places *places, place_ref ref, ir_ref value)
{
    struct slots *slots = places->slots;
    struct place place = places->all.items[ref];
    if (unlikely(!place.type))
        return;
    if (place.is_split) {
        write_split(places, &place.slot, place.type, value);
        return;
    }
    if (place.index_count) {
        uint32_t operands[] = {value, slots_read(slots, place.slot), place.indices[0],
                               place.indices[1]};
        ir_ref insert =
            ir_inst_create(module_of(places), OpCompositeInsert, slots_get(slots, place.slot)->type,
                           operands, 2u + place.index_count);
        slots_decorate(slots, place.slot, insert);
        value = emit_pure(slots->emitter, insert);
    }
    slots_write(slots, place.slot, value);
}
