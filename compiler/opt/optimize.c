#include "compiler/opt/optimize.h"

#include "compiler/ir/census.h"
#include "compiler/ir/step.h"
#include "compiler/opt/control_flow.h"
#include "compiler/opt/dead_code.h"
#include "compiler/opt/forward_copies.h"
#include "compiler/opt/shrink.h"
#include "compiler/opt/split_phis.h"
#include "compiler/opt/split_variables.h"
#include "compiler/opt/vectorize.h"
#include "shaderd/compile.h"

/* Three take a counter into a phi, unroll its loop, and promote the array that it indexed. */
enum { MAX_ROUNDS = 3, MAX_LEGALIZING_ROUNDS = 8 };

struct optimizer {
    struct ir_module *module;
    const struct walk_policy *policy;
};

/* Returns what the pass does, or false if its shaderd_pass is off. */
static bool run(struct optimizer optimizer, unsigned switched_by, bool (*pass)(struct ir_module *),
                const char *name)
{
    if (!(optimizer.policy->passes & switched_by))
        return false;
    bool result = pass(optimizer.module);
    ir_end_step(optimizer.module, name);
    return result;
}

static void remove_dead_code(struct optimizer optimizer)
{
    if (optimizer.policy->passes & SHADERD_PASS_DEAD_CODE) {
        opt_dead_code(optimizer.module, DEAD_CODE_UNUSED);
        ir_end_step(optimizer.module, "dead-code");
    }
}

/* Returns whether the next walk can promote more. */
static bool free_variables(struct optimizer optimizer, struct walk_findings findings)
{
    bool forwarded = findings.has_indexed_copies &&
                     run(optimizer, SHADERD_PASS_MEMORY, opt_forward_copies, "forward copies");
    if (forwarded)
        remove_dead_code(optimizer);
    bool split = findings.has_unsplit_aggregates &&
                 run(optimizer, SHADERD_PASS_SPLIT, opt_split_variables, "split variables");
    return forwarded || split;
}

static void finish(struct optimizer optimizer, bool has_dead_code)
{
    has_dead_code |= run(optimizer, SHADERD_PASS_VECTORIZE, opt_vectorize, "vectorize");
    if (optimizer.policy->prefers_size)
        has_dead_code |= run(optimizer, SHADERD_PASS_DEAD_CODE, opt_shrink_declarations, "shrink");
    if (has_dead_code)
        remove_dead_code(optimizer);
}

void opt_optimize(struct ir_module *module, const struct walk_policy *policy)
{
    const struct optimizer optimizer = {module, policy};
    const uint32_t *overruns = &module->job->give_ups.counts[GIVE_UP_BUDGET];
    const uint32_t earlier_overruns = *overruns;
    for (unsigned rounds_left = policy->legalizes ? MAX_LEGALIZING_ROUNDS : MAX_ROUNDS;;) {
        struct walk_findings findings = opt_walk(module, policy);
        ir_end_step(module, "walk");
        remove_dead_code(optimizer);
        if (findings.has_composite_phis &&
            run(optimizer, SHADERD_PASS_SPLIT, opt_split_phis, "split phis"))
            remove_dead_code(optimizer);

        /* After a spent budget, the next round would go the same way. */
        bool goes_on = --rounds_left > 0 && *overruns == earlier_overruns &&
                       (free_variables(optimizer, findings) || findings.another_round_pays);
        bool has_dead_code =
            run(optimizer, SHADERD_PASS_CONTROL_FLOW, opt_control_flow, "control-flow");
        if (!goes_on) {
            finish(optimizer, has_dead_code);
            return;
        }
        ir_reclaim_memory(module);
    }
}
