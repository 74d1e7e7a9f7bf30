/* The rules for constant operands of instructions, and for values of specialized types. They hold
 * even in code that never runs. */
#include "compiler/ir/builder.h"
#include "compiler/ir/decorations.h"
#include "compiler/ir/intern.h"
#include "compiler/specialize/keeper.h"

/* Capabilities that older SPIRV-Headers lack. */
enum { UNTYPED_POINTERS = 4473, COOPERATIVE_MATRIX_KHR = 6022 };

static bool has_any_capability(const struct ir_module *module, const uint32_t *capabilities,
                               size_t count)
{
    ir_for_each_inst(module, IR_PREAMBLE, ref)
        for (size_t i = 0; i < count && ir_op(module, ref) == OpCapability; i++)
            if (ir_operand(module, ref, 0) == capabilities[i])
                return true;
    return false;
}

/* A negative index gets the unsigned type of the same width, which means the same. */
static void hide_negative_indices(struct ir_module *module, ir_ref chain, uint32_t first)
{
    for (uint32_t i = first; i < ir_operand_count(module, chain); i++) {
        ir_ref index = ir_operand(module, chain, i);
        uint64_t bits;
        if (!ir_is_negative_constant(module, index, &bits) ||
            ir_pointer_storage(module, ir_type_of(module, chain)) ==
                SpvStorageClassPhysicalStorageBuffer)
            continue;
        unsigned width = ir_scalar_width(module, ir_type_of(module, index));
        index = ir_scalar_constant(module, ir_intern(module, OpTypeInt, 0, IR_OPERANDS(width, 0)),
                                   bits);
        ir_operands(module, chain)[i] = index;
    }
}

static bool constant_at(const struct ir_module *module, ir_ref ref, uint32_t index, uint64_t *bits)
{
    const struct ir_inst *inst = ir_inst(module, ref);
    return index < inst->operand_count && !ir_is_literal(inst, index) &&
           ir_constant_bits(module, ir_operand(module, ref, index), bits);
}

static void require_at_most(struct keeper *keeper, ir_ref ref, uint32_t index, uint64_t limit)
{
    uint64_t bits;
    if (constant_at(keeper->module, ref, index, &bits) && bits > limit)
        keeper_use_stand_in(keeper, ref, index);
}

static void require_power_of_two(struct keeper *keeper, ir_ref ref, uint32_t index)
{
    uint64_t bits;
    if (constant_at(keeper->module, ref, index, &bits) && (!bits || bits & (bits - 1)))
        keeper_use_stand_in(keeper, ref, index);
}

static void require_whole_words(struct keeper *keeper, ir_ref ref, uint32_t index)
{
    uint64_t bits;
    if (constant_at(keeper->module, ref, index, &bits) && (!bits || bits % 4 || bits > INT32_MAX))
        keeper_use_stand_in(keeper, ref, index);
}

static void require_below_rank(struct keeper *keeper, ir_ref query)
{
    const struct ir_module *module = keeper->module;
    uint64_t rank;
    if (constant_at(module, ir_type_of(module, ir_operand(module, query, 0)), 1, &rank))
        require_at_most(keeper, query, 1, rank - 1);
}

/* Which scopes and semantics are allowed depends on the stage, the memory model and each other. */
static void hide_specialized(struct keeper *keeper, ir_ref ref, uint32_t first, uint32_t end)
{
    const struct ir_module *module = keeper->module;
    for (uint32_t i = first;
         keeper->scopes_may_be_open && i < end && i < ir_operand_count(module, ref); i++)
        if (!ir_is_literal(ir_inst(module, ref), i) &&
            was_specialized(module, ir_operand(module, ref, i)))
            keeper_use_stand_in(keeper, ref, i);
}

/* Those of memory operands and image operands follow their mask. */
static void hide_specialized_after_mask(struct keeper *keeper, ir_ref ref)
{
    const struct ir_inst *inst = ir_inst(keeper->module, ref);
    if (keeper->scopes_may_be_open && inst->literal_mask)
        hide_specialized(keeper, ref, (uint32_t)__builtin_ctz(inst->literal_mask),
                         inst->operand_count);
}

/* A pointer to a block may not step to another. */
static void check_pointer_chain(struct keeper *keeper, ir_ref chain, ir_ref pointee,
                                uint32_t element)
{
    struct ir_module *module = keeper->module;
    uint64_t step;
    job_check_stop(module->job);
    if (constant_at(module, chain, element, &step) && step != 0 &&
        (ir_find_decoration(module, pointee, SpvDecorationBlock) ||
         ir_find_decoration(module, pointee, SpvDecorationBufferBlock)))
        keeper_use_stand_in(keeper, chain, element);
    hide_negative_indices(module, chain, element + 1);
}

static void check_operands(struct keeper *keeper, ir_ref ref)
{
    struct ir_module *module = keeper->module;
    const uint32_t *operands = ir_operands(module, ref);
    switch (ir_op(module, ref)) {
    case OpAccessChain:
    case OpInBoundsAccessChain:
        hide_negative_indices(module, ref, 1);
        break;
    case OpUntypedAccessChainKHR:
    case OpUntypedInBoundsAccessChainKHR:
        hide_negative_indices(module, ref, 2);
        break;
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain:
        check_pointer_chain(keeper, ref, ir_pointee_type(module, ir_type_of(module, operands[0])),
                            1);
        break;
    case OpUntypedPtrAccessChainKHR:
    case OpUntypedInBoundsPtrAccessChainKHR:
        check_pointer_chain(keeper, ref, operands[0], 2);
        break;
    case OpCopyMemorySized:
        require_whole_words(keeper, ref, 2);
        break;
    case OpSetMeshOutputsEXT:
        require_at_most(keeper, ref, 0, keeper->max_mesh_outputs[0]);
        require_at_most(keeper, ref, 1, keeper->max_mesh_outputs[1]);
        break;
    case OpTensorQuerySizeARM:
        require_below_rank(keeper, ref);
        break;
    case OpCooperativeMatrixLoadKHR:
    case OpCooperativeMatrixStoreKHR:
        /* Layouts other than by row and by column have rules of their own. */
        require_at_most(keeper, ref, ir_op(module, ref) == OpCooperativeMatrixLoadKHR ? 1 : 2, 1);
        /* fall through */
    case OpLoad ... OpCopyMemory:
    case OpImageRead:
    case OpImageWrite:
    case OpCooperativeMatrixLoadNV:
    case OpCooperativeMatrixStoreNV:
        hide_specialized_after_mask(keeper, ref);
        break;
    case OpGroupNonUniformIAdd ... OpGroupNonUniformLogicalXor:
    case OpGroupNonUniformRotateKHR:
        require_power_of_two(keeper, ref, 3);
        /* fall through */
    case OpGroupNonUniformElect ... OpGroupNonUniformShuffleDown:
    case OpGroupNonUniformQuadBroadcast:
    case OpGroupNonUniformQuadSwap:
    case OpReadClockKHR:
        hide_specialized(keeper, ref, 0, 1);
        break;
    case OpControlBarrier:
    case OpMemoryBarrier:
        hide_specialized(keeper, ref, 0, 3);
        break;
    case OpAtomicCompareExchange:
        hide_specialized(keeper, ref, 1, 4);
        break;
    case OpAtomicLoad ... OpAtomicExchange:
    case OpAtomicIIncrement ... OpAtomicXor:
    case OpAtomicFMinEXT:
    case OpAtomicFMaxEXT:
    case OpAtomicFAddEXT:
        hide_specialized(keeper, ref, 1, 3);
        break;
    default:
        break;
    }
}

/* The type of the result and of each operand. */
#define for_each_value_type(module, ref, type)                                                     \
    for (ir_ref type, index_ = 0; index_ <= ir_operand_count(module, ref); index_++)               \
        if ((type = type_at(module, ref, index_)) != 0)

/* Index 0 is the result. */
static ir_ref type_at(const struct ir_module *module, ir_ref ref, uint32_t index)
{
    if (index == 0)
        return ir_type_of(module, ref);
    return ir_is_literal(ir_inst(module, ref), index - 1)
               ? 0
               : ir_type_of(module, ir_operand(module, ref, index - 1));
}

static bool is_past_the_end(const struct keeper *keeper, ir_ref ref, uint32_t composite_index)
{
    const struct ir_module *module = keeper->module;
    ir_ref type = type_at(module, ref, 1 + composite_index);
    for (uint32_t i = composite_index + 1;
         i < ir_operand_count(module, ref) && type_is_specialized(keeper, type); i++) {
        uint64_t length = keeper_length_of(module, type);
        if (length && ir_operand(module, ref, i) >= length)
            return true;
        type = ir_member_type(module, type, ir_operand(module, ref, i));
    }
    return false;
}

/* Such an extract gives anything, and such an insert may as well do nothing. */
static void drop_access_past_the_end(const struct keeper *keeper, ir_ref ref)
{
    struct ir_module *module = keeper->module;
    bool inserts = ir_op(module, ref) == OpCompositeInsert;
    if (!is_past_the_end(keeper, ref, inserts))
        return;
    ir_ref composite = ir_operand(module, ref, inserts);
    ir_inst_resize(module, ref, inserts)[0] = composite;
    ir_inst(module, ref)->op = inserts ? OpCopyObject : OpUndef;
    ir_inst(module, ref)->literal_mask = 0;
}

static bool shuffle_fits(const struct ir_module *module, ir_ref ref)
{
    uint64_t available = keeper_length_of(module, type_at(module, ref, 1)) +
                         keeper_length_of(module, type_at(module, ref, 2));
    for (uint32_t i = 2; i < ir_operand_count(module, ref); i++)
        if (ir_operand(module, ref, i) >= available && ir_operand(module, ref, i) != UINT32_MAX)
            return false;
    return keeper_length_of(module, ir_type_of(module, ref)) + 2 == ir_operand_count(module, ref);
}

/* A vector is one column. Both are 0 for any other type, and where they are not known. */
struct shape {
    uint64_t rows, columns;
};

static struct shape shape_of(const struct ir_module *module, ir_ref type)
{
    enum { ROWS = 2, COLUMNS };
    struct shape shape = {0};
    unsigned op = ir_op(module, type);
    if (op == OpTypeVector || op == OpTypeVectorIdEXT)
        return (struct shape){keeper_length_of(module, type), 1};
    if (op == OpTypeCooperativeMatrixKHR || op == OpTypeCooperativeMatrixNV) {
        constant_at(module, type, ROWS, &shape.rows);
        constant_at(module, type, COLUMNS, &shape.columns);
    }
    return shape;
}

static bool agree(uint64_t a, uint64_t b)
{
    return a == b || !a || !b;
}

static bool shapes_agree(const struct ir_module *module, ir_ref ref)
{
    struct shape seen = {0};
    for_each_value_type(module, ref, type)
    {
        struct shape shape = shape_of(module, type);
        if (!agree(shape.rows, seen.rows) || !agree(shape.columns, seen.columns))
            return false;
        seen.rows |= shape.rows;
        seen.columns |= shape.columns;
    }
    return true;
}

static bool product_fits(const struct ir_module *module, ir_ref ref)
{
    struct shape result = shape_of(module, type_at(module, ref, 0));
    struct shape a = shape_of(module, type_at(module, ref, 1));
    struct shape b = shape_of(module, type_at(module, ref, 2));
    struct shape c = shape_of(module, type_at(module, ref, 3));
    return agree(a.columns, b.rows) && agree(a.rows, c.rows) && agree(a.rows, result.rows) &&
           agree(c.rows, result.rows) && agree(b.columns, c.columns) &&
           agree(b.columns, result.columns) && agree(c.columns, result.columns);
}

/* Whether the instruction is known to be valid with the sizes that its types now have. */
static bool sizes_fit(const struct ir_module *module, ir_ref ref)
{
    switch (ir_op(module, ref)) {
    case OpCompositeConstruct:
        return keeper_parts_fit(module, ref);
    case OpVectorShuffle:
        return shuffle_fits(module, ref);
    case OpCooperativeMatrixMulAddKHR:
    case OpCooperativeMatrixMulAddNV:
        return product_fits(module, ref);
    case OpLoad:
    case OpStore:
    case OpFunctionCall:
    case OpReturnValue:
    case OpCooperativeMatrixLoadKHR:
    case OpCooperativeMatrixStoreKHR:
    case OpCooperativeMatrixLoadNV:
    case OpCooperativeMatrixStoreNV:
    case OpCooperativeMatrixLoadTensorNV:
    case OpCooperativeMatrixStoreTensorNV:
    case OpCooperativeMatrixPerElementOpNV:
    case OpCooperativeVectorLoadNV:
    case OpCooperativeVectorStoreNV:
        return true;
    default:
        if (ir_inst(module, ref)->flags & (IR_DEBUG_INFO | IR_NON_SEMANTIC))
            return true;
        return (op_traits[ir_op(module, ref)] || ir_inst(module, ref)->flags & IR_GLSL) &&
               shapes_agree(module, ref);
    }
}

static void check_types(struct keeper *keeper, ir_ref ref)
{
    const struct ir_module *module = keeper->module;
    bool is_affected = false;
    for_each_value_type(module, ref, type) is_affected |= type_is_specialized(keeper, type);
    if (!is_affected)
        return;
    if (ir_op(module, ref) == OpCompositeExtract || ir_op(module, ref) == OpCompositeInsert)
        drop_access_past_the_end(keeper, ref);
    else if (!sizes_fit(module, ref))
        for_each_value_type(module, ref, type) keeper_reopen_type(keeper, type);
}

static void find_max_mesh_outputs(struct keeper *keeper)
{
    const struct ir_module *module = keeper->module;
    keeper->max_mesh_outputs[0] = keeper->max_mesh_outputs[1] = UINT64_MAX;
    ir_for_each_inst(module, IR_ENTRY_POINTS, ref) {
        if (ir_op(module, ref) != OpExecutionMode || ir_operand_count(module, ref) != 3)
            continue;
        uint32_t mode = ir_operand(module, ref, 1), count = ir_operand(module, ref, 2);
        bool of_primitives = mode == SpvExecutionModeOutputPrimitivesEXT;
        if ((of_primitives || mode == SpvExecutionModeOutputVertices) &&
            count < keeper->max_mesh_outputs[of_primitives])
            keeper->max_mesh_outputs[of_primitives] = count;
    }
}

void keeper_check_functions(struct keeper *keeper)
{
    const struct ir_module *module = keeper->module;
    find_max_mesh_outputs(keeper);
    keeper->scopes_may_be_open = has_any_capability(
        module, IR_OPERANDS(SpvCapabilityCooperativeMatrixNV, COOPERATIVE_MATRIX_KHR));
    ir_for_each_block(module, IR_FUNCTIONS, block) {
        ir_for_each_inst(module, block, ref) {
            check_operands(keeper, ref);
            if (unlikely(keeper->has_specialized_types))
                check_types(keeper, ref);
        }
    }
}

bool keeper_functions_may_break_rules(const struct ir_module *module)
{
    if (has_any_capability(module,
                           IR_OPERANDS(SpvCapabilityAddresses, SpvCapabilityVariablePointers,
                                       SpvCapabilityVariablePointersStorageBuffer,
                                       SpvCapabilityPhysicalStorageBufferAddresses,
                                       UNTYPED_POINTERS, SpvCapabilityMeshShadingEXT)))
        return true;
    uint64_t bits;
    ir_for_each_inst(module, IR_GLOBALS, ref)
        if (ir_is_negative_constant(module, ref, &bits))
            return true;
    return false;
}
