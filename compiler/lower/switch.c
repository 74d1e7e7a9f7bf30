/*     switch x {                    falls = false
 *         case 1 { a }              if x == 1 { falls = true; a }
 *         case 2 { b; break }  =>   if x == 2 || falls { b; falls = false }
 *         default { c }             if !(x == 1 || x == 2) { c }
 *     }
 *
 * A break from the middle of a case needs a construct to leave, so such a ladder is wrapped in a
 * loop that runs once. SPIR-V has no jump out of two loops: a break or a continue of the real loop
 * around it sets a flag, leaves the wrapper, and is repeated outside. */
#include "compiler/ir/census.h"
#include "compiler/ir/flow.h"
#include "compiler/ir/intern.h"
#include "compiler/ir/types.h"
#include "compiler/lower/lower.h"
#include "compiler/lower/repair.h"

/* By node, for the nodes that were there at the start. */
struct node_facts {
    ir_node_ref function;
    ir_node_ref wrapper; /* The nearest wrapped switch around it, with no loop between. */
    uint32_t jumps;      /* Of a case or a wrapped switch: those to redirect, as a link. */
    bool is_wrapped;
};

struct jump_link {
    ir_ref jump;
    uint32_t next; /* An index plus 1, or 0. */
};

struct lowering {
    struct ir_module *module;
    struct locals locals;
    struct node_facts *facts;
    VECTOR(ir_node_ref) switches; /* In tree order. */
    VECTOR(struct jump_link) links;
    size_t case_count;
};

static void note_jump(struct lowering *lowering, ir_node_ref owner, ir_ref jump)
{
    uint32_t *first = &lowering->facts[owner].jumps;
    *vector_push(lowering->module->job, &lowering->links) = (struct jump_link){jump, *first};
    *first = (uint32_t)lowering->links.count;
}

static ir_ref take_jump(struct lowering *lowering, ir_node_ref owner)
{
    uint32_t *first = &lowering->facts[owner].jumps;
    struct jump_link link = *first ? lowering->links.items[*first - 1] : (struct jump_link){0};
    *first = link.next;
    return link.jump;
}

/* The construct that a block's break or continue names, or 0. */
static ir_node_ref jump_target(const struct ir_module *module, ir_node_ref block)
{
    ir_ref last = ir_node(module, block)->last;
    unsigned op = ir_op(module, last);
    return op == OpBreak || op == OpContinue ? ir_jump_construct(module, last) : 0;
}

static void find_switches(struct lowering *lowering)
{
    const struct ir_module *module = lowering->module;
    ir_for_each_node(module, IR_FUNCTIONS, ref) {
        const struct ir_node *node = ir_node(module, ref);
        ir_node_ref target = jump_target(module, ref);
        unsigned kind = ir_node(module, target)->kind;
        if (node->kind == IR_SWITCH)
            *vector_push(module->job, &lowering->switches) = ref;
        lowering->case_count += node->kind == IR_CASE;
        if (kind == IR_CASE) {
            note_jump(lowering, target, node->last);
        } else if (kind == IR_SWITCH && ir_node(module, node->parent)->parent != target) {
            note_jump(lowering, target, node->last);
            lowering->facts[target].is_wrapped = true;
        }
    }
}

/* Finds the jumps that will have to leave a wrapper, and lowers each phi whose edges will change.
 */
static void prepare(struct lowering *lowering)
{
    struct ir_module *module = lowering->module;
    struct locals *locals = &lowering->locals;
    ir_require_dominance(module);
    ir_for_each_node(module, IR_FUNCTIONS, ref) {
        const struct ir_node *node = ir_node(module, ref);
        struct node_facts *facts = &lowering->facts[ref], outer = lowering->facts[node->parent];
        locals->function = facts->function = node->kind == IR_FUNCTION ? ref : outer.function;
        if (ir_node(module, node->parent)->kind != IR_LOOP)
            facts->wrapper = outer.is_wrapped ? node->parent : outer.wrapper;

        if (node->kind == IR_SWITCH) {
            lower_block_phis(locals, node->next);
        } else if (node->kind == IR_CASE) {
            lower_block_phis(locals, node->lists[0].first);
        } else if (facts->wrapper && ir_node(module, jump_target(module, ref))->kind == IR_LOOP) {
            note_jump(lowering, facts->wrapper, node->last);
            lower_block_phis(locals, node->block.successor);
        }
    }
}

/* Either may be 0, which stands for false. */
static ir_ref build_or(struct ir_builder *builder, ir_ref a, ir_ref b)
{
    if (!a || !b)
        return a | b;
    return ir_build(builder, OpLogicalOr, ir_type_of(builder->module, a), IR_OPERANDS(a, b));
}

/* Whether the selector is one of the case's values; 0 if it has none. */
static ir_ref build_listed(struct ir_builder *builder, ir_ref selector, ir_ref header)
{
    struct ir_module *module = builder->module;
    ir_ref any = 0;
    for (uint32_t i = 0; i < ir_case_value_count(module, header); i++) {
        ir_ref value = ir_scalar_constant(module, ir_type_of(module, selector),
                                          ir_case_value(module, header, i));
        ir_ref equal =
            ir_build(builder, OpIEqual, ir_bool_type(module), IR_OPERANDS(selector, value));
        any = build_or(builder, any, equal);
    }
    return any;
}

static ir_ref build_match(struct ir_builder *builder, ir_node_ref case_node)
{
    struct ir_module *module = builder->module;
    ir_node_ref switch_node = ir_node(module, case_node)->parent;
    ir_ref selector = ir_operand(module, ir_node(module, switch_node)->first, 0);
    if (!ir_case_is_default(module, ir_node(module, case_node)->first))
        return build_listed(builder, selector, ir_node(module, case_node)->first);
    ir_ref other = 0;
    ir_for_each_child(module, switch_node, 0, each)
        if (each != case_node)
            other = build_or(builder, other,
                             build_listed(builder, selector, ir_node(module, each)->first));
    return other ? ir_build(builder, OpLogicalNot, ir_type_of(module, other), IR_OPERANDS(other))
                 : ir_bool_constant(module, true);
}

static bool may_fall_through(const struct lowering *lowering, ir_node_ref case_node)
{
    const struct ir_node *node = ir_node(lowering->module, case_node);
    return node->next && (lowering->facts[case_node].jumps ||
                          !ir_block_jump(lowering->module, node->lists[0].last));
}

static void redirect(struct ir_module *module, ir_ref jump, ir_node_ref construct)
{
    ir_inst(module, jump)->op = OpBreak;
    ir_operands(module, jump)[0] = ir_node(module, construct)->first;
}

/* `falls` is 0 if nothing falls into the case or out of it. */
static void build_rung(struct lowering *lowering, struct ir_builder *builder, ir_node_ref case_node,
                       ir_ref falls, bool is_fallen_into)
{
    struct ir_module *module = lowering->module;
    ir_node_ref switch_node = ir_node(module, case_node)->parent;
    uint32_t control = ir_operand(module, ir_node(module, switch_node)->first, 1);
    ir_ref condition = build_match(builder, case_node);
    if (is_fallen_into)
        condition = build_or(builder, condition, locals_read_flag(builder, falls));
    ir_node_ref rung = ir_push_construct(
        builder, ir_inst_create(module, OpIf, 0, IR_OPERANDS(condition, control)));
    if (may_fall_through(lowering, case_node))
        locals_set_flag(builder, falls, true);
    for (ir_ref jump; (jump = take_jump(lowering, case_node)) != 0;)
        redirect(module, jump, rung);

    ir_move_list(builder, case_node, 0);
    if (jump_target(module, builder->cursor.node) == switch_node) {
        ir_remove(builder, builder->cursor.after);
        if (falls)
            locals_set_flag(builder, falls, false);
    }
    ir_pop(builder, rung);
}

static void build_ladder(struct lowering *lowering, struct ir_builder *builder,
                         ir_node_ref switch_node)
{
    ir_ref falls = 0;
    bool is_fallen_into = false;
    ir_for_each_child(lowering->module, switch_node, 0, each) {
        bool falls_out = may_fall_through(lowering, each);
        if (falls_out && !falls)
            falls = locals_add_flag(&lowering->locals, builder);
        build_rung(lowering, builder, each, falls_out || is_fallen_into ? falls : 0,
                   is_fallen_into);
        is_fallen_into = falls_out;
    }
}

/* A break or a continue of the loop around a wrapper. */
struct escape {
    unsigned op;
    ir_node_ref loop;
    ir_ref flag;
};

static void leave_wrapper(struct lowering *lowering, ir_ref jump, ir_node_ref wrapper,
                          struct escape *escape)
{
    struct ir_module *module = lowering->module;
    struct ir_builder builder = ir_builder_at(module, ir_before_node(module, wrapper));
    if (!escape->flag)
        *escape = (struct escape){ir_op(module, jump), ir_jump_construct(module, jump),
                                  locals_add_flag(&lowering->locals, &builder)};
    builder.cursor = ir_before_inst(module, jump);
    locals_set_flag(&builder, escape->flag, true);
}

static void build_wrapped_ladder(struct lowering *lowering, struct ir_builder *builder,
                                 ir_node_ref switch_node)
{
    struct ir_module *module = lowering->module;
    ir_node_ref wrapper = ir_push_loop(builder);
    build_ladder(lowering, builder, switch_node);
    ir_build_jump(builder, OpBreak, wrapper);
    ir_pop(builder, wrapper);

    struct escape escapes[2] = {0};
    for (ir_ref jump; (jump = take_jump(lowering, switch_node)) != 0;) {
        if (ir_jump_construct(module, jump) != switch_node)
            leave_wrapper(lowering, jump, wrapper, &escapes[ir_op(module, jump) == OpContinue]);
        redirect(module, jump, wrapper);
    }
    for (const struct escape *escape = escapes; escape < escapes + 2; escape++) {
        if (!escape->flag)
            continue;
        ir_node_ref test = ir_push_if(builder, locals_read_flag(builder, escape->flag));
        ir_ref jump = ir_build_jump(builder, escape->op, escape->loop);
        ir_pop(builder, test);
        if (lowering->facts[switch_node].wrapper)
            note_jump(lowering, lowering->facts[switch_node].wrapper, jump);
    }
}

static void replace_switch(struct lowering *lowering, ir_node_ref node)
{
    struct ir_module *module = lowering->module;
    ir_ref selector = ir_operand(module, ir_node(module, node)->first, 0);
    if (ir_op(module, ir_type_of(module, selector)) != OpTypeInt)
        job_fail(module->job, SHADERD_INVALID_MODULE, "the selector of an OpSwitch is no integer");
    lowering->locals.function = lowering->facts[node].function;
    struct ir_builder builder = ir_builder_at(module, ir_before_node(module, node));
    if (lowering->facts[node].is_wrapped)
        build_wrapped_ladder(lowering, &builder, node);
    else
        build_ladder(lowering, &builder, node);
    ir_construct_remove(module, node);
}

/* Arrays that grow during the step would leave their old selves behind until it ends. */
static void reserve_rungs(struct ir_module *module, size_t count)
{
    enum { INSTS_PER_RUNG = 8, NODES_PER_RUNG = 5 };
    ir_module_reserve(module, count * INSTS_PER_RUNG, 0, 0);
    job_release_outgrown(module->job);
    ir_module_reserve(module, 0, count * INSTS_PER_RUNG * 2, (count + 1) * NODES_PER_RUNG);
    job_release_outgrown(module->job);
}

void lower_switch(struct ir_module *module)
{
    ir_reclaim_memory(module);
    struct lowering lowering = {
        .module = module,
        .facts = job_scratch_zeroed(module->job, module->node_count * sizeof *lowering.facts),
    };
    find_switches(&lowering);
    if (lowering.switches.count == 0)
        return;
    reserve_rungs(module, lowering.case_count);
    lowering.locals = locals_for(module);
    prepare(&lowering);
    /* Inner ones first, since they add jumps that the outer ones must redirect. */
    for (size_t i = lowering.switches.count; i-- > 0;)
        replace_switch(&lowering, lowering.switches.items[i]);
    lower_check_nesting(module);
    lower_uses(&lowering.locals, LOWER_UNDOMINATED_USES);
}
