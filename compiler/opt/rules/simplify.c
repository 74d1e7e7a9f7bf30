/* Sends an instruction to the rules for its opcode. */
#include "compiler/ir/decorations.h"
#include "compiler/opt/rules/fold.h"
#include "compiler/opt/rules/rules.h"
#include "shaderd/compile.h"

enum { MAX_ROUNDS = 6 };

void simplifier_init(struct simplifier *simplifier, struct ir_module *module, unsigned passes,
                     ir_ref (*emit)(struct simplifier *, ir_ref))
{
    *simplifier = (struct simplifier){
        .module = module,
        .passes = passes,
        .emit = emit,
        .integer_widths = 32 | 64,
        .float_widths = 32 | 64,
    };
    ir_for_each_inst(module, IR_PREAMBLE, ref) {
        if (ir_op(module, ref) != OpCapability)
            continue;
        uint32_t capability = ir_operand(module, ref, 0);
        simplifier->integer_widths |= capability == SpvCapabilityInt8 ? 8 : 0;
        simplifier->integer_widths |= capability == SpvCapabilityInt16 ? 16 : 0;
        simplifier->float_widths |= capability == SpvCapabilityFloat16 ? 16 : 0;
    }
    ir_for_each_inst(module, IR_ENTRY_POINTS, ref) {
        if (ir_op(module, ref) != OpExecutionMode || ir_operand_count(module, ref) < 3)
            continue;
        uint32_t mode = ir_operand(module, ref, 1), width = ir_operand(module, ref, 2);
        if (mode == SpvExecutionModeDenormFlushToZero)
            simplifier->flushing_widths |= width;
        else if (mode == SpvExecutionModeRoundingModeRTZ)
            simplifier->truncating_widths |= width;
    }
}

ir_ref rule_rewrite(struct ir_module *module, ir_ref ref, unsigned op, const uint32_t *operands,
                    size_t operand_count)
{
    uint32_t *copy = ir_inst_resize(module, ref, operand_count);
    for (size_t i = 0; i < operand_count; i++)
        copy[i] = operands[i];
    struct ir_inst *inst = ir_inst(module, ref);
    inst->op = (uint16_t)op;
    inst->literal_mask = grammar_shapes[op].literal_mask;
    inst->flags &= ~IR_SET_FLAGS;
    if (unlikely(inst->flags & IR_NO_WRAP)) /* That promise was about the old operands. */
        ir_allow_wrapping(module, ref);
    return ref;
}

ir_ref rule_emit(struct simplifier *simplifier, ir_ref ref, unsigned op, ir_ref type,
                 const uint32_t *operands, size_t operand_count)
{
    struct ir_module *module = simplifier->module;
    ir_ref helper = ir_inst_create(module, op, type, operands, operand_count);
    ir_decorate_like(module, helper, ir_inst(module, ref)->flags);
    return simplifier->emit(simplifier, helper);
}

static ir_ref simplify_copy(struct simplifier *simplifier, ir_ref ref)
{
    return ir_operand(simplifier->module, ref, 0);
}

static ir_ref simplify_undef(struct simplifier *simplifier, ir_ref ref)
{
    return ir_undef(simplifier->module, ir_type_of(simplifier->module, ref));
}

struct rule {
    ir_ref (*apply)(struct simplifier *simplifier, ir_ref ref);
    uint16_t pass;
    bool folds;
};

static const struct rule rules[] = {
#define MOVES(function)                                                                            \
    {                                                                                              \
        function, SHADERD_PASS_COMPOSITES, false                                                   \
    }
#define COMPUTES(function)                                                                         \
    {                                                                                              \
        function, SHADERD_PASS_ALGEBRA, true                                                       \
    }
#define ONLY_FOLDS                                                                                 \
    {                                                                                              \
        NULL, 0, true                                                                              \
    }
    [OpUndef] = MOVES(simplify_undef),
    [OpAccessChain] = MOVES(simplify_access_chain),
    [OpInBoundsAccessChain] = MOVES(simplify_access_chain),
    [OpVectorExtractDynamic] = MOVES(simplify_dynamic_access),
    [OpVectorInsertDynamic] = MOVES(simplify_dynamic_access),
    [OpVectorShuffle] = MOVES(simplify_vector),
    [OpCompositeConstruct] = MOVES(simplify_construct),
    [OpCompositeExtract] = MOVES(simplify_extract),
    [OpCompositeInsert] = MOVES(simplify_insert),
    [OpCopyObject] = MOVES(simplify_copy),
    [OpCopyLogical] = MOVES(simplify_copy_logical),

    [OpExtInst] = COMPUTES(simplify_glsl),
    [OpUConvert] = COMPUTES(simplify_conversion),
    [OpSConvert] = COMPUTES(simplify_conversion),
    [OpBitcast] = COMPUTES(simplify_conversion),
    [OpSNegate] = COMPUTES(simplify_integer),
    [OpNot] = COMPUTES(simplify_integer),
    [OpIAdd] = COMPUTES(simplify_integer),
    [OpISub] = COMPUTES(simplify_integer),
    [OpIMul] = COMPUTES(simplify_integer),
    [OpUDiv] = COMPUTES(simplify_integer),
    [OpSDiv] = COMPUTES(simplify_integer),
    [OpUMod] = COMPUTES(simplify_integer),
    [OpSRem] = COMPUTES(simplify_integer),
    [OpSMod] = COMPUTES(simplify_integer),
    [OpShiftRightLogical... OpBitwiseAnd] = COMPUTES(simplify_integer),
    [OpFNegate] = COMPUTES(simplify_float),
    [OpFAdd] = COMPUTES(simplify_float),
    [OpFSub] = COMPUTES(simplify_float),
    [OpFMul] = COMPUTES(simplify_float),
    [OpFDiv] = COMPUTES(simplify_float),
    [OpVectorTimesScalar] = COMPUTES(simplify_float),
    [OpLogicalEqual... OpLogicalAnd] = COMPUTES(simplify_logic),
    [OpLogicalNot] = COMPUTES(simplify_not),
    [OpSelect] = COMPUTES(simplify_select),
    [OpIEqual... OpFUnordGreaterThanEqual] = COMPUTES(simplify_comparison),
    [OpTranspose] = COMPUTES(simplify_transpose),
    [OpVectorTimesMatrix... OpMatrixTimesMatrix] = COMPUTES(simplify_matrix_product),

    [OpConvertFToU... OpConvertUToF] = ONLY_FOLDS,
    [OpFConvert] = ONLY_FOLDS,
    [OpQuantizeToF16] = ONLY_FOLDS,
    [OpFRem] = ONLY_FOLDS,
    [OpFMod] = ONLY_FOLDS,
    [OpMatrixTimesScalar] = ONLY_FOLDS,
    [OpOuterProduct... OpSMulExtended] = ONLY_FOLDS,
    [OpAny... OpIsInf] = ONLY_FOLDS,
    [OpBitFieldInsert... OpBitCount] = ONLY_FOLDS,
};

static always_inline bool begins_with_constant(const struct ir_module *module, ir_ref ref)
{
    uint32_t first = ir_op(module, ref) == OpExtInst ? GLSL_FIRST_ARGUMENT : 0;
    return first < ir_operand_count(module, ref) &&
           is_constant(module, ir_operand(module, ref, first));
}

ir_ref opt_simplify(struct simplifier *simplifier, ir_ref ref)
{
    const struct ir_module *module = simplifier->module;
    for (unsigned round = 0; round < MAX_ROUNDS; round++) {
        unsigned op = ir_op(module, ref);
        if (op >= sizeof rules / sizeof *rules)
            break;
        const struct rule *rule = &rules[op];
        ir_ref result = 0;
        if (rule->folds && unlikely(begins_with_constant(module, ref)) &&
            simplifier->passes & SHADERD_PASS_FOLD)
            result = fold_to_constant(simplifier, ref);
        if (!result && rule->pass & simplifier->passes &&
            likely(!(ir_inst(module, ref)->flags & OPAQUE_FLAGS)))
            result = rule->apply(simplifier, ref);
        if (likely(!result))
            break;
        if (result != ref) /* The types differ only if the input was ill-typed. */
            return ir_type_of(module, result) == ir_type_of(module, ref) ? result : ref;
        if (rule->pass == SHADERD_PASS_COMPOSITES) /* These go all the way at once. */
            break;
    }
    return ref;
}
