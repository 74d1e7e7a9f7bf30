#include "compiler/opt/optimize.h"

#include "compiler/ir/census.h"
#include "compiler/ir/step.h"
#include "compiler/opt/control_flow.h"
#include "compiler/opt/dead_code.h"
#include "compiler/opt/split_phis.h"
#include "compiler/opt/split_variables.h"
#include "compiler/opt/vectorize.h"
#include "shaderd/compile.h"

/* Three take a counter into a phi, unroll its loop, and promote the array that it indexed. */
enum { MAX_ROUNDS = 3, MAX_LEGALIZING_ROUNDS = 8 };

static void remove_dead_code(struct ir_module *module, unsigned passes)
{
    if (passes & SHADERD_PASS_DEAD_CODE) {
        opt_dead_code(module, DEAD_CODE_UNUSED);
        ir_end_step(module, "dead-code");
    }
}

/* Returns whether another is to follow. */
static bool run_round(struct ir_module *module, const struct walk_policy *policy, bool is_last)
{
    const unsigned passes = policy->passes;
    const uint32_t *overruns = &module->job->give_ups.counts[GIVE_UP_BUDGET];
    const uint32_t earlier_overruns = *overruns;
    struct walk_findings findings = opt_walk(module, policy);
    is_last |= *overruns > earlier_overruns; /* The next would go the same way. */
    ir_end_step(module, "walk");
    remove_dead_code(module, passes);
    if (passes & SHADERD_PASS_SPLIT && opt_split_phis(module)) {
        ir_end_step(module, "split phis");
        remove_dead_code(module, passes);
    }
    bool goes_on = !is_last && findings.another_round_pays;

    if (!is_last && findings.has_unsplit_aggregates && passes & SHADERD_PASS_SPLIT) {
        goes_on |= opt_split_variables(module);
        ir_end_step(module, "split");
    }
    bool left_dead_code = false;
    if (passes & SHADERD_PASS_CONTROL_FLOW) {
        left_dead_code = opt_control_flow(module);
        ir_end_step(module, "control-flow");
    }
    if (!goes_on && passes & SHADERD_PASS_VECTORIZE) {
        left_dead_code |= opt_vectorize(module);
        ir_end_step(module, "vectorize");
    }
    if (!goes_on && left_dead_code)
        remove_dead_code(module, passes);
    return goes_on;
}

void opt_optimize(struct ir_module *module, const struct walk_policy *policy)
{
    unsigned rounds_left = policy->legalizes ? MAX_LEGALIZING_ROUNDS : MAX_ROUNDS;
    while (run_round(module, policy, --rounds_left == 0))
        ir_reclaim_memory(module);
}
