/* DXC leaves it to legalization to mark the built-ins that can change while a shader runs. */
#include "compiler/ir/decorations.h"
#include "compiler/ir/entry_points.h"
#include "compiler/legalize/legalizer.h"
#include "compiler/opt/access.h"

enum {
    RAY_STAGES = SHADERD_STAGE_RAY_GENERATION | SHADERD_STAGE_CLOSEST_HIT | SHADERD_STAGE_MISS |
                 SHADERD_STAGE_INTERSECTION | SHADERD_STAGE_CALLABLE,
};

/* The stages in which a built-in may change while a shader runs, so that Vulkan wants it volatile.
 */
static uint32_t changes_in(const struct ir_module *module, ir_ref variable)
{
    uint32_t built_in;
    if (!ir_decoration_value(module, variable, SpvDecorationBuiltIn, &built_in))
        return 0;
    switch (built_in) {
    case SpvBuiltInSMIDNV:
    case SpvBuiltInWarpIDNV:
    case SpvBuiltInSubgroupSize:
    case SpvBuiltInSubgroupLocalInvocationId:
    case SpvBuiltInSubgroupEqMask:
    case SpvBuiltInSubgroupGeMask:
    case SpvBuiltInSubgroupGtMask:
    case SpvBuiltInSubgroupLeMask:
    case SpvBuiltInSubgroupLtMask:
        return RAY_STAGES;
    case SpvBuiltInRayTmaxKHR:
        return SHADERD_STAGE_INTERSECTION;
    case SpvBuiltInHelperInvocation:
        return module->spirv_version >= 0x10600 ? SHADERD_STAGE_FRAGMENT : 0;
    default:
        return 0;
    }
}

static bool has_vulkan_memory_model(const struct ir_module *module)
{
    ir_for_each_inst(module, IR_PREAMBLE, ref)
        if (ir_op(module, ref) == OpMemoryModel)
            return ir_operand(module, ref, 1) == SpvMemoryModelVulkan;
    return false;
}

static void make_loads_volatile(struct ir_module *module, uint32_t stages)
{
    ir_for_each_block(module, IR_FUNCTIONS, block) {
        ir_for_each_inst(module, block, ref) {
            if (ir_op(module, ref) != OpLoad)
                continue;
            ir_ref pointer = ir_operand(module, ref, 0);
            if (!(changes_in(module, pointer_root(module, pointer)) & stages))
                continue;
            if (ir_operand_count(module, ref) == 1) {
                memcpy(ir_inst_resize(module, ref, 2), (uint32_t[]){pointer, 0},
                       2 * sizeof pointer);
                ir_inst(module, ref)->literal_mask |= 1 << 1;
            }
            ir_operands(module, ref)[1] |= SpvMemoryAccessVolatileMask;
        }
    }
}

void mark_volatile_built_ins(const struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    if (!legalizer->traces_rays && module->spirv_version < 0x10600)
        return;
    uint32_t stages = 0;
    ir_for_each_entry_point(module, ref)
        stages |= ir_entry_stage(module, ref);
    /* That model has no Volatile decoration. */
    if (has_vulkan_memory_model(module)) {
        make_loads_volatile(module, stages);
        return;
    }
    for_each_global(legalizer, ref)
        if (changes_in(module, ref) & stages &&
            !ir_find_decoration(module, ref, SpvDecorationVolatile))
            ir_decorate(module, ref, SpvDecorationVolatile);
}
