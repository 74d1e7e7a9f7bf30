/* Keeps one entry point, its execution modes and what it reaches. */
#include "compiler/opt/entry.h"

#include <stdio.h>

#include "compiler/ir/debug_none.h"
#include "compiler/ir/entry_points.h"
#include "compiler/opt/dead_code.h"

/* Together these fit a job's message. */
enum { SHOWN_NAME_BYTES = 120, LIST_BYTES = 800 };

static bool matches(const struct ir_module *module, ir_ref entry_point, const char *name,
                    shaderd_stage stage)
{
    return (!name || strcmp(ir_entry_name(module, entry_point), name) == 0) &&
           (stage == SHADERD_STAGE_ANY || ir_entry_stage(module, entry_point) == stage);
}

/* Writes "NAME:STAGE, ..." for the entry points of a name, or for all if it is NULL. */
static void list_entry_points(const struct ir_module *module, const char *name,
                              char list[LIST_BYTES])
{
    enum { ROOM_FOR_ONE = SHOWN_NAME_BYTES + sizeof ", :tess-evaluation and 4294967295 more" };
    char *end = list;
    unsigned left_out = 0;
    ir_for_each_entry_point(module, ref) {
        if (!matches(module, ref, name, SHADERD_STAGE_ANY))
            continue;
        if (end - list > LIST_BYTES - ROOM_FOR_ONE)
            left_out++;
        else
            end += sprintf(end, "%s%.*s:%s", end == list ? "" : ", ", SHOWN_NAME_BYTES,
                           ir_entry_name(module, ref), stage_name(ir_entry_stage(module, ref)));
    }
    if (left_out)
        sprintf(end, " and %u more", left_out);
    else if (end == list)
        strcpy(list, "none");
}

static ir_ref find_entry_point(const struct ir_module *module, const char *name,
                               shaderd_stage stage)
{
    ir_ref found = 0;
    char list[LIST_BYTES];
    ir_for_each_entry_point(module, ref) {
        if (!matches(module, ref, name, stage))
            continue;
        if (found) {
            list_entry_points(module, name, list);
            job_fail(module->job, SHADERD_INVALID_OPTIONS,
                     "several entry points are named \"%.*s\"; choose one of %s", SHOWN_NAME_BYTES,
                     name, list);
        }
        found = ref;
    }
    if (!found) {
        list_entry_points(module, NULL, list);
        job_fail(module->job, SHADERD_INVALID_OPTIONS,
                 "there is no entry point \"%.*s%s%s\"; the module has %s", SHOWN_NAME_BYTES, name,
                 stage ? ":" : "", stage ? stage_name(stage) : "", list);
    }
    return found;
}

static bool belongs_to(const struct ir_module *module, ir_ref ref, ir_ref entry_point)
{
    switch (ir_op(module, ref)) {
    case OpEntryPoint:
        return ref == entry_point;
    case OpEntryName:
        return ref == ir_operand(module, entry_point, IR_ENTRY_NAME);
    default: /* An execution mode. */
        return ir_operand(module, ref, 0) == ir_operand(module, entry_point, IR_ENTRY_FUNCTION);
    }
}

/* A non-semantic instruction that speaks of another entry point, as clspv's reflection does, would
 * keep its function alive and be invalid without it. */
static void drop_remarks_on_others(struct ir_module *module, ir_ref entry_point)
{
    bool *is_others = job_scratch_zeroed(module->job, module->inst_count);
    ir_for_each_entry_point(module, ref)
        is_others[ir_operand(module, ref, IR_ENTRY_FUNCTION)] = true;
    is_others[ir_operand(module, entry_point, IR_ENTRY_FUNCTION)] = false;

    const ir_node_ref sections[] = {IR_GLOBALS, IR_TRAILER};
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++) {
        ir_for_each_inst_safe(module, sections[i], ref) {
            if ((ir_inst(module, ref)->flags & IR_SET_FLAGS) != IR_NON_SEMANTIC)
                continue;
            ir_for_each_ref(module, ref, index)
                is_others[ref] |= is_others[ir_operand(module, ref, index)];
            if (is_others[ref])
                ir_inst_remove(module, ref);
        }
    }
}

/* An operand of debug information that named a variable or a function. */
struct loosened {
    ir_ref user, target;
    uint32_t index;
};

/* Debug information would keep every variable and function that it describes. So each such operand
 * becomes a DebugInfoNone, as for one that was optimized out, and is put back if its target stays.
 */
static void remove_unreached(struct ir_module *module)
{
    VECTOR(struct loosened) all = {0};
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        if (!(ir_inst(module, ref)->flags & IR_DEBUG_INFO))
            continue;
        ir_for_each_ref(module, ref, index) {
            ir_ref target = ir_operand(module, ref, index);
            if (!ir_has_trait(module, target, OP_VARIABLE) && ir_op(module, target) != OpFunction)
                continue;
            ir_ref none = ir_debug_none_before(module, ref);
            ir_operands(module, ref)[index] = none;
            *vector_push(module->job, &all) = (struct loosened){ref, target, index};
        }
    }

    opt_dead_code(module, DEAD_CODE_UNREACHED);

    bool *stays = job_scratch_zeroed(module->job, module->node_count);
    stays[IR_GLOBALS] = true;
    ir_for_each_function(module, function)
        stays[function] = true;
    for (size_t i = 0; i < all.count; i++) {
        struct loosened each = all.items[i];
        if (ir_inst(module, each.user)->node && stays[ir_inst(module, each.target)->node]) {
            ir_inst_remove(module, ir_operand(module, each.user, each.index));
            ir_operands(module, each.user)[each.index] = each.target;
        }
    }
}

void opt_select_entry(struct ir_module *module, const char *name, shaderd_stage stage)
{
    ir_ref entry_point = find_entry_point(module, name, stage);
    drop_remarks_on_others(module, entry_point);
    ir_for_each_inst_safe(module, IR_ENTRY_POINTS, ref)
        if (!belongs_to(module, ref, entry_point))
            ir_inst_remove(module, ref);
    remove_unreached(module);
}
