/* Turns local variables into SSA values. A variable that is indexed is split: each scalar, vector
 * or matrix in it takes a slot of its own. Pointers into it become places and are never copied. */
#include "compiler/ir/decorations.h"
#include "compiler/ir/types.h"
#include "compiler/opt/walk/rebuild.h"

enum { MAX_SLOTS = 128, MAX_TYPE_DEPTH = 12 };

/* An entry of rebuilder.type_facts. */
enum {
    TYPE_SLOT_COUNT = 0xff, /* When split; 0 if it cannot be. */
    TYPE_FITS_PHI = 1 << 8,
    TYPE_KNOWN = 1 << 9,
    TYPE_HEIGHT_SHIFT = 10, /* How deep its aggregates nest, which bounds the recursion below. */
};

static bool is_aggregate(const struct ir_module *module, ir_ref type)
{
    return ir_op(module, type) == OpTypeStruct || ir_op(module, type) == OpTypeArray;
}

static unsigned type_facts(struct rebuilder *rebuilder, ir_ref type, unsigned depth);

static unsigned aggregate_facts(struct rebuilder *rebuilder, ir_ref type, unsigned depth)
{
    const struct ir_module *module = rebuilder->module;
    bool is_array = ir_op(module, type) == OpTypeArray, splits = true;
    unsigned fits_phi = TYPE_FITS_PHI, height = 1;
    uint64_t slot_count = 0;
    for (uint32_t i = 0; i < (is_array ? 1 : ir_operand_count(module, type)); i++) {
        unsigned member = type_facts(rebuilder, ir_operand(module, type, i), depth + 1);
        fits_phi &= member;
        height = member >> TYPE_HEIGHT_SHIFT >= height ? (member >> TYPE_HEIGHT_SHIFT) + 1 : height;
        splits &= (member & TYPE_SLOT_COUNT) != 0;
        slot_count += member & TYPE_SLOT_COUNT;
    }
    slot_count *= is_array ? ir_member_count(module, type) : 1;
    if (!splits || slot_count > MAX_SLOTS || height > MAX_TYPE_DEPTH)
        return fits_phi;
    return fits_phi | height << TYPE_HEIGHT_SHIFT | (unsigned)slot_count;
}

static unsigned find_type_facts(struct rebuilder *rebuilder, ir_ref type, unsigned depth)
{
    const struct ir_module *module = rebuilder->module;
    switch (ir_op(module, type)) {
    case OpTypeBool:
    case OpTypeInt:
    case OpTypeFloat:
    case OpTypeVector:
    case OpTypeMatrix:
        return TYPE_FITS_PHI | 1;
    case OpTypePointer:
        return ir_pointer_storage(module, type) == SpvStorageClassPhysicalStorageBuffer
                   ? TYPE_FITS_PHI | 1
                   : 1;
    case OpTypeCooperativeMatrixKHR:
    case OpTypeCooperativeMatrixNV:
        return TYPE_FITS_PHI;
    case OpTypeStruct:
    case OpTypeArray:
        return depth < MAX_TYPE_DEPTH ? aggregate_facts(rebuilder, type, depth) : 0;
    default:
        return 0;
    }
}

static unsigned type_facts(struct rebuilder *rebuilder, ir_ref type, unsigned depth)
{
    uint16_t *facts = &rebuilder->type_facts[type];
    if (!*facts)
        *facts = (uint16_t)(find_type_facts(rebuilder, type, depth) | TYPE_KNOWN);
    return *facts;
}

bool type_fits_phi(struct rebuilder *rebuilder, ir_ref type)
{
    return type_facts(rebuilder, type, 0) & TYPE_FITS_PHI;
}

static uint32_t split_slot_count(struct rebuilder *rebuilder, ir_ref type)
{
    return type_facts(rebuilder, type, 0) & TYPE_SLOT_COUNT;
}

uint32_t ssa_slot_count(struct rebuilder *rebuilder, const struct place *place)
{
    return !place->type ? 0 : place->is_split ? split_slot_count(rebuilder, place->type) : 1;
}

/* Callees come first, so that what a parameter undergoes is known before its arguments'. */
static void propagate_uses(struct survey *survey)
{
    struct variable *variables = survey->variables.items;
    for (size_t i = survey->functions.count - 1; i-- > 0;) {
        struct function_facts *function = &survey->functions.items[survey->callers_first[i]];
        for (uint32_t each = function->writes.first; each < function->writes.end; each++) {
            struct variable_write write = survey->writes.items[each];
            const struct variable *parameter = &variables[write.parameter];
            uint32_t uses = VARIABLE_REWRITTEN;
            if (write.parameter) {
                bool inlined = survey->functions.items[parameter->function].inlined;
                uses = inlined ? parameter->flags & VARIABLE_USES : VARIABLE_USES;
                variables[write.variable].flags |= uses;
            }
            if (write.variable < survey->private_end && uses & VARIABLE_REWRITTEN)
                function->private_writes |= (uint64_t)1 << write.variable % 64;
        }
        for (uint32_t each = function->calls.first; each < function->calls.end; each++)
            function->private_writes |=
                survey->functions.items[survey->calls.items[each].callee].private_writes;
        for (uint32_t each = function->private_uses.first;
             function->under_call && each < function->private_uses.end; each++)
            variables[survey->private_uses.items[each]].flags |= VARIABLE_ESCAPES;
    }
}

static bool can_promote(struct rebuilder *rebuilder, const struct variable *variable)
{
    const struct ir_module *module = rebuilder->module;
    if (variable->flags & (VARIABLE_ESCAPES | VARIABLE_INDEXED_DYNAMICALLY) ||
        ir_op(module, variable->inst) != OpVariable)
        return false;
    ir_ref type = ir_pointee_type(module, ir_type_of(module, variable->inst));
    unsigned facts = type_facts(rebuilder, type, 0);
    if (variable->flags & VARIABLE_INDEXED &&
        (!(facts & TYPE_SLOT_COUNT) ||
         (is_aggregate(module, type) && !(rebuilder->passes & SHADERD_PASS_SPLIT))))
        return false;
    bool needs_no_phi = variable->opening_store && !(variable->flags & VARIABLE_REWRITTEN);
    return type && (facts & TYPE_FITS_PHI || needs_no_phi);
}

void ssa_choose_variables(struct rebuilder *rebuilder)
{
    struct survey *survey = &rebuilder->survey;
    if (!(rebuilder->passes & SHADERD_PASS_SSA))
        return;
    propagate_uses(survey);
    for (size_t i = 1; i < survey->variables.count; i++)
        if (can_promote(rebuilder, &survey->variables.items[i]))
            survey->variables.items[i].flags |= VARIABLE_PROMOTED;
}

static void add_split_slots(struct rebuilder *rebuilder, ir_ref type, unsigned flags)
{
    const struct ir_module *module = rebuilder->module;
    rebuild_spend(rebuilder, 1);
    if (!is_aggregate(module, type)) {
        slot_add(rebuilder, type, flags);
        return;
    }
    for (uint32_t i = 0; i < ir_member_count(module, type); i++)
        add_split_slots(rebuilder, ir_member_type(module, type, i), flags);
}

/* These two return the slot after those of `type`. */
static uint32_t write_split(struct rebuilder *rebuilder, uint32_t slot, ir_ref type, ir_ref value)
{
    struct ir_module *module = rebuilder->module;
    rebuild_spend(rebuilder, 1);
    if (!is_aggregate(module, type)) {
        slot_write(rebuilder, slot, value);
        return slot + 1;
    }
    for (uint32_t i = 0; i < ir_member_count(module, type); i++) {
        ir_ref member_type = ir_member_type(module, type, i);
        ir_ref extract =
            ir_inst_create(module, OpCompositeExtract, member_type, IR_OPERANDS(value, i));
        slot = write_split(rebuilder, slot, member_type, rebuild_emit(rebuilder, extract));
    }
    return slot;
}

/* Leaves the value on the stack. */
static uint32_t read_split(struct rebuilder *rebuilder, uint32_t slot, ir_ref type)
{
    struct ir_module *module = rebuilder->module;
    rebuild_spend(rebuilder, 1);
    if (!is_aggregate(module, type)) {
        stack_push(rebuilder, slot_read(rebuilder, slot));
        return slot + 1;
    }
    size_t first = rebuilder->stack.count;
    uint32_t count = ir_member_count(module, type);
    for (uint32_t i = 0; i < count; i++)
        slot = read_split(rebuilder, slot, ir_member_type(module, type, i));
    ir_ref construct =
        ir_inst_create(module, OpCompositeConstruct, type, &rebuilder->stack.items[first], count);
    rebuilder->stack.count = first;
    ir_ref value = rebuild_emit(rebuilder, construct);
    stack_push(rebuilder, value);
    return slot;
}

static void write_place(struct rebuilder *rebuilder, struct place place, ir_ref value)
{
    if (unlikely(!place.type))
        return;
    if (place.is_split) {
        write_split(rebuilder, place.slot, place.type, value);
        return;
    }
    if (place.index_count) {
        struct slot slot = rebuilder->slots.items[place.slot];
        uint32_t operands[] = {value, slot_read(rebuilder, place.slot), place.indices[0],
                               place.indices[1]};
        ir_ref insert = ir_inst_create(rebuilder->module, OpCompositeInsert, slot.type, operands,
                                       2u + place.index_count);
        if (unlikely(slot.flags))
            ir_decorate_like(rebuilder->module, insert, slot.flags);
        value = rebuild_emit(rebuilder, insert);
    }
    slot_write(rebuilder, place.slot, value);
}

static void bind_place(struct rebuilder *rebuilder, ir_ref source, struct place place)
{
    rebuilder->values[source] = PLACE_TAG + (uint32_t)rebuilder->places.count;
    *vector_push(rebuilder->module->job, &rebuilder->places) = place;
}

void ssa_declare(struct rebuilder *rebuilder, const struct variable *variable)
{
    const struct ir_module *module = rebuilder->module;
    const struct ir_inst *inst = ir_inst(module, variable->inst);
    struct place place = {.slot = (uint32_t)rebuilder->slots.count,
                          .type = ir_pointee_type(module, inst->type)};
    place.is_split = variable->flags & VARIABLE_INDEXED && is_aggregate(module, place.type);
    if (place.is_split)
        add_split_slots(rebuilder, place.type, inst->flags);
    else
        slot_add(rebuilder, place.type, inst->flags);
    bind_place(rebuilder, variable->inst, place);
    if (inst->operand_count > 1)
        write_place(rebuilder, place,
                    rebuild_value(rebuilder, ir_operand(module, variable->inst, 1)));
}

static struct place place_of(const struct rebuilder *rebuilder, ir_ref source)
{
    ir_ref pointer = ir_operand(rebuilder->module, source, 0);
    return rebuilder->places.items[rebuilder->values[pointer] - PLACE_TAG];
}

static struct place member_place(struct rebuilder *rebuilder, struct place place, uint64_t index)
{
    const struct ir_module *module = rebuilder->module;
    if (index >= ir_member_count(module, place.type))
        return (struct place){0};
    ir_ref member_type = ir_member_type(module, place.type, index);
    if (!place.is_split) {
        if (place.index_count == 2 || index > UINT16_MAX)
            rebuild_give_up(rebuilder);
        place.indices[place.index_count++] = (uint16_t)index;
    } else if (ir_op(module, place.type) == OpTypeArray) {
        place.slot += (uint32_t)index * split_slot_count(rebuilder, member_type);
    } else {
        for (uint32_t i = 0; i < index; i++)
            place.slot += split_slot_count(rebuilder, ir_operand(module, place.type, i));
    }
    place.is_split &= is_aggregate(module, member_type);
    place.type = member_type;
    return place;
}

/* Of a copy too, which is a chain with no indices. */
void ssa_access_chain(struct rebuilder *rebuilder, ir_ref source)
{
    const struct ir_module *module = rebuilder->module;
    struct place place = place_of(rebuilder, source);
    uint32_t count = ir_op(module, source) == OpCopyObject ? 1 : ir_operand_count(module, source);
    for (uint32_t i = 1; i < count; i++) {
        uint64_t index;
        if (!ir_constant_bits(module, ir_operand(module, source, i), &index))
            rebuild_give_up(rebuilder);
        place = member_place(rebuilder, place, index);
    }
    bind_place(rebuilder, source, place);
}

void ssa_load(struct rebuilder *rebuilder, ir_ref source)
{
    struct ir_module *module = rebuilder->module;
    struct place place = place_of(rebuilder, source);
    ir_ref value;
    if (unlikely(!place.type)) {
        value = ir_undef(module, ir_type_of(module, source));
    } else if (unlikely(place.is_split)) {
        read_split(rebuilder, place.slot, place.type);
        value = rebuilder->stack.items[--rebuilder->stack.count];
    } else {
        value = slot_read(rebuilder, place.slot);
    }
    if (place.index_count) {
        uint32_t operands[] = {value, place.indices[0], place.indices[1]};
        ir_ref extract = ir_inst_create(module, OpCompositeExtract, place.type, operands,
                                        1u + place.index_count);
        if (unlikely(ir_inst(module, source)->flags & IR_RELAXED))
            ir_decorate_like(module, extract, IR_RELAXED);
        value = rebuild_emit(rebuilder, extract);
    }
    rebuild_replace(rebuilder, source, value);
}

void ssa_store(struct rebuilder *rebuilder, ir_ref source)
{
    ir_ref value = rebuild_value(rebuilder, ir_operand(rebuilder->module, source, 1));
    write_place(rebuilder, place_of(rebuilder, source), value);
}
