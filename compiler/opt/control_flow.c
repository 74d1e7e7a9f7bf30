#include "compiler/opt/control_flow.h"

#include "compiler/ir/builder.h"
#include "compiler/ir/decorations.h"
#include "compiler/ir/intern.h"
#include "compiler/opt/access.h"

/* What both arms together may hold for an if to become selects. */
enum { MAX_SPECULATED = 8, MAX_SELECTS = 16, MAX_SELECTED_COMPONENTS = 4 };

enum { SELECT_TAKES_SCALAR_VERSION = 0x10400 };

struct jump_counts {
    uint32_t breaks, continues;
};

struct cleaner {
    struct ir_module *module;
    struct jump_counts *jumps; /* By construct. */
    bool left_dead_code;
};

static void count_jumps(struct cleaner *cleaner)
{
    const struct ir_module *module = cleaner->module;
    cleaner->jumps = job_scratch_zeroed(module->job, module->node_count * sizeof *cleaner->jumps);
    ir_for_each_block(module, IR_FUNCTIONS, block) {
        ir_ref last = ir_node(module, block)->last;
        if (ir_op(module, last) == OpBreak)
            cleaner->jumps[ir_jump_construct(module, last)].breaks++;
        else if (ir_op(module, last) == OpContinue)
            cleaner->jumps[ir_jump_construct(module, last)].continues++;
    }
}

static bool has_phis(const struct ir_module *module, ir_node_ref block)
{
    return ir_op(module, ir_node(module, block)->first) == OpPhi;
}

static void move_list_before(struct ir_module *module, ir_node_ref holder, unsigned side,
                             ir_node_ref construct)
{
    struct ir_builder builder = ir_builder_at(module, ir_before_node(module, construct));
    ir_move_list(&builder, holder, side);
}

static bool is_followed_by_dead_end(const struct ir_module *module, ir_node_ref construct)
{
    return ir_op(module, ir_node(module, ir_node(module, construct)->next)->first) == OpUnreachable;
}

/* Puts a list in the place of its construct, if the only way out of that is the list's end. */
static bool dissolve(struct cleaner *cleaner, ir_node_ref construct, ir_node_ref holder)
{
    struct ir_module *module = cleaner->module;
    const struct ir_list *list = &ir_node(module, holder)->lists[0];
    ir_ref jump = ir_block_jump(module, list->last);
    bool breaks = ir_op(module, jump) == OpBreak && ir_jump_construct(module, jump) == construct;
    bool falls_out = !jump && holder != construct;
    bool ends_function = jump && ir_op(module, jump) != OpBreak &&
                         ir_op(module, jump) != OpContinue &&
                         is_followed_by_dead_end(module, construct);
    if (!(breaks || falls_out || ends_function) || cleaner->jumps[construct].breaks != breaks ||
        has_phis(module, list->first))
        return false;
    if (breaks)
        ir_inst_remove(module, jump);
    else if (ends_function)
        ir_inst_remove(module, ir_node(module, ir_node(module, construct)->next)->first);
    move_list_before(module, holder, 0, construct);
    ir_construct_remove(module, construct);
    return true;
}

static bool dissolve_switch(struct cleaner *cleaner, ir_node_ref node)
{
    struct ir_list cases = ir_node(cleaner->module, node)->lists[0];
    return cases.first == cases.last && !cleaner->jumps[cases.first].breaks &&
           dissolve(cleaner, node, cases.first);
}

/* The break of `construct` that ends a list, or 0. */
static ir_ref final_break(const struct ir_module *module, ir_node_ref holder, unsigned side,
                          ir_node_ref construct)
{
    ir_ref jump = ir_block_jump(module, ir_node(module, holder)->lists[side].last);
    return ir_op(module, jump) == OpBreak && ir_jump_construct(module, jump) == construct ? jump
                                                                                          : 0;
}

/* The first if of a switch's only case that has an arm which ends by breaking it, or 0. */
static ir_node_ref find_early_exit(const struct ir_module *module, ir_node_ref only_case)
{
    ir_node_ref construct = ir_node(module, only_case)->parent;
    ir_for_each_child(module, only_case, 0, node)
        if (ir_node(module, node)->kind == IR_IF &&
            (final_break(module, node, IR_THEN, construct) ||
             final_break(module, node, IR_ELSE, construct)))
            return node;
    return 0;
}

static void swap_phi_operands(struct ir_module *module, ir_node_ref block)
{
    ir_for_each_phi(module, block, phi) {
        uint32_t *operands = ir_operands(module, phi), first = operands[0];
        operands[0] = operands[1];
        operands[1] = first;
    }
}

/* What inlining makes of a callee with two returns:
 *
 *     switch 0 { a; if c { b; break } d }   =>   a; if c { b } else { d } */
static bool switch_to_if(struct cleaner *cleaner, ir_node_ref node)
{
    struct ir_module *module = cleaner->module;
    struct ir_list cases = ir_node(module, node)->lists[0];
    if (cases.first != cases.last || cleaner->jumps[cases.first].breaks ||
        cleaner->jumps[node].breaks > 2 ||
        has_phis(module, ir_node(module, cases.first)->lists[0].first))
        return false;
    ir_node_ref test = find_early_exit(module, cases.first), rest = ir_node(module, test)->next;
    if (!test || cleaner->jumps[test].breaks || has_phis(module, rest))
        return false;

    unsigned early = final_break(module, test, IR_THEN, node) ? IR_THEN : IR_ELSE;
    ir_ref other_jump = ir_block_jump(module, ir_node(module, test)->lists[!early].last);
    ir_ref end_jump = ir_block_jump(module, ir_node(module, cases.first)->lists[0].last);
    ir_ref late_break = other_jump ? final_break(module, test, !early, node)
                                   : final_break(module, cases.first, 0, node);
    bool rest_fits =
        other_jump ? late_break && ir_op(module, ir_node(module, rest)->first) == OpUnreachable
                   : late_break || !end_jump;
    if (!rest_fits || cleaner->jumps[node].breaks != 1u + (late_break != 0))
        return false;

    ir_inst_remove(module, final_break(module, test, early, node));
    if (end_jump)
        ir_inst_remove(module, end_jump);
    if (other_jump) {
        ir_inst_remove(module, other_jump);
    } else {
        struct ir_builder builder = ir_builder_at(module, ir_after_list(module, test, !early));
        ir_move_list_from(&builder, rest);
    }
    if (early == IR_ELSE)
        swap_phi_operands(module, ir_node(module, node)->next);
    move_list_before(module, cases.first, 0, node);
    ir_construct_remove(module, node);
    return true;
}

static bool dissolve_loop(struct cleaner *cleaner, ir_node_ref node)
{
    struct ir_module *module = cleaner->module;
    const struct ir_list *lists = ir_node(module, node)->lists;
    if (cleaner->jumps[node].continues)
        return false;
    if (dissolve(cleaner, node, node))
        return true;

    /* do { ... } while (false) */
    ir_node_ref test = ir_node(module, lists[IR_CONTINUING].last)->previous;
    if (cleaner->jumps[node].breaks != 1 || !ir_if_always_jumps(module, test) ||
        ir_block_jump(module, lists[IR_BODY].last) || has_phis(module, lists[IR_BODY].first) ||
        has_phis(module, lists[IR_CONTINUING].first))
        return false;
    ir_construct_remove(module, test);
    move_list_before(module, node, IR_BODY, node);
    move_list_before(module, node, IR_CONTINUING, node);
    ir_construct_remove(module, node);
    return true;
}

/* A last block that only runs into the continue list can be the start of that list. */
static void join_body_to_continue_list(const struct cleaner *cleaner, ir_node_ref loop)
{
    struct ir_module *module = cleaner->module;
    ir_node_ref last = ir_node(module, loop)->lists[IR_BODY].last;
    ir_node_ref continuing = ir_node(module, loop)->lists[IR_CONTINUING].first;
    if (cleaner->jumps[loop].continues || ir_block_jump(module, last) ||
        !ir_bare_if_jump(module, ir_node(module, last)->previous) || has_phis(module, last) ||
        has_phis(module, continuing))
        return;
    /* A call that does not return may not be inlined there, by us or by a driver. */
    ir_for_each_inst(module, last, ref)
        if (ir_op(module, ref) == OpFunctionCall)
            return;
    struct ir_builder builder = ir_builder_at(module, ir_before_block(continuing));
    ir_for_each_inst_safe(module, last, ref)
        ir_move(&builder, ref);
}

static bool is_selectable(const struct ir_module *module, ir_ref type)
{
    uint32_t size = ir_vector_size(module, type);
    return size != 1 && size <= MAX_SELECTED_COMPONENTS &&
           ir_scalar_width(module, ir_component_type(module, type)) != 0;
}

/* A decoration that is not known here, such as Uniform, may hold only behind the test. */
static bool may_run_unguarded(const struct ir_module *module, ir_ref ref)
{
    return inst_traits(module, ref) & OP_SPECULATABLE &&
           !(ir_inst(module, ref)->flags & (IR_VOLATILE | IR_OTHER_DECORATION)) &&
           is_selectable(module, ir_type_of(module, ref));
}

static void hoist_arm(struct ir_builder *builder, ir_node_ref block)
{
    ir_for_each_inst_safe(builder->module, block, ref) {
        ir_move(builder, ref);
        if (unlikely(ir_inst(builder->module, ref)->flags & IR_NO_WRAP))
            ir_allow_wrapping(builder->module, ref);
    }
}

static bool can_speculate(const struct ir_module *module, ir_node_ref node)
{
    unsigned count = 0;
    for (unsigned side = IR_THEN; side <= IR_ELSE; side++) {
        const struct ir_list *arm = &ir_node(module, node)->lists[side];
        if (arm->first != arm->last)
            return false;
        ir_for_each_inst(module, arm->first, ref)
            if (!may_run_unguarded(module, ref) || ++count > MAX_SPECULATED)
                return false;
    }
    count = 0;
    ir_for_each_phi(module, ir_node(module, node)->next, phi)
        if (!is_selectable(module, ir_type_of(module, phi)) || ++count > MAX_SELECTS)
            return false;
    return true;
}

/* Before SPIR-V 1.4 a select of vectors takes a vector of conditions. */
static ir_ref condition_for(struct ir_builder *builder, ir_ref condition, ir_ref type,
                            ir_ref splats[])
{
    struct ir_module *module = builder->module;
    uint32_t size = ir_vector_size(module, type);
    if (!size || module->spirv_version >= SELECT_TAKES_SCALAR_VERSION)
        return condition;
    if (!splats[size]) {
        ir_ref vector = ir_intern(module, OpTypeVector, 0, IR_OPERANDS(ir_bool_type(module), size));
        const uint32_t components[] = {condition, condition, condition, condition};
        splats[size] = ir_build(builder, OpCompositeConstruct, vector, components, size);
    }
    return splats[size];
}

static bool convert_to_selects(struct cleaner *cleaner, ir_node_ref node)
{
    struct ir_module *module = cleaner->module;
    const uint32_t *header = ir_operands(module, ir_node(module, node)->first);
    if (header[1] & SpvSelectionControlDontFlattenMask || !can_speculate(module, node))
        return false;
    struct ir_builder builder = ir_builder_at(module, ir_before_node(module, node));
    for (unsigned side = IR_THEN; side <= IR_ELSE; side++)
        hoist_arm(&builder, ir_node(module, node)->lists[side].first);

    ir_ref splats[MAX_SELECTED_COMPONENTS + 1] = {0};
    for (ir_node_ref after = ir_node(module, node)->next; has_phis(module, after);) {
        ir_ref phi = ir_node(module, after)->first;
        ir_ref if_true = ir_operand(module, phi, IR_THEN),
               if_false = ir_operand(module, phi, IR_ELSE);
        bool is_condition =
            ir_op(module, if_true) == OpConstantTrue && ir_op(module, if_false) == OpConstantFalse;
        ir_ref condition = condition_for(&builder, header[0], ir_type_of(module, phi), splats);
        const uint32_t operands[] = {condition, if_true, if_false};
        size_t count = is_condition ? 1 : 3;
        memcpy(ir_inst_resize(module, phi, count), operands, count * sizeof *operands);
        ir_inst(module, phi)->op = is_condition ? OpCopyObject : OpSelect;
        ir_move(&builder, phi);
        cleaner->left_dead_code |= is_condition;
    }
    ir_construct_remove(module, node);
    return true;
}

static void clean_list(struct cleaner *cleaner, ir_node_ref parent, unsigned side);

/* Returns whether the construct is gone. */
static bool clean_construct(struct cleaner *cleaner, ir_node_ref node)
{
    struct ir_module *module = cleaner->module;
    unsigned kind = ir_node(module, node)->kind;
    if (kind != IR_IF && !has_phis(module, ir_node(module, node)->next) &&
        (kind == IR_SWITCH ? dissolve_switch(cleaner, node) : dissolve_loop(cleaner, node)))
        return cleaner->left_dead_code = true;
    if (kind == IR_SWITCH && switch_to_if(cleaner, node))
        return cleaner->left_dead_code = true;

    if (kind == IR_SWITCH) {
        ir_for_each_child(module, node, 0, each)
            clean_list(cleaner, each, 0);
        return false;
    }
    clean_list(cleaner, node, 0);
    clean_list(cleaner, node, 1);
    if (kind == IR_LOOP)
        join_body_to_continue_list(cleaner, node);
    return kind == IR_IF && convert_to_selects(cleaner, node);
}

static void clean_list(struct cleaner *cleaner, ir_node_ref parent, unsigned side)
{
    job_check_stack(cleaner->module->job);
    const struct ir_module *module = cleaner->module;
    ir_node_ref block = ir_node(module, parent)->lists[side].first;
    for (ir_node_ref node; block && (node = ir_node(module, block)->next) != 0;)
        if (!clean_construct(cleaner, node))
            block = ir_node(module, node)->next;
}

bool opt_control_flow(struct ir_module *module)
{
    struct cleaner cleaner = {.module = module};
    count_jumps(&cleaner);
    ir_for_each_function(module, function)
        clean_list(&cleaner, function, IR_BODY);
    return cleaner.left_dead_code;
}
