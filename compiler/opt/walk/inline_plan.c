/* Decides which functions are inlined. Each goes into all its callers or into none. All do while
 * the module stays within its budget; past that, the largest of those with several callers stay. */
#include "compiler/opt/walk/rebuild.h"

enum { BASE_BUDGET = 16384, GROWTH_FACTOR = 5, MAX_CALL_DEPTH = 64 };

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

static bool can_inline(struct rebuilder *rebuilder, const struct function_facts *function)
{
    const struct ir_module *module = rebuilder->module;
    if (!(rebuilder->passes & SHADERD_PASS_INLINE) || function->is_entry ||
        function->stays_callable || function->depth >= MAX_CALL_DEPTH ||
        !ir_node(module, function->node)->lists[IR_BODY].first)
        return false;
    /* A continue construct may call a function that does not return, but not hold its code. */
    if (function->has_dead_end && function->in_continue_list)
        return false;
    ir_ref inst = ir_function_inst(module, function->node);
    ir_ref result = ir_type_of(module, inst);
    return !(ir_operand(module, inst, 0) & SpvFunctionControlDontInlineMask) &&
           (!function->returns_early || ir_op(module, result) == OpTypeVoid ||
            type_fits_phi(rebuilder, result));
}

/* Returns the size of all that remains. */
static uint64_t plan_up_to(struct rebuilder *rebuilder, uint64_t max_shared_size)
{
    struct survey *survey = &rebuilder->survey;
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
        function->inlined = can_inline(rebuilder, function) &&
                            (function->call_count == 1 || function->size <= max_shared_size);
        total += function->inlined ? 0 : function->size;
    }
    return total;
}

bool plan_inlining(struct rebuilder *rebuilder)
{
    struct survey *survey = &rebuilder->survey;
    if (!sort_callers_first(survey))
        return false;

    uint64_t own_size = 0;
    for (size_t i = 1; i < survey->functions.count; i++)
        own_size += survey->functions.items[i].own_size;
    /* Later rounds inline only what does not grow, or the budget would compound. */
    uint64_t budget = rebuilder->is_first_round ? BASE_BUDGET + own_size * GROWTH_FACTOR : own_size;
    for (uint64_t limit = budget; (survey->planned_size = plan_up_to(rebuilder, limit)) > budget;)
        limit /= 2;

    for (size_t i = 0; i + 1 < survey->functions.count; i++) {
        struct function_facts *caller = &survey->functions.items[survey->callers_first[i]];
        caller->under_call |= caller->stays_callable || (caller->call_count && !caller->inlined);
        for (uint32_t each = caller->calls.first; each < caller->calls.end; each++)
            survey->functions.items[survey->calls.items[each].callee].under_call |=
                caller->under_call;
    }
    return true;
}
