/* Finds every load, store and interpolation of an interface's variables, and which scalars it
 * reaches. A variable that is used in any other way escapes. */
#include <spirv/unified1/GLSL.std.450.h>

#include "compiler/ir/tree.h"
#include "compiler/link/interface.h"
#include "compiler/opt/access.h"

struct finder {
    struct interface *interface;
    uint32_t last_stretch;
    uint32_t top_stretch;        /* That of the blocks which stand directly in the function. */
    VECTOR(ir_ref) pointer_phis; /* Their operands may come later. */
};

static void let_escape(struct varying *varying)
{
    varying->escapes = varying->is_observed = true;
}

/* The varying that a pointer leads into, or NULL. */
static struct varying *varying_behind(const struct interface *interface, ir_ref pointer)
{
    uint32_t mark = interface->marks[pointer];
    return mark && mark != LINK_NONE ? &interface->varyings.items[mark - 1] : NULL;
}

static always_inline void note_escapes(const struct interface *interface, ir_ref ref,
                                       uint32_t first)
{
    const struct ir_inst *inst = ir_inst(interface->module, ref);
    const uint32_t *operands = ir_operands(interface->module, ref);
    for (uint32_t i = first; i < inst->operand_count; i++)
        if (!ir_is_literal(inst, i) && unlikely(varying_behind(interface, operands[i])))
            let_escape(varying_behind(interface, operands[i]));
}

/* Adds the indices of a chain of chains, outermost first. Returns false if they are too many. */
static bool gather_indices(struct interface *interface, ir_ref pointer)
{
    enum { MAX_INDICES = SHAPE_MAX_DEPTH + 2 };
    const struct ir_module *module = interface->module;
    uint32_t reversed[MAX_INDICES], count = 0;
    for (unsigned steps = 0; !ir_has_trait(module, pointer, OP_VARIABLE); steps++) {
        if (steps == MAX_INDICES || count + ir_operand_count(module, pointer) - 1 > MAX_INDICES)
            return false;
        for (uint32_t i = ir_operand_count(module, pointer) - 1; i > 0; i--)
            reversed[count++] = ir_operand(module, pointer, i);
        pointer = ir_operand(module, pointer, 0);
    }
    while (count)
        *vector_push(module->job, &interface->indices) = reversed[--count];
    return true;
}

/* Returns false if an index is out of bounds. */
static bool follow_indices(const struct interface *interface, const struct varying *varying,
                           struct access *access)
{
    const struct ir_module *module = interface->module;
    struct shape_part part = {varying->type, varying->scalars.first, varying->scalars.count};
    for_each_in_run(access->indices, i)
    {
        uint64_t index;
        bool is_dynamic = !ir_constant_bits(module, interface->indices.items[i], &index);
        struct shape_part member = shape_member(module, part, is_dynamic ? 0 : index);
        if (!member.type || (is_dynamic && ir_op(module, part.type) == OpTypeStruct))
            return false;
        if (is_dynamic && access->step) {
            access->is_blurred = true;
        } else if (is_dynamic) {
            access->step = member.count;
            access->step_count = ir_member_count(module, part.type) - 1;
        }
        part = member;
    }
    access->type = part.type;
    access->scalars = (struct run){part.first, part.count};
    return true;
}

static bool describe(struct interface *interface, ir_ref pointer, struct access *access)
{
    const struct ir_module *module = interface->module;
    const struct varying *varying = &interface->varyings.items[access->varying];
    access->indices.first = (uint32_t)interface->indices.count;
    if (!gather_indices(interface, pointer))
        return false;
    if (varying->vertex_count) {
        if (access->indices.first == interface->indices.count)
            return false;
        access->vertex = interface->indices.items[access->indices.first++];
    }
    access->indices.count = (uint32_t)interface->indices.count - access->indices.first;
    ir_ref value =
        access_writes(interface, access) ? ir_operand(module, access->inst, 1) : access->inst;
    return follow_indices(interface, varying, access) && access->type == ir_type_of(module, value);
}

static void note_access(struct finder *finder, ir_ref ref, ir_ref pointer, uint32_t stretch)
{
    struct interface *interface = finder->interface;
    const struct ir_module *module = interface->module;
    struct access access = {
        .inst = ref, .varying = interface->marks[pointer] - 1, .stretch = stretch};
    bool is_ordinary =
        ir_op(module, ref) == OpExtInst
            ? interface->storage == SpvStorageClassInput
            : !access_is_ordered(module, ref) &&
                  (ir_op(module, ref) == OpLoad || interface->storage == SpvStorageClassOutput);
    if (!is_ordinary || !describe(interface, pointer, &access)) {
        let_escape(varying_behind(interface, pointer));
        return;
    }
    unit_of(interface, access.scalars.first)->is_indexed_dynamically |= access.step != 0;
    interface->marks[ref] = LINK_NONE;
    *vector_push(module->job, &interface->accesses) = access;
}

static bool interpolates(const struct ir_module *module, ir_ref ref)
{
    return ir_inst(module, ref)->flags & IR_GLSL && ir_operand_count(module, ref) > 2 &&
           ir_operand(module, ref, 1) >= GLSLstd450InterpolateAtCentroid &&
           ir_operand(module, ref, 1) <= GLSLstd450InterpolateAtOffset;
}

static void find_in_block(struct finder *finder, ir_node_ref block)
{
    struct interface *interface = finder->interface;
    const struct ir_module *module = interface->module;
    bool is_on_top = ir_node(module, ir_node(module, block)->parent)->kind == IR_FUNCTION;
    uint32_t stretch = is_on_top ? finder->top_stretch : ++finder->last_stretch;
    ir_for_each_inst(module, block, ref) {
        unsigned op = ir_op(module, ref), traits = op_traits[op];
        if (traits & OP_SPECULATABLE && ir_op(module, ir_type_of(module, ref)) != OpTypePointer)
            continue;
        if (op == OpLoad || op == OpStore || interpolates(module, ref)) {
            uint32_t at = access_pointer_index(module, ref);
            if (varying_behind(interface, ir_operand(module, ref, at)))
                note_access(finder, ref, ir_operand(module, ref, at), stretch);
            note_escapes(interface, ref, at + 1);
        } else if (traits & OP_ACCESS_CHAIN || op == OpCopyObject) {
            if (varying_behind(interface, ir_operand(module, ref, 0))) {
                interface->marks[ref] = interface->marks[ir_operand(module, ref, 0)];
                *vector_push(module->job, &interface->pointers) = ref;
            }
        } else if (op == OpPhi) {
            if (ir_op(module, ir_type_of(module, ref)) == OpTypePointer)
                *vector_push(module->job, &finder->pointer_phis) = ref;
        } else if (!(ir_inst(module, ref)->flags & IR_DEBUG_INFO)) {
            note_escapes(interface, ref, 0);
            /* It may return, emit a vertex or let another invocation look. */
            if (!(inst_traits(module, ref) & (OP_DELETABLE | OP_LINE)) && op != OpBreak &&
                op != OpContinue) {
                finder->top_stretch = ++finder->last_stretch;
                stretch = is_on_top ? finder->top_stretch : ++finder->last_stretch;
            }
        }
    }
}

/* Taking an access apart costs code for each of its scalars, which must not outgrow the shader. */
static void limit_growth(struct interface *interface)
{
    enum { SCALARS_FOR_EACH = 4, SPARE_SCALARS = 4096 };
    size_t count = 0;
    for (size_t i = 0; i < interface->accesses.count; i++)
        count += interface->accesses.items[i].scalars.count;
    if (count > SCALARS_FOR_EACH * interface->accesses.count + SPARE_SCALARS)
        for (size_t i = 0; i < interface->varyings.count; i++)
            interface->varyings.items[i].keeps_shape = true;
}

static void note_escapes_in(const struct interface *interface, ir_node_ref node)
{
    ir_for_each_inst(interface->module, node, ref)
        if (ir_has_trait(interface->module, ref, OP_VARIABLE) ||
            (ir_inst(interface->module, ref)->flags & IR_SET_FLAGS) == IR_NON_SEMANTIC)
            note_escapes(interface, ref, 0);
}

void interface_find_accesses(struct interface *interface)
{
    const struct ir_module *module = interface->module;
    struct finder finder = {.interface = interface};
    interface->accesses.count = interface->indices.count = interface->pointers.count = 0;
    if (!interface->varyings.count)
        return;
    interface->marks =
        job_scratch_zeroed(module->job, module->inst_count * sizeof *interface->marks);
    for (uint32_t i = 0; i < interface->varyings.count; i++)
        interface->marks[interface->varyings.items[i].variable] = i + 1;
    note_escapes_in(interface, IR_GLOBALS);
    note_escapes_in(interface, IR_TRAILER);
    ir_for_each_function(module, function) {
        finder.top_stretch = ++finder.last_stretch;
        note_escapes_in(interface, function);
        ir_for_each_block(module, function, block)
            find_in_block(&finder, block);
    }
    for (size_t i = 0; i < finder.pointer_phis.count; i++)
        note_escapes(interface, finder.pointer_phis.items[i], 0);
    limit_growth(interface);
}
