/* Two sweeps over the boundaries. Constants and equalities travel forward, since what one stage
 * learns may make its own outputs constant. Demand then travels back, since what a stage need not
 * write may leave its inputs unread. Removing outputs makes nothing constant, so that is the end.
 */
#include "compiler/link/varyings.h"

#include "compiler/ir/decorations.h"
#include "compiler/ir/entry_points.h"
#include "compiler/ir/step.h"
#include "compiler/link/boundary.h"
#include "compiler/opt/dead_code.h"
#include "compiler/steps.h"

static bool has_invariant_output(const struct ir_module *module)
{
    ir_ref entry_point = link_entry_point(module);
    if (ir_entry_stage(module, entry_point) == SHADERD_STAGE_FRAGMENT)
        return false;
    for (uint32_t i = IR_ENTRY_FIRST_INTERFACE; i < ir_operand_count(module, entry_point); i++) {
        ir_ref listed = ir_operand(module, entry_point, i);
        if (ir_op(module, listed) == OpVariable &&
            ir_operand(module, listed, 0) == SpvStorageClassOutput &&
            link_is_decorated(module, listed, SpvDecorationInvariant))
            return true;
    }
    return false;
}

/* An invariant output must be computed by the same code as in another pipeline, where the earlier
 * stages may give no constants. So nothing moves into its stage, or into one that feeds it. */
static size_t first_open_consumer(struct ir_module *const *modules, size_t count)
{
    size_t first = 1;
    for (size_t i = 1; i < count; i++)
        first = has_invariant_output(modules[i]) ? i + 1 : first;
    return first;
}

/* Returns what is left to do. */
static enum disturbance tidy(struct ir_module *module, enum disturbance disturbance,
                             ir_ref first_new, const struct options *options)
{
    if (disturbance != HAS_NEW_CODE)
        return disturbance;
    return link_tidy(module, first_new, ~options->disabled_passes) ? NEEDS_OPTIMIZER
                                                                   : HAS_DEAD_CODE;
}

/* Code that works on undefined values must go, whatever passes the request leaves out. */
static void settle(struct ir_module *module, enum disturbance disturbance,
                   const struct options *options)
{
    if (disturbance == UNDISTURBED)
        return;
    ir_end_step(module, "link");
    if (disturbance == NEEDS_OPTIMIZER)
        steps_optimize(module, options);
    if (disturbance != NEEDS_OPTIMIZER || options->disabled_passes & SHADERD_PASS_DEAD_CODE) {
        opt_dead_code(module, DEAD_CODE_UNUSED);
        ir_end_step(module, "dead-code");
    }
}

/* A task stage hands on a payload, and no varyings. */
static bool open_boundary(struct boundary *boundary, struct ir_module *const *modules,
                          size_t consumer)
{
    return ir_entry_stage(modules[consumer], link_entry_point(modules[consumer])) !=
               SHADERD_STAGE_MESH &&
           boundary_open(boundary, modules[consumer - 1], modules[consumer]);
}

static enum disturbance propagate(struct boundary *boundary, const struct options *options)
{
    ir_ref first_new = (ir_ref)boundary->inputs.module->inst_count;
    return tidy(boundary->inputs.module, boundary_propagate(boundary), first_new, options);
}

static enum disturbance reshape(struct boundary *boundary, struct interface *side,
                                const struct options *options)
{
    ir_ref first_new = (ir_ref)side->module->inst_count;
    return tidy(side->module, boundary_reshape(boundary, side), first_new, options);
}

/* `earlier` is what the consumer has not yet been rid of. */
static void trim(struct boundary *boundary, enum disturbance earlier, const struct options *options)
{
    boundary_trace_producer(boundary);
    boundary_plan(boundary);
    enum disturbance of_producer = reshape(boundary, &boundary->outputs, options);
    enum disturbance of_consumer = reshape(boundary, &boundary->inputs, options);
    settle(boundary->outputs.module, of_producer, options);
    settle(boundary->inputs.module, of_consumer > earlier ? of_consumer : earlier, options);
}

/* Where the sweeps turn, one look at the boundary serves both, unless the optimizer comes between.
 * Returns whether the second is done with it too. */
static bool sweep_forward(struct ir_module *const *modules, size_t consumer, bool is_last,
                          const struct options *options)
{
    struct boundary boundary;
    if (!open_boundary(&boundary, modules, consumer))
        return is_last;
    enum disturbance disturbance = propagate(&boundary, options);
    if (!is_last || disturbance == NEEDS_OPTIMIZER) {
        settle(modules[consumer], disturbance, options);
        return false;
    }
    if (disturbance)
        boundary_reread_consumer(&boundary);
    trim(&boundary, disturbance, options);
    return true;
}

void link_varyings(struct ir_module *const *modules, size_t count, const struct options *options)
{
    for (size_t i = 0; count > 1 && i < count; i++)
        settle(modules[i], link_normalize(modules[i]) ? NEEDS_OPTIMIZER : UNDISTURBED, options);

    size_t untrimmed = count - 1;
    for (size_t i = first_open_consumer(modules, count); i < count; i++)
        untrimmed -= sweep_forward(modules, i, i + 1 == count, options);
    for (size_t i = untrimmed; i > 0; i--) {
        struct boundary boundary;
        if (open_boundary(&boundary, modules, i))
            trim(&boundary, UNDISTURBED, options);
    }
}
