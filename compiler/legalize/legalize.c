#include "compiler/legalize/legalize.h"

#include "compiler/ir/step.h"
#include "compiler/legalize/legalizer.h"
#include "compiler/opt/dead_code.h"
#include "compiler/opt/forward_copies.h"
#include "compiler/opt/optimize.h"

/* An attempt takes one level off a nested type or a nest of loops. */
enum { MAX_ATTEMPTS = 32 };

/* When nothing else helps, the code may grow to 16 times what -O allows, but not past this. */
enum { BUDGET_FACTOR = 4, MAX_BUDGET_RAISES = 2, MAX_CODE_WORDS = 1 << 26 };

enum {
    NEEDED_PASSES = SHADERD_PASS_INLINE | SHADERD_PASS_SPLIT | SHADERD_PASS_SSA |
                    SHADERD_PASS_FOLD | SHADERD_PASS_ALGEBRA | SHADERD_PASS_COMPOSITES |
                    SHADERD_PASS_BRANCHES | SHADERD_PASS_DEAD_CODE | SHADERD_PASS_UNROLL,
};

static void prepare(struct ir_module *module)
{
    struct legalizer legalizer;
    legalizer_init(&legalizer, module, 0);
    merge_built_in_inputs(&legalizer);
    mark_volatile_built_ins(&legalizer);
    if (legalizer.has_local_resources)
        name_choices(&legalizer);
    if (legalizer.interpolates || legalizer.has_texel_pointers)
        load_copied_originals(&legalizer);
}

/* These leave only dead code, which is quicker to remove than to optimize again. Here and below,
 * one remedy is taken at a time, since each outdates the faults. */
static bool try_quick_remedies(const struct legalizer *legalizer)
{
    return restore_originals(legalizer) ||
           (has_fault(legalizer, FAULT_VARIABLE) && opt_forward_copies(legalizer->module)) ||
           resolve_parts(legalizer);
}

/* Those that grow the code come last. */
static bool try_remedies(const struct legalizer *legalizer)
{
    return retype(legalizer) || resolve_choices(legalizer) ||
           opt_forward_copies(legalizer->module) || split_bindings(legalizer) ||
           flatten_bindings(legalizer) || split_locals(legalizer) || move_qualifiers(legalizer) ||
           force_inlining(legalizer) || force_unrolling(legalizer) || move_kills_out(legalizer);
}

static void survey(struct legalizer *legalizer, struct ir_module *module, uint32_t flags)
{
    legalizer_init(legalizer, module, flags);
    find_faults(legalizer);
    if (!drop_illegal_unused(legalizer))
        return;
    opt_dead_code(module, DEAD_CODE_UNUSED);
    if (legalizer->fault_kinds) { /* Some may have been of what went. */
        legalizer_init(legalizer, module, flags);
        find_faults(legalizer);
    }
}

/* What legalization may still try. */
struct reserves {
    unsigned attempts, budget_raises;
};

static bool raise_budget(struct ir_module *module, struct reserves *reserves)
{
    if (!reserves->budget_raises || module->max_code_words > MAX_CODE_WORDS / BUDGET_FACTOR)
        return false;
    reserves->budget_raises--;
    module->max_code_words *= BUDGET_FACTOR;
    return true;
}

/* Returns whether the optimizer has more to do; if not, the module is legal. */
static bool repair(struct ir_module *module, uint32_t flags, struct reserves *reserves)
{
    struct legalizer legalizer;
    survey(&legalizer, module, flags);
    bool may_go_on = reserves->attempts > 0;
    reserves->attempts -= may_go_on;
    if (legalizer.fault_kinds && may_go_on && try_quick_remedies(&legalizer)) {
        opt_dead_code(module, DEAD_CODE_UNUSED);
        survey(&legalizer, module, flags);
        if (legalizer.fault_kinds)
            return true;
    }
    if (legalizer.fault_kinds & ~(1u << FAULT_PART)) {
        if (!may_go_on || !(try_remedies(&legalizer) || raise_budget(module, reserves)))
            refuse(&legalizer);
        return true;
    }
    correct_entry_points(&legalizer);
    if (legalizer.interlocks)
        place_interlocks(module);
    return false;
}

void legalize(struct ir_module *module, struct walk_policy policy, uint32_t flags)
{
    policy.passes |= NEEDED_PASSES;
    policy.legalizes = true;
    prepare(module);
    struct reserves reserves = {MAX_ATTEMPTS, MAX_BUDGET_RAISES};
    do {
        ir_end_step(module, "repair");
        opt_optimize(module, &policy);
    } while (repair(module, flags, &reserves));
    module->job->awaits_legalization = false;
    ir_end_step(module, "legalize");
}
