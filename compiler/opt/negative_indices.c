#include "compiler/opt/negative_indices.h"

#include "compiler/ir/builder.h"
#include "compiler/ir/intern.h"
#include "compiler/ir/types.h"

/* 0 for what is no access chain. */
static uint32_t first_index_operand(unsigned op)
{
    switch (op) {
    case OpAccessChain:
    case OpInBoundsAccessChain:
        return 1;
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain:
    case OpUntypedAccessChainKHR:
    case OpUntypedInBoundsAccessChainKHR:
        return 2;
    case OpUntypedPtrAccessChainKHR:
    case OpUntypedInBoundsPtrAccessChainKHR:
        return 3;
    default:
        return 0;
    }
}

static bool has_negative_constant(const struct ir_module *module)
{
    uint64_t bits;
    ir_for_each_inst(module, IR_GLOBALS, ref)
        if (ir_is_negative_constant(module, ref, &bits))
            return true;
    return false;
}

static void hide_in_chain(struct ir_module *module, ir_ref chain, uint32_t first)
{
    if (ir_pointer_storage(module, ir_type_of(module, chain)) ==
        SpvStorageClassPhysicalStorageBuffer)
        return;
    for (uint32_t i = first; i < ir_operand_count(module, chain); i++) {
        ir_ref index = ir_operand(module, chain, i);
        uint64_t bits;
        if (!ir_is_negative_constant(module, index, &bits))
            continue;
        unsigned width = ir_scalar_width(module, ir_type_of(module, index));
        index = ir_scalar_constant(module, ir_intern(module, OpTypeInt, 0, IR_OPERANDS(width, 0)),
                                   bits);
        ir_operands(module, chain)[i] = index;
    }
}

void opt_hide_negative_indices(struct ir_module *module)
{
    if (!has_negative_constant(module))
        return;
    ir_for_each_block(module, IR_FUNCTIONS, block) {
        ir_for_each_inst(module, block, ref) {
            uint32_t first = first_index_operand(ir_op(module, ref));
            if (first)
                hide_in_chain(module, ref, first);
        }
    }
}
