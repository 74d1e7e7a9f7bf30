/* Each function goes into all its callers or into none. All do while the module stays within its
 * budget; past that, the largest of those with several callers stay. When legalizing, those that
 * pass handles around are the last to stay. */
#include "compiler/opt/walk/budget.h"
#include "compiler/opt/walk/plan.h"
#include "shaderd/compile.h"

enum { MAX_CALL_DEPTH = 64 };

/* About what a function and a call take besides their work. A pointer argument also costs loads and
 * stores on both sides, which inlining removes. */
enum { FUNCTION_WORDS = 44, CALL_WORDS = 12, POINTER_ARGUMENT_WORDS = 128 };

struct planner {
    struct survey *survey;
    struct type_facts *types;
    const struct walk_policy *policy;
    /* The largest function that goes into several callers, by whether it passes handles. */
    uint64_t max_shared_sizes[2];
};

static bool sort_callers_first(struct survey *survey)
{
    struct job *job = survey->module->job;
    size_t count = survey->functions.count, sorted = 0;
    uint32_t *waiting = job_scratch(job, count * sizeof *waiting);
    uint32_t *order = survey->callers_first = job_scratch(job, count * sizeof *order);
    for (uint32_t i = 1; i < count; i++)
        if ((waiting[i] = survey->functions.items[i].call_count) == 0)
            order[sorted++] = i;
    for (size_t i = 0; i < sorted; i++) {
        const struct function_facts *caller = &survey->functions.items[order[i]];
        for (uint32_t each = caller->calls.first; each < caller->calls.end; each++) {
            struct call call = survey->calls.items[each];
            survey->functions.items[call.callee].in_continue_list |=
                call.in_continue_list || caller->in_continue_list;
            if (--waiting[call.callee] == 0)
                order[sorted++] = call.callee;
        }
    }
    return sorted == count - 1;
}

static bool can_inline(const struct planner *planner, const struct function_facts *function)
{
    const struct ir_module *module = planner->survey->module;
    if (!(planner->policy->passes & SHADERD_PASS_INLINE) || function->is_entry ||
        function->stays_callable || function->qualifies_arguments ||
        function->depth >= MAX_CALL_DEPTH || !ir_node(module, function->node)->lists[IR_BODY].first)
        return false;
    /* A continue construct may call a function that does not return, but not hold its code. */
    if (function->ends_invocation && function->in_continue_list)
        return false;
    if (function->returns_from_breakable && function->keeps_its_edges)
        return false;
    ir_ref inst = ir_function_inst(module, function->node);
    ir_ref result = ir_type_of(module, inst);
    return !(ir_operand(module, inst, 0) & SpvFunctionControlDontInlineMask) &&
           (!function->returns_early || ir_op(module, result) == OpTypeVoid ||
            type_facts_of(planner->types, result).fits_slot);
}

static bool shrinks_when_inlined(const struct planner *planner,
                                 const struct function_facts *function)
{
    const struct survey *survey = planner->survey;
    uint64_t call_words = CALL_WORDS;
    for (uint32_t i = 0; i < function->parameter_count; i++)
        if (survey->owners[survey->variables.items[function->first_parameter + i].inst])
            call_words += POINTER_ARGUMENT_WORDS;
    return function->size * (function->call_count - 1) <=
           (FUNCTION_WORDS + call_words) * function->call_count;
}

static bool is_or_points_to_handle(struct type_facts *types, const struct ir_module *module,
                                   ir_ref value)
{
    ir_ref type = ir_type_of(module, value);
    uint32_t storage = ir_pointer_storage(module, type);
    if (storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate)
        type = ir_pointee_type(module, type);
    return type_facts_of(types, type).has_handle;
}

static bool passes_handles(const struct planner *planner, const struct function_facts *function)
{
    const struct survey *survey = planner->survey;
    const struct ir_module *module = survey->module;
    const struct variable *variables = survey->variables.items;
    bool passes =
        is_or_points_to_handle(planner->types, module, ir_function_inst(module, function->node));
    for (uint32_t i = 0; i < function->parameter_count; i++)
        passes |= is_or_points_to_handle(planner->types, module,
                                         variables[function->first_parameter + i].inst);
    for (uint32_t i = function->private_uses.first; i < function->private_uses.end; i++)
        passes |= is_or_points_to_handle(planner->types, module,
                                         variables[survey->private_uses.items[i]].inst);
    return passes;
}

static bool should_inline(const struct planner *planner, const struct function_facts *function)
{
    if (!can_inline(planner, function))
        return false;
    if (function->call_count == 1)
        return true;
    const struct walk_policy *policy = planner->policy;
    return function->size <=
               planner->max_shared_sizes[policy->legalizes && passes_handles(planner, function)] &&
           (!policy->prefers_size || policy->legalizes || shrinks_when_inlined(planner, function));
}

/* Returns the size of all that remains. */
static uint64_t plan_calls(const struct planner *planner)
{
    struct survey *survey = planner->survey;
    uint64_t total = 0;
    for (size_t i = survey->functions.count - 1; i-- > 0;) {
        struct function_facts *function = &survey->functions.items[survey->callers_first[i]];
        function->size = function->own_size;
        function->depth = 0;
        for (uint32_t each = function->calls.first; each < function->calls.end; each++) {
            const struct function_facts *callee =
                &survey->functions.items[survey->calls.items[each].callee];
            if (!callee->inlined)
                continue;
            function->size += callee->size;
            function->depth =
                callee->depth >= function->depth ? callee->depth + 1 : function->depth;
        }
        function->inlined = should_inline(planner, function);
        total += function->inlined ? 0 : function->size;
    }
    return total;
}

static void note_remaining_calls(struct survey *survey)
{
    for (size_t i = 0; i + 1 < survey->functions.count; i++) {
        struct function_facts *caller = &survey->functions.items[survey->callers_first[i]];
        caller->under_call |= caller->stays_callable || (caller->call_count && !caller->inlined);
        for (uint32_t each = caller->calls.first; each < caller->calls.end; each++)
            survey->functions.items[survey->calls.items[each].callee].under_call |=
                caller->under_call;
    }
}

bool plan_inlining(struct survey *survey, struct type_facts *types,
                   const struct walk_policy *policy, struct inlining *plan)
{
    if (!sort_callers_first(survey))
        return false;
    uint64_t budget = budget_code_limit(survey->module);
    struct planner planner = {survey, types, policy, {budget, budget}};
    uint64_t *limits = planner.max_shared_sizes;
    while ((plan->size = plan_calls(&planner)) > budget && limits[policy->legalizes])
        limits[limits[0] ? 0 : 1] /= 2;
    plan->is_held_back = limits[0] < budget;
    note_remaining_calls(survey);
    return true;
}
