/* The grammar says which capabilities an opcode or an enumerant needs, but the specification's
 * prose adds more, such as Float64 for a type of that width. So only a capability whose every
 * reason is known here may go. */
#include "compiler/opt/capabilities.h"

#include "compiler/ir/builder.h"
#include "compiler/ir/decorations.h"
#include "compiler/ir/entry_points.h"
#include "compiler/ir/types.h"

enum { CAPABILITY_QUAD_CONTROL = 5087 }; /* Newer than the oldest headers that we build with. */

static const uint16_t trimmable[] = {
    /* By the grammar alone. */
    SpvCapabilityClipDistance,
    SpvCapabilityComputeDerivativeGroupLinearNV,
    SpvCapabilityComputeDerivativeGroupQuadsNV,
    SpvCapabilityCullDistance,
    SpvCapabilityDemoteToHelperInvocation,
    SpvCapabilityDerivativeControl,
    SpvCapabilityDeviceGroup,
    SpvCapabilityDrawParameters,
    SpvCapabilityFragmentBarycentricKHR,
    SpvCapabilityFragmentShaderPixelInterlockEXT,
    SpvCapabilityFragmentShaderSampleInterlockEXT,
    SpvCapabilityFragmentShaderShadingRateInterlockEXT,
    SpvCapabilityFragmentShadingRateKHR,
    SpvCapabilityGeometry,
    SpvCapabilityGroupNonUniform,
    SpvCapabilityGroupNonUniformArithmetic,
    SpvCapabilityGroupNonUniformBallot,
    SpvCapabilityGroupNonUniformClustered,
    SpvCapabilityGroupNonUniformPartitionedNV,
    SpvCapabilityGroupNonUniformQuad,
    SpvCapabilityGroupNonUniformShuffle,
    SpvCapabilityGroupNonUniformShuffleRelative,
    SpvCapabilityGroupNonUniformVote,
    SpvCapabilityGroups,
    SpvCapabilityImageGatherExtended,
    SpvCapabilityImageQuery,
    SpvCapabilityInputAttachment,
    SpvCapabilityInterpolationFunction,
    SpvCapabilityMinLod,
    SpvCapabilityMultiView,
    SpvCapabilityPhysicalStorageBufferAddresses,
    CAPABILITY_QUAD_CONTROL,
    SpvCapabilityRayQueryKHR,
    SpvCapabilityRayTracingKHR,
    SpvCapabilitySampleRateShading,
    SpvCapabilityShaderClockKHR,
    SpvCapabilitySparseResidency,
    SpvCapabilityStencilExportEXT,
    SpvCapabilityStorageImageExtendedFormats,
    SpvCapabilityTessellation,
    /* Also by the rules of this file. */
    SpvCapabilityFloat16,
    SpvCapabilityFloat64,
    SpvCapabilityImage1D,
    SpvCapabilityImageBuffer,
    SpvCapabilityImageCubeArray,
    SpvCapabilityImageMSArray,
    SpvCapabilityInt16,
    SpvCapabilityInt64,
    SpvCapabilityInt8,
    SpvCapabilityRayTraversalPrimitiveCullingKHR,
    SpvCapabilitySampled1D,
    SpvCapabilitySampledBuffer,
    SpvCapabilitySampledCubeArray,
    SpvCapabilityStorageBuffer16BitAccess,
    SpvCapabilityStorageBuffer8BitAccess,
    SpvCapabilityStorageImageMultisample,
    SpvCapabilityStorageImageReadWithoutFormat,
    SpvCapabilityStorageImageWriteWithoutFormat,
    SpvCapabilityStorageInputOutput16,
    SpvCapabilityStoragePushConstant16,
    SpvCapabilityStoragePushConstant8,
    SpvCapabilityUniformAndStorageBuffer16BitAccess,
    SpvCapabilityUniformAndStorageBuffer8BitAccess,
};

enum { CAPABILITY_LIMIT = 8192 };
enum capability_state {
    TRIMMABLE = 1 << 0,
    DECLARED = 1 << 1,
    AVAILABLE = 1 << 2, /* Declared, or implied by one that is. */
    NEEDED = 1 << 3,
    COVERED = 1 << 4, /* Available in the output. */
};

/* The narrow numbers that a type holds. */
enum { HOLDS_8_BITS = 1 << 0, HOLDS_16_BITS = 1 << 1, HOLDS_ANY = (1 << 2) - 1 };

struct trimmer {
    struct ir_module *module;
    uint8_t *states;         /* By capability. */
    uint8_t *narrow;         /* By type. */
    bool *needed_extensions; /* By the offset of their names, which grammar_need.what is. */
    VECTOR(const struct grammar_need *) spare_extensions; /* Of the capabilities that go. */
};

enum { IMAGE_DIM = 1, IMAGE_ARRAYED = 3, IMAGE_MULTISAMPLED, IMAGE_SAMPLED, IMAGE_FORMAT };

#define for_each_need(subject, value, need)                                                        \
    for (struct grammar_needs need = grammar_find_needs(subject, value); need.first != need.end;   \
         need.first++)

static void mark_with_implied(const struct trimmer *trimmer, uint32_t capability, unsigned state)
{
    job_check_stack(trimmer->module->job);
    if (capability >= CAPABILITY_LIMIT || trimmer->states[capability] & state)
        return;
    trimmer->states[capability] |= state;
    for_each_need(KindCapability, capability, need)
        if (!need.first->is_extension)
            mark_with_implied(trimmer, need.first->what, state);
}

static void require_if(const struct trimmer *trimmer, bool condition, uint32_t capability)
{
    trimmer->states[capability] |= condition ? NEEDED : 0;
}

static void note_needs(const struct trimmer *trimmer, unsigned subject, uint32_t value)
{
    /* Which capability allows a built-in, say, depends on the stage, so there all stay. */
    bool one_will_do = subject == GRAMMAR_CORE_INSTRUCTION || subject == KindGroupOperation;
    unsigned first_available = CAPABILITY_LIMIT;
    bool is_allowed = false;
    for_each_need(subject, value, need) {
        unsigned what = need.first->what;
        if (need.first->is_extension) {
            trimmer->needed_extensions[what] = true;
        } else if (what < CAPABILITY_LIMIT && trimmer->states[what] & AVAILABLE) {
            require_if(trimmer, !one_will_do, what);
            is_allowed |= (trimmer->states[what] & NEEDED) != 0;
            first_available = first_available == CAPABILITY_LIMIT ? what : first_available;
        }
    }
    if (!is_allowed && first_available != CAPABILITY_LIMIT)
        require_if(trimmer, true, first_available);
}

static void note_enumerants(const struct trimmer *trimmer, unsigned op, const uint32_t *words,
                            uint32_t word_count)
{
    struct grammar_walk walk;
    grammar_walk_init(&walk, GRAMMAR_CORE, op, words, word_count);
    for (struct grammar_operand operand; grammar_walk_next(&walk, &operand);) {
        uint32_t value = words[operand.first_word];
        if (operand.kind < GRAMMAR_FIRST_ENUM)
            continue;
        if (!grammar_enum_is_mask(operand.kind))
            note_needs(trimmer, operand.kind, value);
        else
            for (; value; value &= value - 1)
                note_needs(trimmer, operand.kind, value & -value);
    }
}

static void note_decorations(const struct trimmer *trimmer, ir_ref target)
{
    const struct ir_module *module = trimmer->module;
    ir_for_each_decoration(module, target, ref) {
        if (ir_op_is_name(ir_op(module, ref)))
            continue;
        uint32_t first = ir_op_is_of_member(ir_op(module, ref));
        uint32_t decoration = ir_operand(module, ref, first);
        note_needs(trimmer, KindDecoration, decoration);
        if (decoration == SpvDecorationBuiltIn && ir_operand_count(module, ref) > first + 1)
            note_needs(trimmer, KindBuiltIn, ir_operand(module, ref, first + 1));
    }
}

static void note_storage(const struct trimmer *trimmer, uint32_t storage, unsigned narrow)
{
    bool has_8 = narrow & HOLDS_8_BITS, has_16 = narrow & HOLDS_16_BITS;
    if (storage == SpvStorageClassUniform) {
        require_if(trimmer, has_8, SpvCapabilityUniformAndStorageBuffer8BitAccess);
        require_if(trimmer, has_16, SpvCapabilityUniformAndStorageBuffer16BitAccess);
    } else if (storage == SpvStorageClassPushConstant) {
        require_if(trimmer, has_8, SpvCapabilityStoragePushConstant8);
        require_if(trimmer, has_16, SpvCapabilityStoragePushConstant16);
    } else if (storage == SpvStorageClassInput || storage == SpvStorageClassOutput) {
        require_if(trimmer, has_16, SpvCapabilityStorageInputOutput16);
    } else if (storage != SpvStorageClassFunction && storage != SpvStorageClassPrivate &&
               storage != SpvStorageClassWorkgroup) {
        require_if(trimmer, has_8, SpvCapabilityStorageBuffer8BitAccess);
        require_if(trimmer, has_16, SpvCapabilityStorageBuffer16BitAccess);
    }
}

static void note_all_storage(const struct trimmer *trimmer, unsigned narrow)
{
    note_storage(trimmer, SpvStorageClassUniform, narrow);
    note_storage(trimmer, SpvStorageClassPushConstant, narrow);
    note_storage(trimmer, SpvStorageClassInput, narrow);
    note_storage(trimmer, SpvStorageClassStorageBuffer, narrow);
}

static void note_number_type(const struct trimmer *trimmer, ir_ref type)
{
    bool is_float = ir_op(trimmer->module, type) == OpTypeFloat;
    uint32_t width = ir_operand(trimmer->module, type, 0);
    require_if(trimmer, width == 64, is_float ? SpvCapabilityFloat64 : SpvCapabilityInt64);
    if (width != 8 && width != 16)
        return;
    uint32_t arithmetic = is_float     ? SpvCapabilityFloat16
                          : width == 8 ? SpvCapabilityInt8
                                       : SpvCapabilityInt16;
    trimmer->narrow[type] = width == 8 ? HOLDS_8_BITS : HOLDS_16_BITS;
    require_if(trimmer, true, arithmetic);
    if (!(trimmer->states[arithmetic] & AVAILABLE)) /* Then one of these allows the type. */
        note_all_storage(trimmer, trimmer->narrow[type]);
}

static void note_image_type(const struct trimmer *trimmer, const uint32_t *operands)
{
    bool is_storage = operands[IMAGE_SAMPLED] != 1;
    bool is_cube_array = operands[IMAGE_DIM] == SpvDimCube && operands[IMAGE_ARRAYED];
    bool is_multisampled = is_storage && operands[IMAGE_MULTISAMPLED];
    require_if(trimmer, is_storage && operands[IMAGE_DIM] == SpvDim1D, SpvCapabilityImage1D);
    require_if(trimmer, is_storage && operands[IMAGE_DIM] == SpvDimBuffer,
               SpvCapabilityImageBuffer);
    require_if(trimmer, is_cube_array, SpvCapabilitySampledCubeArray);
    require_if(trimmer, is_cube_array && is_storage, SpvCapabilityImageCubeArray);
    require_if(trimmer, is_multisampled, SpvCapabilityStorageImageMultisample);
    require_if(trimmer, is_multisampled && operands[IMAGE_ARRAYED], SpvCapabilityImageMSArray);
}

static bool lacks_format(const struct ir_module *module, ir_ref access)
{
    ir_ref type = ir_type_of(module, ir_operand(module, access, 0));
    return ir_op(module, type) != OpTypeImage ||
           (ir_operand(module, type, IMAGE_FORMAT) == SpvImageFormatUnknown &&
            ir_operand(module, type, IMAGE_DIM) != SpvDimSubpassData);
}

static void note_variable(const struct trimmer *trimmer, ir_ref variable)
{
    const struct ir_module *module = trimmer->module;
    ir_ref type = ir_pointee_type(module, ir_type_of(module, variable)), block = type;
    while (ir_op(module, block) == OpTypeArray || ir_op(module, block) == OpTypeRuntimeArray)
        block = ir_operand(module, block, 0);
    uint32_t storage = ir_operand(module, variable, 0);
    /* The 8-bit capabilities know nothing of the old way to declare a storage buffer. */
    bool is_buffer = ir_find_decoration(module, block, SpvDecorationBufferBlock);
    note_storage(trimmer, is_buffer ? SpvStorageClassStorageBuffer : storage,
                 trimmer->narrow[type]);
    note_storage(trimmer, storage, trimmer->narrow[type] & HOLDS_8_BITS);
}

/* What the grammar leaves out. */
static void note_by_prose(const struct trimmer *trimmer, ir_ref ref)
{
    const struct ir_module *module = trimmer->module;
    switch (ir_op(module, ref)) {
    case OpTypeInt:
    case OpTypeFloat:
        note_number_type(trimmer, ref);
        break;
    case OpTypeImage:
        note_image_type(trimmer, ir_operands(module, ref));
        break;
    case OpTypePointer:
        if (ir_operand(module, ref, 0) == SpvStorageClassPhysicalStorageBuffer)
            note_storage(trimmer, SpvStorageClassStorageBuffer,
                         trimmer->narrow[ir_pointee_type(module, ref)]);
        break;
    case OpTypeUntypedPointerKHR:
        note_all_storage(trimmer, HOLDS_ANY);
        break;
    case OpVariable:
        note_variable(trimmer, ref);
        break;
    case OpImageRead:
    case OpImageSparseRead:
        require_if(trimmer, lacks_format(module, ref), SpvCapabilityStorageImageReadWithoutFormat);
        break;
    case OpImageWrite:
        require_if(trimmer, lacks_format(module, ref), SpvCapabilityStorageImageWriteWithoutFormat);
        break;
    case OpTypeAccelerationStructureKHR: /* The flags of a ray may be computed. */
        require_if(trimmer, true, SpvCapabilityRayTraversalPrimitiveCullingKHR);
        break;
    default:
        if (grammar_shapes[ir_op(module, ref)].flags & GRAMMAR_DECLARES)
            ir_for_each_ref(module, ref, index)
                trimmer->narrow[ref] |= trimmer->narrow[ir_operand(module, ref, index)];
        break;
    }
}

static void note_inst(const struct trimmer *trimmer, ir_ref ref)
{
    const struct ir_module *module = trimmer->module;
    const struct ir_inst *inst = ir_inst(module, ref);
    if (inst->op == OpCapability)
        return;
    note_needs(trimmer, GRAMMAR_CORE_INSTRUCTION, inst->op);
    if (inst->op == OpEntryPoint)
        note_needs(trimmer, KindExecutionModel, ir_operand(module, ref, IR_ENTRY_MODEL));
    else if (inst->op == OpExtInst && inst->flags & IR_GLSL)
        note_needs(trimmer, GRAMMAR_GLSL_INSTRUCTION, ir_operand(module, ref, 1));
    else
        note_enumerants(trimmer, inst->op, ir_operands(module, ref), inst->operand_count);
    note_decorations(trimmer, ref);
    note_by_prose(trimmer, ref);
}

static bool goes(const struct trimmer *trimmer, uint32_t capability)
{
    return capability < CAPABILITY_LIMIT &&
           (trimmer->states[capability] & (TRIMMABLE | NEEDED)) == TRIMMABLE;
}

/* What a removed capability implied, and is still wanted, must now be declared. */
static void declare_implied(const struct trimmer *trimmer, uint32_t capability)
{
    job_check_stack(trimmer->module->job);
    for_each_need(KindCapability, capability, need) {
        uint32_t implied = need.first->what;
        if (need.first->is_extension || implied >= CAPABILITY_LIMIT ||
            trimmer->states[implied] & COVERED)
            continue;
        if (goes(trimmer, implied)) {
            declare_implied(trimmer, implied);
        } else {
            struct ir_builder builder =
                ir_builder_at(trimmer->module, ir_before_block(IR_PREAMBLE));
            ir_build(&builder, OpCapability, 0, IR_OPERANDS(implied));
            mark_with_implied(trimmer, implied, COVERED);
        }
    }
}

static void remove_capabilities(struct trimmer *trimmer)
{
    struct ir_module *module = trimmer->module;
    ir_for_each_inst(module, IR_PREAMBLE, ref)
        if (ir_op(module, ref) == OpCapability && !goes(trimmer, ir_operand(module, ref, 0)))
            mark_with_implied(trimmer, ir_operand(module, ref, 0), COVERED);
    ir_for_each_inst_safe(module, IR_PREAMBLE, ref) {
        if (ir_op(module, ref) != OpCapability || !goes(trimmer, ir_operand(module, ref, 0)))
            continue;
        uint32_t capability = ir_operand(module, ref, 0);
        ir_inst_remove(module, ref);
        if (!(trimmer->states[capability] & DECLARED))
            continue; /* It was declared twice. */
        trimmer->states[capability] &= (uint8_t)~DECLARED;
        declare_implied(trimmer, capability);
        for_each_need(KindCapability, capability, need)
            if (need.first->is_extension)
                *vector_push(module->job, &trimmer->spare_extensions) = need.first;
    }
}

static void remove_extensions(const struct trimmer *trimmer)
{
    struct ir_module *module = trimmer->module;
    for (uint32_t capability = 0; capability < CAPABILITY_LIMIT; capability++)
        if (trimmer->states[capability] & COVERED)
            for_each_need(KindCapability, capability, need)
                if (need.first->is_extension)
                    trimmer->needed_extensions[need.first->what] = true;
    for (size_t i = 0; i < trimmer->spare_extensions.count; i++) {
        const struct grammar_need *need = trimmer->spare_extensions.items[i];
        ir_for_each_inst_safe(module, IR_PREAMBLE, ref)
            if (!trimmer->needed_extensions[need->what] && ir_op(module, ref) == OpExtension &&
                strcmp(ir_string(module, ref, 0), grammar_need_extension(need)) == 0)
                ir_inst_remove(module, ref);
    }
}

void opt_trim_capabilities(struct ir_module *module)
{
    struct trimmer trimmer = {
        .module = module,
        .states = job_scratch_zeroed(module->job, CAPABILITY_LIMIT),
        .narrow = job_scratch_zeroed(module->job, module->inst_count),
        .needed_extensions = job_scratch_zeroed(module->job, UINT16_MAX + 1),
    };
    for (size_t i = 0; i < sizeof trimmable / sizeof *trimmable; i++)
        trimmer.states[trimmable[i]] = TRIMMABLE;
    ir_for_each_inst(module, IR_PREAMBLE, ref) {
        if (ir_op(module, ref) != OpCapability || ir_operand(module, ref, 0) >= CAPABILITY_LIMIT)
            continue;
        trimmer.states[ir_operand(module, ref, 0)] |= DECLARED;
        mark_with_implied(&trimmer, ir_operand(module, ref, 0), AVAILABLE);
    }
    /* The modules that it is linked with may rely on any of them. */
    if (trimmer.states[SpvCapabilityLinkage] & AVAILABLE)
        return;
    for (ir_node_ref section = IR_PREAMBLE; section <= IR_TRAILER; section++)
        ir_for_each_node(module, section, node)
            ir_for_each_inst(module, node, ref)
                note_inst(&trimmer, ref);
    remove_capabilities(&trimmer);
    remove_extensions(&trimmer);
}
