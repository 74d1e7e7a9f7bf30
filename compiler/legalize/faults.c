/* Finds what is still illegal. */
#include "compiler/legalize/legalizer.h"
#include "compiler/opt/dead_code.h"

enum { STORAGE_TILE_IMAGE = 4172 }; /* Newer than the oldest headers that we build with. */

struct permissions {
    bool handles_vary, pointers_vary;
};

static struct permissions read_capabilities(struct legalizer *legalizer)
{
    const struct ir_module *module = legalizer->module;
    struct permissions permissions = {0};
    ir_for_each_inst(module, IR_PREAMBLE, ref) {
        switch (ir_op(module, ref) == OpCapability ? ir_operand(module, ref, 0) : UINT32_MAX) {
        case SpvCapabilityAddresses:
        case SpvCapabilityKernel:
            permissions.handles_vary = permissions.pointers_vary = true;
            break;
        case SpvCapabilityBindlessTextureNV:
            permissions.handles_vary = true;
            break;
        case SpvCapabilityVariablePointers:
            legalizer->varies_workgroup_pointers = legalizer->varies_buffer_pointers = true;
            break;
        case SpvCapabilityVariablePointersStorageBuffer:
            legalizer->varies_buffer_pointers = true;
            break;
        case SpvCapabilityInterpolationFunction:
            legalizer->interpolates = true;
            break;
        case SpvCapabilityFragmentShaderPixelInterlockEXT:
        case SpvCapabilityFragmentShaderSampleInterlockEXT:
        case SpvCapabilityFragmentShaderShadingRateInterlockEXT:
            legalizer->interlocks = true;
            break;
        case SpvCapabilityRayTracingKHR:
        case SpvCapabilityRayTracingNV:
            legalizer->traces_rays = true;
            break;
        default:
            break;
        }
    }
    return permissions;
}

static bool pointers_vary_in(const struct legalizer *legalizer, uint32_t storage)
{
    return storage == SpvStorageClassPhysicalStorageBuffer ||
           (storage == SpvStorageClassStorageBuffer && legalizer->varies_buffer_pointers) ||
           (storage == SpvStorageClassWorkgroup && legalizer->varies_workgroup_pointers);
}

static unsigned classify_pointer(struct legalizer *legalizer, ir_ref type)
{
    uint32_t storage = ir_operand(legalizer->module, type, 0);
    legalizer->has_texel_pointers |= storage == SpvStorageClassImage;
    legalizer->has_local_resources |=
        (storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate) &&
        legalizer->holdings[ir_pointee_type(legalizer->module, type)];
    return pointers_vary_in(legalizer, storage) ? 0 : HOLDS_POINTER;
}

static unsigned classify(struct legalizer *legalizer, struct permissions permissions, ir_ref type)
{
    const struct ir_module *module = legalizer->module;
    unsigned members = 0;
    switch (ir_op(module, type)) {
    case OpTypeImage:
    case OpTypeSampler:
    case OpTypeSampledImage:
    case OpTypeAccelerationStructureKHR:
        return permissions.handles_vary ? 0 : HOLDS_HANDLE;
    case OpTypeRayQueryKHR:
        return HOLDS_QUERY;
    case OpTypePointer:
        return permissions.pointers_vary ? 0 : classify_pointer(legalizer, type);
    case OpTypeArray:
    case OpTypeRuntimeArray:
        return legalizer->holdings[ir_operand(module, type, 0)];
    case OpTypeStruct:
        ir_for_each_ref(module, type, index)
            members |= legalizer->holdings[ir_operand(module, type, index)];
        return members ? members | HOLDS_IN_STRUCT : 0;
    default:
        return 0;
    }
}

void legalizer_init(struct legalizer *legalizer, struct ir_module *module, uint32_t flags)
{
    *legalizer = (struct legalizer){
        .module = module,
        .flags = flags,
        .inst_count = module->inst_count,
        .holdings = job_scratch_zeroed(module->job, module->inst_count),
    };
    struct permissions permissions = read_capabilities(legalizer);
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        if (!ir_type_of(module, ref))
            legalizer->holdings[ref] = (uint8_t)classify(legalizer, permissions, ref);
        else if (ir_op(module, ref) == OpVariable)
            *vector_push(module->job, &legalizer->globals) = ref;
    }
}

static void add_fault_if(struct legalizer *legalizer, bool holds, enum fault_kind kind, ir_ref ref)
{
    if (likely(!holds))
        return;
    *vector_push(legalizer->module->job, &legalizer->faults) = (struct fault){kind, ref};
    legalizer->fault_kinds |= 1u << kind;
}

static bool is_legal_argument(const struct legalizer *legalizer, ir_ref argument)
{
    const struct ir_module *module = legalizer->module;
    ir_ref type = ir_type_of(module, argument);
    unsigned holding = legalizer->holdings[type];
    if (ir_op(module, type) != OpTypePointer || !holding)
        return !(holding & (HOLDS_POINTER | HOLDS_IN_STRUCT));
    uint32_t storage = ir_pointer_storage(module, type);
    unsigned pointee = legalizer->holdings[ir_pointee_type(module, type)];
    if (storage == SpvStorageClassUniformConstant)
        return !(pointee & HOLDS_IN_STRUCT);
    bool is_whole =
        ir_op(module, argument) == OpVariable || ir_op(module, argument) == OpFunctionParameter;
    return is_whole && !(pointee & HOLDS_RESOURCE) &&
           (storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate ||
            storage == SpvStorageClassWorkgroup || storage == SpvStorageClassAtomicCounter ||
            storage == STORAGE_TILE_IMAGE);
}

/* 0 if the call does not fit it, whatever the arguments' types. */
static ir_ref signature_of(const struct ir_module *module, ir_ref call)
{
    ir_ref callee = ir_operand(module, call, 0);
    ir_ref signature = ir_op(module, callee) == OpFunction ? ir_operand(module, callee, 1) : 0;
    return ir_op(module, signature) == OpTypeFunction &&
                   ir_operand_count(module, signature) == ir_operand_count(module, call)
               ? signature
               : 0;
}

static bool is_legal_call(const struct legalizer *legalizer, ir_ref call, ir_ref signature)
{
    const struct ir_module *module = legalizer->module;
    for (uint32_t i = 1; i < ir_operand_count(module, call); i++) {
        ir_ref argument = ir_operand(module, call, i);
        if (ir_type_of(module, argument) != ir_operand(module, signature, i) ||
            !is_legal_argument(legalizer, argument))
            return false;
    }
    return !(legalizer->holdings[ir_type_of(module, call)] & (HOLDS_POINTER | HOLDS_IN_STRUCT));
}

/* It would keep an illegal type declared. */
static bool describes_illegal_value(const struct legalizer *legalizer, ir_ref ref)
{
    const struct ir_module *module = legalizer->module;
    ir_for_each_ref(module, ref, index) {
        ir_ref operand = ir_operand(module, ref, index);
        if (ir_op(module, operand) == OpUndef &&
            legalizer->holdings[ir_type_of(module, operand)] & HOLDS_RESOURCE)
            return true;
    }
    return false;
}

/* Front ends copy every member of a result to its output, set or not. */
static bool writes_nothing_out(const struct ir_module *module, ir_ref ref)
{
    if (ir_op(module, ref) != OpStore || ir_op(module, ir_operand(module, ref, 1)) != OpUndef)
        return false;
    ir_ref variable = ir_operand(module, ref, 0);
    return ir_op(module, variable) == OpVariable &&
           ir_operand(module, variable, 0) == SpvStorageClassOutput;
}

static void check_variable(struct legalizer *legalizer, ir_ref ref)
{
    const struct ir_module *module = legalizer->module;
    uint32_t storage = ir_operand(module, ref, 0);
    if (storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate)
        add_fault_if(legalizer, legalizer->holdings[variable_type(module, ref)] & HOLDS_RESOURCE,
                     FAULT_VARIABLE, ref);
    else
        add_fault_if(legalizer, is_compound_binding(legalizer, ref), FAULT_BINDING, ref);
}

static void check_original(struct legalizer *legalizer, ir_ref ref)
{
    const struct ir_module *module = legalizer->module;
    int index = original_operand(module, ref);
    if (index < 0)
        return;
    ir_ref type = ir_type_of(module, ir_operand(module, ref, (uint32_t)index));
    add_fault_if(legalizer, ir_pointer_storage(module, type) == SpvStorageClassMax, FAULT_ORIGINAL,
                 ref);
}

static void check_call(struct legalizer *legalizer, ir_ref call)
{
    ir_ref signature = signature_of(legalizer->module, call);
    add_fault_if(legalizer, !signature, FAULT_TYPE, call);
    add_fault_if(legalizer, signature && !is_legal_call(legalizer, call, signature), FAULT_CALL,
                 call);
}

static void check_inst(struct legalizer *legalizer, ir_ref ref)
{
    struct ir_module *module = legalizer->module;
    const struct ir_inst *inst = ir_inst(module, ref);
    ir_ref first = inst->operand_count ? ir_operand(module, ref, 0) : 0;
    switch (inst->op) {
    case OpVariable:
        check_variable(legalizer, ref);
        return;
    case OpLoad:
    case OpStore:
    case OpAccessChain:
    case OpInBoundsAccessChain:
        legalizer->accessed[first] = true;
        add_fault_if(legalizer,
                     ir_op(module, first) == OpUndef &&
                         legalizer->holdings[ir_type_of(module, first)],
                     FAULT_UNSET, ref);
        break;
    case OpPhi:
    case OpSelect:
        add_fault_if(legalizer, legalizer->holdings[inst->type] & HOLDS_RESOURCE, FAULT_CHOICE,
                     ref);
        break;
    case OpCompositeConstruct:
    case OpCompositeInsert:
        if (ir_vector_size(module, inst->type))
            return;
        break;
    case OpCompositeExtract:
        if (ir_vector_size(module, ir_type_of(module, first)))
            return;
        add_fault_if(legalizer, legalizer->holdings[ir_type_of(module, first)], FAULT_PART, ref);
        break;
    case OpFunctionCall:
        check_call(legalizer, ref);
        return;
    case OpExtInst:
    case OpImageTexelPointer:
        check_original(legalizer, ref);
        return;
    case OpCopyObject:
    case OpImage:
    case OpSampledImage:
        break;
    default:
        if (op_traits[inst->op] & OP_TAKES_IMAGE || inst->op == OpImageRead ||
            inst->op == OpImageWrite || inst->op == OpImageSparseRead)
            add_fault_if(legalizer, settle_offset(module, ref), FAULT_OFFSET, ref);
        return;
    }
    add_fault_if(legalizer, is_mistyped(module, ref), FAULT_TYPE, ref);
}

void find_faults(struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    bool dropped_debug_value = false;
    legalizer->accessed = job_scratch_zeroed(module->job, module->inst_count);
    ir_for_each_node(module, IR_FUNCTIONS, node) {
        ir_for_each_inst_safe(module, node, ref) {
            if (unlikely(writes_nothing_out(module, ref))) {
                ir_inst_remove(module, ref);
            } else if (likely(!(ir_inst(module, ref)->flags & IR_DEBUG_INFO))) {
                check_inst(legalizer, ref);
            } else if (describes_illegal_value(legalizer, ref)) {
                ir_inst_remove(module, ref);
                dropped_debug_value = true;
            }
        }
    }
    for_each_global(legalizer, ref)
        check_variable(legalizer, ref);
    if (dropped_debug_value)
        opt_dead_code(module, DEAD_CODE_UNUSED);
}
