/* Types and constants by value: asking twice gives the same instruction. The table is built once it
 * has been missed a few times, so a plain translation never pays for it. Decorated ones are each
 * their own. */
#ifndef COMPILER_IR_INTERN_H
#define COMPILER_IR_INTERN_H

#include "compiler/ir/ir.h"

/* Finds the type, constant or OpUndef with these operands, or adds it to the globals. */
ir_ref ir_intern(struct ir_module *module, unsigned op, ir_ref type, const uint32_t *operands,
                 size_t operand_count);

ir_ref ir_bool_type(struct ir_module *module);
ir_ref ir_uint_type(struct ir_module *module);
ir_ref ir_pointer_type(struct ir_module *module, SpvStorageClass storage, ir_ref pointee);
ir_ref ir_undef(struct ir_module *module, ir_ref type);
ir_ref ir_bool_constant(struct ir_module *module, bool value);

/* A constant of a boolean, integer or floating-point type, from the low bits of `bits`. */
ir_ref ir_scalar_constant(struct ir_module *module, ir_ref type, uint64_t bits);

/* For a pass that walks the globals in order: it empties the table and enters each global as it
 * passes. Entering returns the earlier one of the same value, or else `ref` itself. */
void ir_intern_restart(struct ir_module *module, size_t expected_count);
ir_ref ir_intern_enter(struct ir_module *module, ir_ref ref);

/* For a pass that removes or changes globals. */
static inline void ir_intern_forget(struct ir_module *module)
{
    module->interned = (struct ir_intern_table){0};
}

/* Both go by opcode, type and operands. */
static always_inline uint32_t ir_inst_hash(const struct ir_module *module, ir_ref ref)
{
    const uint64_t multiplier = 0x9e3779b97f4a7c15u;
    const struct ir_inst *inst = ir_inst(module, ref);
    const uint32_t *operands = ir_operands(module, ref);
    uint64_t hash = ((uint64_t)inst->type << 16 | inst->op) * multiplier;
    for (uint32_t i = 0; i < inst->operand_count; i++)
        hash = ((hash >> 32 | hash << 32) + operands[i]) * multiplier;
    return (uint32_t)(hash >> 32);
}

static always_inline bool ir_inst_equal(const struct ir_module *module, ir_ref a, ir_ref b)
{
    const struct ir_inst *first = ir_inst(module, a), *second = ir_inst(module, b);
    if (first->op != second->op || first->operand_count != second->operand_count ||
        first->type != second->type)
        return false;
    for (uint32_t i = 0; i < first->operand_count; i++)
        if (ir_operand(module, a, i) != ir_operand(module, b, i))
            return false;
    return true;
}

#endif
