/* Copies a callee in the place of its call. One that returns early goes inside a switch with one
 * case, and each return becomes a break. SPIR-V breaks only the innermost loop or switch, so a
 * return from inside one of the callee's own sets a flag that is tested after it. */
#include "compiler/ir/types.h"
#include "compiler/opt/walk/rebuild.h"

/* A variable that stays in memory moves to the caller, and is initialized at each call. */
static void move_variable(struct rebuilder *rebuilder, ir_ref source)
{
    struct ir_module *module = rebuilder->module;
    ir_ref variable = rebuild_copy(rebuilder, source);
    struct ir_builder header =
        ir_builder_at(module, ir_after_block(module, rebuilder->function->node));
    rebuilder->values[source] = ir_insert(&header, variable);

    uint32_t initializer_index = ir_op(module, source) == OpVariable ? 1 : 2;
    if (ir_operand_count(module, variable) <= initializer_index)
        return;
    ir_ref initializer = ir_operand(module, variable, initializer_index);
    ir_inst_resize(module, variable, initializer_index);
    memory_store(rebuilder, ir_inst_create(module, OpStore, 0, IR_OPERANDS(variable, initializer)));
}

static void bind_header(struct rebuilder *rebuilder, ir_ref call, ir_node_ref callee)
{
    const struct ir_module *module = rebuilder->module;
    uint32_t argument_index = 1;
    size_t count = 0;
    ir_for_each_inst(module, callee, ref) {
        count++;
        if (ir_op(module, ref) == OpFunctionParameter) {
            ir_ref argument = ir_operand(module, call, argument_index++);
            if (rebuilder->values[argument] & PLACE_TAG)
                rebuilder->values[ref] = rebuilder->values[argument];
            else
                rebuild_replace(rebuilder, ref, rebuild_value(rebuilder, argument));
        } else if (ir_has_trait(module, ref, OP_VARIABLE)) {
            const struct variable *variable = survey_variable_of(&rebuilder->survey, ref);
            if (!(variable->flags & VARIABLE_PROMOTED))
                move_variable(rebuilder, ref);
            else if (!variable->opening_store)
                ssa_declare(rebuilder, variable);
            else
                rebuilder->values[ref] = 0;
        }
    }
    rebuild_spend(rebuilder, count);
}

static bool rebuild_in_wrapper(struct rebuilder *rebuilder, ir_node_ref callee)
{
    struct ir_module *module = rebuilder->module;
    struct inlined_call *call = rebuilder->call;
    ir_ref no = ir_bool_constant(module, false);
    call->returned_slot = slot_add(rebuilder, ir_type_of(module, no), 0);
    slot_write(rebuilder, call->returned_slot, no);

    ir_node_ref before = rebuilder->builder.cursor.node;
    ir_ref zero = ir_scalar_constant(module, ir_uint_type(module), 0);
    struct join exit = join_begin(rebuilder);
    exit.slot_count = call->result_slot + 1; /* The callee's own slots end with it. */
    struct target wrapper = {.construct = ir_push_switch(&rebuilder->builder, zero), .exit = &exit};
    ir_push_case(&rebuilder->builder, wrapper.construct,
                 ir_inst_create(module, OpCase, 0, IR_OPERANDS(true)));
    dominators_enter_block(rebuilder, before);
    call->wrapper = &wrapper;
    breakable_open(rebuilder, &wrapper);
    struct scope outer = scope_open(rebuilder);
    rebuild_list(rebuilder, callee, IR_BODY);
    scope_close(rebuilder, outer);
    call->wrapper = NULL;
    return breakable_close(rebuilder, &wrapper, callee);
}

bool inline_call(struct rebuilder *rebuilder, ir_ref source, const struct function_facts *callee)
{
    const struct ir_module *module = rebuilder->module;
    struct inlined_call *outer_call = rebuilder->call;
    struct target *outer_breakable = rebuilder->breakable;
    size_t slot_count = rebuilder->slots.count, place_count = rebuilder->places.count;
    ir_ref type = ir_type_of(module, source);

    struct inlined_call call = {.result_slot =
                                    slot_add(rebuilder, type, ir_inst(module, source)->flags)};
    bind_header(rebuilder, source, callee->node);
    rebuilder->call = &call;
    rebuilder->breakable = NULL;
    if (callee->returns_early)
        call.has_returned = rebuild_in_wrapper(rebuilder, callee->node);
    else
        rebuild_list(rebuilder, callee->node, IR_BODY);
    rebuilder->call = outer_call;
    rebuilder->breakable = outer_breakable;

    if (call.has_returned && ir_op(module, type) != OpTypeVoid)
        rebuild_replace(rebuilder, source, slot_read(rebuilder, call.result_slot));
    rebuilder->slots.count = slot_count;
    rebuilder->places.count = place_count;
    return call.has_returned;
}

static void leave_innermost(struct rebuilder *rebuilder)
{
    const struct inlined_call *call = rebuilder->call;
    struct target *target = rebuilder->breakable;
    if (target != call->wrapper) {
        slot_write(rebuilder, call->returned_slot, ir_bool_constant(rebuilder->module, true));
        target->return_count++;
    }
    join_add_edge(rebuilder, target->exit, true);
    ir_build_jump(&rebuilder->builder, OpBreak, target->construct);
}

void inline_return(struct rebuilder *rebuilder, ir_ref source)
{
    const struct ir_module *module = rebuilder->module;
    struct inlined_call *call = rebuilder->call;
    if (ir_op(module, source) == OpReturnValue)
        slot_write(rebuilder, call->result_slot,
                   rebuild_value(rebuilder, ir_operand(module, source, 0)));
    if (call->wrapper)
        leave_innermost(rebuilder);
    else
        call->has_returned = true;
}

/* Leaves on the stack the source values of a construct that reached all its breaks, but that the
 * edges of its returns bypass. */
static void find_bypassed_values(struct rebuilder *rebuilder, const struct target *target,
                                 ir_node_ref source)
{
    const struct ir_module *module = rebuilder->module;
    uint32_t shared_depth = ir_node(module, target->exit->dominator)->block.depth;
    rebuild_spend(rebuilder, rebuilder->survey.constructs[source].size);
    dominators_move_to(rebuilder, target->break_dominator);
    ir_for_each_block(module, source, block) {
        ir_for_each_inst(module, block, ref) {
            uint32_t value = rebuilder->values[ref];
            if ((int32_t)value <= 0 || !ir_type_of(module, ref) ||
                !rebuild_is_available(rebuilder, value))
                continue;
            if (ir_node(module, ir_inst(module, value)->node)->block.depth > shared_depth)
                stack_push(rebuilder, ref);
        }
    }
    dominators_move_to(rebuilder, rebuilder->builder.cursor.node);
}

static void test_returned_flag(struct rebuilder *rebuilder)
{
    uint32_t flag = rebuilder->call->returned_slot;
    ir_node_ref before = rebuilder->builder.cursor.node;
    ir_node_ref test = ir_push_if(&rebuilder->builder, slot_read(rebuilder, flag));
    dominators_enter_block(rebuilder, before);
    struct scope outer = scope_open(rebuilder);
    leave_innermost(rebuilder);
    scope_close(rebuilder, outer);
    ir_pop(&rebuilder->builder, test);
    dominators_enter_block(rebuilder, before);
    slot_write(rebuilder, flag, ir_bool_constant(rebuilder->module, false));
}

/* A pointer or an image cannot pass through a phi, so it is made again. */
static void remake_handle(struct rebuilder *rebuilder, ir_ref source)
{
    const struct ir_module *module = rebuilder->module;
    unsigned op = ir_op(module, source);
    bool can_remake = op_traits[op] & OP_PURE || op == OpSampledImage;
    if (op == OpLoad) {
        ir_ref pointer_type = ir_type_of(module, ir_operand(module, source, 0));
        can_remake = ir_pointer_storage(module, pointer_type) == SpvStorageClassUniformConstant;
    }
    ir_for_each_ref(module, source, index) {
        ir_ref operand = ir_operand(module, source, index);
        can_remake &= rebuilder->values[operand] != 0;
    }
    rebuilder->values[source] = 0;
    if (can_remake)
        rebuild_inst(rebuilder, source);
}

bool inline_finish_returns(struct rebuilder *rebuilder, const struct target *target,
                           ir_node_ref source)
{
    if (target->return_count == target->exit->edge_count) {
        leave_innermost(rebuilder);
        return false;
    }
    size_t first = rebuilder->stack.count, handles_end = first;
    find_bypassed_values(rebuilder, target, source);
    for (size_t i = first; i < rebuilder->stack.count; i++) {
        ir_ref ref = rebuilder->stack.items[i];
        if (type_fits_phi(rebuilder, ir_type_of(rebuilder->module, ref)))
            rebuilder->values[ref] =
                join_partial_phi(rebuilder, target->exit, rebuilder->values[ref]);
        else
            rebuilder->stack.items[handles_end++] = ref;
    }
    test_returned_flag(rebuilder);
    for (size_t i = first; i < handles_end; i++)
        remake_handle(rebuilder, rebuilder->stack.items[i]);
    rebuilder->stack.count = first;
    return true;
}
