#include "compiler/opt/walk/emitter.h"

#include "compiler/ir/decorations.h"
#include "compiler/ir/intern.h"
#include "shaderd/compile.h"

/* Past this many probes an entry is replaced, which only loses a chance. */
enum { MAX_PROBES = 16, MIN_CAPACITY = 64, PLANNED_WORDS_PER_ENTRY = 16 };

static ir_ref emit_for_simplifier(struct simplifier *simplifier, ir_ref ref)
{
    struct emitter *emitter = (struct emitter *)simplifier;
    budget_spend(emitter->budget, INST_WORDS + ir_operand_count(simplifier->module, ref));
    return emit_pure(emitter, ref);
}

void emitter_init(struct emitter *emitter, struct ir_module *module, unsigned passes,
                  struct budget *budget)
{
    *emitter = (struct emitter){.builder.module = module, .budget = budget};
    simplifier_init(&emitter->simplifier, module, passes, emit_for_simplifier);
}

static void start_table(struct emitter *emitter, size_t capacity)
{
    emitter->numbered = job_scratch_zeroed(emitter->builder.module->job, capacity * sizeof(ir_ref));
    emitter->numbered_capacity = capacity;
}

void emitter_expect(struct emitter *emitter, uint64_t planned_size)
{
    size_t capacity = MIN_CAPACITY;
    while (capacity < planned_size / PLANNED_WORDS_PER_ENTRY)
        capacity *= 2;
    if (emitter->simplifier.passes & SHADERD_PASS_NUMBERING)
        start_table(emitter, capacity * 2);
}

/* Operands are compared both ways round but never swapped: a driver may fuse the two orders
 * differently, and invariant outputs need the same code in every shader. */
static always_inline uint32_t hash_of(const struct ir_module *module, ir_ref ref)
{
    const struct ir_inst *inst = ir_inst(module, ref);
    if (!(op_traits[inst->op] & OP_COMMUTES))
        return ir_inst_hash(module, ref);
    const uint32_t *operands = ir_operands(module, ref);
    uint64_t sum = ((uint64_t)operands[0] + operands[1]) << 32 | (operands[0] ^ operands[1]) << 8;
    return (uint32_t)((sum + inst->op) * 0x9e3779b97f4a7c15u >> 32);
}

static always_inline bool same_value(const struct ir_module *module, ir_ref a, ir_ref b)
{
    const struct ir_inst *first = ir_inst(module, a), *second = ir_inst(module, b);
    if (first->op != second->op || first->flags != second->flags)
        return false;
    return ir_inst_equal(module, a, b) ||
           (op_traits[first->op] & OP_COMMUTES && first->type == second->type &&
            ir_operand(module, a, 0) == ir_operand(module, b, 1) &&
            ir_operand(module, a, 1) == ir_operand(module, b, 0));
}

/* The entry that holds an equal instruction, or else the one to take. */
static always_inline ir_ref *find_entry(const struct emitter *emitter, ir_ref ref, bool *found)
{
    const struct ir_module *module = emitter->builder.module;
    size_t at = hash_of(module, ref);
    for (unsigned probe = 1;; probe++, at++) {
        ir_ref *entry = &emitter->numbered[at & (emitter->numbered_capacity - 1)];
        *found = *entry && same_value(module, *entry, ref);
        if (!*entry || *found || probe == MAX_PROBES)
            return entry;
    }
}

static void __attribute__((noinline)) grow_table(struct emitter *emitter)
{
    const ir_ref *old = emitter->numbered;
    size_t old_capacity = emitter->numbered_capacity;
    start_table(emitter, old_capacity * 2);
    bool found;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i])
            *find_entry(emitter, old[i], &found) = old[i];
}

static always_inline ir_ref number(struct emitter *emitter, ir_ref ref, bool within_block)
{
    struct ir_module *module = emitter->builder.module;
    if (likely(emitter->numbered)) {
        bool found;
        ir_ref *entry = find_entry(emitter, ref, &found);
        if (found && (within_block ? ir_inst(module, *entry)->node == emitter_block(emitter)
                                   : emitter_can_use(emitter, *entry))) {
            ir_inst_discard(module, ref);
            return *entry;
        }
        *entry = ref;
        if (unlikely((emitter->numbered_count += !found) * 2 > emitter->numbered_capacity))
            grow_table(emitter);
    }
    return ir_insert(&emitter->builder, ref);
}

ir_ref emit_numbered(struct emitter *emitter, ir_ref ref)
{
    return number(emitter, ref, false);
}

ir_ref emit_numbered_in_block(struct emitter *emitter, ir_ref ref)
{
    return number(emitter, ref, true);
}

ir_ref emit_pure(struct emitter *emitter, ir_ref ref)
{
    struct ir_module *module = emitter->builder.module;
    /* Such a decoration may change what it computes, as FPRoundingMode does. */
    if (unlikely(ir_inst(module, ref)->flags & IR_OTHER_DECORATION))
        return ir_insert(&emitter->builder, ref);
    ir_ref value = opt_simplify(&emitter->simplifier, ref);
    if (value == ref)
        return number(emitter, ref, false);
    ir_inst_discard(module, ref);
    return value;
}

static ir_ref emit_again(struct emitter *emitter, ir_ref value)
{
    struct ir_module *module = emitter->builder.module;
    budget_spend(emitter->budget, INST_WORDS + ir_operand_count(module, value));
    return ir_insert(&emitter->builder, ir_inst_clone_unnamed(module, value));
}

ir_ref emit_non_uniform(struct emitter *emitter, ir_ref value)
{
    struct ir_module *module = emitter->builder.module;
    const struct ir_inst *inst = ir_inst(module, value);
    if (inst->flags & IR_NON_UNIFORM || op_traits[inst->op] & (OP_CONSTANT | OP_VARIABLE))
        return value;
    /* SPIR-V allows no copy of a sampled image, and a call takes no copy of a pointer. */
    if (inst->op == OpSampledImage || op_traits[inst->op] & OP_ACCESS_CHAIN)
        value = emit_again(emitter, value);
    else if (inst->op != OpFunctionParameter)
        value = ir_build(&emitter->builder, OpCopyObject, inst->type, IR_OPERANDS(value));
    ir_decorate(module, value, SpvDecorationNonUniform);
    return value;
}

void emit_sampled_images_for(struct emitter *emitter, ir_ref user)
{
    struct ir_module *module = emitter->builder.module;
    ir_for_each_ref(module, user, index) {
        const struct ir_inst *operand = ir_inst(module, ir_operand(module, user, index));
        if (operand->op == OpSampledImage && operand->node != emitter_block(emitter)) {
            ir_ref image = emit_again(emitter, ir_operand(module, user, index));
            ir_operands(module, user)[index] = image;
        }
    }
}
