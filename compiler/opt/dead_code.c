/* Marks what has an effect and all that it depends on, and removes the rest.
 *
 * Control flow is dead until shown otherwise: a construct lives if something inside it or a phi
 * after it does, and then so do the jumps that name it. A store to a local variable lives only if
 * the variable does. Debug instructions keep no code alive. */
#include "compiler/opt/dead_code.h"

#include "compiler/ir/builder.h"
#include "compiler/ir/decorations.h"
#include "compiler/ir/entry_points.h"
#include "compiler/ir/intern.h"
#include "compiler/opt/access.h"
#include "compiler/opt/positions.h"

struct marker {
    struct ir_module *module;
    enum dead_code_scope scope;
    bool any_volatile;
    bool *live, *live_nodes;
    ir_ref *pending, *pending_end;
    /* By variable or construct header, the first store or jump that lives with it; by store or
     * jump, the next. */
    ir_ref *dependents;
};

static always_inline void mark(struct marker *marker, ir_ref ref)
{
    *marker->pending_end = ref;
    marker->pending_end += !marker->live[ref];
    marker->live[ref] = true;
}

static void mark_with(struct marker *marker, ir_ref dependent, ir_ref owner)
{
    if (marker->live[owner]) {
        mark(marker, dependent);
    } else {
        marker->dependents[dependent] = marker->dependents[owner];
        marker->dependents[owner] = dependent;
    }
}

static void mark_construct_before(struct marker *marker, ir_ref ref)
{
    const struct ir_module *module = marker->module;
    mark(marker, ir_node(module, ir_node(module, ir_inst(module, ref)->node)->previous)->first);
}

static void mark_globals_of(struct marker *marker, ir_ref ref)
{
    const struct ir_module *module = marker->module;
    mark(marker, ir_type_of(module, ref));
    ir_for_each_ref(module, ref, index)
        if (ir_inst(module, ir_operand(module, ref, index))->node <= IR_GLOBALS)
            mark(marker, ir_operand(module, ref, index));
}

static always_inline void find_root(struct marker *marker, ir_ref ref)
{
    const struct ir_module *module = marker->module;
    unsigned op = ir_op(module, ref);
    if (inst_traits(module, ref) & (OP_DELETABLE | OP_LINE))
        return;
    if (ir_inst(module, ref)->flags & IR_DEBUG_INFO) {
        mark_globals_of(marker, ref);
    } else if (op == OpLoad || op == OpStore) {
        ir_ref root = pointer_root(module, ir_operand(module, ref, 0));
        if (access_is_volatile(module, ref, root, marker->any_volatile))
            mark(marker, ref);
        else if (op == OpStore)
            mark_with(marker, ref, is_local_variable(module, root) ? root : 0);
    } else if (op == OpImageRead || op == OpImageSparseRead) {
        if (image_read_may_be_volatile(module, ref))
            mark(marker, ref);
    } else if (op == OpBreak || op == OpContinue) {
        mark_with(marker, ref, ir_operand(module, ref, 0));
    } else {
        mark(marker, ref);
        if (op == OpUnreachable && !ir_inst(module, ref)->previous)
            mark_construct_before(marker, ref); /* It may be what keeps this from being reached. */
    }
}

static void find_function_roots(struct marker *marker, ir_node_ref function)
{
    const struct ir_module *module = marker->module;
    ir_for_each_node(module, function, node) {
        if (marker->scope == DEAD_CODE_UNREACHED) {
            ir_for_each_inst(module, node, ref)
                mark(marker, ref);
        } else if (ir_node(module, node)->kind <= IR_BLOCK) {
            ir_for_each_inst(module, node, ref)
                find_root(marker, ref);
        }
    }
}

static bool is_weak_in_interface(const struct ir_module *module, ir_ref ref)
{
    return is_local_variable(module, ref) && !(ir_inst(module, ref)->flags & IR_OTHER_DECORATION);
}

static bool is_global_root(const struct marker *marker, ir_ref ref)
{
    const struct ir_module *module = marker->module;
    const struct ir_inst *inst = ir_inst(module, ref);
    unsigned traits = op_traits[inst->op];
    if (traits & OP_VARIABLE && marker->scope == DEAD_CODE_UNUSED)
        return !is_weak_in_interface(module, ref);
    if (inst->type && inst->flags & IR_OTHER_DECORATION && !(traits & OP_VARIABLE))
        return true; /* It has a SpecId, or is the workgroup size. */
    return !(traits & (OP_DELETABLE | OP_LINE) ||
             grammar_shapes[inst->op].flags & GRAMMAR_DECLARES);
}

static void find_module_roots(struct marker *marker)
{
    const struct ir_module *module = marker->module;
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        marker->any_volatile |= ir_inst(module, ref)->flags & IR_VOLATILE;
        if (is_global_root(marker, ref))
            mark(marker, ref);
    }
    ir_for_each_inst(module, IR_ENTRY_POINTS, ref) {
        if (ir_op(module, ref) != OpEntryPoint || marker->scope == DEAD_CODE_UNREACHED)
            mark(marker, ref);
        else
            mark(marker, ir_operand(module, ref, IR_ENTRY_FUNCTION));
    }
    ir_for_each_inst(module, IR_TRAILER, ref)
        mark(marker, ref);
    ir_for_each_function(module, function) {
        ir_ref ref = ir_function_inst(module, function);
        if (ir_find_decoration(module, ref, SpvDecorationLinkageAttributes))
            mark(marker, ref);
    }
}

static always_inline void mark_operands(struct marker *marker, const struct ir_inst *inst)
{
    const struct ir_module *module = marker->module;
    uint32_t *operands = &module->operands[inst->first_operand];
    int32_t literals = ir_literal_bits(inst->literal_mask);
    for (size_t i = 0, count = inst->operand_count; i < count; i++, literals >>= 1) {
        if (literals & 1)
            continue;
        if (unlikely(ir_op(module, operands[i]) == OpCopyObject) &&
            marker->scope == DEAD_CODE_UNUSED)
            operands[i] = ir_behind_copies(module, operands[i]);
        mark(marker, operands[i]);
    }
}

static void mark_node(struct marker *marker, ir_node_ref ref)
{
    const struct ir_module *module = marker->module;
    const struct ir_node *node = ir_node(module, ref);
    marker->live_nodes[ref] = true;
    if (ir_node(module, node->parent)->kind > IR_BLOCK)
        mark(marker, ir_node(module, node->parent)->first);
    if (node->kind == IR_SWITCH)
        ir_for_each_child(module, ref, 0, each)
            mark(marker, ir_node(module, each)->first);
}

static void propagate(struct marker *shared)
{
    const struct ir_module *module = shared->module;
    /* In order of arrival, so that the processor knows the next before this one is done. */
    for (const ir_ref *next = shared->pending; next != shared->pending_end; next++) {
        ir_ref ref = *next;
        const struct ir_inst *inst = ir_inst(module, ref);
        mark(shared, inst->type);
        mark_operands(shared, inst);
        if (unlikely(!shared->live_nodes[inst->node]))
            mark_node(shared, inst->node);
        if (unlikely(inst->flags & IR_OTHER_DECORATION))
            ir_for_each_decoration(module, ref, decoration)
                if (ir_inst(module, decoration)->literal_mask != IR_ALL_LITERALS)
                    mark_operands(shared, ir_inst(module, decoration));
        if (inst->op == OpPhi)
            mark_construct_before(shared, ref);
        else if (unlikely(inst->op == OpFunction))
            find_function_roots(shared, inst->node);
        else if (inst->op != OpStore && inst->op != OpBreak && inst->op != OpContinue)
            for (ir_ref each = shared->dependents[ref]; each; each = shared->dependents[each])
                mark(shared, each);
    }
}

/* Whether it is there for others' sake, and all that it names has stayed. */
static bool outlives_marking(const struct marker *marker, ir_ref ref)
{
    const struct ir_module *module = marker->module;
    const struct ir_inst *inst = ir_inst(module, ref);
    if (!(op_traits[inst->op] & OP_LINE || inst->flags & IR_DEBUG_INFO ||
          inst->op == OpTypeForwardPointer))
        return false;
    ir_for_each_ref(module, ref, index) {
        ir_ref operand = ir_operand(module, ref, index);
        if (!marker->live[operand] && ir_op(module, operand) != OpString)
            return false;
    }
    return marker->live[inst->type];
}

static void sweep_insts(const struct marker *marker, ir_node_ref node)
{
    struct ir_module *module = marker->module;
    /* A position goes if nothing that does work comes before the next one. */
    ir_ref unused_positions[POSITION_KINDS] = {0};
    bool has_unused = false;
    ir_for_each_inst_safe(module, node, ref) {
        if (marker->live[ref]) {
            if (unlikely(has_unused) && ir_op(module, ref) != OpBreak &&
                ir_op(module, ref) != OpContinue) {
                memset(unused_positions, 0, sizeof unused_positions);
                has_unused = false;
            }
        } else if (!outlives_marking(marker, ref)) {
            ir_inst_remove(module, ref);
        } else if (position_kind(module, ref) != POSITION_KINDS) {
            ir_ref *unused = &unused_positions[position_kind(module, ref)];
            if (*unused)
                ir_inst_remove(module, *unused);
            *unused = ref;
            has_unused = true;
        } else {
            unused_positions[POSITION_SCOPE] = 0; /* It tells which call a variable belongs to. */
        }
    }
    bool branches = ir_node(module, node)->kind == IR_BLOCK && ir_node(module, node)->next;
    for (unsigned kind = 0; has_unused && !branches && kind < POSITION_KINDS; kind++)
        if (unused_positions[kind])
            ir_inst_remove(module, unused_positions[kind]);
}

static void sweep_function(const struct marker *marker, ir_node_ref function)
{
    struct ir_module *module = marker->module;
    sweep_insts(marker, function);
    ir_for_each_block(module, function, block) {
        /* What follows a dead construct joins this block, and is swept with it. */
        for (ir_node_ref next; (next = ir_node(module, block)->next) && !marker->live_nodes[next];)
            ir_construct_remove(module, next);
        sweep_insts(marker, block);
    }
}

static void sweep_interfaces(const struct marker *marker)
{
    struct ir_module *module = marker->module;
    ir_for_each_entry_point(module, ref) {
        uint32_t *operands = ir_operands(module, ref), count = IR_ENTRY_FIRST_INTERFACE;
        for (uint32_t i = count; i < ir_operand_count(module, ref); i++)
            if (marker->live[operands[i]])
                operands[count++] = operands[i];
        ir_inst_resize(module, ref, count);
    }
}

void opt_dead_code(struct ir_module *module, enum dead_code_scope scope)
{
    struct job *job = module->job;
    struct marker marker = {
        .module = module,
        .scope = scope,
        .live = job_scratch_zeroed(job, module->inst_count),
        .live_nodes = job_scratch_zeroed(job, module->node_count),
        .pending = job_scratch(job, (module->inst_count + 1) * sizeof(ir_ref)),
        .dependents = job_scratch_zeroed(job, module->inst_count * sizeof(ir_ref)),
    };
    marker.pending_end = marker.pending;
    marker.live[0] = true;
    find_module_roots(&marker);
    propagate(&marker);

    sweep_interfaces(&marker);
    sweep_insts(&marker, IR_GLOBALS);
    ir_for_each_function(module, function) {
        if (!marker.live[ir_function_inst(module, function)])
            ir_node_unlink(module, function);
        else if (scope == DEAD_CODE_UNUSED)
            sweep_function(&marker, function);
    }
    ir_intern_forget(module);
}
