/* Copies ifs and switches, leaving out the arms and cases that a constant rules out. */
#include "compiler/ir/types.h"
#include "compiler/opt/walk/rebuild.h"

static bool known_choice(struct rebuilder *rebuilder, ir_node_ref source, uint64_t *choice)
{
    const struct ir_module *module = rebuilder->module;
    ir_ref value = rebuild_value(rebuilder, ir_operand(module, ir_node(module, source)->first, 0));
    return rebuilder->passes & SHADERD_PASS_BRANCHES && ir_constant_bits(module, value, choice);
}

/* The list follows a block that chooses, which is its first predecessor. */
static void enter_list(struct rebuilder *rebuilder, ir_node_ref source, unsigned side)
{
    ir_node_ref block = ir_node(rebuilder->module, source)->lists[side].first;
    if (unlikely(ir_op(rebuilder->module, ir_node(rebuilder->module, block)->first) == OpPhi)) {
        phis_add_slots(rebuilder, block);
        phis_write_slots(rebuilder, block, 0);
    }
}

static bool close_construct(struct rebuilder *rebuilder, const struct target *target)
{
    ir_pop(&rebuilder->builder, target->construct);
    if (target->exit->edge_count == 0) {
        rebuild_dead_end(rebuilder);
        return false;
    }
    join_resolve(rebuilder, target->exit);
    return true;
}

static bool can_dissolve(const struct rebuilder *rebuilder, ir_node_ref source, unsigned side)
{
    const struct ir_module *module = rebuilder->module;
    if (rebuilder->survey.constructs[source].jump_count)
        return false;
    /* A continue list must keep its back edge, even if it is never taken. */
    const struct ir_node *node = ir_node(module, source);
    ir_ref jump = ir_block_jump(module, node->lists[side].last);
    bool ends_loop = ir_op(module, jump) == OpBreak && node->side == IR_CONTINUING &&
                     ir_node(module, node->parent)->kind == IR_LOOP;
    return !ends_loop || !rebuilder->targets[node->parent]->construct;
}

bool rebuild_if(struct rebuilder *rebuilder, ir_node_ref source)
{
    struct ir_module *module = rebuilder->module;
    uint64_t condition;
    if (known_choice(rebuilder, source, &condition) &&
        can_dissolve(rebuilder, source, !condition)) {
        enter_list(rebuilder, source, !condition);
        return rebuild_list(rebuilder, source, !condition);
    }

    ir_node_ref chooser = rebuilder->builder.cursor.node;
    ir_ref header = rebuild_copy(rebuilder, ir_node(module, source)->first);
    struct join exit = join_begin(rebuilder);
    struct target target = {.construct = ir_push_construct(&rebuilder->builder, header),
                            .exit = &exit};
    rebuilder->targets[source] = &target;
    for (unsigned side = IR_THEN; side <= IR_ELSE; side++) {
        rebuilder->builder.cursor = ir_before_list(module, target.construct, side);
        dominators_enter_block(rebuilder, chooser);
        struct scope outer = scope_open(rebuilder);
        enter_list(rebuilder, source, side);
        if (rebuild_list(rebuilder, source, side))
            join_add_edge(rebuilder, &exit, false);
        scope_close(rebuilder, outer);
    }
    return close_construct(rebuilder, &target);
}

void breakable_open(struct rebuilder *rebuilder, struct target *target)
{
    target->outer = rebuilder->breakable;
    rebuilder->breakable = target;
}

bool breakable_close(struct rebuilder *rebuilder, struct target *target, ir_node_ref source)
{
    rebuilder->breakable = target->outer;
    if (!close_construct(rebuilder, target))
        return false;
    return !target->return_count || inline_finish_returns(rebuilder, target, source);
}

/* The case that a known selector chooses, if all that then runs can be made one list; else 0. */
static ir_node_ref decided_case(struct rebuilder *rebuilder, ir_node_ref source)
{
    uint64_t selector;
    if (!known_choice(rebuilder, source, &selector))
        return 0;
    ir_node_ref chosen = ir_switch_find_case(rebuilder->module, source, selector);
    for (ir_node_ref each = chosen; each; each = ir_case_fallen_to(rebuilder->module, each))
        if (rebuilder->survey.constructs[each].jump_count)
            return 0;
    return chosen;
}

struct switch_copy {
    struct target target;
    ir_node_ref chooser;
    struct join entry; /* Of the next case. Its first edge is the chooser's. */
    bool is_decided;   /* The selector is known: the cases that run become one default. */
};

static void begin_case_entry(struct rebuilder *rebuilder, struct switch_copy *copy)
{
    copy->entry = join_begin(rebuilder);
    dominators_move_to(rebuilder, copy->chooser);
    join_add_edge(rebuilder, &copy->entry, false);
}

/* Copies one case of the copy, and returns the source case that comes next. */
static ir_node_ref rebuild_case(struct rebuilder *rebuilder, struct switch_copy *copy,
                                ir_node_ref source, ir_ref header)
{
    const struct ir_module *module = rebuilder->module;
    struct join entry = copy->entry;
    begin_case_entry(rebuilder, copy);
    struct target target = {.construct =
                                ir_push_case(&rebuilder->builder, copy->target.construct, header)};
    struct scope outer = scope_open(rebuilder);
    join_resolve(rebuilder, &entry);

    ir_node_ref next;
    bool falls_through;
    for (;; source = next) {
        next = ir_node(module, source)->next;
        target.exit = next ? &copy->entry : copy->target.exit;
        rebuilder->targets[source] = &target;
        falls_through = rebuild_list(rebuilder, source, 0);
        if (!copy->is_decided || !falls_through || !next)
            break;
    }
    if (falls_through)
        rebuild_jump(rebuilder, OpBreak, &target);
    if (!next && target.break_dominator) {
        dominators_move_to(rebuilder, target.break_dominator);
        copy->target.break_dominator = dominators_meet(rebuilder, copy->target.break_dominator);
    }
    scope_close(rebuilder, outer);
    return copy->is_decided ? 0 : next;
}

bool rebuild_switch(struct rebuilder *rebuilder, ir_node_ref source)
{
    struct ir_module *module = rebuilder->module;
    ir_node_ref chosen = decided_case(rebuilder, source);
    struct switch_copy copy = {.chooser = rebuilder->builder.cursor.node,
                               .is_decided = chosen != 0};
    ir_for_each_child(module, source, 0, each) {
        rebuild_spend(rebuilder, ir_operand_count(module, ir_node(module, each)->first));
        enter_list(rebuilder, each, 0);
    }
    ir_node_ref first = chosen ? chosen : ir_node(module, source)->lists[0].first;

    struct join exit = join_begin(rebuilder);
    ir_ref header = rebuild_copy(rebuilder, ir_node(module, source)->first);
    copy.target =
        (struct target){.construct = ir_push_construct(&rebuilder->builder, header), .exit = &exit};
    rebuilder->targets[source] = &copy.target;
    breakable_open(rebuilder, &copy.target);
    begin_case_entry(rebuilder, &copy);
    for (ir_node_ref each = first; each;) {
        ir_ref op_case = copy.is_decided ? ir_inst_create(module, OpCase, 0, IR_OPERANDS(true))
                                         : ir_inst_clone(module, ir_node(module, each)->first);
        each = rebuild_case(rebuilder, &copy, each, op_case);
    }
    return breakable_close(rebuilder, &copy.target, source);
}
