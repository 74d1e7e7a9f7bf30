/*     loop {                     switch 0 { default:
 *         if c { return a }          loop {
 *     }                     =>           if c { result = a; returned = true; break }
 *     return b                       }
 *                                    if returned { break }
 *                                    result = b
 *                                }
 *                                return result
 *
 * A break leaves only the innermost loop or switch, so the flag is tested after each. */
#include "compiler/ir/flow.h"
#include "compiler/ir/intern.h"
#include "compiler/lower/lower.h"
#include "compiler/lower/repair.h"

struct merger {
    struct locals locals;
    bool *is_left;                  /* By loop or switch: a return stands inside it. */
    VECTOR(ir_node_ref) constructs; /* Those of the function at hand. */
    VECTOR(ir_ref) returns;
};

static bool is_return(const struct ir_module *module, ir_ref jump)
{
    return ir_op(module, jump) == OpReturn || ir_op(module, jump) == OpReturnValue;
}

/* The innermost loop or switch around a node, or 0. */
static ir_node_ref breakable_around(const struct ir_module *module, ir_node_ref node)
{
    do
        node = ir_node(module, node)->parent;
    while (node && ir_node(module, node)->kind != IR_LOOP &&
           ir_node(module, node)->kind != IR_SWITCH);
    return node;
}

static bool returns_early(const struct ir_module *module, ir_node_ref function)
{
    ir_for_each_block(module, function, block)
        if (is_return(module, ir_block_jump(module, block)) &&
            ir_node(module, block)->parent != function)
            return true;
    return false;
}

/* The blocks after the constructs that returns will break get new edges. */
static void lower_exit_phis(struct merger *merger, ir_node_ref function)
{
    const struct ir_module *module = merger->locals.module;
    ir_for_each_block(module, function, block) {
        if (!is_return(module, ir_block_jump(module, block)))
            continue;
        for (ir_node_ref node = block;
             (node = breakable_around(module, node)) && !merger->is_left[node];) {
            merger->is_left[node] = true;
            lower_block_phis(&merger->locals, ir_node(module, node)->next);
        }
    }
}

/* Leaves the cursor at the start of the function. */
static ir_node_ref wrap_body(struct ir_builder *builder, ir_node_ref function)
{
    /* Meanwhile the old body waits in the list that a function has no use for. */
    enum { SPARE = 1 };
    struct ir_module *module = builder->module;
    ir_for_each_child(module, function, IR_BODY, node)
        ir_node(module, node)->side = SPARE;
    ir_node(module, function)->lists[SPARE] = ir_node(module, function)->lists[IR_BODY];
    ir_push_body(builder, function);
    ir_node_ref wrapper =
        ir_push_switch(builder, ir_scalar_constant(module, ir_uint_type(module), 0));
    ir_push_case(builder, wrapper, ir_inst_create(module, OpCase, 0, IR_OPERANDS(true)));
    ir_move_list(builder, function, SPARE);
    ir_node(module, function)->lists[SPARE] = (struct ir_list){0};
    builder->cursor = ir_before_node(module, wrapper);
    return wrapper;
}

static void find_exits(struct merger *merger, ir_node_ref function)
{
    const struct ir_module *module = merger->locals.module;
    merger->constructs.count = merger->returns.count = 0;
    ir_for_each_node(module, function, node) {
        if (merger->is_left[node])
            *vector_push(module->job, &merger->constructs) = node;
        else if (ir_node(module, node)->kind == IR_BLOCK &&
                 is_return(module, ir_block_jump(module, node)))
            *vector_push(module->job, &merger->returns) = ir_block_jump(module, node);
    }
}

/* A variable for what the function returns, or 0. Its OpFunction has the type and the precision. */
static ir_ref add_result(struct merger *merger, ir_ref function)
{
    struct ir_module *module = merger->locals.module;
    if (ir_op(module, ir_type_of(module, function)) == OpTypeVoid)
        return 0;
    if (!locals_can_hold(&merger->locals, function))
        job_fail(module->job, SHADERD_INVALID_OPTIONS,
                 "returns cannot be lowered: a function's result is of a type that no variable may "
                 "have");
    return locals_add(&merger->locals, function);
}

static void merge_returns(struct merger *merger, ir_node_ref function)
{
    struct ir_module *module = merger->locals.module;
    struct ir_builder builder = {.module = module};
    find_exits(merger, function);
    ir_node_ref wrapper = wrap_body(&builder, function);
    ir_ref model = ir_function_inst(module, function), result = add_result(merger, model);
    ir_ref returned = merger->constructs.count ? locals_add_flag(&merger->locals, &builder) : 0;

    for (size_t i = 0; i < merger->returns.count; i++) {
        ir_ref jump = merger->returns.items[i];
        builder.cursor = ir_inst_remove(module, jump);
        ir_node_ref target = breakable_around(module, builder.cursor.node);
        if (result && ir_op(module, jump) == OpReturnValue)
            locals_store(&builder, result, ir_operand(module, jump, 0));
        if (target != wrapper)
            locals_set_flag(&builder, returned, true);
        ir_build_jump(&builder, OpBreak, target);
    }
    for (size_t i = 0; i < merger->constructs.count; i++) {
        builder.cursor = ir_after_node(module, merger->constructs.items[i]);
        ir_push_if(&builder, locals_read_flag(&builder, returned));
        ir_build_jump(&builder, OpBreak, breakable_around(module, merger->constructs.items[i]));
    }

    ir_pop(&builder, wrapper);
    if (result)
        ir_build(&builder, OpReturnValue, 0, IR_OPERANDS(locals_load(&builder, result, model)));
    else
        ir_build(&builder, OpReturn, 0, NULL, 0);
}

void lower_returns(struct ir_module *module)
{
    VECTOR(ir_node_ref) functions = {0};
    ir_for_each_function(module, function)
        if (returns_early(module, function))
            *vector_push(module->job, &functions) = function;
    if (functions.count == 0)
        return;

    ir_require_dominance(module);
    struct merger merger = {.locals = locals_for(module),
                            .is_left = job_scratch_zeroed(module->job, module->node_count)};
    for (size_t i = 0; i < functions.count; i++)
        lower_exit_phis(&merger, merger.locals.function = functions.items[i]);
    for (size_t i = 0; i < functions.count; i++)
        merge_returns(&merger, merger.locals.function = functions.items[i]);
    lower_check_nesting(module);
    lower_uses(&merger.locals, LOWER_UNDOMINATED_USES);
}
