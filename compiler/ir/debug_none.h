/* What debug information has in the place of something that was optimized out. */
#ifndef COMPILER_IR_DEBUG_NONE_H
#define COMPILER_IR_DEBUG_NONE_H

#include "compiler/ir/builder.h"

/* Inserts a DebugInfoNone of the same set ahead of a debug instruction. */
static inline ir_ref ir_debug_none_before(struct ir_module *module, ir_ref user)
{
    enum { DEBUG_INFO_NONE = 0, ONLY_THE_NUMBER = 1 << 1 };
    ir_ref none = ir_inst_allocate(module, OpExtInst, ir_type_of(module, user), 2, ONLY_THE_NUMBER,
                                   ir_inst(module, user)->flags & (IR_SET_FLAGS | IR_HAS_RESULT));
    ir_operands(module, none)[0] = ir_operand(module, user, 0);
    ir_operands(module, none)[1] = DEBUG_INFO_NONE;
    struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, user));
    return ir_insert(&builder, none);
}

#endif
