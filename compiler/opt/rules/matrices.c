/* Products of transposed matrices, which HLSL and Slang make of every matrix in a buffer. Swapping
 * the factors multiplies and adds the same numbers. */
#include "compiler/opt/rules/fold.h"

/* What `value` is the transpose of, or 0. */
static ir_ref transposed(const struct ir_module *module, ir_ref user, ir_ref value)
{
    return visible_op(module, user, value) == OpTranspose ? ir_operand(module, value, 0) : 0;
}

ir_ref simplify_transpose(struct simplifier *simplifier, ir_ref ref)
{
    return transposed(simplifier->module, ref, ir_operand(simplifier->module, ref, 0));
}

/* The type of a transposed matrix, if that is square. */
static ir_ref square_type(const struct ir_module *module, ir_ref matrix, ir_ref its_transpose)
{
    ir_ref type = ir_type_of(module, matrix);
    return type == ir_type_of(module, its_transpose) ? type : 0;
}

ir_ref simplify_matrix_product(struct simplifier *simplifier, ir_ref ref)
{
    struct ir_module *module = simplifier->module;
    ir_ref left = ir_operand(module, ref, 0), right = ir_operand(module, ref, 1);
    ir_ref a = transposed(module, ref, left), b = transposed(module, ref, right);
    /* The order of the sums is the driver's, and may differ between the two forms. */
    if (likely(!a && !b) || !fold_may_approximate(simplifier, ref))
        return 0;
    if (ir_op(module, ref) == OpMatrixTimesVector)
        return a ? rule_rewrite(module, ref, OpVectorTimesMatrix, IR_OPERANDS(right, a)) : 0;
    if (ir_op(module, ref) == OpVectorTimesMatrix)
        return b ? rule_rewrite(module, ref, OpMatrixTimesVector, IR_OPERANDS(b, left)) : 0;

    /* The transpose moves outwards, where the next product may absorb it. */
    ir_ref type = a && b ? square_type(module, a, left) : 0;
    if (!type || square_type(module, b, right) != type)
        return 0;
    ir_ref product = rule_emit(simplifier, ref, OpMatrixTimesMatrix, type, IR_OPERANDS(b, a));
    return rule_rewrite(module, ref, OpTranspose, IR_OPERANDS(product));
}
