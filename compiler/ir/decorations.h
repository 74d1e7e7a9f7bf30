/* Names and decorations, which hang in a chain from what they decorate. An OpDecorate's operands
 * are the decoration and its parameters; the member forms put the member's index first. */
#ifndef COMPILER_IR_DECORATIONS_H
#define COMPILER_IR_DECORATIONS_H

#include "compiler/ir/ir.h"

static inline bool ir_op_is_name(unsigned op)
{
    return op == OpName || op == OpMemberName;
}

static inline bool ir_op_is_of_member(unsigned op)
{
    return op == OpMemberName || op == OpMemberDecorate || op == OpMemberDecorateString ||
           op == OpMemberDecorateIdEXT;
}

/* The ir_flag that sums up a decoration. */
static inline unsigned ir_decoration_flag(uint32_t decoration)
{
    switch (decoration) {
    case SpvDecorationRelaxedPrecision:
        return IR_RELAXED;
    case SpvDecorationNoContraction:
        return IR_NO_CONTRACTION;
    case SpvDecorationNonUniform:
        return IR_NON_UNIFORM;
    case SpvDecorationVolatile:
    case SpvDecorationCoherent:
        return IR_VOLATILE;
    case SpvDecorationNoSignedWrap:
    case SpvDecorationNoUnsignedWrap:
        return IR_NO_WRAP;
    default:
        return IR_OTHER_DECORATION;
    }
}

/* An OpCopyObject that says nothing which its operand could not. */
static inline bool ir_is_plain_copy(const struct ir_inst *inst)
{
    return inst->op == OpCopyObject && !(inst->flags & IR_DECORATION_FLAGS & ~IR_RELAXED);
}

/* Passes replace a value by making it a copy of another. Copies never form a circle. */
static inline ir_ref ir_behind_copies(const struct ir_module *module, ir_ref value)
{
    while (unlikely(ir_is_plain_copy(ir_inst(module, value))))
        value = ir_operand(module, value, 0);
    return value;
}

/* The decoration of the target itself, not of a member, or 0. */
ir_ref ir_find_decoration(const struct ir_module *module, ir_ref target, SpvDecoration decoration);

/* Reads a decoration's first parameter, if the target has it and that is a literal. */
bool ir_decoration_value(const struct ir_module *module, ir_ref target, SpvDecoration decoration,
                         uint32_t *value);

/* Whether any variable, or a member of any struct, is decorated Invariant. */
bool ir_has_invariant_output(const struct ir_module *module);

/* NULL if it has none. */
const char *ir_name(const struct ir_module *module, ir_ref target);

/* Adds a decoration that has no parameters. */
void ir_decorate(struct ir_module *module, ir_ref target, SpvDecoration decoration);

/* Adds a name, or a decoration with its parameters, which must be literals. */
void ir_attach(struct ir_module *module, ir_ref target, unsigned op, const uint32_t *operands,
               size_t operand_count);

/* Adds or changes a decoration of one parameter, on a target whose chain is its own. */
void ir_set_decoration_value(struct ir_module *module, ir_ref target, SpvDecoration decoration,
                             uint32_t value);

/* Gives `target` the RelaxedPrecision and NonUniform among `flags` that it lacks. */
void ir_decorate_like(struct ir_module *module, ir_ref target, unsigned flags);

/* Takes NoSignedWrap and NoUnsignedWrap off integer arithmetic, and with them all but its
 * RelaxedPrecision and NonUniform. */
void ir_allow_wrapping(struct ir_module *module, ir_ref target);

/* A copy in no list, for a pass that may make many: a name, which could be long, stays behind. */
ir_ref ir_inst_clone_unnamed(struct ir_module *module, ir_ref ref);

/* Takes a decoration off a target whose chain is its own, as that of a global is. */
void ir_undecorate(struct ir_module *module, ir_ref target, ir_ref decoration);

#endif
