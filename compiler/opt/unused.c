#include "compiler/opt/unused.h"

#include "compiler/ir/debug_none.h"
#include "compiler/ir/decorations.h"
#include "compiler/ir/entry_points.h"
#include "compiler/opt/dead_code.h"

struct mentions {
    struct ir_module *module;
    /* For each function in turn, the functions and candidates that it names, then a 0. */
    VECTOR(ir_ref) lists;
    uint32_t *list_starts; /* By function node. */
    uint32_t *seen_by;     /* By instruction: the `visitor` that last met it. */
    uint32_t visitor;
    VECTOR(ir_ref) pending;
};

static bool is_first_visit(struct mentions *mentions, ir_ref ref)
{
    bool is_first = mentions->seen_by[ref] != mentions->visitor;
    mentions->seen_by[ref] = mentions->visitor;
    return is_first;
}

static void list_mentions(struct mentions *mentions, ir_node_ref function, const bool *candidates)
{
    const struct ir_module *module = mentions->module;
    mentions->list_starts[function] = (uint32_t)mentions->lists.count;
    mentions->visitor++;
    ir_for_each_node(module, function, node) {
        ir_for_each_inst(module, node, ref) {
            if (ir_inst(module, ref)->flags & IR_DEBUG_INFO)
                continue;
            ir_for_each_ref(module, ref, index) {
                ir_ref operand = ir_operand(module, ref, index);
                if ((candidates[operand] || ir_op(module, operand) == OpFunction) &&
                    is_first_visit(mentions, operand))
                    *vector_push(module->job, &mentions->lists) = operand;
            }
        }
    }
    *vector_push(module->job, &mentions->lists) = 0;
}

static void visit_reached(struct mentions *mentions, ir_ref function)
{
    const struct ir_module *module = mentions->module;
    job_check_stop(module->job);
    mentions->visitor++;
    *vector_push(module->job, &mentions->pending) = function;
    while (mentions->pending.count) {
        ir_ref ref = mentions->pending.items[--mentions->pending.count];
        if (!is_first_visit(mentions, ref) || ir_op(module, ref) != OpFunction)
            continue;
        for (size_t i = mentions->list_starts[ir_inst(module, ref)->node]; mentions->lists.items[i];
             i++)
            *vector_push(module->job, &mentions->pending) = mentions->lists.items[i];
    }
}

/* An initializer or a tool's non-semantic instruction may name a variable. */
static void spare_named(const struct ir_module *module, ir_node_ref section, bool *candidates)
{
    ir_for_each_inst(module, section, ref)
        if (!(ir_inst(module, ref)->flags & IR_DEBUG_INFO))
            ir_for_each_ref(module, ref, index)
                candidates[ir_operand(module, ref, index)] = false;
}

bool opt_find_unused_variables(struct ir_module *module, bool *candidates)
{
    struct mentions mentions = {
        .module = module,
        .list_starts = job_scratch_zeroed(module->job, module->node_count * sizeof(uint32_t)),
        .seen_by = job_scratch_zeroed(module->job, module->inst_count * sizeof(uint32_t)),
    };
    *vector_push(module->job, &mentions.lists) = 0;
    spare_named(module, IR_GLOBALS, candidates);
    spare_named(module, IR_TRAILER, candidates);
    ir_for_each_function(module, function)
        list_mentions(&mentions, function, candidates);

    ir_for_each_entry_point(module, ref) {
        uint32_t *operands = ir_operands(module, ref), count = IR_ENTRY_FIRST_INTERFACE;
        visit_reached(&mentions, operands[IR_ENTRY_FUNCTION]);
        for (uint32_t i = count; i < ir_operand_count(module, ref); i++)
            if (!candidates[operands[i]] || mentions.seen_by[operands[i]] == mentions.visitor)
                operands[count++] = operands[i];
        module->scattered |= count != ir_operand_count(module, ref);
        ir_inst_resize(module, ref, count);
    }
    bool found = false;
    ir_for_each_inst(module, IR_GLOBALS, ref)
        found |= candidates[ref] = candidates[ref] && !mentions.seen_by[ref];
    return found;
}

static bool names_any(const struct ir_module *module, ir_ref ref, const bool *wanted)
{
    ir_for_each_ref(module, ref, index)
        if (wanted[ir_operand(module, ref, index)])
            return true;
    return false;
}

static void release_from_globals(struct ir_module *module, const bool *goes)
{
    ir_for_each_inst_safe(module, IR_GLOBALS, ref) {
        if (goes[ref]) {
            ir_inst_remove(module, ref);
        } else if (ir_inst(module, ref)->flags & IR_DEBUG_INFO) {
            ir_for_each_ref(module, ref, index) {
                if (goes[ir_operand(module, ref, index)]) {
                    ir_ref none = ir_debug_none_before(module, ref);
                    ir_operands(module, ref)[index] = none;
                }
            }
        } else if (ir_has_trait(module, ref, OP_VARIABLE)) {
            ir_ref link = ir_find_decoration(module, ref, SpvDecorationCounterBuffer);
            if (names_any(module, link, goes))
                ir_undecorate(module, ref, link);
        }
    }
}

static bool has_debug_info(const struct ir_module *module)
{
    ir_for_each_inst(module, IR_PREAMBLE, ref)
        if (ir_inst(module, ref)->flags & IR_DEBUG_INFO)
            return true;
    return false;
}

void opt_remove_variables(struct ir_module *module, const bool *goes)
{
    ir_for_each_entry_point(module, ref) {
        uint32_t *operands = ir_operands(module, ref), count = IR_ENTRY_FIRST_INTERFACE;
        for (uint32_t i = count; i < ir_operand_count(module, ref); i++)
            if (!goes[operands[i]])
                operands[count++] = operands[i];
        ir_inst_resize(module, ref, count);
    }
    if (has_debug_info(module))
        ir_for_each_block(module, IR_FUNCTIONS, block)
            ir_for_each_inst_safe(module, block, ref)
                if (ir_inst(module, ref)->flags & IR_DEBUG_INFO && names_any(module, ref, goes))
                    ir_inst_remove(module, ref);
    release_from_globals(module, goes);
}

bool variable_matters_unused(const struct ir_module *module, ir_ref variable)
{
    uint32_t storage = ir_operand(module, variable, 0), built_in;
    if (ir_find_decoration(module, variable, SpvDecorationLinkageAttributes))
        return true;
    if (storage == SpvStorageClassOutput)
        return ir_find_decoration(module, variable, SpvDecorationXfbBuffer) ||
               ir_operand_count(module, variable) > 1;
    if (storage != SpvStorageClassInput) /* NVIDIA's ray tracing names a payload by its location. */
        return storage != SpvStorageClassUniformConstant &&
               ir_find_decoration(module, variable, SpvDecorationLocation);
    /* Vulkan shades each sample if such an input is merely listed. */
    return ir_find_decoration(module, variable, SpvDecorationSample) ||
           (ir_decoration_value(module, variable, SpvDecorationBuiltIn, &built_in) &&
            (built_in == SpvBuiltInSampleId || built_in == SpvBuiltInSamplePosition));
}

static bool may_drop(const struct ir_module *module, ir_ref variable, uint32_t flags)
{
    bool is_output = ir_operand(module, variable, 0) == SpvStorageClassOutput;
    return flags & (is_output ? SHADERD_DROP_UNUSED_OUTPUTS : SHADERD_DROP_UNUSED) &&
           !variable_matters_unused(module, variable) &&
           !(flags & SHADERD_KEEP_BINDINGS &&
             ir_find_decoration(module, variable, SpvDecorationBinding));
}

static void drop_variables(struct ir_module *module, uint32_t flags)
{
    bool *goes = job_scratch_zeroed(module->job, module->inst_count);
    ir_for_each_inst(module, IR_GLOBALS, ref)
        goes[ref] = ir_has_trait(module, ref, OP_VARIABLE) && may_drop(module, ref, flags);
    if (flags & SHADERD_KEEP_INTERFACE)
        spare_named(module, IR_ENTRY_POINTS, goes);
    if (opt_find_unused_variables(module, goes))
        opt_remove_variables(module, goes);
}

/* Dead-code elimination keeps a constant for its decoration's sake, so it must not see that. */
static void drop_specs_and_dead_code(struct ir_module *module)
{
    VECTOR(ir_ref) specs = {0};
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        if (ir_find_decoration(module, ref, SpvDecorationSpecId)) {
            *vector_push(module->job, &specs) = ref;
            ir_inst(module, ref)->flags &= (uint16_t)~IR_OTHER_DECORATION;
        }
    }
    opt_dead_code(module, DEAD_CODE_UNUSED);
    for (size_t i = 0; i < specs.count; i++)
        ir_inst(module, specs.items[i])->flags |= IR_OTHER_DECORATION;
}

void opt_drop_unused(struct ir_module *module, uint32_t flags)
{
    drop_variables(module, flags);
    if (flags & SHADERD_DROP_UNUSED_SPECS)
        drop_specs_and_dead_code(module);
    else
        opt_dead_code(module, DEAD_CODE_UNUSED);
}
