#include "compiler/specialize/stand_ins.h"

#include "compiler/ir/builder.h"
#include "compiler/ir/intern.h"
#include "compiler/specialize/keeper.h"

static struct global_facts *facts_of(struct keeper *keeper, ir_ref ref)
{
    if (!keeper->facts)
        keeper->facts =
            job_scratch_zeroed(keeper->module->job, keeper->fact_count * sizeof *keeper->facts);
    return &keeper->facts[ref < keeper->fact_count ? ref : 0];
}

/* It comes right after the constant, and so ahead of whatever uses that. */
static ir_ref add_stand_in(struct ir_module *module, ir_ref constant)
{
    uint64_t bits;
    ir_ref type = ir_type_of(module, constant), stand_in;
    if (ir_op(module, constant) == OpConstantComposite) {
        stand_in =
            ir_inst_create(module, OpSpecConstantComposite, type, ir_operands(module, constant),
                           ir_operand_count(module, constant));
    } else if (ir_op(module, constant) == OpConstant) {
        stand_in = ir_inst_create(module, OpSpecConstant, type, ir_operands(module, constant),
                                  ir_operand_count(module, constant));
        ir_inst(module, stand_in)->literal_mask = IR_ALL_LITERALS;
    } else if (ir_op(module, type) == OpTypeInt && ir_constant_bits(module, constant, &bits)) {
        const uint32_t null[2] = {0};
        stand_in = ir_inst_create(module, OpSpecConstant, type, null,
                                  ir_scalar_width(module, type) > 32 ? 2 : 1);
        ir_inst(module, stand_in)->literal_mask = IR_ALL_LITERALS;
    } else {
        return constant;
    }
    struct ir_builder builder = ir_builder_at(module, ir_after_inst(module, constant));
    return ir_insert(&builder, stand_in);
}

void keeper_use_stand_in(struct keeper *keeper, ir_ref user, uint32_t operand_index)
{
    struct ir_module *module = keeper->module;
    ir_ref constant = ir_operand(module, user, operand_index);
    if (constant >= keeper->fact_count || ir_inst(module, constant)->node != IR_GLOBALS)
        return;
    struct global_facts *facts = facts_of(keeper, constant);
    if (!facts->stand_in)
        facts->stand_in = add_stand_in(module, constant);
    ir_operands(module, user)[operand_index] = facts->stand_in;
}

void keeper_reopen_type(struct keeper *keeper, ir_ref type)
{
    if (type_is_specialized(keeper, type))
        keeper->facts[type].reopens = true;
}

/* Not a pointer or a function, whose size does not depend on the types that it names. */
static bool is_sized_by_operands(const struct ir_module *module, ir_ref ref)
{
    const struct ir_inst *inst = ir_inst(module, ref);
    return grammar_shapes[inst->op].flags & GRAMMAR_DECLARES && !inst->type &&
           inst->op != OpTypePointer && inst->op != OpTypeFunction;
}

static void find_specialized_types(struct keeper *keeper)
{
    const struct ir_module *module = keeper->module;
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        if (!is_sized_by_operands(module, ref))
            continue;
        ir_for_each_ref(module, ref, i) {
            ir_ref operand = ir_operand(module, ref, i);
            if (was_specialized(module, operand) || type_is_specialized(keeper, operand))
                keeper->has_specialized_types = facts_of(keeper, ref)->is_specialized = true;
        }
    }
}

/* A type comes after its parts, so going backwards reaches them all. */
static void reopen_types(struct keeper *keeper)
{
    struct ir_module *module = keeper->module;
    for (ir_ref ref = ir_node(module, IR_GLOBALS)->last; ref;
         ref = ir_inst(module, ref)->previous) {
        if (!type_is_specialized(keeper, ref) || !keeper->facts[ref].reopens)
            continue;
        ir_for_each_ref(module, ref, i) {
            ir_ref operand = ir_operand(module, ref, i);
            facts_of(keeper, operand)->reopens |=
                was_specialized(module, operand) || type_is_specialized(keeper, operand);
        }
    }
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        if (!type_is_specialized(keeper, ref))
            continue;
        ir_for_each_ref(module, ref, i) {
            ir_ref operand = ir_operand(module, ref, i);
            if (was_specialized(module, operand) && facts_of(keeper, operand)->reopens)
                keeper_use_stand_in(keeper, ref, i);
        }
    }
}

void opt_keep_constants_valid(struct ir_module *module, bool has_specialized)
{
    struct keeper keeper = {.module = module, .fact_count = module->inst_count};
    if (has_specialized) {
        find_specialized_types(&keeper);
        keeper_check_declarations(&keeper);
    }
    if (keeper.has_specialized_types)
        keeper_check_layouts(&keeper);
    if (has_specialized || keeper_functions_may_break_rules(module))
        keeper_check_functions(&keeper);
    if (keeper.has_specialized_types)
        reopen_types(&keeper);
    if (keeper.facts)
        ir_intern_forget(module);
}
