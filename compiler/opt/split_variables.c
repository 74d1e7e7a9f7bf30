/*     s = variable {a, b[8]}             a = variable; b = variable [8]
 *     store s, x                   =>    store a, x.a; store b, x.b
 *     load (chain s, 1, i)               load (chain b, i)
 *
 * One sweep takes off one level. The old variable is left without uses, for dead code to remove. */
#include "compiler/opt/split_variables.h"

#include <stdio.h>

#include "compiler/ir/builder.h"
#include "compiler/ir/decorations.h"
#include "compiler/ir/entry_points.h"
#include "compiler/ir/intern.h"
#include "compiler/opt/access.h"

enum { MAX_LEVELS = 4, MAX_LOADED_MEMBERS = 32, MAX_MEMBERS = 1 << 14 };
enum { MAX_NAMED_MEMBERS = 256, MAX_NAME_BYTES = 512 };

/* In member slots and new instructions, of which a sweep may add a fraction of the module. */
enum { BASE_ALLOWANCE = 1 << 15, INSTS_PER_ALLOWED = 8, ALLOWANCE_PER_INST = 4 };

/* Stands for a member that is used, until it has its variable. */
static const ir_ref wanted = UINT32_MAX;

struct candidate {
    ir_ref variable, type;
    uint32_t member_count;
    ir_ref *members; /* By index; 0 if unused. */
    uint32_t load_count, store_count;
    bool pays, is_blocked;
};

struct splitter {
    struct ir_module *module;
    const struct split_order *order; /* NULL when optimizing. */
    bool is_first_level;
    uint64_t allowance;
    uint32_t *numbers; /* By instruction older than the sweep: its candidate plus one, or 0. */
    size_t number_count;
    VECTOR(struct candidate) candidates;
    VECTOR(ir_ref) uses;
};

static struct candidate *candidate_of(const struct splitter *splitter, ir_ref ref)
{
    return ref < splitter->number_count && splitter->numbers[ref]
               ? &splitter->candidates.items[splitter->numbers[ref] - 1]
               : NULL;
}

static bool afford(struct splitter *splitter, uint64_t cost)
{
    bool can = cost <= splitter->allowance;
    splitter->allowance -= can ? cost : 0;
    return can;
}

static ir_ref initializer_of(const struct ir_module *module, ir_ref variable)
{
    return ir_operand_count(module, variable) > 1 ? ir_operand(module, variable, 1) : 0;
}

static void consider(struct splitter *splitter, ir_ref ref)
{
    const struct ir_module *module = splitter->module;
    if (splitter->order
            ? !splitter->order->chosen[ref]
            : !is_local_variable(module, ref) || ir_inst(module, ref)->flags & IR_OTHER_DECORATION)
        return;
    ir_ref type = ir_pointee_type(module, ir_type_of(module, ref));
    ir_ref initializer = initializer_of(module, ref);
    uint32_t count = ir_member_count(module, type);
    bool has_parts = !initializer || ir_op(module, initializer) == OpConstantNull ||
                     (ir_op(module, initializer) == OpConstantComposite &&
                      ir_operand_count(module, initializer) == count);
    if ((ir_op(module, type) != OpTypeStruct && ir_op(module, type) != OpTypeArray) || !count ||
        count > MAX_MEMBERS || !has_parts || !afford(splitter, count))
        return;
    *vector_push(module->job, &splitter->candidates) = (struct candidate){
        .variable = ref,
        .type = type,
        .member_count = count,
        .members = job_scratch_zeroed(module->job, count * sizeof(ir_ref)),
        .pays = splitter->order,
    };
    splitter->numbers[ref] = (uint32_t)splitter->candidates.count;
}

/* Below the first level, the walk itself takes apart what only constants index. */
static bool note_chain(const struct splitter *splitter, struct candidate *candidate, ir_ref chain)
{
    const struct ir_module *module = splitter->module;
    uint64_t index;
    if (ir_operand_count(module, chain) < 2 ||
        !ir_constant_bits(module, ir_operand(module, chain, 1), &index) ||
        index >= candidate->member_count)
        return false;
    candidate->members[index] = wanted;
    candidate->pays |= splitter->is_first_level;
    for (uint32_t i = 2; i < ir_operand_count(module, chain); i++)
        candidate->pays |= !ir_has_trait(module, ir_operand(module, chain, i), OP_CONSTANT);
    return true;
}

/* Returns whether the use can be rewritten. */
static bool note_use(struct splitter *splitter, struct candidate *candidate, ir_ref user)
{
    const struct ir_module *module = splitter->module;
    unsigned op = ir_op(module, user);
    *vector_push(module->job, &splitter->uses) = user;
    if (op_traits[op] & OP_ACCESS_CHAIN)
        return note_chain(splitter, candidate, user);
    candidate->load_count += op == OpLoad;
    candidate->store_count += op == OpStore;
    return (op == OpLoad || op == OpStore) && !access_is_ordered(module, user);
}

static void find_uses(struct splitter *splitter, ir_node_ref node)
{
    const struct ir_module *module = splitter->module;
    ir_for_each_inst(module, node, ref) {
        if (splitter->order && ir_inst(module, ref)->flags & IR_DEBUG_INFO)
            continue;
        ir_for_each_ref(module, ref, index) {
            struct candidate *candidate = candidate_of(splitter, ir_operand(module, ref, index));
            if (unlikely(candidate) && (index > 0 || !note_use(splitter, candidate, ref)))
                candidate->is_blocked = true;
        }
    }
}

/* As "material.normals" or "textures[2]". */
static void name_member(struct ir_module *module, const struct candidate *candidate, ir_ref member,
                        uint32_t index)
{
    const char *name = ir_name(module, candidate->variable), *member_name = NULL;
    if (!name)
        return;
    if (candidate->member_count <= MAX_NAMED_MEMBERS)
        ir_for_each_decoration(module, candidate->type, ref)
            if (ir_op(module, ref) == OpMemberName && ir_operand(module, ref, 0) == index)
                member_name = ir_string(module, ref, 1);
    uint32_t words[MAX_NAME_BYTES / sizeof(uint32_t)] = {0};
    char *text = (char *)words;
    int length = member_name ? snprintf(text, sizeof words, "%s.%s", name, member_name)
                             : snprintf(text, sizeof words, "%s[%u]", name, (unsigned)index);
    if (length > 0 && (size_t)length < sizeof words) {
        ir_ref decoration =
            ir_inst_create(module, OpName, 0, words, (size_t)length / sizeof *words + 1);
        ir_inst(module, member)->decorations = decoration;
    }
}

static ir_ref add_member(struct ir_module *module, const struct candidate *candidate,
                         uint32_t index)
{
    const struct ir_inst whole = *ir_inst(module, candidate->variable);
    ir_ref type = ir_member_type(module, candidate->type, index);
    ir_ref initializer = initializer_of(module, candidate->variable);
    if (initializer)
        initializer = ir_op(module, initializer) == OpConstantNull
                          ? ir_intern(module, OpConstantNull, type, NULL, 0)
                          : ir_operand(module, initializer, index);
    const uint32_t operands[] = {ir_operand(module, candidate->variable, 0), initializer};
    ir_ref pointer_type = ir_pointer_type(module, operands[0], type);
    struct ir_builder builder = ir_builder_at(module, ir_after_block(module, whole.node));
    ir_ref member = ir_build(&builder, OpVariable, pointer_type, operands, initializer ? 2 : 1);
    name_member(module, candidate, member, index);
    ir_decorate_like(module, member, whole.flags);
    return member;
}

/* Returns whether it is split. */
static bool add_members(struct splitter *splitter, struct candidate *candidate)
{
    if (candidate->is_blocked || !candidate->pays ||
        (candidate->load_count && candidate->member_count > MAX_LOADED_MEMBERS && !splitter->order))
        return false;
    uint64_t used_count = 0;
    for (uint32_t i = 0; i < candidate->member_count; i++) {
        candidate->members[i] = candidate->load_count ? wanted : candidate->members[i];
        used_count += candidate->members[i] != 0;
    }
    /* Each store of the whole also looks at every member. */
    uint64_t inst_count = used_count * (1 + candidate->load_count + 2ull * candidate->store_count);
    if (!afford(splitter, inst_count * ALLOWANCE_PER_INST +
                              (uint64_t)candidate->store_count * candidate->member_count))
        return false;
    for (uint32_t i = 0; i < candidate->member_count; i++)
        if (candidate->members[i])
            candidate->members[i] = add_member(splitter->module, candidate, i);
    if (splitter->order && splitter->order->adopt)
        splitter->order->adopt(splitter->module, candidate->variable, candidate->members);
    return true;
}

static void rewrite_chain(struct ir_module *module, const struct candidate *candidate, ir_ref chain)
{
    uint32_t *operands = ir_operands(module, chain), count = ir_operand_count(module, chain);
    uint64_t index = 0;
    ir_constant_bits(module, operands[1], &index);
    operands[0] = candidate->members[index];
    memmove(operands + 1, operands + 2, (count - 2) * sizeof *operands);
    ir_inst_resize(module, chain, count - 1);
}

static void rewrite_load(struct ir_module *module, const struct candidate *candidate, ir_ref load)
{
    struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, load));
    ir_ref *parts = job_scratch(module->job, candidate->member_count * sizeof *parts);
    for (uint32_t i = 0; i < candidate->member_count; i++)
        parts[i] = ir_build(&builder, OpLoad, ir_member_type(module, candidate->type, i),
                            IR_OPERANDS(candidate->members[i]));
    memcpy(ir_inst_resize(module, load, candidate->member_count), parts,
           candidate->member_count * sizeof *parts);
    ir_inst(module, load)->op = OpCompositeConstruct;
    ir_inst(module, load)->literal_mask = 0;
}

static void rewrite_store(struct ir_module *module, const struct candidate *candidate, ir_ref store)
{
    ir_ref whole = ir_operand(module, store, 1);
    struct ir_builder builder = ir_builder_at(module, ir_inst_remove(module, store));
    for (uint32_t i = 0; i < candidate->member_count; i++) {
        if (!candidate->members[i])
            continue;
        ir_ref part = ir_build(&builder, OpCompositeExtract,
                               ir_member_type(module, candidate->type, i), IR_OPERANDS(whole, i));
        ir_build(&builder, OpStore, 0, IR_OPERANDS(candidate->members[i], part));
    }
}

/* From SPIR-V 1.4 on, an entry point lists the Private variables that it uses. */
static void list_members(struct splitter *splitter, ir_ref entry)
{
    struct ir_module *module = splitter->module;
    struct job *job = module->job;
    splitter->uses.count = 0;
    for (uint32_t i = 0; i < ir_operand_count(module, entry); i++) {
        ir_ref listed = ir_operand(module, entry, i);
        const struct candidate *candidate =
            i < IR_ENTRY_FIRST_INTERFACE ? NULL : candidate_of(splitter, listed);
        if (!candidate)
            *vector_push(job, &splitter->uses) = listed;
        for (uint32_t each = 0; candidate && each < candidate->member_count; each++)
            if (candidate->members[each])
                *vector_push(job, &splitter->uses) = candidate->members[each];
    }
    memcpy(ir_inst_resize(module, entry, splitter->uses.count), splitter->uses.items,
           splitter->uses.count * sizeof(ir_ref));
}

static void find_candidates(struct splitter *splitter)
{
    const struct ir_module *module = splitter->module;
    ir_ref first_entry = ir_node(module, IR_ENTRY_POINTS)->first;
    size_t entry_count = 0;
    ir_for_each_entry_point(module, ref)
        entry_count++;
    /* Many entry points would each list all the members. */
    if (splitter->order ||
        (entry_count == 1 && ir_operand_count(module, first_entry) < MAX_MEMBERS))
        ir_for_each_inst(module, IR_GLOBALS, ref)
            consider(splitter, ref);
    ir_for_each_function(module, function)
        ir_for_each_inst(module, function, ref)
            consider(splitter, ref);
}

static bool split_level(struct splitter *splitter)
{
    struct ir_module *module = splitter->module;
    job_check_stop(module->job);
    splitter->number_count = module->inst_count;
    splitter->numbers = job_scratch_zeroed(module->job, module->inst_count * sizeof(uint32_t));
    splitter->candidates.count = splitter->uses.count = 0;
    find_candidates(splitter);
    if (!splitter->candidates.count)
        return false;
    for (ir_node_ref section = IR_GLOBALS; section <= IR_TRAILER; section++)
        ir_for_each_node(module, section, node)
            find_uses(splitter, node);

    bool split_any = false;
    for (size_t i = 0; i < splitter->candidates.count; i++) {
        struct candidate *candidate = &splitter->candidates.items[i];
        if (add_members(splitter, candidate))
            split_any = true;
        else
            splitter->numbers[candidate->variable] = 0;
    }
    for (size_t i = 0; i < splitter->uses.count; i++) {
        ir_ref user = splitter->uses.items[i];
        const struct candidate *candidate = candidate_of(splitter, ir_operand(module, user, 0));
        if (candidate)
            (ir_op(module, user) == OpLoad    ? rewrite_load
             : ir_op(module, user) == OpStore ? rewrite_store
                                              : rewrite_chain)(module, candidate, user);
    }
    ir_for_each_entry_point(module, entry)
        list_members(splitter, entry);
    return split_any;
}

static struct splitter splitter_for(struct ir_module *module, const struct split_order *order)
{
    return (struct splitter){
        .module = module,
        .order = order,
        .is_first_level = true,
        .allowance = BASE_ALLOWANCE + module->inst_count * ALLOWANCE_PER_INST / INSTS_PER_ALLOWED,
    };
}

bool opt_split_chosen_variables(struct ir_module *module, const struct split_order *order)
{
    struct splitter splitter = splitter_for(module, order);
    return split_level(&splitter);
}

bool opt_split_variables(struct ir_module *module)
{
    struct splitter splitter = splitter_for(module, NULL);
    unsigned level = 0;
    for (; level < MAX_LEVELS && split_level(&splitter); level++)
        splitter.is_first_level = false;
    return level > 0;
}
