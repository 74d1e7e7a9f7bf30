/* Vulkan lets only a gather have a texel offset that is computed. A front end writes any offset
 * that is no literal that way, and counts on it becoming a constant. */
#include "compiler/legalize/legalizer.h"

static bool is_constant(const struct ir_module *module, ir_ref ref)
{
    return grammar_shapes[ir_op(module, ref)].flags & GRAMMAR_DECLARES;
}

static bool is_gather(unsigned op)
{
    return op == OpImageGather || op == OpImageDrefGather || op == OpImageSparseGather ||
           op == OpImageSparseDrefGather;
}

ir_ref settle_offset(struct ir_module *module, ir_ref access)
{
    enum {
        BEFORE = SpvImageOperandsBiasMask | SpvImageOperandsLodMask | SpvImageOperandsGradMask,
        CONSTANT = SpvImageOperandsConstOffsetMask,
        COMPUTED = SpvImageOperandsOffsetMask,
        FOUR_CONSTANTS = SpvImageOperandsConstOffsetsMask,
    };
    /* The mask of image operands is an image instruction's only literal. */
    const struct ir_inst *inst = ir_inst(module, access);
    uint32_t at = (uint32_t)__builtin_ctz(inst->literal_mask | 1u << IR_LAST_MASK_BIT);
    if (at >= inst->operand_count)
        return 0;
    uint32_t *mask = &ir_operands(module, access)[at];
    at += 1 + (uint32_t)__builtin_popcount(*mask & BEFORE) + !!(*mask & SpvImageOperandsGradMask);
    if (!(*mask & (CONSTANT | COMPUTED | FOUR_CONSTANTS)) || at >= inst->operand_count ||
        ir_is_literal(inst, at))
        return 0;

    ir_ref offset = ir_operand(module, access, at);
    if (!is_constant(module, offset))
        return *mask & COMPUTED && is_gather(inst->op) ? 0 : offset;
    if (*mask & COMPUTED)
        *mask = (*mask & ~(uint32_t)COMPUTED) | CONSTANT;
    return 0;
}
