/* Copies a callee in the place of its call. One that returns early goes inside a wrapper (see
 * jumps.h), and its result is a slot. */
#include "compiler/opt/walk/walker.h"

struct inlined_call {
    struct wrapper *wrapper; /* What a return leaves; NULL if it returns only at its end. */
    slot_ref result;
    bool has_returned;
};

/* A variable that stays in memory moves to the caller, and is initialized at each call. */
static void move_variable(struct walker *walker, ir_ref source)
{
    struct ir_module *module = walker->module;
    ir_ref variable = copies_make(&walker->copies, source);
    struct ir_builder header =
        ir_builder_at(module, ir_after_block(module, walker->at.function->node));
    copies_set(&walker->copies, source, ir_insert(&header, variable));

    uint32_t initializer_index = ir_op(module, source) == OpVariable ? 1 : 2;
    if (ir_operand_count(module, variable) <= initializer_index)
        return;
    ir_ref initializer = ir_operand(module, variable, initializer_index);
    ir_inst_resize(module, variable, initializer_index);
    memory_store(&walker->memory,
                 ir_inst_create(module, OpStore, 0, IR_OPERANDS(variable, initializer)));
}

static void bind_parameter(struct copies *copies, ir_ref parameter, ir_ref argument)
{
    if (copies_is_place(copies, argument))
        copies_set_place(copies, parameter, copies_place(copies, argument));
    else
        copies_replace(copies, parameter, copies_value(copies, argument));
}

static void bind_variable(struct walker *walker, ir_ref source)
{
    const struct variable *variable = survey_variable_of(&walker->survey, source);
    if (!(variable->flags & VARIABLE_PROMOTED))
        move_variable(walker, source);
    else if (!variable->opening_store)
        walk_declare(walker, variable);
    else
        copies_set(&walker->copies, source, 0); /* Forgets the place of an earlier call. */
}

static bool walk_callee(struct walker *walker, ir_ref call, const struct function_facts *callee)
{
    const struct ir_module *module = walker->module;
    uint32_t argument_index = 1;
    budget_spend(&walker->budget, walker->survey.nodes[callee->node].size);
    ir_for_each_inst(module, callee->node, ref) {
        if (ir_op(module, ref) == OpFunctionParameter)
            bind_parameter(&walker->copies, ref, ir_operand(module, call, argument_index++));
        else if (ir_has_trait(module, ref, OP_VARIABLE))
            bind_variable(walker, ref);
    }
    copies_add_crossing_slots(&walker->copies, callee);
    return walk_list(walker, callee->node, IR_BODY);
}

bool inline_call(struct walker *walker, ir_ref source, const struct function_facts *callee)
{
    const struct ir_module *module = walker->module;
    struct inlined_call *outer_call = walker->at.call;
    const struct function_facts *caller = walker->at.source;
    place_ref first_place = places_end(&walker->places);
    ir_ref type = ir_type_of(module, source);
    struct inlined_call call = {.result = slots_add(&walker->slots, type, source)};
    struct debug_call debug_call;
    debug_info_enter_call(&walker->debug, &debug_call);
    walker->at.call = &call;
    walker->at.source = callee;

    if (callee->returns_early) {
        struct wrapper wrapper;
        jumps_open_wrapper(&walker->jumps, call.wrapper = &wrapper, WRAPS_CALL);
        bool reached_end = walk_callee(walker, source, callee);
        call.has_returned = jumps_close_wrapper(&walker->jumps, &wrapper, reached_end);
    } else {
        walk_callee(walker, source, callee);
    }

    walker->at.call = outer_call;
    walker->at.source = caller;
    debug_info_leave_call(&walker->debug, call.has_returned);
    if (call.has_returned && ir_op(module, type) != OpTypeVoid) {
        ir_ref result = slots_read(&walker->slots, call.result);
        if (unlikely(ir_inst(module, ir_operand(module, source, 0))->flags & IR_NON_UNIFORM))
            result = emit_non_uniform(&walker->emitter, result);
        copies_replace(&walker->copies, source, result);
    }
    slots_release(&walker->slots, call.result);
    places_release(&walker->places, first_place);
    return call.has_returned;
}

void inline_return(struct walker *walker, ir_ref source)
{
    const struct ir_module *module = walker->module;
    struct inlined_call *call = walker->at.call;
    if (ir_op(module, source) == OpReturnValue)
        slots_write(&walker->slots, call->result,
                    copies_value(&walker->copies, ir_operand(module, source, 0)));
    if (call->wrapper)
        jumps_leave(&walker->jumps, call->wrapper);
    else
        call->has_returned = true;
}
