/* SPIR-V breaks only the innermost switch. To go further, a break notes how deep its own switch is,
 * and each switch on the way is followed by a test:
 *
 *     switch.1 {                    switch.1 {
 *         switch.2 {                    goal = 2
 *             break switch.1            switch.2 { goal = 1; break switch.2 }
 *         }                    =>       if goal < 2 { break switch.1 }
 *         rest                          rest
 *     }                             }
 */
#include "compiler/ir/flow.h"
#include "compiler/ir/intern.h"
#include "compiler/lower/lower.h"
#include "compiler/lower/repair.h"

struct node_facts {
    ir_node_ref around; /* The innermost switch around it. */
    uint32_t depth;     /* Of the switches around it, and itself. */
    bool is_crossed, is_far_target;
};

struct lowering {
    struct ir_module *module;
    struct locals locals;
    struct node_facts *facts;
    VECTOR(ir_ref) breaks;
    VECTOR(ir_node_ref) crossed;
};

static void note_break(struct lowering *lowering, ir_node_ref block, ir_ref jump)
{
    const struct ir_module *module = lowering->module;
    struct node_facts *facts = lowering->facts;
    ir_node_ref target = ir_jump_construct(module, jump);
    if (ir_node(module, target)->kind != IR_SWITCH || target == facts[block].around)
        return;
    *vector_push(module->job, &lowering->breaks) = jump;
    facts[target].is_far_target = true;
    for (ir_node_ref each = facts[block].around; each != target; each = facts[each].around) {
        if (!facts[each].is_crossed)
            *vector_push(module->job, &lowering->crossed) = each;
        facts[each].is_crossed = true;
    }
}

static void find_far_breaks(struct lowering *lowering, ir_node_ref function)
{
    const struct ir_module *module = lowering->module;
    ir_for_each_node(module, function, ref) {
        const struct ir_node *node = ir_node(module, ref);
        struct node_facts *facts = &lowering->facts[ref], outer = lowering->facts[node->parent];
        facts->around =
            ir_node(module, node->parent)->kind == IR_SWITCH ? node->parent : outer.around;
        facts->depth = outer.depth + (node->kind == IR_SWITCH);
        if (ir_op(module, node->last) == OpBreak)
            note_break(lowering, ref, node->last);
    }
}

static ir_ref depth_of(const struct lowering *lowering, ir_node_ref node)
{
    struct ir_module *module = lowering->module;
    return ir_scalar_constant(module, ir_uint_type(module), lowering->facts[node].depth);
}

static void shorten_break(struct lowering *lowering, ir_ref jump, ir_ref goal)
{
    struct ir_module *module = lowering->module;
    struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, jump));
    locals_store(&builder, goal, depth_of(lowering, ir_jump_construct(module, jump)));
    ir_node_ref innermost = lowering->facts[builder.cursor.node].around;
    ir_operands(module, jump)[0] = ir_node(module, innermost)->first;
}

static void test_goal_after(struct lowering *lowering, ir_node_ref node, ir_ref goal)
{
    struct ir_module *module = lowering->module;
    ir_ref depth = depth_of(lowering, node), bool_type = ir_bool_type(module);
    struct ir_builder builder = ir_builder_at(module, ir_before_node(module, node));
    locals_store(&builder, goal, depth);
    ir_pop(&builder, node);
    ir_ref wanted = locals_load(&builder, goal, depth);
    ir_push_if(&builder, ir_build(&builder, OpULessThan, bool_type, IR_OPERANDS(wanted, depth)));
    ir_build_jump(&builder, OpBreak, lowering->facts[node].around);
}

void lower_far_breaks(struct ir_module *module)
{
    ir_require_dominance(module);
    struct lowering lowering = {
        .module = module,
        .locals = locals_for(module),
        .facts = job_scratch_zeroed(module->job, module->node_count * sizeof *lowering.facts),
    };
    bool changed = false;
    /* Each function's edges are read before that function changes, so they need no refreshing. */
    ir_for_each_function(module, function) {
        lowering.locals.function = function;
        lowering.breaks.count = lowering.crossed.count = 0;
        find_far_breaks(&lowering, function);
        if (lowering.breaks.count == 0)
            continue;
        ir_for_each_node(module, function, node)
            if (lowering.facts[node].is_crossed || lowering.facts[node].is_far_target)
                lower_block_phis(&lowering.locals, ir_node(module, node)->next);

        ir_ref goal = locals_add(&lowering.locals, depth_of(&lowering, lowering.crossed.items[0]));
        for (size_t i = 0; i < lowering.breaks.count; i++)
            shorten_break(&lowering, lowering.breaks.items[i], goal);
        for (size_t i = 0; i < lowering.crossed.count; i++)
            test_goal_after(&lowering, lowering.crossed.items[i], goal);
        changed = true;
    }
    if (changed)
        lower_uses(&lowering.locals, LOWER_UNDOMINATED_USES);
}
