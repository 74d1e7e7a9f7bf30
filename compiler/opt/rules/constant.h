/* Scalar, vector and matrix constants as plain numbers. */
#ifndef COMPILER_OPT_RULES_CONSTANT_H
#define COMPILER_OPT_RULES_CONSTANT_H

#include "compiler/opt/rules/rules.h"

struct constant {
    unsigned kind; /* OpTypeBool, OpTypeInt or OpTypeFloat. */
    unsigned width;
    unsigned rows, columns;                         /* A vector is one column. */
    uint64_t bits[MAX_COMPONENTS * MAX_COMPONENTS]; /* By column; zero-extended. */
};

/* A boolean, an integer of a usual width or an IEEE 754 float gives its width, all else 0. */
static inline unsigned number_width(const struct ir_module *module, ir_ref type)
{
    unsigned width = ir_scalar_width(module, type);
    if (ir_op(module, type) == OpTypeFloat && (width < 16 || ir_operand_count(module, type) > 1))
        return 0;
    return width & (width - 1) ? 0 : width;
}

/* Makes a zero of the type. Returns false if it is not made of numbers. */
bool constant_init(struct constant *constant, const struct ir_module *module, ir_ref type);

bool constant_read(struct constant *constant, const struct ir_module *module, ir_ref value);

/* Returns 0 if the module may have no constant of this type, which is the constant's. */
ir_ref constant_intern(const struct constant *constant, struct simplifier *simplifier, ir_ref type);

bool constant_read_composite_splat(const struct ir_module *module, ir_ref value, uint64_t *bits);

/* Reads a scalar constant, or a vector constant whose components are all the same. */
static always_inline bool constant_read_splat(const struct ir_module *module, ir_ref value,
                                              uint64_t *bits)
{
    return is_constant(module, value) && (ir_constant_bits(module, value, bits) ||
                                          constant_read_composite_splat(module, value, bits));
}

/* Returns 0 if the module may have no such constant. */
ir_ref constant_splat(struct simplifier *simplifier, ir_ref type, uint64_t bits);

/* A zero of any type. */
ir_ref constant_zero(struct ir_module *module, ir_ref type);

#endif
