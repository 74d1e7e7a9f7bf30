/* The variables that entry points list. */
#include "compiler/ir/decorations.h"
#include "compiler/ir/entry_points.h"
#include "compiler/legalize/legalizer.h"
#include "compiler/opt/unused.h"

enum { MAX_BUILT_INS = 64 };

static ir_ref only_entry_point(const struct ir_module *module)
{
    ir_ref found = 0;
    ir_for_each_entry_point(module, ref) {
        if (found)
            return 0;
        found = ref;
    }
    return found;
}

/* In a library DXC lists every variable for every entry point, but each may list only one block
 * of push constants, one incoming payload, one output at a location and so on. */
static void prune_shared_lists(const struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    bool *candidates = job_scratch_zeroed(module->job, module->inst_count);
    for_each_global(legalizer, ref) {
        uint32_t storage = ir_operand(module, ref, 0);
        bool is_port = storage == SpvStorageClassInput || storage == SpvStorageClassOutput;
        candidates[ref] =
            (!is_port || legalizer->accessed[ref]) && !variable_matters_unused(module, ref);
    }
    opt_find_unused_variables(module, candidates);
}

/* glslang forgets to list some, such as the outputs of a geometry shader's helper. */
static void list_accessed(const struct legalizer *legalizer, ir_ref entry_point)
{
    struct ir_module *module = legalizer->module;
    bool *is_listed = job_scratch_zeroed(module->job, module->inst_count);
    ir_for_each_ref(module, entry_point, index)
        is_listed[ir_operand(module, entry_point, index)] = true;
    VECTOR(uint32_t) missing = {0};
    for_each_global(legalizer, ref) {
        if (!legalizer->accessed[ref] || is_listed[ref])
            continue;
        uint32_t storage = ir_operand(module, ref, 0);
        if (module->spirv_version >= 0x10400 || storage == SpvStorageClassInput ||
            storage == SpvStorageClassOutput)
            *vector_push(module->job, &missing) = ref;
    }
    if (!missing.count)
        return;
    uint32_t count = ir_operand_count(module, entry_point);
    const uint32_t *old = ir_operands(module, entry_point);
    uint32_t *operands = ir_inst_resize(module, entry_point, count + missing.count);
    memcpy(operands, old, count * sizeof *operands);
    memcpy(operands + count, missing.items, missing.count * sizeof *operands);
    module->scattered = true;
}

void correct_entry_points(const struct legalizer *legalizer)
{
    ir_ref entry_point = only_entry_point(legalizer->module);
    if (entry_point)
        list_accessed(legalizer, entry_point);
    else if (!(legalizer->flags & SHADERD_KEEP_INTERFACE))
        prune_shared_lists(legalizer);
}

static void redirect_uses(struct ir_module *module, ir_ref old, ir_ref new)
{
    ir_for_each_block(module, IR_FUNCTIONS, block)
        ir_for_each_inst(module, block, ref)
            ir_for_each_ref(module, ref, index)
                if (ir_operand(module, ref, index) == old)
                    ir_operands(module, ref)[index] = new;
}

/* glslang declares a built-in input again for each parameter that has its semantic. */
void merge_built_in_inputs(const struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    ir_ref entry_point = only_entry_point(module), variables[MAX_BUILT_INS];
    uint32_t built_ins[MAX_BUILT_INS], count = 0;
    for (uint32_t i = IR_ENTRY_FIRST_INTERFACE;
         i < ir_operand_count(module, entry_point) && count < MAX_BUILT_INS; i++) {
        ir_ref variable = variables[count] = ir_operand(module, entry_point, i);
        if (ir_pointer_storage(module, ir_type_of(module, variable)) != SpvStorageClassInput ||
            !ir_decoration_value(module, variable, SpvDecorationBuiltIn, &built_ins[count]))
            continue;
        uint32_t first = 0;
        while (built_ins[first] != built_ins[count])
            first++;
        if (first != count && ir_type_of(module, variables[first]) == ir_type_of(module, variable))
            redirect_uses(module, variable, variables[first]);
        count++;
    }
}
