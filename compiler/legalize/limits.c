/* Lifts the optimizer's limits where they stand in the way of legality, and only there. */
#include "compiler/legalize/legalizer.h"
#include "compiler/opt/access.h"
#include "compiler/opt/split_variables.h"

/* The instructions that decide the faults: their operands, the stores to the variables that these
 * load, and the tests that choose among the operands of phis. */
struct slice {
    struct ir_module *module;
    bool *has; /* By instruction. */
    ir_ref
        *dependents; /* By variable or loop, its first chain, store or break; by those, the next. */
    VECTOR(ir_ref) insts;
};

static void add(struct slice *slice, ir_ref ref)
{
    if (!slice->has[ref])
        *vector_push(slice->module->job, &slice->insts) = ref;
    slice->has[ref] = true;
}

static void link_dependent(struct slice *slice, ir_ref dependent, ir_ref owner)
{
    slice->dependents[dependent] = slice->dependents[owner];
    slice->dependents[owner] = dependent;
}

static void find_dependents(struct slice *slice)
{
    const struct ir_module *module = slice->module;
    ir_for_each_block(module, IR_FUNCTIONS, block) {
        ir_for_each_inst(module, block, ref) {
            unsigned op = ir_op(module, ref);
            if (op == OpBreak) {
                link_dependent(slice, ref, ir_operand(module, ref, 0));
            } else if (op == OpStore || op_traits[op] & OP_ACCESS_CHAIN) {
                ir_ref root = pointer_root(module, ir_operand(module, ref, 0));
                if (is_local_variable(module, root))
                    link_dependent(slice, ref, root);
            }
        }
    }
}

static void follow(struct slice *slice, ir_ref ref)
{
    const struct ir_module *module = slice->module;
    const struct ir_inst *inst = ir_inst(module, ref);
    const struct ir_node *node = ir_node(module, inst->node);
    ir_for_each_ref(module, ref, index)
        add(slice, ir_operand(module, ref, index));
    if (inst->op == OpVariable || inst->op == OpLoop)
        for (ir_ref each = slice->dependents[ref]; each; each = slice->dependents[each])
            add(slice, each);
    else if (inst->op == OpPhi)
        add(slice, ir_node(module, node->previous ? node->previous : node->parent)->first);
    else if (inst->op == OpBreak || inst->op == OpStore)
        add(slice, ir_node(module, node->parent)->first);
}

static struct slice slice_faults(const struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    struct slice slice = {
        .module = module,
        .has = job_scratch_zeroed(module->job, module->inst_count),
        .dependents = job_scratch_zeroed(module->job, module->inst_count * sizeof(ir_ref)),
    };
    find_dependents(&slice);
    for (size_t i = 0; i < legalizer->faults.count; i++) {
        struct fault fault = legalizer->faults.items[i];
        if (fault.kind == FAULT_OFFSET)
            add(&slice, settle_offset(module, fault.inst));
        else if (fault.kind == FAULT_ORIGINAL)
            add(&slice,
                ir_operand(module, fault.inst, (uint32_t)original_operand(module, fault.inst)));
        else if (fault.kind <= FAULT_BINDING)
            add(&slice, fault.inst);
    }
    if (has_fault(legalizer, FAULT_BINDING))
        ir_for_each_block(module, IR_FUNCTIONS, block)
            ir_for_each_inst(module, block, ref)
                if (ir_has_trait(module, ref, OP_ACCESS_CHAIN) &&
                    slice.has[ir_operand(module, ref, 0)])
                    add(&slice, ref);
    for (size_t i = 0; i < slice.insts.count; i++)
        follow(&slice, slice.insts.items[i]);
    return slice;
}

/* One member that is indexed dynamically keeps a whole struct in memory. */
bool split_locals(const struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    struct slice slice = slice_faults(legalizer);
    bool *chosen = job_scratch_zeroed(module->job, module->inst_count);
    for (size_t i = 0; i < slice.insts.count; i++)
        chosen[slice.insts.items[i]] = is_local_variable(module, slice.insts.items[i]);
    return opt_split_chosen_variables(module, &(struct split_order){.chosen = chosen});
}

static bool allow_inlining(struct ir_module *module, ir_ref function)
{
    if (ir_op(module, function) != OpFunction ||
        !(ir_operand(module, function, 0) & SpvFunctionControlDontInlineMask))
        return false;
    ir_operands(module, function)[0] &= ~(uint32_t)SpvFunctionControlDontInlineMask;
    return true;
}

static bool is_memory_qualifier(const struct ir_module *module, ir_ref decoration)
{
    return ir_op(module, decoration) == OpDecorate &&
           ir_decoration_flag(ir_operand(module, decoration, 0)) == IR_VOLATILE;
}

/* Gives a parameter's qualifiers to its argument's variable, and since that may be a copy, to
 * every binding of the same type. They only forbid optimizations, so more of them do no harm. */
static void spread_qualifiers(struct ir_module *module, ir_ref parameter, ir_ref argument)
{
    ir_ref type = variable_type(module, parameter), root = pointer_root(module, argument);
    type = without_arrays(module, type ? type : ir_type_of(module, parameter));
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        if (!ir_find_decoration(module, ref, SpvDecorationBinding) ||
            (ref != root && without_arrays(module, variable_type(module, ref)) != type))
            continue;
        ir_for_each_decoration(module, parameter, each)
            if (is_memory_qualifier(module, each) &&
                !ir_find_decoration(module, ref, ir_operand(module, each, 0)))
                ir_decorate(module, ref, ir_operand(module, each, 0));
    }
}

/* The optimizer does not inline a function whose parameter is more Coherent or Volatile than an
 * argument, since the decoration would be lost. */
bool move_qualifiers(const struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    VECTOR(ir_ref) parameters = {0};
    for_each_fault(legalizer, FAULT_CALL, call) {
        ir_ref callee = ir_operand(module, call, 0);
        uint32_t index = 1;
        job_check_stop(module->job);
        ir_for_each_inst(
            module, ir_op(module, callee) == OpFunction ? ir_inst(module, callee)->node : 0, ref) {
            if (ir_op(module, ref) != OpFunctionParameter ||
                index == ir_operand_count(module, call))
                continue;
            if (ir_inst(module, ref)->flags & IR_VOLATILE) {
                spread_qualifiers(module, ref, ir_operand(module, call, index));
                *vector_push(module->job, &parameters) = ref;
            }
            index++;
        }
    }
    for (size_t i = 0; i < parameters.count; i++)
        ir_for_each_decoration(module, parameters.items[i], each)
            if (is_memory_qualifier(module, each))
                ir_undecorate(module, parameters.items[i], each);
    return parameters.count > 0;
}

bool force_inlining(const struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    bool changed = false;
    for_each_fault(legalizer, FAULT_CALL, call)
        changed |= allow_inlining(module, ir_operand(module, call, 0));
    if (changed)
        return true;

    /* A fault depends on a parameter, a result or a static variable that a function shares. */
    struct slice slice = slice_faults(legalizer);
    bool crosses_call = false;
    for (size_t i = 0; i < slice.insts.count; i++) {
        ir_ref ref = slice.insts.items[i];
        crosses_call |= ir_op(module, ref) == OpFunctionParameter ||
                        ir_op(module, ref) == OpFunctionCall || is_local_variable(module, ref);
    }
    ir_for_each_function(module, function)
        changed |= crosses_call && allow_inlining(module, ir_function_inst(module, function));
    return changed;
}

bool force_unrolling(const struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    struct slice slice = slice_faults(legalizer);
    bool changed = false;
    for (size_t i = 0; i < slice.insts.count; i++) {
        ir_ref ref = slice.insts.items[i];
        if (ir_op(module, ref) == OpLoop &&
            !(ir_operand(module, ref, 0) & SpvLoopControlUnrollMask)) {
            ir_inst_resize(module, ref, 1)[0] = SpvLoopControlUnrollMask;
            changed = true;
        }
    }
    return changed;
}
