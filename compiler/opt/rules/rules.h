/* What the rules behind opt_simplify() share.
 *
 * A rule returns 0 if it does not apply, the instruction itself if it rewrote that in place, or
 * else a value to stand for it. No rule leaves more instructions alive than it found, unless it
 * says so. */
#ifndef COMPILER_OPT_RULES_RULES_H
#define COMPILER_OPT_RULES_RULES_H

#include "compiler/ir/builder.h"
#include "compiler/ir/intern.h"
#include "compiler/ir/types.h"
#include "compiler/opt/rules/simplify.h"

enum {
    MAX_COMPONENTS = 4,   /* Longer vectors are left alone. */
    MAX_CHAIN_STEPS = 48, /* How many definitions a rule may follow from one operand. */
    GLSL_FIRST_ARGUMENT = 2,
    OPAQUE_FLAGS = IR_VOLATILE | IR_OTHER_DECORATION, /* They mean something no rule knows. */
};

/* The opcode of `value`, or OpNop if `user` would lose a decoration by bypassing it. */
static always_inline unsigned visible_op(const struct ir_module *module, ir_ref user, ir_ref value)
{
    const struct ir_inst *inst = ir_inst(module, value);
    if (likely(!(inst->flags & (OPAQUE_FLAGS | IR_NON_UNIFORM))) ||
        op_traits[inst->op] & OP_CONSTANT)
        return inst->op;
    return inst->flags & OPAQUE_FLAGS || !(ir_inst(module, user)->flags & IR_NON_UNIFORM)
               ? OpNop
               : inst->op;
}

/* The same for a rule that merges arithmetic: `value` may not come to be computed less exactly. */
static always_inline unsigned mergeable_op(const struct ir_module *module, ir_ref user,
                                           ir_ref value)
{
    unsigned flags = ir_inst(module, value)->flags;
    if (unlikely(flags & IR_NO_CONTRACTION || ir_inst(module, user)->flags & ~flags & IR_RELAXED))
        return OpNop;
    return visible_op(module, user, value);
}

static always_inline bool is_constant(const struct ir_module *module, ir_ref value)
{
    return ir_has_trait(module, value, OP_CONSTANT);
}

/* Returns the operands of a binary operation, after putting a constant second if it commutes. */
static always_inline const uint32_t *put_constant_right(const struct ir_module *module, ir_ref ref)
{
    uint32_t *operands = ir_operands(module, ref), first = operands[0];
    if (is_constant(module, first) && !is_constant(module, operands[1]) &&
        ir_has_trait(module, ref, OP_COMMUTES)) {
        operands[0] = operands[1];
        operands[1] = first;
    }
    return operands;
}

/* Makes `ref` another operation. The operands must not lie among its own. */
ir_ref rule_rewrite(struct ir_module *module, ir_ref ref, unsigned op, const uint32_t *operands,
                    size_t operand_count);

/* Emits a helper for `ref`, with its RelaxedPrecision and NonUniform. */
ir_ref rule_emit(struct simplifier *simplifier, ir_ref ref, unsigned op, ir_ref type,
                 const uint32_t *operands, size_t operand_count);

/* composites.c */
ir_ref simplify_extract(struct simplifier *simplifier, ir_ref ref);
ir_ref simplify_insert(struct simplifier *simplifier, ir_ref ref);
ir_ref simplify_construct(struct simplifier *simplifier, ir_ref ref);
ir_ref simplify_dynamic_access(struct simplifier *simplifier, ir_ref ref);
ir_ref simplify_copy_logical(struct simplifier *simplifier, ir_ref ref);
ir_ref simplify_access_chain(struct simplifier *simplifier, ir_ref ref);

/* vectors.c: where one component of a vector comes from. All zero if it is undefined. */
struct component {
    ir_ref scalar; /* A value that is this component, if there is one. */
    ir_ref vector; /* A vector that has it, if one is known. */
    uint32_t index;
};

struct component trace_component(const struct ir_module *module, ir_ref user, ir_ref vector,
                                 uint32_t index);

/* For a construct, an insert or a shuffle that gives a vector. */
ir_ref simplify_vector(struct simplifier *simplifier, ir_ref ref);

/* matrices.c */
ir_ref simplify_transpose(struct simplifier *simplifier, ir_ref ref);
ir_ref simplify_matrix_product(struct simplifier *simplifier, ir_ref ref);

/* algebra*.c */
ir_ref simplify_integer(struct simplifier *simplifier, ir_ref ref);
ir_ref simplify_conversion(struct simplifier *simplifier, ir_ref ref);
ir_ref simplify_float(struct simplifier *simplifier, ir_ref ref);
ir_ref simplify_glsl(struct simplifier *simplifier, ir_ref ref);
ir_ref simplify_comparison(struct simplifier *simplifier, ir_ref ref);
ir_ref simplify_logic(struct simplifier *simplifier, ir_ref ref);
ir_ref simplify_not(struct simplifier *simplifier, ir_ref ref);
ir_ref simplify_select(struct simplifier *simplifier, ir_ref ref);

#endif
