#include "compiler/opt/walk/jumps.h"

static struct ir_builder *builder_of(const struct jumps *jumps)
{
    return &jumps->slots->emitter->builder;
}

void jumps_init(struct jumps *jumps, struct slots *slots)
{
    const struct ir_module *module = slots->emitter->builder.module;
    *jumps = (struct jumps){
        .slots = slots,
        .targets = job_scratch(module->job, module->node_count * sizeof(struct target *)),
    };
}

void jumps_start_function(struct jumps *jumps)
{
    jumps->breakable = NULL;
    jumps->continue_depth = 0;
}

static void add_edge(struct jumps *jumps, struct join *join)
{
    join_add_edge(jumps->slots, join, builder_of(jumps)->cursor.node);
}

void jumps_take(struct jumps *jumps, unsigned op, struct target *target)
{
    struct ir_builder *builder = builder_of(jumps);
    if (op == OpContinue && target->is_unrolled) {
        if (!target->trip)
            budget_give_up(jumps->slots->emitter->budget, GIVE_UP_INVALID_INPUT);
        jumps_leave(jumps, target->trip);
        return;
    }
    if (!target->construct) {
        walk_assert(jumps->slots->emitter->budget, target->scope_id == jumps->slots->scope.id);
        target->was_left = true;
        return;
    }
    add_edge(jumps, op == OpContinue ? target->next_iteration : target->exit);

    /* The end of an arm, a case or a loop's body leads there anyway. */
    const struct ir_module *module = builder->module;
    bool breaks_loop = op == OpBreak && ir_node(module, target->construct)->kind == IR_LOOP;
    if (ir_node(module, builder->cursor.node)->parent != target->construct || breaks_loop)
        ir_build_jump(builder, op, target->construct);
}

static void set_flag(struct jumps *jumps, const struct wrapper *wrapper, bool value)
{
    slots_write(jumps->slots, wrapper->flag, ir_bool_constant(builder_of(jumps)->module, value));
}

void jumps_leave(struct jumps *jumps, struct wrapper *wrapper)
{
    struct target *innermost = jumps->breakable;
    if (innermost != &wrapper->target) {
        set_flag(jumps, wrapper, true);
        innermost->passing[wrapper->kind] = wrapper;
        innermost->passing_edge_count++;
    }
    add_edge(jumps, innermost->exit);
    ir_build_jump(builder_of(jumps), OpBreak, innermost->construct);
}

void jumps_dead_end(struct jumps *jumps)
{
    /* Every path through a continue construct must lead to the back edge, even a dead one. */
    if (!jumps->continue_depth)
        ir_build(builder_of(jumps), OpUnreachable, 0, NULL, 0);
    else if (jumps->slots->scope.end)
        join_add_edge(jumps->slots, jumps->slots->scope.end, 0);
}

static bool close_construct(struct jumps *jumps, const struct target *target)
{
    ir_pop(builder_of(jumps), target->construct);
    if (!target->exit->live_edge_count) {
        jumps_dead_end(jumps);
        return false;
    }
    join_resolve(jumps->slots, target->exit);
    return true;
}

bool jumps_close_if(struct jumps *jumps, const struct target *target)
{
    return close_construct(jumps, target);
}

void jumps_open_breakable(struct jumps *jumps, struct target *target)
{
    target->outer = jumps->breakable;
    jumps->breakable = target;
}

static void leave_if_flagged(struct jumps *jumps, struct wrapper *wrapper)
{
    struct emitter *emitter = jumps->slots->emitter;
    ir_node_ref before = emitter_block(emitter);
    ir_node_ref test = ir_push_if(&emitter->builder, slots_read(jumps->slots, wrapper->flag));
    emitter_enter_block(emitter, before);
    struct scope outer = scope_open(jumps->slots, NULL);
    jumps_leave(jumps, wrapper);
    scope_close(jumps->slots, outer);
    ir_pop(&emitter->builder, test);
    emitter_enter_block(emitter, before);
    set_flag(jumps, wrapper, false);
}

bool jumps_close_breakable(struct jumps *jumps, struct target *target)
{
    walk_assert(jumps->slots->emitter->budget, jumps->breakable == target);
    jumps->breakable = target->outer;
    if (!close_construct(jumps, target))
        return false;

    struct wrapper *trip = target->passing[WRAPS_TRIP], *call = target->passing[WRAPS_CALL];
    struct wrapper *last = call ? call : trip;
    if (!last)
        return true;
    if (trip && call)
        leave_if_flagged(jumps, trip);
    bool has_own_exit = target->passing_edge_count < target->exit->live_edge_count;
    if (has_own_exit)
        leave_if_flagged(jumps, last);
    else
        jumps_leave(jumps, last);
    return has_own_exit;
}

void jumps_open_wrapper(struct jumps *jumps, struct wrapper *wrapper, enum wrapper_kind kind)
{
    struct ir_builder *builder = builder_of(jumps);
    struct ir_module *module = builder->module;
    ir_node_ref before = builder->cursor.node;
    ir_ref zero = ir_scalar_constant(module, ir_uint_type(module), 0);
    *wrapper = (struct wrapper){
        .target = {.construct = ir_push_switch(builder, zero), .exit = &wrapper->exit},
        .exit = join_begin(jumps->slots),
        .kind = kind,
    };
    ir_push_case(builder, wrapper->target.construct,
                 ir_inst_create(module, OpCase, 0, IR_OPERANDS(true)));
    emitter_enter_block(jumps->slots->emitter, before);
    jumps_open_breakable(jumps, &wrapper->target);
    wrapper->outer_scope = scope_open(jumps->slots, &wrapper->exit);
    wrapper->flag = slots_add(jumps->slots, ir_bool_type(module), 0);
    set_flag(jumps, wrapper, false);
}

bool jumps_close_wrapper(struct jumps *jumps, struct wrapper *wrapper, bool reached_end)
{
    if (reached_end)
        add_edge(jumps, &wrapper->exit);
    scope_close(jumps->slots, wrapper->outer_scope);
    return jumps_close_breakable(jumps, &wrapper->target);
}
