/* A variable is promoted if every use of it can be followed to a slot, also through inlined calls.
 */
#include "compiler/opt/walk/plan.h"
#include "shaderd/compile.h"

/* Callees come first, so that what a parameter undergoes is known before its arguments'. */
static void propagate_uses(struct survey *survey)
{
    struct variable *variables = survey->variables.items;
    for (size_t i = survey->functions.count - 1; i-- > 0;) {
        struct function_facts *function = &survey->functions.items[survey->callers_first[i]];
        for (uint32_t each = function->writes.first; each < function->writes.end; each++) {
            struct variable_write write = survey->writes.items[each];
            const struct variable *parameter = &variables[write.parameter];
            uint32_t uses = VARIABLE_REWRITTEN;
            if (write.parameter) {
                bool inlined = survey->functions.items[parameter->function].inlined;
                uses = inlined ? parameter->flags & VARIABLE_USES : VARIABLE_USES;
                variables[write.variable].flags |= uses;
            }
            if (write.variable < survey->private_end && uses & VARIABLE_REWRITTEN)
                function->private_writes |= (uint64_t)1 << write.variable % 64;
        }
        for (uint32_t each = function->calls.first; each < function->calls.end; each++)
            function->private_writes |=
                survey->functions.items[survey->calls.items[each].callee].private_writes;
        for (uint32_t each = function->private_uses.first;
             function->under_call && each < function->private_uses.end; each++)
            variables[survey->private_uses.items[each]].flags |= VARIABLE_ESCAPES;
    }
}

static bool can_promote(const struct variable *variable, struct type_fact type, bool may_split)
{
    if (variable->flags & VARIABLE_INDEXED_DYNAMICALLY ||
        (variable->flags & VARIABLE_INDEXED && !(type.slot_count && may_split)))
        return false;
    bool needs_no_phi = variable->opening_store && !(variable->flags & VARIABLE_REWRITTEN);
    return type.fits_slot || needs_no_phi;
}

struct walk_findings plan_promotion(struct survey *survey, struct type_facts *types,
                                    const struct walk_policy *policy)
{
    const struct ir_module *module = survey->module;
    struct walk_findings findings = {0};
    if (!(policy->passes & SHADERD_PASS_SSA))
        return findings;
    propagate_uses(survey);
    for (size_t i = 1; i < survey->variables.count; i++) {
        struct variable *variable = &survey->variables.items[i];
        ir_ref type = ir_pointee_type(module, ir_type_of(module, variable->inst));
        if (variable->flags & VARIABLE_ESCAPES || ir_op(module, variable->inst) != OpVariable ||
            !type)
            continue;
        struct type_fact facts = type_facts_of(types, type);
        bool is_aggregate = type_is_aggregate(module, type);
        if (can_promote(variable, facts, !is_aggregate || policy->passes & SHADERD_PASS_SPLIT)) {
            variable->flags |= VARIABLE_PROMOTED;
        } else if (is_aggregate && variable->flags & VARIABLE_INDEXED) {
            findings.has_unsplit_aggregates |= !(variable->flags & VARIABLE_PICKED_DYNAMICALLY);
            findings.has_indexed_copies |= (variable->flags & VARIABLE_STORED_WHOLE) != 0;
        }
    }
    return findings;
}
