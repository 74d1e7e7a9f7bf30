/* Simplifies the instructions that linking added and those that use them, where they stand. That is
 * most of what another round of the optimizer would find, for a small part of its cost. */
#include "compiler/ir/decorations.h"
#include "compiler/link/boundary.h"
#include "compiler/opt/access.h"
#include "compiler/opt/rules/simplify.h"

struct tidier {
    struct simplifier simplifier; /* First, so that its callback can find the rest. */
    struct ir_builder builder;
    bool needs_optimizer;
};

static ir_ref emit_helper(struct simplifier *simplifier, ir_ref ref)
{
    job_check_stack(simplifier->module->job);
    ir_ref value = opt_simplify(simplifier, ref);
    if (value == ref)
        return ir_insert(&((struct tidier *)simplifier)->builder, ref);
    ir_inst_discard(simplifier->module, ref);
    return value;
}

/* Looks behind the copies among its operands, and returns whether there were any. */
static always_inline bool resolve_operands(struct tidier *tidier, ir_ref ref)
{
    struct ir_module *module = tidier->simplifier.module;
    const struct ir_inst *inst = ir_inst(module, ref);
    uint32_t *operands = ir_operands(module, ref);
    int32_t literals = ir_literal_bits(inst->literal_mask);
    bool found = false;
    for (size_t i = 0, count = inst->operand_count; i < count; i++, literals >>= 1) {
        if (literals & 1 || likely(!ir_is_plain_copy(ir_inst(module, operands[i]))))
            continue;
        operands[i] = ir_behind_copies(module, operands[i]);
        found = true;
        /* That may decide a branch, a loop, or which element of a local array is meant. */
        tidier->needs_optimizer |= ir_has_trait(module, operands[i], OP_CONSTANT) &&
                                   (inst->op == OpIf || inst->op == OpSwitchOn ||
                                    inst->op == OpPhi || op_traits[inst->op] & OP_ACCESS_CHAIN);
    }
    return found;
}

static void simplify_in_place(struct tidier *tidier, ir_ref ref)
{
    struct ir_module *module = tidier->simplifier.module;
    if ((inst_traits(module, ref) & (OP_PURE | OP_ACCESS_CHAIN)) != OP_PURE ||
        ir_op(module, ref) == OpCopyObject ||
        ir_inst(module, ref)->flags & (IR_NON_UNIFORM | IR_OTHER_DECORATION))
        return;
    tidier->builder.cursor = ir_inst_remove(module, ref);
    ir_ref value = opt_simplify(&tidier->simplifier, ref);
    if (value != ref)
        link_replace_value(module, ref, value);
    ir_insert(&tidier->builder, ref);
}

bool link_tidy(struct ir_module *module, ir_ref first_new, unsigned passes)
{
    struct tidier tidier = {.builder.module = module};
    simplifier_init(&tidier.simplifier, module, passes, emit_helper);
    ir_for_each_node(module, IR_FUNCTIONS, node)
        ir_for_each_inst(module, node, ref)
            if (resolve_operands(&tidier, ref) || ref >= first_new)
                simplify_in_place(&tidier, ref);
    return tidier.needs_optimizer;
}
