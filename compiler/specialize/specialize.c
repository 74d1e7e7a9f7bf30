/* Constants are changed in place, so that nothing which uses them has to be visited: array types,
 * the WorkgroupSize built-in, LocalSizeId and the functions all follow by themselves. */
#include "compiler/specialize/specialize.h"

#include "compiler/ir/decorations.h"
#include "compiler/opt/rules/fold.h"
#include "compiler/specialize/values.h"

struct specializer {
    struct simplifier simplifier;
    ir_ref last_entered; /* The globals up to this one are in the table of interned ones. */
};

static void set_scalar(struct ir_module *module, ir_ref ref, uint64_t bits)
{
    ir_ref type = ir_type_of(module, ref);
    unsigned width = ir_scalar_width(module, type);
    if (ir_op(module, type) == OpTypeBool) {
        rule_rewrite(module, ref, bits ? OpConstantTrue : OpConstantFalse, NULL, 0);
    } else if (width) {
        bits = ir_type_is_signed(module, type) ? (uint64_t)bits_sign_extend(bits, width)
                                               : bits_truncate(bits, width);
        uint32_t words[2] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
        rule_rewrite(module, ref, OpConstant, words, width > 32 ? 2 : 1);
        ir_inst(module, ref)->literal_mask = IR_ALL_LITERALS;
    }
}

static void remove_spec_id(struct ir_module *module, ir_ref ref)
{
    ir_ref decoration = ir_find_decoration(module, ref, SpvDecorationSpecId);
    if (decoration)
        ir_undecorate(module, ref, decoration);
}

/* An undefined operand may be taken for a constant. */
static bool has_only_constants(const struct ir_module *module, ir_ref ref)
{
    ir_for_each_ref(module, ref, index) {
        unsigned op = ir_op(module, ir_operand(module, ref, index));
        if (!(op_traits[op] & OP_CONSTANT) && op != OpUndef)
            return false;
    }
    return true;
}

/* New constants go just before `ref`, and only those ahead of it may be reused. */
static void intern_up_to(struct specializer *specializer, ir_ref ref)
{
    struct ir_module *module = specializer->simplifier.module;
    ir_ref next = ir_inst(module, specializer->last_entered)->next;
    if (!specializer->last_entered) {
        ir_intern_restart(module, 0);
        next = ir_node(module, IR_GLOBALS)->first;
    }
    for (; next != ref; next = ir_inst(module, next)->next)
        ir_intern_enter(module, specializer->last_entered = next);
    module->interned.insert_before = ref;
}

/* The operation that an OpSpecConstantOp wraps, in no list, or 0 if it is none to fold. */
static ir_ref unwrap_operation(struct ir_module *module, ir_ref ref)
{
    uint32_t op = ir_operand(module, ref, 0), count = ir_operand_count(module, ref) - 1;
    if (op >= GRAMMAR_OPCODE_LIMIT || !(op_traits[op] & OP_PURE) ||
        op_traits[op] & (OP_CONSTANT | OP_ACCESS_CHAIN) || count + 3 < grammar_shapes[op].min_words)
        return 0;
    ir_ref operation =
        ir_inst_create(module, op, ir_type_of(module, ref), ir_operands(module, ref) + 1, count);
    module->scattered = true;
    for (uint32_t i = 0; i < count; i++)
        if (ir_is_literal(ir_inst(module, operation), i) !=
            ir_is_literal(ir_inst(module, ref), i + 1))
            return 0;
    return operation;
}

static void fold_operation(struct specializer *specializer, ir_ref ref)
{
    struct simplifier *simplifier = &specializer->simplifier;
    struct ir_module *module = simplifier->module;
    ir_ref operation = unwrap_operation(module, ref);
    if (!operation)
        return;
    struct constant numbers;
    if (number_width(module, ir_type_of(module, ref)) &&
        fold_to_numbers(simplifier, operation, &numbers)) {
        set_scalar(module, ref, numbers.bits[0]);
        return;
    }
    intern_up_to(specializer, ref);
    ir_ref result = opt_simplify(simplifier, operation);
    struct ir_inst inst = *ir_inst(module, result);
    if (inst.op == OpUndef) {
        rule_rewrite(module, ref, OpConstantNull, NULL, 0);
    } else if (op_traits[inst.op] & OP_CONSTANT && result != ref) {
        rule_rewrite(module, ref, inst.op, ir_operands(module, result), inst.operand_count);
        ir_inst(module, ref)->literal_mask = inst.literal_mask;
    }
}

static void specialize_global(struct specializer *specializer, ir_ref ref, bool freezes)
{
    struct ir_module *module = specializer->simplifier.module;
    struct ir_inst *inst = ir_inst(module, ref);
    switch (inst->op) {
    case OpSpecConstantTrue:
    case OpSpecConstantFalse:
    case OpSpecConstant:
        if (freezes) {
            inst->op -= OpSpecConstant - OpConstant;
            remove_spec_id(module, ref);
        }
        break;
    case OpSpecConstantDataKHR:
        if (freezes) {
            inst->op = OpConstantDataKHR;
            remove_spec_id(module, ref);
        }
        break;
    case OpSpecConstantComposite:
        if (has_only_constants(module, ref))
            inst->op = OpConstantComposite;
        break;
    case OpSpecConstantCompositeReplicateEXT:
        if (has_only_constants(module, ref))
            inst->op = OpConstantCompositeReplicateEXT;
        break;
    case OpSpecConstantOp:
        if (has_only_constants(module, ref))
            fold_operation(specializer, ref);
        break;
    default:
        break;
    }
}

/* A helper is in no list and is no constant, so whatever needs one is left unfolded. */
static ir_ref emit_nowhere(struct simplifier *simplifier, ir_ref ref)
{
    (void)simplifier;
    return ref;
}

bool opt_specialize(struct ir_module *module, const struct options *options)
{
    struct spec_assignments assignments = spec_values_resolve(module, options);
    for (size_t i = 0; i < assignments.count; i++) {
        ir_ref constant = assignments.items[i].constant;
        set_scalar(module, constant, assignments.items[i].bits);
        if (!(options->flags & SHADERD_SPEC_DEFAULTS)) {
            remove_spec_id(module, constant);
            ir_inst(module, constant)->flags |= IR_SPECIALIZED;
        } else if (ir_has_trait(module, constant, OP_CONSTANT)) {
            ir_inst(module, constant)->op += OpSpecConstant - OpConstant;
        }
    }

    struct specializer specializer = {0};
    simplifier_init(&specializer.simplifier, module,
                    SHADERD_PASS_FOLD | SHADERD_PASS_COMPOSITES | SHADERD_PASS_ALGEBRA,
                    emit_nowhere);
    bool changed = assignments.count > 0;
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        unsigned op = ir_op(module, ref);
        specialize_global(&specializer, ref, options->flags & SHADERD_FREEZE_SPECS);
        if (ir_op(module, ref) != op) {
            ir_inst(module, ref)->flags |= IR_SPECIALIZED;
            changed = true;
        }
    }
    ir_intern_forget(module);
    module->scattered = true;
    return changed;
}
