/* The typing of the operations that passes make or rewrite. It is meant to catch their mistakes,
 * and leaves the rest of SPIR-V's rules to spirv-val. */
#include "compiler/ir/types.h"
#include "compiler/ir/validator.h"

/* 0 for a literal or past the last. */
static ir_ref value_at(const struct ir_module *module, ir_ref ref, uint32_t index)
{
    const struct ir_inst *inst = ir_inst(module, ref);
    return index < inst->operand_count && !ir_is_literal(inst, index)
               ? ir_operand(module, ref, index)
               : 0;
}

static ir_ref type_at(const struct ir_module *module, ir_ref ref, uint32_t index)
{
    return ir_type_of(module, value_at(module, ref, index));
}

static bool operands_have_type(const struct ir_module *module, ir_ref ref, uint32_t first,
                               ir_ref type)
{
    for (uint32_t i = first; i < ir_operand_count(module, ref); i++)
        if (type_at(module, ref, i) != type)
            return false;
    return true;
}

/* A vector whose type gives its size by an id. Passes do not look into one. */
static bool involves_vector_by_id(const struct ir_module *module, ir_ref ref)
{
    for (uint32_t i = 0; i < ir_operand_count(module, ref); i++)
        if (ir_op(module, type_at(module, ref, i)) == OpTypeVectorIdEXT)
            return true;
    return ir_op(module, ir_type_of(module, ref)) == OpTypeVectorIdEXT;
}

static bool is_known_composite(const struct ir_module *module, ir_ref type)
{
    return ir_member_type(module, type, 0) || ir_op(module, type) == OpTypeStruct;
}

/* Whether `type` may be that of the member that literal indices select. */
static bool selects_type(const struct ir_module *module, ir_ref ref, uint32_t first,
                         ir_ref composite, ir_ref type)
{
    for (uint32_t i = first; i < ir_operand_count(module, ref); i++) {
        if (!is_known_composite(module, composite))
            return composite && !ir_scalar_width(module, composite);
        composite = ir_member_type(module, composite, ir_operand(module, ref, i));
    }
    return composite == type;
}

static bool chain_is_well_typed(const struct ir_module *module, ir_ref ref)
{
    ir_ref base = type_at(module, ref, 0), result = ir_type_of(module, ref);
    ir_ref type = ir_pointee_type(module, base);
    for (uint32_t i = 1; type && i < ir_operand_count(module, ref); i++) {
        uint64_t index;
        if (!is_known_composite(module, type))
            return !ir_scalar_width(module, type);
        if (!ir_constant_bits(module, value_at(module, ref, i), &index))
            index = UINT64_MAX;
        type = ir_member_type(module, type, index);
    }
    return type && type == ir_pointee_type(module, result) &&
           ir_pointer_storage(module, base) == ir_pointer_storage(module, result);
}

static bool points_to(const struct ir_module *module, ir_ref pointer_type, ir_ref type)
{
    return ir_op(module, pointer_type) == OpTypeUntypedPointerKHR ||
           (type && ir_pointee_type(module, pointer_type) == type);
}

static bool construct_is_well_typed(const struct ir_module *module, ir_ref ref)
{
    ir_ref type = ir_type_of(module, ref);
    uint32_t count = 0, expected = ir_member_count(module, type);
    /* Where such a length does not fit, it gets a stand-in later on. */
    if (ir_op(module, type) == OpTypeArray &&
        ir_inst(module, ir_operand(module, type, 1))->flags & IR_SPECIALIZED)
        return operands_have_type(module, ref, 0, ir_operand(module, type, 0));
    for (uint32_t i = 0; expected && i < ir_operand_count(module, ref); i++) {
        ir_ref part = type_at(module, ref, i);
        uint32_t size = ir_vector_size(module, type) ? ir_vector_size(module, part) : 0;
        if ((size ? ir_component_type(module, part) : part) != ir_member_type(module, type, i))
            return false;
        count += size ? size : 1;
    }
    return count == expected;
}

static bool shuffle_is_well_typed(const struct ir_module *module, ir_ref ref)
{
    ir_ref type = ir_type_of(module, ref), a = type_at(module, ref, 0), b = type_at(module, ref, 1);
    uint64_t limit = (uint64_t)ir_vector_size(module, a) + ir_vector_size(module, b);
    for (uint32_t i = 2; i < ir_operand_count(module, ref); i++)
        if (ir_operand(module, ref, i) >= limit && ir_operand(module, ref, i) != UINT32_MAX)
            return false;
    return ir_vector_size(module, a) && ir_vector_size(module, b) &&
           ir_vector_size(module, type) + 2 == ir_operand_count(module, ref) &&
           ir_component_type(module, a) == ir_component_type(module, type) &&
           ir_component_type(module, b) == ir_component_type(module, type);
}

static bool call_is_well_typed(const struct ir_module *module, ir_ref ref)
{
    ir_ref callee = value_at(module, ref, 0), signature = value_at(module, callee, 1);
    if (ir_op(module, callee) != OpFunction || ir_op(module, signature) != OpTypeFunction ||
        ir_operand_count(module, signature) != ir_operand_count(module, ref))
        return false;
    for (uint32_t i = 1; i < ir_operand_count(module, ref); i++)
        if (type_at(module, ref, i) != value_at(module, signature, i))
            return false;
    return ir_type_of(module, ref) == ir_type_of(module, callee);
}

static bool function_is_well_typed(const struct ir_module *module, ir_ref function)
{
    ir_ref signature = value_at(module, function, 1);
    uint32_t count = 1;
    ir_for_each_inst(module, ir_inst(module, function)->node, ref)
        if (ir_op(module, ref) == OpFunctionParameter &&
            ir_type_of(module, ref) != value_at(module, signature, count++))
            return false;
    return ir_op(module, signature) == OpTypeFunction &&
           count == ir_operand_count(module, signature) &&
           ir_type_of(module, function) == value_at(module, signature, 0);
}

static bool variable_is_well_typed(const struct ir_module *module, ir_ref ref)
{
    ir_ref type = ir_type_of(module, ref);
    uint32_t storage = ir_pointer_storage(module, type);
    return ir_pointee_type(module, type) && storage == ir_operand(module, ref, 0) &&
           (storage == SpvStorageClassFunction) == (ir_inst(module, ref)->node != IR_GLOBALS) &&
           operands_have_type(module, ref, 1, ir_pointee_type(module, type));
}

/* Integer operations take either signedness, so only the size of vectors must agree. */
static bool components_agree(const struct ir_module *module, ir_ref ref)
{
    uint32_t size = ir_vector_size(module, ir_type_of(module, ref));
    return !size || ir_vector_size(module, type_at(module, ref, 0)) == size;
}

static bool holds_booleans(const struct ir_module *module, ir_ref type)
{
    ir_ref component = ir_op(module, type) == OpTypeVectorIdEXT ? ir_operand(module, type, 0)
                                                                : ir_component_type(module, type);
    return ir_op(module, component) == OpTypeBool;
}

static bool is_well_typed(const struct validator *validator, ir_ref ref)
{
    const struct ir_module *module = validator->module;
    ir_ref type = ir_type_of(module, ref), first = type_at(module, ref, 0);
    ir_node_ref function = validator->functions[ir_inst(module, ref)->node];
    switch (ir_op(module, ref)) {
    case OpIf:
        return ir_op(module, first) == OpTypeBool;
    case OpSwitchOn:
        return ir_op(module, first) == OpTypeInt;
    case OpPhi:
    case OpCopyObject:
    case OpFNegate:
    case OpFAdd:
    case OpFSub:
    case OpFMul:
    case OpFDiv:
    case OpLogicalNot:
    case OpLogicalAnd:
    case OpLogicalOr:
        return operands_have_type(module, ref, 0, type);
    case OpSelect:
        return holds_booleans(module, first) && operands_have_type(module, ref, 1, type);
    case OpVariable:
        return variable_is_well_typed(module, ref);
    case OpLoad:
        return points_to(module, first, type);
    case OpStore:
        return points_to(module, first, type_at(module, ref, 1));
    case OpAccessChain:
    case OpInBoundsAccessChain:
        return chain_is_well_typed(module, ref);
    case OpCompositeExtract:
        return selects_type(module, ref, 1, first, type);
    case OpCompositeInsert:
        return type_at(module, ref, 1) == type && selects_type(module, ref, 2, type, first);
    case OpCompositeConstruct:
    case OpConstantComposite:
        return construct_is_well_typed(module, ref) || involves_vector_by_id(module, ref);
    case OpVectorShuffle:
        return shuffle_is_well_typed(module, ref) || involves_vector_by_id(module, ref);
    case OpFunction:
        return function_is_well_typed(module, ref);
    case OpFunctionCall:
        return call_is_well_typed(module, ref);
    case OpReturnValue:
        return first == ir_type_of(module, ir_function_inst(module, function));
    case OpReturn:
        return ir_op(module, ir_type_of(module, ir_function_inst(module, function))) == OpTypeVoid;
    default:
        return !ir_has_trait(module, ref, OP_COMPONENTWISE) || components_agree(module, ref) ||
               involves_vector_by_id(module, ref);
    }
}

static bool is_type(const struct ir_module *module, ir_ref ref)
{
    return grammar_shapes[ir_op(module, ref)].flags & GRAMMAR_DECLARES && !ir_type_of(module, ref);
}

void validate_typing(struct validator *validator, ir_ref ref)
{
    const struct ir_module *module = validator->module;
    ir_ref type = ir_type_of(module, ref);
    if (!validator->verdict.complaints[ref] &&
        validator_require(validator, !type || is_type(module, type), ref, "its type is no type"))
        validator_require(validator, is_well_typed(validator, ref), ref,
                          "the types of its operands and its result do not fit");
}
