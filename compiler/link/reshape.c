/* Declares the variables that the plan asks for, points each access at them, and removes the old.
 * A read puts its old value together again, with what nobody demands left undefined:
 *
 *     %v = load vec4 %color      ->      %p = load vec2 %color
 *                                        %v = construct %p.x, undef, %p.y, undef */
#include "compiler/ir/decorations.h"
#include "compiler/ir/entry_points.h"
#include "compiler/ir/intern.h"
#include "compiler/link/boundary.h"
#include "compiler/opt/unused.h"

struct reshaper {
    struct boundary *boundary;
    struct interface *side;
    struct ir_module *module;
    bool is_input;
    VECTOR(ir_ref) new_variables;
    const struct access *access; /* The one that is being rewritten. */
    struct ir_builder builder;   /* Just before it. */
    enum disturbance disturbance;
};

static void disturb(struct reshaper *reshaper, enum disturbance disturbance)
{
    reshaper->disturbance =
        disturbance > reshaper->disturbance ? disturbance : reshaper->disturbance;
}

static ir_ref add_variable(struct reshaper *reshaper, const struct unit *unit,
                           SpvStorageClass storage, ir_ref type)
{
    enum { SPIRV_LISTING_ALL_GLOBALS = 0x10400 };
    struct ir_module *module = reshaper->module;
    ir_ref pointer = ir_pointer_type(module, storage, type);
    struct ir_builder builder = ir_builder_at(module, ir_after_block(module, IR_GLOBALS));
    ir_ref variable = ir_build(&builder, OpVariable, pointer, IR_OPERANDS(storage));
    if (unit->name) {
        uint32_t at = ir_op(module, unit->name) == OpMemberName;
        ir_attach(module, variable, OpName, ir_operands(module, unit->name) + at,
                  ir_operand_count(module, unit->name) - at);
    }
    if (storage != SpvStorageClassPrivate || module->spirv_version >= SPIRV_LISTING_ALL_GLOBALS)
        *vector_push(module->job, &reshaper->new_variables) = variable;
    return variable;
}

static ir_ref add_varying(struct reshaper *reshaper, const struct unit *unit, ir_ref type,
                          uint32_t slot, unsigned qualifiers)
{
    struct ir_module *module = reshaper->module;
    const struct varying *old = &reshaper->side->varyings.items[unit->varying];
    if (old->vertex_count)
        type = ir_intern(module, OpTypeArray, 0, IR_OPERANDS(type, old->vertex_count));
    ir_ref variable = add_variable(reshaper, unit, reshaper->side->storage, type);
    ir_attach(
        module, variable, OpDecorate,
        IR_OPERANDS(SpvDecorationLocation, reshaper->boundary->new_locations[slot_location(slot)]));
    if (slot % 4)
        ir_attach(module, variable, OpDecorate, IR_OPERANDS(SpvDecorationComponent, slot % 4));
#define ADD_QUALIFIER(id, bit, decoration)                                                         \
    if (qualifiers & QUALIFIER_##id)                                                               \
        ir_decorate(module, variable, SpvDecoration##decoration);
    LINK_QUALIFIER_LIST(ADD_QUALIFIER)
#undef ADD_QUALIFIER
    return variable;
}

static ir_ref piece_type(const struct reshaper *reshaper, const struct piece *piece)
{
    ir_ref scalar =
        scalar_type_of(reshaper->side, reshaper->is_input ? piece->input : piece->output);
    return piece->count == 1
               ? scalar
               : ir_intern(reshaper->module, OpTypeVector, 0, IR_OPERANDS(scalar, piece->count));
}

static void declare_replacements(struct reshaper *reshaper)
{
    struct interface *side = reshaper->side;
    for (size_t i = 0; i < side->units.count; i++) {
        struct unit *unit = &side->units.items[i];
        if (unit->is_whole && !side->varyings.items[unit->varying].is_kept)
            unit->replacement =
                add_varying(reshaper, unit, unit->type,
                            side->scalars.items[unit->scalars.first].slot, unit->qualifiers);
        if (unit->is_shadowed) {
            unit->shadow = add_variable(reshaper, unit, SpvStorageClassPrivate, unit->type);
            disturb(reshaper, NEEDS_OPTIMIZER);
        }
    }
    for (size_t i = 0; i < reshaper->boundary->pieces.count; i++) {
        struct piece *piece = &reshaper->boundary->pieces.items[i];
        uint32_t scalar = reshaper->is_input ? piece->input : piece->output;
        if (scalar != LINK_NONE)
            piece->variables[reshaper->is_input] =
                add_varying(reshaper, unit_of(side, scalar), piece_type(reshaper, piece),
                            piece->slot, leaf_of(side, scalar)->qualifiers);
    }
}

static void renumber(const struct reshaper *reshaper, ir_ref target)
{
    struct ir_module *module = reshaper->module;
    ir_for_each_decoration(module, target, ref) {
        unsigned op = ir_op(module, ref), at = op == OpMemberDecorate;
        uint32_t *operands = ir_operands(module, ref) + at;
        if ((op == OpDecorate || at) && operands[0] == SpvDecorationLocation &&
            ir_operand_count(module, ref) > at + 1 && operands[1] < LINK_MAX_LOCATIONS)
            operands[1] = reshaper->boundary->new_locations[operands[1]];
    }
}

/* A pointer to the part that is accessed, in a variable that stands for its whole unit. */
static ir_ref point_into(struct reshaper *reshaper, const struct unit *unit, ir_ref variable,
                         ir_ref type)
{
    struct run indices = reshaper->access->indices;
    uint32_t count = indices.count > unit->depth ? indices.count - unit->depth : 0;
    return link_build_pointer(
        &reshaper->builder, variable, reshaper->access->vertex,
        count ? reshaper->side->indices.items + indices.first + unit->depth : NULL, count, type);
}

/* To the whole piece that holds a scalar, or with `is_alone`, to that scalar in it. A store of one
 * component must not touch the others, which another invocation may be writing. */
static ir_ref point_to_piece(struct reshaper *reshaper, uint32_t index, bool is_alone)
{
    const struct scalar *scalar = &reshaper->side->scalars.items[index];
    const struct piece *piece = &reshaper->boundary->pieces.items[scalar->piece];
    bool is_component = is_alone && piece->count > 1;
    uint32_t lane = is_component ? link_index_constant(reshaper->module, scalar->lane) : 0;
    ir_ref type =
        is_component ? scalar_type_of(reshaper->side, index) : piece_type(reshaper, piece);
    return link_build_pointer(&reshaper->builder, piece->variables[reshaper->is_input],
                              reshaper->access->vertex, &lane, is_component, type);
}

static ir_ref read_through(struct reshaper *reshaper, ir_ref pointer)
{
    return link_build_read(&reshaper->builder, reshaper->access->inst, pointer);
}

static void write_through(struct reshaper *reshaper, ir_ref pointer, ir_ref value)
{
    ir_build(&reshaper->builder, OpStore, 0, IR_OPERANDS(pointer, value));
}

static ir_ref extract(struct reshaper *reshaper, ir_ref type, ir_ref composite, uint32_t index)
{
    return ir_build(&reshaper->builder, OpCompositeExtract, type, IR_OPERANDS(composite, index));
}

static ir_ref read_leaf(struct reshaper *reshaper, struct shape_part part)
{
    ir_ref type = ir_component_type(reshaper->module, part.type), components[4], loaded = 0;
    for (uint32_t i = 0; i < part.count; i++) {
        const struct scalar *scalar = &reshaper->side->scalars.items[part.first + i];
        if (scalar->piece == LINK_NONE) {
            components[i] = ir_undef(reshaper->module, type);
            continue;
        }
        if (scalar->lane == 0 || type == part.type)
            loaded =
                read_through(reshaper, point_to_piece(reshaper, part.first + i, type == part.type));
        components[i] = ir_type_of(reshaper->module, loaded) == type
                            ? loaded
                            : extract(reshaper, type, loaded, scalar->lane);
    }
    return type == part.type ? components[0]
                             : ir_build(&reshaper->builder, OpCompositeConstruct, part.type,
                                        components, part.count);
}

static void write_leaf(struct reshaper *reshaper, struct shape_part part, ir_ref value)
{
    const struct scalar *scalars = &reshaper->side->scalars.items[part.first];
    if (!ir_vector_size(reshaper->module, part.type)) {
        write_through(reshaper, point_to_piece(reshaper, part.first, true), value);
        return;
    }
    uint32_t shuffle[2 + 4] = {value, value};
    for (uint32_t i = 0; i < part.count; i++) {
        if (scalars[i].piece == LINK_NONE)
            continue;
        const struct piece *piece = &reshaper->boundary->pieces.items[scalars[i].piece];
        shuffle[2 + scalars[i].lane] = i;
        if (scalars[i].lane + 1u < piece->count)
            continue;
        ir_ref type = piece_type(reshaper, piece);
        ir_ref narrowed = piece->count == 1 ? extract(reshaper, type, value, i)
                                            : ir_build(&reshaper->builder, OpVectorShuffle, type,
                                                       shuffle, 2 + piece->count);
        write_through(reshaper, point_to_piece(reshaper, part.first + i, false), narrowed);
    }
}

/* Whether anything new stands for some of it. */
static bool survives(const struct reshaper *reshaper, struct shape_part part, bool is_in_unit)
{
    for (uint32_t i = part.first; i < part.first + part.count; i++) {
        const struct unit *unit = unit_of(reshaper->side, i);
        if (reshaper->side->scalars.items[i].piece != LINK_NONE ||
            (!is_in_unit && (unit->replacement || unit->shadow)))
            return true;
    }
    return false;
}

static bool is_leaf(const struct ir_module *module, ir_ref type)
{
    return ir_scalar_width(module, ir_component_type(module, type));
}

/* Whether the walk down from the access has come to a unit, or began inside one. */
static bool reaches_unit(const struct reshaper *reshaper, struct shape_part part)
{
    return ir_op(reshaper->module, part.type) != OpTypeStruct ||
           reshaper->access->indices.count > unit_of(reshaper->side, part.first)->depth;
}

/* With `is_in_unit`, only the pieces are left to see to. */
static ir_ref read_part(struct reshaper *reshaper, struct shape_part part, bool is_in_unit)
{
    struct ir_module *module = reshaper->module;
    const struct unit *unit = unit_of(reshaper->side, part.first);
    job_check_stack(module->job);
    if (!survives(reshaper, part, is_in_unit))
        return ir_undef(module, part.type);
    if (!is_in_unit && reaches_unit(reshaper, part)) {
        if (unit->shadow || unit->replacement)
            return read_through(
                reshaper, point_into(reshaper, unit,
                                     unit->shadow ? unit->shadow : unit->replacement, part.type));
        is_in_unit = true;
    }
    if (is_leaf(module, part.type))
        return read_leaf(reshaper, part);
    uint32_t count = ir_member_count(module, part.type);
    ir_ref *members = job_scratch(module->job, count * sizeof *members);
    for (uint32_t i = 0; i < count; i++)
        members[i] = read_part(reshaper, shape_member(module, part, i), is_in_unit);
    return ir_build(&reshaper->builder, OpCompositeConstruct, part.type, members, count);
}

static void write_part(struct reshaper *reshaper, struct shape_part part, ir_ref value,
                       bool is_in_unit)
{
    struct ir_module *module = reshaper->module;
    const struct unit *unit = unit_of(reshaper->side, part.first);
    job_check_stack(module->job);
    if (!is_in_unit && reaches_unit(reshaper, part)) {
        if (unit->shadow)
            write_through(reshaper, point_into(reshaper, unit, unit->shadow, part.type), value);
        if (unit->replacement)
            write_through(reshaper, point_into(reshaper, unit, unit->replacement, part.type),
                          value);
        is_in_unit = true;
    }
    if (!survives(reshaper, part, is_in_unit))
        return;
    if (is_leaf(module, part.type)) {
        write_leaf(reshaper, part, value);
        return;
    }
    for (uint32_t i = 0; i < ir_member_count(module, part.type); i++) {
        struct shape_part member = shape_member(module, part, i);
        if (survives(reshaper, member, is_in_unit))
            write_part(reshaper, member, extract(reshaper, member.type, value, i), is_in_unit);
    }
}

static void rewrite(struct reshaper *reshaper, const struct access *access)
{
    struct ir_module *module = reshaper->module;
    bool writes = access_writes(reshaper->side, access);
    if (writes && !boundary_stored_mask(reshaper->side, access)) {
        ir_inst_remove(module, access->inst);
        disturb(reshaper, HAS_DEAD_CODE);
        return;
    }
    if (reshaper->side->varyings.items[access->varying].is_kept)
        return;
    struct shape_part part = {access->type, access->scalars.first, access->scalars.count};
    reshaper->access = access;
    reshaper->builder = ir_builder_at(module, ir_before_inst(module, access->inst));
    disturb(reshaper, HAS_NEW_CODE);
    if (writes) {
        write_part(reshaper, part, ir_operand(module, access->inst, 1), false);
        ir_inst_remove(module, access->inst);
    } else {
        link_replace_value(module, access->inst, read_part(reshaper, part, false));
    }
}

static void list_new_variables(const struct reshaper *reshaper)
{
    struct ir_module *module = reshaper->module;
    ir_ref entry_point = reshaper->side->entry_point;
    const uint32_t *old = ir_operands(module, entry_point);
    size_t count = ir_operand_count(module, entry_point);
    uint32_t *operands = ir_inst_resize(module, entry_point, count + reshaper->new_variables.count);
    memcpy(operands, old, count * sizeof *old);
    memcpy(operands + count, reshaper->new_variables.items,
           reshaper->new_variables.count * sizeof *operands);
    module->scattered = true;
}

static void remove_old_variables(struct reshaper *reshaper)
{
    const struct interface *side = reshaper->side;
    struct ir_module *module = reshaper->module;
    bool *goes = NULL;
    for (size_t i = 0; i < side->varyings.count; i++) {
        if (side->varyings.items[i].is_kept)
            continue;
        goes = goes ? goes : job_scratch_zeroed(module->job, module->inst_count);
        goes[side->varyings.items[i].variable] = true;
    }
    if (!goes)
        return;
    for (size_t i = 0; i < side->pointers.count; i++) {
        ir_ref pointer = side->pointers.items[i];
        if (!side->varyings.items[side->marks[pointer] - 1].is_kept) {
            goes[pointer] = true; /* Debug information may name it. */
            ir_inst_remove(module, pointer);
        }
    }
    opt_remove_variables(module, goes);
    disturb(reshaper, HAS_DEAD_CODE);
}

enum disturbance boundary_reshape(struct boundary *boundary, struct interface *side)
{
    struct reshaper reshaper = {.boundary = boundary,
                                .side = side,
                                .module = side->module,
                                .is_input = side == &boundary->inputs};
    if (demand_prune(reshaper.is_input ? &boundary->consumer : &boundary->producer))
        disturb(&reshaper, HAS_DEAD_CODE);
    declare_replacements(&reshaper);
    for (size_t i = 0; i < side->accesses.count; i++)
        rewrite(&reshaper, &side->accesses.items[i]);
    for (size_t i = 0; i < side->varyings.count; i++) {
        const struct varying *varying = &side->varyings.items[i];
        if (varying->is_kept)
            renumber(&reshaper, varying->variable);
        if (varying->is_kept && varying->has_member_locations)
            renumber(&reshaper, varying->type);
    }
    if (reshaper.new_variables.count)
        list_new_variables(&reshaper);
    remove_old_variables(&reshaper);
    return reshaper.disturbance;
}
