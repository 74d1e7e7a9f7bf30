/* Reads the declarations, and assigns locations and components as Vulkan does. */
#include "compiler/link/interface.h"

#include "compiler/ir/decorations.h"
#include "compiler/ir/entry_points.h"

/* What the decorations of a variable, and of the members on the way, say of a part of it. */
struct place {
    uint32_t component, depth;
    unsigned qualifiers;
    ir_ref name;
    bool is_in_unit;
};

struct reader {
    struct interface *interface;
    uint32_t location; /* The next free one, or NONE before the first is declared. */
    bool captures;     /* The stage has transform feedback. */
    bool failed;
};

ir_ref link_entry_point(const struct ir_module *module)
{
    ir_for_each_entry_point(module, ref)
        return ref;
    return 0;
}

static ir_ref held_type(const struct ir_module *module, ir_ref variable)
{
    return ir_pointee_type(module, ir_type_of(module, variable));
}

bool link_is_decorated(const struct ir_module *module, ir_ref variable, SpvDecoration decoration)
{
    if (ir_find_decoration(module, variable, decoration))
        return true;
    ir_ref type = held_type(module, variable);
    for (unsigned i = 0; i < SHAPE_MAX_DEPTH && ir_op(module, type) == OpTypeArray; i++)
        type = ir_operand(module, type, 0);
    ir_for_each_decoration(module, type, ref)
        if (ir_op(module, ref) == OpMemberDecorate && ir_operand(module, ref, 1) == decoration)
            return true;
    return false;
}

bool link_is_varying(const struct ir_module *module, ir_ref listed, SpvStorageClass storage)
{
    return ir_has_trait(module, listed, OP_VARIABLE) && ir_operand(module, listed, 0) == storage &&
           !link_is_decorated(module, listed, SpvDecorationBuiltIn);
}

bool link_is_arrayed(const struct ir_module *module, shaderd_stage stage, ir_ref variable)
{
    bool is_input = ir_operand(module, variable, 0) == SpvStorageClassInput;
    if (ir_op(module, held_type(module, variable)) != OpTypeArray)
        return false;
    switch (stage) {
    case SHADERD_STAGE_TESS_CONTROL:
        return !link_is_decorated(module, variable, SpvDecorationPatch);
    case SHADERD_STAGE_TESS_EVALUATION:
        return is_input && !link_is_decorated(module, variable, SpvDecorationPatch);
    case SHADERD_STAGE_GEOMETRY:
        return is_input;
    case SHADERD_STAGE_MESH:
        return !is_input;
    case SHADERD_STAGE_FRAGMENT:
        return is_input && link_is_decorated(module, variable, SpvDecorationPerVertexKHR);
    default:
        return false;
    }
}

/* `operands` are the decoration and its parameters. */
static void apply_decoration(struct reader *reader, const uint32_t *operands, uint32_t count,
                             struct place *place)
{
    struct varying *varying = vector_last(&reader->interface->varyings);
    uint32_t parameter = count > 1 ? operands[1] : 0;
    switch (operands[0]) {
#define QUALIFIER_CASE(id, bit, decoration)                                                        \
    case SpvDecoration##decoration:                                                                \
        place->qualifiers |= QUALIFIER_##id;                                                       \
        break;
        LINK_QUALIFIER_LIST(QUALIFIER_CASE)
#undef QUALIFIER_CASE
    case SpvDecorationLocation:
        reader->location = parameter;
        varying->has_member_locations |= place->depth > 0;
        reader->failed |= place->depth > 1 || place->is_in_unit;
        break;
    case SpvDecorationComponent:
        place->component = parameter;
        break;
    case SpvDecorationOffset:
        varying->is_observed |= reader->captures;
        break;
    case SpvDecorationStream:
        varying->keeps_shape |= parameter != 0;
        break;
    case SpvDecorationPassthroughNV: /* These give locations another meaning. */
    case SpvDecorationPerViewNV:
    case SpvDecorationPerTaskNV:
        reader->failed = true;
        break;
    case SpvDecorationXfbBuffer: /* These mean nothing to a part that is not captured. */
    case SpvDecorationXfbStride:
    case SpvDecorationColMajor:
    case SpvDecorationRowMajor:
    case SpvDecorationMatrixStride:
    case SpvDecorationUserSemantic:
        break;
    default:
        varying->keeps_shape = true;
    }
}

/* Those of a variable, or with a `member` other than NONE, of that member of a struct. */
static void apply_decorations(struct reader *reader, ir_ref target, uint32_t member,
                              struct place *place)
{
    const struct ir_module *module = reader->interface->module;
    ir_for_each_decoration(module, target, ref) {
        uint32_t at = ir_op_is_of_member(ir_op(module, ref));
        if ((at ? ir_operand(module, ref, 0) : LINK_NONE) != member)
            continue;
        if (ir_op_is_name(ir_op(module, ref)))
            place->name = ref;
        else
            apply_decoration(reader, ir_operands(module, ref) + at,
                             ir_operand_count(module, ref) - at, place);
    }
}

/* Without its capability, a narrow type can be loaded, stored and converted, and nothing else. */
static bool is_for_storage_only(const struct ir_module *module, ir_ref scalar)
{
    unsigned width = ir_scalar_width(module, scalar);
    if (width >= 32)
        return false;
    if (width != 16 ||
        (ir_op(module, scalar) == OpTypeFloat && ir_operand_count(module, scalar) > 1))
        return true;
    uint32_t wanted =
        ir_op(module, scalar) == OpTypeFloat ? SpvCapabilityFloat16 : SpvCapabilityInt16;
    ir_for_each_inst(module, IR_PREAMBLE, ref)
        if (ir_op(module, ref) == OpCapability && ir_operand(module, ref, 0) == wanted)
            return false;
    return true;
}

static void add_leaf(struct reader *reader, ir_ref type, struct place place)
{
    struct interface *interface = reader->interface;
    const struct ir_module *module = interface->module;
    ir_ref scalar = ir_component_type(module, type);
    uint32_t count = shape_whole(module, type).count,
             step = ir_scalar_width(module, scalar) > 32 ? 2 : 1;
    uint32_t location_count = (place.component + count * step + 3) / 4;
    if (place.component > 3 || place.component % step || (place.component && location_count > 1) ||
        reader->location > LINK_MAX_LOCATIONS - location_count) {
        reader->failed = true;
        return;
    }
    uint32_t slot = reader->location * 4 + place.component +
                    (place.qualifiers & QUALIFIER_PATCH ? LINK_PATCH_SLOTS : 0);
    reader->location += location_count;
    if (reader->location > interface->location_end)
        interface->location_end = reader->location;
    vector_last(&interface->varyings)->keeps_shape |= is_for_storage_only(module, scalar);
    *vector_push(module->job, &interface->leaves) =
        (struct leaf){(uint32_t)interface->units.count - 1,
                      type,
                      place.qualifiers,
                      {(uint32_t)interface->scalars.count, count}};
    for (uint32_t i = 0; i < count; i++, slot += step) {
        *vector_push(module->job, &interface->scalars) =
            (struct scalar){.leaf = (uint32_t)interface->leaves.count - 1,
                            .slot = slot,
                            .partner = LINK_NONE,
                            .piece = LINK_NONE};
        reader->failed |= interface->slots[slot] || interface->slots[slot + step - 1];
        interface->slots[slot] = interface->slots[slot + step - 1] =
            (uint16_t)interface->scalars.count;
    }
}

static void add_part(struct reader *reader, ir_ref type, struct place place)
{
    struct interface *interface = reader->interface;
    const struct ir_module *module = interface->module;
    job_check_stack(module->job);
    unsigned op = ir_op(module, type);
    if (op != OpTypeStruct && !place.is_in_unit) {
        place.is_in_unit = true;
        *vector_push(module->job, &interface->units) = (struct unit){
            .varying = (uint32_t)interface->varyings.count - 1,
            .type = type,
            .name = place.name,
            .depth = place.depth,
            .qualifiers = place.qualifiers,
            .scalars = {(uint32_t)interface->scalars.count, shape_whole(module, type).count}};
    }
    if (op != OpTypeStruct && op != OpTypeArray && op != OpTypeMatrix) {
        add_leaf(reader, type, place);
        return;
    }
    for (uint32_t i = 0; i < ir_member_count(module, type) && !reader->failed; i++) {
        struct place inner = place;
        if (op == OpTypeStruct) {
            inner.depth++;
            apply_decorations(reader, type, i, &inner);
        }
        add_part(reader, ir_member_type(module, type, i), inner);
    }
}

static void add_varying(struct reader *reader, ir_ref variable)
{
    struct interface *interface = reader->interface;
    const struct ir_module *module = interface->module;
    struct varying *varying = vector_push(module->job, &interface->varyings);
    *varying = (struct varying){.variable = variable,
                                .type = held_type(module, variable),
                                .units.first = (uint32_t)interface->units.count,
                                .scalars.first = (uint32_t)interface->scalars.count};
    if (link_is_arrayed(module, interface->stage, variable)) {
        varying->vertex_count = ir_operand(module, varying->type, 1);
        varying->type = ir_operand(module, varying->type, 0);
    }
    varying->scalars.count = shape_count(module, varying->type, LINK_PATCH_SLOTS);
    varying->escapes = varying->is_observed = ir_operand_count(module, variable) > 1;

    struct place place = {0};
    reader->location = LINK_NONE;
    apply_decorations(reader, variable, LINK_NONE, &place);
    reader->failed |= !varying->scalars.count;
    if (!reader->failed)
        add_part(reader, varying->type, place);
    varying->units.count = (uint32_t)interface->units.count - varying->units.first;
}

/* Before SPIR-V 1.4, an entry point may list a variable twice. */
static bool is_known(const struct interface *interface, ir_ref variable)
{
    for (size_t i = 0; i < interface->varyings.count; i++)
        if (interface->varyings.items[i].variable == variable)
            return true;
    return false;
}

static bool has_transform_feedback(const struct ir_module *module)
{
    ir_for_each_inst(module, IR_ENTRY_POINTS, ref)
        if (ir_op(module, ref) == OpExecutionMode &&
            ir_operand(module, ref, 1) == SpvExecutionModeXfb)
            return true;
    return false;
}

/* Such a stage hands its inputs on without declaring them as outputs. */
static bool passes_inputs_through(const struct ir_module *module)
{
    ir_for_each_inst(module, IR_PREAMBLE, ref)
        if (ir_op(module, ref) == OpCapability &&
            ir_operand(module, ref, 0) == SpvCapabilityGeometryShaderPassthroughNV)
            return true;
    return false;
}

bool interface_read(struct interface *interface, struct ir_module *module, SpvStorageClass storage)
{
    ir_ref entry_point = link_entry_point(module);
    *interface = (struct interface){
        .module = module,
        .entry_point = entry_point,
        .stage = ir_entry_stage(module, entry_point),
        .storage = storage,
    };
    interface->slots = job_scratch_zeroed(module->job, LINK_SLOT_COUNT * sizeof *interface->slots);
    struct reader reader = {
        .interface = interface,
        .captures = storage == SpvStorageClassOutput && has_transform_feedback(module),
        .failed = interface->stage == SHADERD_STAGE_GEOMETRY && passes_inputs_through(module),
    };
    for (uint32_t i = IR_ENTRY_FIRST_INTERFACE;
         i < ir_operand_count(module, entry_point) && !reader.failed; i++) {
        ir_ref listed = ir_operand(module, entry_point, i);
        if (link_is_varying(module, listed, storage) && !is_known(interface, listed))
            add_varying(&reader, listed);
    }
    return !reader.failed;
}
