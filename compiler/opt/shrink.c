#include "compiler/opt/shrink.h"

#include "compiler/ir/builder.h"
#include "compiler/ir/decorations.h"
#include "compiler/ir/intern.h"
#include "compiler/ir/types.h"

enum { SHARED_INDEX_LIMIT = 64 };

/* The extensions that SPIR-V has taken in, and with which minor version. */
static const struct {
    const char *name;
    uint8_t minor;
} absorbed[] = {
    {"SPV_KHR_16bit_storage", 3},
    {"SPV_KHR_device_group", 3},
    {"SPV_KHR_multiview", 3},
    {"SPV_KHR_shader_draw_parameters", 3},
    {"SPV_KHR_storage_buffer_storage_class", 3},
    {"SPV_KHR_variable_pointers", 3},
    {"SPV_KHR_float_controls", 4},
    {"SPV_KHR_no_integer_wrap_decoration", 4},
    {"SPV_EXT_descriptor_indexing", 5},
    {"SPV_KHR_8bit_storage", 5},
    {"SPV_KHR_physical_storage_buffer", 5},
    {"SPV_KHR_vulkan_memory_model", 5},
    {"SPV_EXT_demote_to_helper_invocation", 6},
    {"SPV_KHR_terminate_invocation", 6},
};

static void drop_absorbed_extensions(struct ir_module *module)
{
    uint32_t minor = module->spirv_version >> 8 & 0xff;
    ir_for_each_inst_safe(module, IR_PREAMBLE, ref)
        for (size_t i = 0;
             ir_op(module, ref) == OpExtension && i < sizeof absorbed / sizeof *absorbed; i++)
            if (absorbed[i].minor <= minor &&
                strcmp(ir_string(module, ref, 0), absorbed[i].name) == 0)
                ir_inst_remove(module, ref);
}

/* A constant that a small index could be, whatever its signedness. */
static bool is_small_index(const struct ir_module *module, ir_ref ref)
{
    ir_ref type = ir_type_of(module, ref);
    return ir_op(module, ref) == OpConstant && !ir_inst(module, ref)->decorations &&
           ir_op(module, type) == OpTypeInt && ir_scalar_width(module, type) == 32 &&
           ir_operand(module, ref, 0) < SHARED_INDEX_LIMIT;
}

/* By instruction: whether something other than an index needs it. */
static const bool *find_needed(const struct ir_module *module)
{
    bool *needed = job_scratch_zeroed(module->job, module->inst_count * sizeof *needed);
    for (ir_node_ref section = IR_ENTRY_POINTS; section <= IR_TRAILER; section++) {
        ir_for_each_node(module, section, node) {
            ir_for_each_inst(module, node, ref) {
                needed[ir_type_of(module, ref)] |= !is_small_index(module, ref);
                ir_for_each_ref(module, ref, index) {
                    ir_ref operand = ir_operand(module, ref, index);
                    if (!ir_has_trait(module, ref, OP_ACCESS_CHAIN))
                        needed[operand] = needed[ir_type_of(module, operand)] = true;
                }
            }
        }
    }
    return needed;
}

/* Front ends index structs with signed constants and vectors with unsigned ones. Any will do. */
static void share_indices(struct ir_module *module)
{
    const bool *needed = find_needed(module);
    ir_ref shared[SHARED_INDEX_LIMIT] = {0}, type = 0;
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        if (ir_op(module, ref) == OpTypeInt && ir_scalar_width(module, ref) == 32 &&
            !(type && needed[type]))
            type = ref;
        else if (is_small_index(module, ref) && needed[ref])
            shared[ir_operand(module, ref, 0)] = ref;
    }
    ir_for_each_block(module, IR_FUNCTIONS, block) {
        ir_for_each_inst(module, block, ref) {
            uint32_t count =
                ir_has_trait(module, ref, OP_ACCESS_CHAIN) ? ir_operand_count(module, ref) : 0;
            for (uint32_t i = 1; i < count; i++) {
                if (!is_small_index(module, ir_operand(module, ref, i)))
                    continue;
                uint32_t value = ir_operand(module, ir_operand(module, ref, i), 0);
                if (!shared[value])
                    shared[value] = ir_scalar_constant(module, type, value);
                ir_operands(module, ref)[i] = shared[value];
            }
        }
    }
}

static bool is_zero(const struct ir_module *module, ir_ref ref)
{
    uint64_t bits;
    return ir_op(module, ref) == OpConstantNull || (ir_constant_bits(module, ref, &bits) && !bits);
}

/* An integer stays, since an index into a struct or a scope must be an OpConstant. */
static bool can_be_null(const struct ir_module *module, ir_ref ref)
{
    if (ir_op(module, ref) != OpConstantComposite)
        return ir_op(module, ir_type_of(module, ref)) == OpTypeFloat && is_zero(module, ref);
    for (uint32_t i = 0; i < ir_operand_count(module, ref); i++)
        if (!is_zero(module, ir_operand(module, ref, i)))
            return false;
    return !(ir_inst(module, ref)->flags & IR_OTHER_DECORATION);
}

static void spell_zeros_as_nulls(struct ir_module *module)
{
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        if (can_be_null(module, ref)) {
            ir_inst(module, ref)->op = OpConstantNull;
            ir_inst_resize(module, ref, 0);
        }
    }
    ir_intern_forget(module);
}

/* glslang states a size both as an execution mode and as a built-in constant. */
static void drop_repeated_workgroup_size(struct ir_module *module)
{
    ir_ref mode = 0;
    size_t entry_count = 0;
    ir_for_each_inst(module, IR_ENTRY_POINTS, ref) {
        entry_count += ir_op(module, ref) == OpEntryPoint;
        if (ir_op(module, ref) == OpExecutionMode && ir_operand_count(module, ref) == 5 &&
            ir_operand(module, ref, 1) == SpvExecutionModeLocalSize)
            mode = ref;
    }
    if (entry_count != 1 || !mode)
        return;
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        uint32_t built_in;
        bool repeats = ir_op(module, ref) == OpConstantComposite &&
                       ir_operand_count(module, ref) == 3 &&
                       ir_decoration_value(module, ref, SpvDecorationBuiltIn, &built_in) &&
                       built_in == SpvBuiltInWorkgroupSize;
        for (uint32_t axis = 0; repeats && axis < 3; axis++) {
            uint64_t size;
            repeats = ir_constant_bits(module, ir_operand(module, ref, axis), &size) &&
                      size == ir_operand(module, mode, 2 + axis);
        }
        if (repeats)
            ir_undecorate(module, ref, ir_find_decoration(module, ref, SpvDecorationBuiltIn));
    }
}

/* A mask of memory or image operands that is None can be left out. */
static void drop_empty_masks(struct ir_module *module)
{
    ir_for_each_block(module, IR_FUNCTIONS, block) {
        ir_for_each_inst(module, block, ref) {
            const struct ir_inst *inst = ir_inst(module, ref);
            uint32_t last = inst->operand_count - 1u;
            bool takes_mask = inst->op == OpLoad || inst->op == OpStore ||
                              inst->op == OpImageSampleImplicitLod || inst->op == OpImageFetch ||
                              inst->op == OpImageRead || inst->op == OpImageWrite;
            if (takes_mask && ir_is_literal(inst, last) && !ir_is_literal(inst, last - 1) &&
                !ir_operand(module, ref, last))
                ir_inst_resize(module, ref, last);
        }
    }
}

bool opt_shrink_declarations(struct ir_module *module)
{
    drop_absorbed_extensions(module);
    drop_repeated_workgroup_size(module);
    drop_empty_masks(module);
    share_indices(module);
    spell_zeros_as_nulls(module);
    return true;
}
