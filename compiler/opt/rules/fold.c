/* Reads an operation's constants, has it evaluated, and decides how freely floats may be folded. */
#include "compiler/opt/rules/fold.h"

#include <math.h>

#include "compiler/ir/decorations.h"

/* Another shader may compute the same invariant value from operands that are no constants. */
bool fold_may_approximate(struct simplifier *simplifier, ir_ref ref)
{
    if (simplifier->invariance == INVARIANCE_UNKNOWN)
        simplifier->invariance =
            ir_has_invariant_output(simplifier->module) ? INVARIANCE_PRESENT : INVARIANCE_ABSENT;
    return simplifier->invariance == INVARIANCE_ABSENT &&
           !(ir_inst(simplifier->module, ref)->flags & (IR_NO_CONTRACTION | OPAQUE_FLAGS));
}

double fold_real_or_nan(struct folding *folding, unsigned argument, unsigned index)
{
    uint64_t bits = fold_bits(folding, argument, index);
    unsigned width = folding->arguments[argument].width;
    fold_require(folding, !float_is_denormal(bits, width));
    return float_decode(bits, width);
}

double fold_real(struct folding *folding, unsigned argument, unsigned index)
{
    double value = fold_real_or_nan(folding, argument, index);
    fold_require(folding, !isnan(value));
    return value;
}

/* A double has over twice the digits of a float, so rounding first to the one and then to the other
 * gives what rounding once would, for a sum, a product, a quotient and a square root. */
double fold_round(struct folding *folding, double value)
{
    /* Through memory, so that no C compiler fuses the step with the next. */
    volatile uint64_t bits = float_encode(value, folding->result.width);
    fold_require(folding, folding->rounds_to_nearest && !isnan(value) &&
                              !float_is_denormal(bits, folding->result.width));
    return float_decode(bits, folding->result.width);
}

double fold_approximate(struct folding *folding, double value)
{
    value = fold_round(folding, value);
    fold_require(folding,
                 isfinite(value) && fold_may_approximate(folding->simplifier, folding->ref));
    return value;
}

static bool read_arguments(struct folding *folding, struct simplifier *simplifier, ir_ref ref)
{
    const struct ir_module *module = simplifier->module;
    bool extended = ir_op(module, ref) == OpExtInst;
    uint32_t first = extended ? GLSL_FIRST_ARGUMENT : 0;
    uint32_t count = ir_operand_count(module, ref) - first;
    if (count > MAX_FOLD_ARGUMENTS || (extended && !(ir_inst(module, ref)->flags & IR_GLSL)))
        return false;
    for (uint32_t i = first; i < first + count; i++)
        if (ir_is_literal(ir_inst(module, ref), i) ||
            !is_constant(module, ir_operand(module, ref, i)))
            return false;

    *folding = (struct folding){
        .simplifier = simplifier,
        .ref = ref,
        .op = extended ? ir_operand(module, ref, 1) : ir_op(module, ref),
    };
    for (uint32_t i = 0; i < count; i++)
        if (!constant_read(&folding->arguments[i], module, ir_operand(module, ref, first + i)))
            return false;
    return count > 0;
}

static bool evaluate(struct folding *folding, ir_ref type)
{
    const struct ir_module *module = folding->simplifier->module;
    struct constant *result = &folding->result;
    if (!constant_init(result, module, type))
        return false;
    folding->rounds_to_nearest =
        !(folding->simplifier->truncating_widths & result->width) &&
        !ir_find_decoration(module, folding->ref, SpvDecorationFPRoundingMode);

    bool extended = ir_op(module, folding->ref) == OpExtInst;
    for (unsigned i = 0; i < result->rows * result->columns && !folding->gave_up; i++) {
        uint64_t bits =
            extended ? fold_glsl_component(folding, i) : fold_core_component(folding, i);
        result->bits[i] = bits_truncate(bits, result->width);
    }
    return !folding->gave_up;
}

bool fold_to_numbers(struct simplifier *simplifier, ir_ref ref, struct constant *result)
{
    struct folding folding;
    if (!read_arguments(&folding, simplifier, ref) ||
        !evaluate(&folding, ir_type_of(simplifier->module, ref)))
        return false;
    *result = folding.result;
    return true;
}

static ir_ref evaluate_and_intern(struct folding *folding, ir_ref type)
{
    return evaluate(folding, type) ? constant_intern(&folding->result, folding->simplifier, type)
                                   : 0;
}

ir_ref fold_to_constant(struct simplifier *simplifier, ir_ref ref)
{
    struct ir_module *module = simplifier->module;
    struct folding folding;
    if (!read_arguments(&folding, simplifier, ref))
        return 0;
    ir_ref type = ir_type_of(module, ref), halves[2];
    if (ir_op(module, type) != OpTypeStruct)
        return evaluate_and_intern(&folding, type);

    /* OpSelect is the one operation that may give a struct other than a pair of its own making,
     * and then its arguments are no numbers. */
    if (ir_member_count(module, type) != 2)
        return 0;
    for (; folding.member < 2; folding.member++) {
        halves[folding.member] =
            evaluate_and_intern(&folding, ir_member_type(module, type, folding.member));
        if (!halves[folding.member])
            return 0;
    }
    return ir_intern(module, OpConstantComposite, type, halves, 2);
}
