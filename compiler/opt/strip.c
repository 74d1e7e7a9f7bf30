/* Drops what only debuggers need: names, lines, sources and source-level debug information, then
 * the strings, constants, imports and extensions that served only those. Other non-semantic
 * instructions go only on request, since a layer or a tool acts on them, as on DebugPrintf. */
#include "compiler/opt/strip.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/decorations.h"
#include "compiler/ir/intern.h"
#include "compiler/ir/tree.h"

enum { USED_BY_KEPT = 1 << 0, USED_BY_DROPPED = 1 << 1 };

struct stripper {
    struct ir_module *module;
    bool strips_debug, strips_non_semantic;
    bool has_references; /* Otherwise only imports need their uses. */
    uint8_t *uses;       /* By instruction. */
    bool keeps_forward_references;
};

static void mark_operands(struct stripper *stripper, ir_ref ref, unsigned use)
{
    ir_for_each_ref(stripper->module, ref, i)
        stripper->uses[ir_operand(stripper->module, ref, i)] |= use;
}

static bool is_extended(const struct ir_module *module, ir_ref ref)
{
    return grammar_shapes[ir_op(module, ref)].flags & GRAMMAR_EXTENDED;
}

static bool is_for_debuggers(const struct ir_module *module, ir_ref ref)
{
    const struct ir_inst *inst = ir_inst(module, ref);
    if (op_traits[inst->op] & OP_LINE || inst->node == IR_PROCESSES)
        return true;
    if (inst->node == IR_SOURCES)
        return inst->op != OpString;
    if (!(inst->flags & (IR_DEBUG_INFO | IR_NON_SEMANTIC)) || !is_extended(module, ref))
        return false;
    /* What speaks of debug information goes with it. Its import is its first operand. */
    ir_for_each_ref(module, ref, i) {
        const struct ir_inst *operand = ir_inst(module, ir_operand(module, ref, i));
        if (operand->flags & IR_DEBUG_INFO || !operand->node)
            return true;
    }
    return false;
}

static bool goes(const struct stripper *stripper, ir_ref ref)
{
    const struct ir_module *module = stripper->module;
    return (stripper->strips_debug && is_for_debuggers(module, ref)) ||
           (unlikely(stripper->strips_non_semantic) &&
            ir_inst(module, ref)->flags & IR_NON_SEMANTIC && is_extended(module, ref));
}

static void drop_names(struct stripper *stripper, ir_ref target)
{
    struct ir_module *module = stripper->module;
    for (ir_ref *link = &ir_inst(module, target)->decorations; *link;) {
        struct ir_inst *decoration = ir_inst(module, *link);
        if (ir_op_is_name(decoration->op) && stripper->strips_debug) {
            *link = decoration->decorations;
        } else {
            if (stripper->has_references)
                mark_operands(stripper, *link, USED_BY_KEPT);
            link = &decoration->decorations;
        }
    }
}

static void strip_node(struct stripper *stripper, ir_node_ref node)
{
    struct ir_module *module = stripper->module;
    if (ir_node(module, node)->kind == IR_BLOCK && stripper->strips_debug)
        ir_node(module, node)->block.decorations = 0;
    ir_for_each_inst_safe(module, node, ref) {
        if (goes(stripper, ref)) {
            mark_operands(stripper, ref, USED_BY_DROPPED);
            ir_inst_remove(module, ref);
            continue;
        }
        if (stripper->has_references || is_extended(module, ref)) {
            mark_operands(stripper, ref, USED_BY_KEPT);
            stripper->keeps_forward_references |= ir_op(module, ref) == OpExtInstWithForwardRefsKHR;
        }
        drop_names(stripper, ref);
    }
}

static void drop_unused_operands(const struct stripper *stripper)
{
    struct ir_module *module = stripper->module;
    ir_for_each_inst_safe(module, IR_SOURCES, ref)
        if (ir_op(module, ref) == OpString && !(stripper->uses[ref] & USED_BY_KEPT))
            ir_inst_remove(module, ref);
    ir_for_each_inst_safe(module, IR_GLOBALS, ref)
        if (stripper->uses[ref] == USED_BY_DROPPED && ir_has_trait(module, ref, OP_CONSTANT) &&
            !ir_inst(module, ref)->decorations)
            ir_inst_remove(module, ref);
}

static void drop_unused_imports(const struct stripper *stripper)
{
    struct ir_module *module = stripper->module;
    bool keeps_non_semantic = false;
    ir_for_each_inst_safe(module, IR_PREAMBLE, ref) {
        if (ir_op(module, ref) != OpExtInstImport)
            continue;
        if (stripper->uses[ref] & USED_BY_KEPT)
            keeps_non_semantic |= (ir_inst(module, ref)->flags & IR_NON_SEMANTIC) != 0;
        else
            ir_inst_remove(module, ref);
    }
    ir_for_each_inst_safe(module, IR_PREAMBLE, ref) {
        if (ir_op(module, ref) != OpExtension)
            continue;
        const char *name = ir_string(module, ref, 0);
        if ((!keeps_non_semantic && strcmp(name, "SPV_KHR_non_semantic_info") == 0) ||
            (!stripper->keeps_forward_references &&
             strcmp(name, "SPV_KHR_relaxed_extended_instruction") == 0))
            ir_inst_remove(module, ref);
    }
}

/* Whether anything that may go can use a string or a constant. In most modules nothing can. */
static bool may_have_references(const struct ir_module *module)
{
    ir_for_each_inst(module, IR_SOURCES, ref)
        if (ir_op(module, ref) == OpString)
            return true;
    ir_for_each_inst(module, IR_PREAMBLE, ref)
        if (ir_inst(module, ref)->flags & (IR_DEBUG_INFO | IR_NON_SEMANTIC))
            return true;
    return false;
}

void opt_strip(struct ir_module *module, uint32_t flags)
{
    struct stripper stripper = {.module = module,
                                .strips_debug = flags & SHADERD_STRIP,
                                .strips_non_semantic = flags & SHADERD_STRIP_NON_SEMANTIC,
                                .has_references = may_have_references(module),
                                .uses = job_scratch_zeroed(module->job, module->inst_count)};
    for (ir_node_ref section = IR_PREAMBLE; section <= IR_TRAILER; section++)
        ir_for_each_node(module, section, node)
            strip_node(&stripper, node);
    if (stripper.has_references)
        drop_unused_operands(&stripper);
    ir_intern_forget(module);
    drop_unused_imports(&stripper);
    module->scattered = true;
}
