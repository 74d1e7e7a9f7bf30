/* The rules for specialized constants in types, decorations and the size of a workgroup. */
#include "compiler/ir/decorations.h"
#include "compiler/specialize/keeper.h"

enum { MAX_VECTOR_COMPONENTS = 1024 };

uint64_t keeper_length_of(const struct ir_module *module, ir_ref type)
{
    uint64_t length;
    unsigned op = ir_op(module, type);
    if (op != OpTypeArray && op != OpTypeVectorIdEXT)
        return ir_vector_size(module, type);
    ir_ref constant = ir_operand(module, type, 1);
    return !ir_is_negative_constant(module, constant, &length) &&
                   ir_constant_bits(module, constant, &length)
               ? length
               : 0;
}

bool keeper_parts_fit(const struct ir_module *module, ir_ref composite)
{
    ir_ref type = ir_type_of(module, composite);
    uint64_t count = ir_operand_count(module, composite);
    if (ir_op(module, type) == OpTypeVectorIdEXT) {
        for (uint32_t i = 0; i < ir_operand_count(module, composite); i++) {
            ir_ref part = ir_type_of(module, ir_operand(module, composite, i));
            count += ir_scalar_width(module, part) ? 0 : keeper_length_of(module, part) - 1;
        }
    } else if (ir_op(module, type) != OpTypeArray) {
        return true;
    }
    return count == keeper_length_of(module, type);
}

static bool holds_unless_specialized(const struct ir_module *module, ir_ref constant,
                                     uint64_t value)
{
    uint64_t bits;
    return !was_specialized(module, constant) ||
           (ir_constant_bits(module, constant, &bits) && bits == value);
}

static bool type_is_valid(const struct ir_module *module, ir_ref type)
{
    enum { MATRIX_SCOPE = 1, MATRIX_USE = 4 };
    const uint32_t *operands = ir_operands(module, type);
    switch (ir_op(module, type)) {
    case OpTypeStruct:
    case OpTypeRuntimeArray:
        return true;
    case OpTypeArray:
        return !was_specialized(module, operands[1]) ||
               keeper_length_of(module, type) - 1 < UINT32_MAX;
    case OpTypeVectorIdEXT:
        return keeper_length_of(module, type) - 1 < MAX_VECTOR_COMPONENTS;
    case OpTypeCooperativeMatrixKHR:
        return !was_specialized(module, operands[MATRIX_USE]) &&
               holds_unless_specialized(module, operands[MATRIX_SCOPE], SpvScopeSubgroup);
    case OpTypeCooperativeMatrixNV:
        return holds_unless_specialized(module, operands[MATRIX_SCOPE], SpvScopeSubgroup);
    default:
        return false; /* Its rules are not known here. */
    }
}

/* A stride between descriptors only has to be above 0. Other ids of decorations are offsets and
 * strides of structs that hold descriptors, whose size only the driver knows. */
static void check_decorations(struct keeper *keeper, ir_ref target)
{
    const struct ir_module *module = keeper->module;
    ir_for_each_decoration(module, target, ref) {
        ir_for_each_ref(module, ref, i) {
            ir_ref value = ir_operand(module, ref, i), element = ir_member_type(module, target, 0);
            uint64_t bits;
            bool is_plain_stride = ir_op(module, ref) == OpDecorateId && element &&
                                   !ir_member_type(module, element, 0) &&
                                   ir_constant_bits(module, value, &bits) && bits > 0;
            if (was_specialized(module, value) && !is_plain_stride)
                keeper_use_stand_in(keeper, ref, i);
        }
    }
}

static bool has_mode(const struct ir_module *module, SpvExecutionMode mode)
{
    ir_for_each_inst(module, IR_ENTRY_POINTS, ref)
        if (ir_op(module, ref) == OpExecutionMode && ir_operand(module, ref, 1) == mode)
            return true;
    return false;
}

struct workgroup_rules {
    bool in_quads, in_fours;
};

static bool workgroup_size_is_valid(const struct ir_module *module, struct workgroup_rules rules,
                                    const ir_ref sides[3])
{
    uint64_t size[3];
    for (unsigned i = 0; i < 3; i++)
        if (!ir_constant_bits(module, sides[i], &size[i]))
            return true;
    uint64_t count = size[0] * size[1] * size[2];
    return count > 0 && !(rules.in_quads && (size[0] | size[1]) % 2) &&
           !(rules.in_fours && count % 4);
}

static void check_size_modes(struct keeper *keeper, struct workgroup_rules rules)
{
    enum { FIRST_SIDE = 2, END = FIRST_SIDE + 3 };
    const struct ir_module *module = keeper->module;
    ir_for_each_inst(module, IR_ENTRY_POINTS, ref) {
        if (ir_op(module, ref) != OpExecutionModeId || ir_operand_count(module, ref) != END ||
            ir_operand(module, ref, 1) != SpvExecutionModeLocalSizeId ||
            workgroup_size_is_valid(module, rules, ir_operands(module, ref) + FIRST_SIDE))
            continue;
        for (uint32_t i = FIRST_SIDE; i < END; i++)
            if (was_specialized(module, ir_operand(module, ref, i)))
                keeper_use_stand_in(keeper, ref, i);
    }
}

static bool is_invalid_size_built_in(const struct ir_module *module, struct workgroup_rules rules,
                                     ir_ref composite)
{
    uint32_t built_in;
    return ir_decoration_value(module, composite, SpvDecorationBuiltIn, &built_in) &&
           built_in == SpvBuiltInWorkgroupSize && ir_operand_count(module, composite) == 3 &&
           !workgroup_size_is_valid(module, rules, ir_operands(module, composite));
}

static bool has_open_part(const struct ir_module *module, ir_ref composite)
{
    ir_for_each_ref(module, composite, i)
        if (ir_op(module, ir_operand(module, composite, i)) == OpSpecConstantComposite)
            return true;
    return false;
}

void keeper_check_declarations(struct keeper *keeper)
{
    struct ir_module *module = keeper->module;
    const struct workgroup_rules rules = {
        .in_quads = has_mode(module, SpvExecutionModeDerivativeGroupQuadsNV),
        .in_fours = has_mode(module, SpvExecutionModeDerivativeGroupLinearNV),
    };
    check_size_modes(keeper, rules);
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        unsigned op = ir_op(module, ref);
        ir_ref type = ir_type_of(module, ref);
        if (type_is_specialized(keeper, ref) && !type_is_valid(module, ref))
            ir_for_each_ref(module, ref, i)
                keeper->facts[ir_operand(module, ref, i)].reopens |=
                    was_specialized(module, ir_operand(module, ref, i));
        if (ir_inst(module, ref)->flags & IR_OTHER_DECORATION)
            check_decorations(keeper, ref);
        if (op == OpConstantDataKHR || op == OpSpecConstantDataKHR)
            keeper_reopen_type(keeper, type);
        if (op != OpConstantComposite && op != OpSpecConstantComposite)
            continue;
        if (type_is_specialized(keeper, type) && !keeper_parts_fit(module, ref))
            keeper_reopen_type(keeper, type);
        /* The built-in has to stay the same instruction, so it becomes its own stand-in. */
        if ((was_specialized(module, ref) && is_invalid_size_built_in(module, rules, ref)) ||
            has_open_part(module, ref))
            ir_inst(module, ref)->op = OpSpecConstantComposite;
    }
}
