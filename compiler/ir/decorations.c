#include "compiler/ir/decorations.h"

#include "compiler/ir/builder.h"

ir_ref ir_find_decoration(const struct ir_module *module, ir_ref target, SpvDecoration decoration)
{
    if (!(ir_inst(module, target)->flags & ir_decoration_flag(decoration)))
        return 0;
    ir_for_each_decoration(module, target, ref) {
        unsigned op = ir_op(module, ref);
        if (op != OpName && !ir_op_is_of_member(op) && ir_operand(module, ref, 0) == decoration)
            return ref;
    }
    return 0;
}

bool ir_decoration_value(const struct ir_module *module, ir_ref target, SpvDecoration decoration,
                         uint32_t *value)
{
    ir_ref ref = ir_find_decoration(module, target, decoration);
    if (ir_operand_count(module, ref) < 2 || !ir_is_literal(ir_inst(module, ref), 1))
        return false;
    *value = ir_operand(module, ref, 1);
    return true;
}

bool ir_has_invariant_output(const struct ir_module *module)
{
    ir_for_each_inst(module, IR_GLOBALS, global) {
        if (!(ir_inst(module, global)->flags & IR_OTHER_DECORATION))
            continue;
        ir_for_each_decoration(module, global, ref) {
            unsigned op = ir_op(module, ref);
            if ((op == OpDecorate || op == OpMemberDecorate) &&
                ir_operand(module, ref, op == OpMemberDecorate) == SpvDecorationInvariant)
                return true;
        }
    }
    return false;
}

const char *ir_name(const struct ir_module *module, ir_ref target)
{
    ir_for_each_decoration(module, target, ref)
        if (ir_op(module, ref) == OpName)
            return ir_string(module, ref, 0);
    return NULL;
}

void ir_attach(struct ir_module *module, ir_ref target, unsigned op, const uint32_t *operands,
               size_t operand_count)
{
    /* In front, since others may share the chain. */
    ir_ref ref = ir_inst_create(module, op, 0, operands, operand_count);
    struct ir_inst *inst = ir_inst(module, target);
    ir_inst(module, ref)->decorations = inst->decorations;
    inst->decorations = ref;
    if (op != OpName)
        inst->flags |= ir_decoration_flag(operands[0]);
    module->scattered = true;
}

void ir_decorate(struct ir_module *module, ir_ref target, SpvDecoration decoration)
{
    ir_attach(module, target, OpDecorate, IR_OPERANDS(decoration));
}

void ir_set_decoration_value(struct ir_module *module, ir_ref target, SpvDecoration decoration,
                             uint32_t value)
{
    ir_ref ref = ir_find_decoration(module, target, decoration);
    if (ir_operand_count(module, ref) >= 2 && ir_is_literal(ir_inst(module, ref), 1))
        ir_operands(module, ref)[1] = value;
    else
        ir_attach(module, target, OpDecorate, IR_OPERANDS(decoration, value));
}

void ir_decorate_like(struct ir_module *module, ir_ref target, unsigned flags)
{
    unsigned missing = flags & ~ir_inst(module, target)->flags;
    if (missing & IR_RELAXED)
        ir_decorate(module, target, SpvDecorationRelaxedPrecision);
    if (missing & IR_NON_UNIFORM)
        ir_decorate(module, target, SpvDecorationNonUniform);
}

void ir_allow_wrapping(struct ir_module *module, ir_ref target)
{
    struct ir_inst *inst = ir_inst(module, target);
    unsigned flags = inst->flags;
    inst->decorations = 0; /* Others may share the chain. */
    inst->flags &= ~IR_DECORATION_FLAGS;
    module->scattered = true;
    ir_decorate_like(module, target, flags);
}

ir_ref ir_inst_clone_unnamed(struct ir_module *module, ir_ref ref)
{
    ir_ref copy = ir_inst_clone(module, ref);
    struct ir_inst *inst = ir_inst(module, copy);
    unsigned flags = inst->flags;
    if (!(flags & IR_DECORATION_FLAGS & ~(IR_RELAXED | IR_NON_UNIFORM))) {
        inst->decorations = 0;
        inst->flags &= ~IR_DECORATION_FLAGS;
        ir_decorate_like(module, copy, flags);
    }
    return copy;
}

void ir_undecorate(struct ir_module *module, ir_ref target, ir_ref decoration)
{
    unsigned flags = 0;
    for (ir_ref *link = &ir_inst(module, target)->decorations; *link;) {
        struct ir_inst *inst = ir_inst(module, *link);
        if (*link == decoration) {
            *link = inst->decorations;
            continue;
        }
        if (!ir_op_is_name(inst->op))
            flags |= ir_decoration_flag(ir_operand(module, *link, ir_op_is_of_member(inst->op)));
        link = &inst->decorations;
    }
    struct ir_inst *inst = ir_inst(module, target);
    inst->flags = (uint16_t)((inst->flags & ~IR_DECORATION_FLAGS) | flags);
    module->scattered = true;
}
