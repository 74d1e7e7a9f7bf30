/* Two sweeps over the boundaries. Constants and equalities travel forward, since what one stage
 * learns may make its own outputs constant. Demand then travels back, since what a stage need not
 * write may leave its inputs unread. Removing outputs makes nothing constant, so that is the end.
 */
#include "compiler/link/varyings.h"

#include "compiler/ir/decorations.h"
#include "compiler/ir/entry_points.h"
#include "compiler/ir/step.h"
#include "compiler/link/boundary.h"
#include "compiler/opt/control_flow.h"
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

/* Code that works on undefined values must go, whatever passes the request leaves out. */
static void settle(struct ir_module *module, enum disturbance disturbance,
                   const struct options *options)
{
    if (disturbance == UNDISTURBED)
        return;
    ir_end_step(module, "link");
    if (disturbance == HAS_NEW_CODE)
        steps_optimize(module, options);
    if (disturbance == HAS_DEAD_CODE || options->disabled_passes & SHADERD_PASS_DEAD_CODE) {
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

static void trim(struct boundary *boundary, const struct options *options)
{
    struct ir_module *producer = boundary->outputs.module, *consumer = boundary->inputs.module;
    boundary_trace_producer(boundary);
    boundary_plan(boundary);
    enum disturbance of_producer = boundary_reshape(boundary, &boundary->outputs);
    enum disturbance of_consumer = boundary_reshape(boundary, &boundary->inputs);
    settle(producer, of_producer, options);
    settle(consumer, of_consumer, options);
}

void link_varyings(struct ir_module *const *modules, size_t count, const struct options *options)
{
    for (size_t i = 0; count > 1 && i < count; i++)
        settle(modules[i], link_normalize(modules[i]) ? HAS_NEW_CODE : UNDISTURBED, options);

    struct boundary boundary;
    bool is_open = false; /* The last boundary serves both sweeps, unless the first changed it. */
    for (size_t i = first_open_consumer(modules, count); i < count; i++) {
        is_open = open_boundary(&boundary, modules, i);
        if (is_open && boundary_propagate(&boundary)) {
            settle(modules[i], HAS_NEW_CODE, options);
            is_open = false;
        }
    }
    for (size_t i = count - 1; i > 0; i--, is_open = false)
        if (is_open || open_boundary(&boundary, modules, i))
            trim(&boundary, options);
}
