/* Copies ifs and switches, leaving out the arms and cases that a constant rules out. */
#include "compiler/opt/walk/walker.h"
#include "shaderd/compile.h"

static bool known_choice(struct walker *walker, ir_node_ref source, uint64_t *choice)
{
    const struct ir_module *module = walker->module;
    ir_ref value =
        copies_value(&walker->copies, ir_operand(module, ir_node(module, source)->first, 0));
    return walker->policy->passes & SHADERD_PASS_BRANCHES &&
           ir_constant_bits(module, value, choice);
}

/* The list follows a block that chooses, which is its first predecessor. */
static void enter_list(struct walker *walker, ir_node_ref source, unsigned side)
{
    ir_node_ref block = ir_node(walker->module, source)->lists[side].first;
    if (unlikely(ir_op(walker->module, ir_node(walker->module, block)->first) == OpPhi)) {
        copies_add_phi_slots(&walker->copies, block);
        copies_write_phi_slots(&walker->copies, block, 0);
    }
}

static bool can_dissolve(const struct walker *walker, ir_node_ref source, unsigned side)
{
    const struct ir_module *module = walker->module;
    if (walker->survey.nodes[source].jump_count)
        return false;
    /* A continue list must keep its back edge, even if it is never taken. */
    const struct ir_node *node = ir_node(module, source);
    ir_ref jump = ir_block_jump(module, node->lists[side].last);
    bool ends_loop = ir_op(module, jump) == OpBreak && node->side == IR_CONTINUING &&
                     ir_node(module, node->parent)->kind == IR_LOOP;
    return !ends_loop || jumps_target(&walker->jumps, node->parent)->is_unrolled;
}

bool walk_if(struct walker *walker, ir_node_ref source)
{
    struct ir_module *module = walker->module;
    struct emitter *emitter = &walker->emitter;
    uint64_t condition;
    if (known_choice(walker, source, &condition) && can_dissolve(walker, source, !condition)) {
        enter_list(walker, source, !condition);
        return walk_list(walker, source, !condition);
    }

    ir_node_ref chooser = emitter_block(emitter);
    ir_ref header = copies_make(&walker->copies, ir_node(module, source)->first);
    struct join exit = join_begin(&walker->slots);
    struct target target = {.construct = ir_push_construct(&emitter->builder, header),
                            .exit = &exit};
    jumps_aim(&walker->jumps, source, &target);
    for (unsigned side = IR_THEN; side <= IR_ELSE; side++) {
        emitter->builder.cursor = ir_before_list(module, target.construct, side);
        emitter_enter_block(emitter, chooser);
        struct scope outer = scope_open(&walker->slots, &exit);
        enter_list(walker, source, side);
        if (walk_list(walker, source, side))
            join_add_edge(&walker->slots, &exit, emitter_block(emitter));
        scope_close(&walker->slots, outer);
    }
    return jumps_close_if(&walker->jumps, &target);
}

/* The case that a known selector chooses, if all that then runs can be made one list; else 0. */
static ir_node_ref decided_case(struct walker *walker, ir_node_ref source)
{
    uint64_t selector;
    if (!known_choice(walker, source, &selector))
        return 0;
    ir_node_ref chosen = ir_switch_find_case(walker->module, source, selector);
    for (ir_node_ref each = chosen; each; each = ir_case_fallen_to(walker->module, each))
        if (walker->survey.nodes[each].jump_count)
            return 0;
    return chosen;
}

struct switch_copy {
    struct target target;
    ir_node_ref chooser;
    struct join entry; /* Of the next case. Its first edge is the chooser's. */
    bool is_decided;   /* The selector is known: the cases that run become one default. */
};

static void begin_case_entry(struct walker *walker, struct switch_copy *copy)
{
    copy->entry = join_begin(&walker->slots);
    join_add_edge(&walker->slots, &copy->entry, copy->chooser);
}

/* Writes one case of the copy, and returns the source case that comes next. */
static ir_node_ref walk_case(struct walker *walker, struct switch_copy *copy, ir_node_ref source)
{
    struct ir_module *module = walker->module;
    ir_ref header = copy->is_decided ? ir_inst_create(module, OpCase, 0, IR_OPERANDS(true))
                                     : ir_inst_clone(module, ir_node(module, source)->first);
    bool is_last = copy->is_decided || !ir_node(module, source)->next;
    struct join entry = copy->entry;
    if (!is_last)
        begin_case_entry(walker, copy);
    struct target target = {
        .construct = ir_push_case(&walker->emitter.builder, copy->target.construct, header),
        .exit = is_last ? copy->target.exit : &copy->entry,
    };
    struct scope outer = scope_open(&walker->slots, target.exit);
    join_resolve(&walker->slots, &entry);

    bool falls_through;
    do {
        jumps_aim(&walker->jumps, source, &target);
        falls_through = walk_list(walker, source, 0);
        source = ir_node(module, source)->next;
    } while (copy->is_decided && falls_through && source);
    if (falls_through)
        jumps_take(&walker->jumps, OpBreak, &target);
    scope_close(&walker->slots, outer);
    return is_last ? 0 : source;
}

bool walk_switch(struct walker *walker, ir_node_ref source)
{
    struct ir_module *module = walker->module;
    ir_node_ref chosen = decided_case(walker, source);
    ir_for_each_child(module, source, 0, each) {
        budget_spend(&walker->budget, 1 + ir_operand_count(module, ir_node(module, each)->first));
        enter_list(walker, each, 0);
    }

    struct join exit = join_begin(&walker->slots);
    struct switch_copy copy = {.target.exit = &exit,
                               .chooser = emitter_block(&walker->emitter),
                               .is_decided = chosen != 0};
    ir_ref header = copies_make(&walker->copies, ir_node(module, source)->first);
    copy.target.construct = ir_push_construct(&walker->emitter.builder, header);
    jumps_aim(&walker->jumps, source, &copy.target);
    jumps_open_breakable(&walker->jumps, &copy.target);
    begin_case_entry(walker, &copy);
    for (ir_node_ref each = chosen ? chosen : ir_node(module, source)->lists[0].first; each;)
        each = walk_case(walker, &copy, each);
    return jumps_close_breakable(&walker->jumps, &copy.target);
}
