/* Debug instructions that hold until the next of their kind, or the end of their block. */
#ifndef COMPILER_OPT_POSITIONS_H
#define COMPILER_OPT_POSITIONS_H

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include "compiler/ir/ir.h"

enum position_kind { POSITION_SCOPE, POSITION_DEBUG_LINE, POSITION_LINE, POSITION_KINDS };

/* POSITION_KINDS for any other instruction. */
static inline enum position_kind position_kind(const struct ir_module *module, ir_ref ref)
{
    if (ir_has_trait(module, ref, OP_LINE))
        return POSITION_LINE;
    if (!(ir_inst(module, ref)->flags & IR_DEBUG_INFO))
        return POSITION_KINDS;
    switch (ir_operand(module, ref, 1)) {
    case NonSemanticShaderDebugInfo100DebugLine:
    case NonSemanticShaderDebugInfo100DebugNoLine:
        return POSITION_DEBUG_LINE;
    case NonSemanticShaderDebugInfo100DebugScope:
    case NonSemanticShaderDebugInfo100DebugNoScope:
        return POSITION_SCOPE;
    default:
        return POSITION_KINDS;
    }
}

#endif
