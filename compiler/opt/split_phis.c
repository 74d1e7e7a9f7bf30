#include "compiler/opt/split_phis.h"

#include "compiler/ir/decorations.h"
#include "compiler/opt/rules/rules.h"
#include "shaderd/compile.h"

/* Splitting a phi multiplies its operands by its members, so both are bounded. */
enum { MAX_MEMBERS = 32, MAX_SPLIT_OPERANDS = 128 };

struct candidate {
    ir_ref phi;
    bool is_used_whole;
    ir_ref *members; /* Their phis, once they are asked for. */
};

struct splitter {
    struct simplifier simplifier;
    struct ir_module *module;
    VECTOR(struct candidate) candidates;
    uint32_t *numbers; /* By instruction: its place among the candidates, plus one. */
    size_t number_count;
    ir_ref *last_phis;       /* By block, once asked for. */
    VECTOR(ir_ref) extracts; /* From candidates. */
};

static bool is_assembled(const struct ir_module *module, ir_ref value)
{
    unsigned op = ir_op(module, value);
    return op == OpCompositeConstruct || op == OpCompositeInsert || op == OpUndef || op == OpPhi ||
           op_traits[op] & OP_CONSTANT;
}

/* Where the members are not at hand, splitting would only add extracts. */
static bool is_worth_splitting(const struct ir_module *module, ir_ref phi)
{
    uint32_t member_count = ir_member_count(module, ir_type_of(module, phi));
    if (likely(!member_count) || member_count > MAX_MEMBERS ||
        member_count * ir_operand_count(module, phi) > MAX_SPLIT_OPERANDS ||
        ir_inst(module, phi)->flags & OPAQUE_FLAGS)
        return false;
    for (uint32_t i = 0; i < ir_operand_count(module, phi); i++)
        if (!is_assembled(module, ir_operand(module, phi, i)))
            return false;
    return true;
}

static struct candidate *candidate_of(const struct splitter *splitter, ir_ref value)
{
    uint32_t number = value < splitter->number_count ? splitter->numbers[value] : 0;
    return number ? &splitter->candidates.items[number - 1] : NULL;
}

static void note_uses(struct splitter *splitter, ir_ref user)
{
    const struct ir_module *module = splitter->module;
    ir_for_each_ref(module, user, i) {
        struct candidate *candidate = candidate_of(splitter, ir_operand(module, user, i));
        if (likely(!candidate))
            continue;
        if (ir_op(module, user) == OpCompositeExtract)
            *vector_push(module->job, &splitter->extracts) = user;
        else if (!candidate_of(splitter, user))
            candidate->is_used_whole = true;
    }
}

/* A phi that stays needs its operands whole too. */
static void spread_whole_uses(struct splitter *splitter)
{
    const struct ir_module *module = splitter->module;
    VECTOR(ir_ref) pending = {0};
    for (size_t i = 0; i < splitter->candidates.count; i++)
        if (splitter->candidates.items[i].is_used_whole)
            *vector_push(module->job, &pending) = splitter->candidates.items[i].phi;
    while (pending.count > 0) {
        ir_ref phi = pending.items[--pending.count];
        ir_for_each_ref(module, phi, i) {
            struct candidate *operand = candidate_of(splitter, ir_operand(module, phi, i));
            if (operand && !operand->is_used_whole) {
                operand->is_used_whole = true;
                *vector_push(module->job, &pending) = operand->phi;
            }
        }
    }
}

/* If it takes an extract, that stands right after what it extracts from. */
static ir_ref member_of(struct splitter *splitter, ir_ref composite, ir_ref type, uint32_t index)
{
    struct ir_module *module = splitter->module;
    ir_ref extract =
        ir_inst_create(module, OpCompositeExtract, type, IR_OPERANDS(composite, index));
    ir_ref member = opt_simplify(&splitter->simplifier, extract);
    if (member != extract) {
        ir_inst_discard(module, extract);
        return member;
    }
    ir_node_ref home = ir_inst(module, composite)->node;
    struct ir_builder builder = ir_builder_at(module, ir_after_inst(module, composite));
    if (ir_node(module, home)->kind != IR_BLOCK)
        return 0;
    if (ir_op(module, composite) == OpPhi) {
        if (!splitter->last_phis[home])
            splitter->last_phis[home] = ir_after_phis(module, home).after;
        builder.cursor.after = splitter->last_phis[home];
    }
    if (candidate_of(splitter, ir_operand(module, extract, 0)))
        *vector_push(module->job, &splitter->extracts) = extract;
    return ir_insert(&builder, extract);
}

/* Returns 0 if some member cannot be had. */
static ir_ref add_member_phi(struct splitter *splitter, ir_ref phi, uint32_t index)
{
    struct ir_module *module = splitter->module;
    ir_ref type = ir_member_type(module, ir_type_of(module, phi), index);
    ir_ref member = ir_inst_create(module, OpPhi, type, ir_operands(module, phi),
                                   ir_operand_count(module, phi));
    for (uint32_t i = 0; i < ir_operand_count(module, phi); i++) {
        ir_ref value = member_of(splitter, ir_operand(module, phi, i), type, index);
        if (!value)
            return 0;
        ir_operands(module, member)[i] = value;
    }
    ir_decorate_like(module, member, ir_inst(module, phi)->flags);
    struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, phi));
    return ir_insert(&builder, member);
}

static bool split_for(struct splitter *splitter, ir_ref extract)
{
    struct ir_module *module = splitter->module;
    struct candidate *candidate = candidate_of(splitter, ir_operand(module, extract, 0));
    uint32_t count = ir_operand_count(module, extract);
    uint32_t member_count = ir_member_count(module, ir_type_of(module, candidate->phi));
    if (candidate->is_used_whole || count < 2 || ir_operand(module, extract, 1) >= member_count)
        return false;
    if (!candidate->members)
        candidate->members = job_scratch_zeroed(module->job, member_count * sizeof(ir_ref));
    uint32_t index = ir_operand(module, extract, 1);
    if (!candidate->members[index])
        candidate->members[index] = add_member_phi(splitter, candidate->phi, index);
    if (!candidate->members[index])
        return false;

    uint32_t *operands = ir_inst_resize(module, extract, count - 1);
    memmove(operands, operands + 1, (count - 1) * sizeof *operands);
    operands[0] = candidate->members[index];
    if (count == 2) {
        ir_inst(module, extract)->op = OpCopyObject;
        ir_inst(module, extract)->literal_mask = 0;
    }
    return true;
}

static void find_candidates(struct splitter *splitter)
{
    const struct ir_module *module = splitter->module;
    ir_for_each_block(module, IR_FUNCTIONS, block)
        ir_for_each_phi(module, block, phi)
            if (is_worth_splitting(module, phi))
                *vector_push(module->job, &splitter->candidates) = (struct candidate){.phi = phi};
}

bool opt_split_phis(struct ir_module *module)
{
    struct splitter splitter = {.module = module, .number_count = module->inst_count};
    find_candidates(&splitter);
    if (splitter.candidates.count == 0)
        return false;
    splitter.numbers = job_scratch_zeroed(module->job, module->inst_count * sizeof(uint32_t));
    splitter.last_phis = job_scratch_zeroed(module->job, module->node_count * sizeof(ir_ref));
    for (size_t i = 0; i < splitter.candidates.count; i++)
        splitter.numbers[splitter.candidates.items[i].phi] = (uint32_t)i + 1;
    ir_for_each_block(module, IR_FUNCTIONS, block)
        ir_for_each_inst(module, block, ref)
            if (!(ir_inst(module, ref)->flags & IR_DEBUG_INFO))
                note_uses(&splitter, ref);
    spread_whole_uses(&splitter);

    /* Simplifying an extract never emits a helper. */
    simplifier_init(&splitter.simplifier, module, SHADERD_PASS_COMPOSITES, NULL);
    bool changed = false;
    while (splitter.extracts.count > 0) {
        job_check_stop(module->job);
        changed |= split_for(&splitter, splitter.extracts.items[--splitter.extracts.count]);
    }
    return changed;
}
