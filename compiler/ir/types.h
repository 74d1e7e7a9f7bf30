/* Questions about types and constants. Each takes any instruction, and answers 0 or false where
 * the question does not apply, since the input may be ill-typed. Types never contain themselves
 * but through a pointer; they may nest to any depth. */
#ifndef COMPILER_IR_TYPES_H
#define COMPILER_IR_TYPES_H

#include "base/bits.h"
#include "compiler/ir/ir.h"

/* 1 for a boolean; 0 for what is no scalar of at most 64 bits. */
static inline unsigned ir_scalar_width(const struct ir_module *module, ir_ref type)
{
    unsigned op = ir_op(module, type);
    if (op != OpTypeInt && op != OpTypeFloat)
        return op == OpTypeBool;
    uint32_t width = ir_operand(module, type, 0);
    return width <= 64 ? width : 0;
}

static inline bool ir_type_is_signed(const struct ir_module *module, ir_ref type)
{
    return ir_op(module, type) == OpTypeInt && ir_operand(module, type, 1);
}

static inline uint32_t ir_vector_size(const struct ir_module *module, ir_ref type)
{
    return ir_op(module, type) == OpTypeVector ? ir_operand(module, type, 1) : 0;
}

/* A vector's component type; any other type is its own. */
static inline ir_ref ir_component_type(const struct ir_module *module, ir_ref type)
{
    return ir_op(module, type) == OpTypeVector ? ir_operand(module, type, 0) : type;
}

static inline ir_ref ir_pointee_type(const struct ir_module *module, ir_ref type)
{
    return ir_op(module, type) == OpTypePointer ? ir_operand(module, type, 1) : 0;
}

/* SpvStorageClassMax for what is no pointer. */
static inline uint32_t ir_pointer_storage(const struct ir_module *module, ir_ref type)
{
    unsigned op = ir_op(module, type);
    return op == OpTypePointer || op == OpTypeUntypedPointerKHR ? ir_operand(module, type, 0)
                                                                : SpvStorageClassMax;
}

/* Reads a scalar constant, zero-extended. Specialization constants do not count. */
static inline bool ir_constant_bits(const struct ir_module *module, ir_ref ref, uint64_t *bits)
{
    const struct ir_inst *inst = ir_inst(module, ref);
    if (!(op_traits[inst->op] & OP_CONSTANT) || inst->op == OpConstantComposite)
        return false;
    unsigned width = ir_scalar_width(module, inst->type);
    *bits = inst->op == OpConstantTrue;
    if (inst->op == OpConstant) {
        const uint32_t *words = ir_operands(module, ref);
        *bits = bits_truncate(words[0] | (uint64_t)(inst->operand_count > 1 ? words[1] : 0) << 32,
                              width);
    }
    return width != 0;
}

/* Whether it is an OpConstant of a signed type that is below 0. If so, *bits takes its value. */
static inline bool ir_is_negative_constant(const struct ir_module *module, ir_ref ref,
                                           uint64_t *bits)
{
    ir_ref type = ir_type_of(module, ref);
    return ir_op(module, ref) == OpConstant && ir_type_is_signed(module, type) &&
           ir_constant_bits(module, ref, bits) &&
           bits_sign_extend(*bits, ir_scalar_width(module, type)) < 0;
}

/* The members of a struct, the elements of an array of known length, the columns of a matrix or
 * the components of a vector. */
static inline uint32_t ir_member_count(const struct ir_module *module, ir_ref type)
{
    uint64_t length;
    switch (ir_op(module, type)) {
    case OpTypeStruct:
        return ir_operand_count(module, type);
    case OpTypeVector:
    case OpTypeMatrix:
        return ir_operand(module, type, 1);
    case OpTypeArray:
        return ir_constant_bits(module, ir_operand(module, type, 1), &length) &&
                       length <= UINT32_MAX
                   ? (uint32_t)length
                   : 0;
    default:
        return 0;
    }
}

/* Only a struct's index is checked. */
static inline ir_ref ir_member_type(const struct ir_module *module, ir_ref type, uint64_t index)
{
    switch (ir_op(module, type)) {
    case OpTypeStruct:
        return index < ir_operand_count(module, type) ? ir_operand(module, type, (uint32_t)index)
                                                      : 0;
    case OpTypeVector:
    case OpTypeMatrix:
    case OpTypeArray:
    case OpTypeRuntimeArray:
        return ir_operand(module, type, 0);
    default:
        return 0;
    }
}

#endif
