/* A continue construct may call a function that discards, but may not hold the discard itself, so
 * that function cannot be inlined. It can once the discard is a call of its own. */
#include "compiler/ir/entry_points.h"
#include "compiler/ir/intern.h"
#include "compiler/legalize/legalizer.h"

static ir_ref add_function_of(struct ir_module *module, unsigned op)
{
    ir_ref void_type = ir_intern(module, OpTypeVoid, 0, NULL, 0);
    ir_ref signature = ir_intern(module, OpTypeFunction, 0, IR_OPERANDS(void_type));
    struct ir_builder builder = {.module = module};
    ir_node_ref node = ir_push_function(&builder);
    ir_ref function = ir_build(&builder, OpFunction, void_type,
                               IR_OPERANDS(SpvFunctionControlMaskNone, signature));
    ir_push_body(&builder, node);
    ir_build(&builder, op, 0, NULL, 0);
    return function;
}

static void call_and_return(struct ir_module *module, ir_ref kill, ir_ref callee,
                            ir_ref result_type)
{
    struct ir_builder builder = ir_builder_at(module, ir_inst_remove(module, kill));
    ir_build(&builder, OpFunctionCall, ir_type_of(module, callee), IR_OPERANDS(callee));
    if (ir_op(module, result_type) == OpTypeVoid)
        ir_build(&builder, OpReturn, 0, NULL, 0);
    else
        ir_build(&builder, OpReturnValue, 0, IR_OPERANDS(ir_undef(module, result_type)));
}

static bool is_entry_point(const struct ir_module *module, ir_ref function)
{
    ir_for_each_entry_point(module, ref)
        if (ir_operand(module, ref, IR_ENTRY_FUNCTION) == function)
            return true;
    return false;
}

bool move_kills_out(const struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    ir_ref callee = 0;
    unsigned callee_op = OpNop;
    ir_for_each_function(module, function) {
        ir_ref inst = ir_function_inst(module, function);
        ir_for_each_block(module, function, block) {
            ir_ref jump = ir_block_jump(module, block);
            bool is_whole_body =
                jump == ir_node(module, ir_node_first_block(module, function))->first;
            if (!ir_has_trait(module, jump, OP_ENDS_INVOCATION) || ir_operand_count(module, jump) ||
                is_whole_body || is_entry_point(module, inst))
                continue;
            if (ir_op(module, jump) != callee_op)
                callee = add_function_of(module, callee_op = ir_op(module, jump));
            call_and_return(module, jump, callee, ir_type_of(module, inst));
        }
    }
    return callee != 0;
}
