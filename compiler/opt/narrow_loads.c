#include "compiler/opt/narrow_loads.h"

#include "compiler/ir/types.h"
#include "compiler/opt/dead_code.h"
#include "compiler/opt/paths.h"
#include "compiler/opt/reshape.h"

/* By instruction: whether anything but an extract or debug information uses it. */
static const bool *find_wholly_used(const struct ir_module *module)
{
    bool *is_used = job_scratch_zeroed(module->job, module->inst_count);
    ir_for_each_block(module, IR_FUNCTIONS, block)
        ir_for_each_inst(module, block, ref)
            if (ir_op(module, ref) != OpCompositeExtract &&
                !(ir_inst(module, ref)->flags & IR_DEBUG_INFO))
                ir_for_each_ref(module, ref, index)
                    is_used[ir_operand(module, ref, index)] = true;
    return is_used;
}

static bool is_aggregate_load(const struct ir_module *module, ir_ref ref)
{
    unsigned type = ir_op(module, ir_type_of(module, ref));
    return ir_op(module, ref) == OpLoad && (type == OpTypeStruct || type == OpTypeArray);
}

void opt_narrow_loads(struct ir_module *module)
{
    const bool *is_wholly_used = find_wholly_used(module);
    struct regions regions;
    regions_init(&regions, module, false);
    bool changed = false;
    ir_for_each_block(module, IR_FUNCTIONS, block) {
        ir_for_each_inst(module, block, ref) {
            struct path path;
            ir_ref whole =
                ir_op(module, ref) == OpCompositeExtract ? ir_operand(module, ref, 0) : 0;
            if (!is_aggregate_load(module, whole) || is_wholly_used[whole] ||
                !path_of_value(module, ref, &path) || !path_is_read_only(&regions, &path) ||
                path_type(module, &path) != ir_type_of(module, ref))
                continue;
            struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, ref));
            replace_with_copy(module, ref, path_build_load(&builder, &path));
            changed = true;
        }
    }
    if (changed)
        opt_dead_code(module, DEAD_CODE_UNUSED);
}
