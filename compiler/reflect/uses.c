/* Finds which variables each entry point uses, reads and writes.
 *
 * A function is walked backwards, so that what is done with a pointer or an image is known by the
 * time its definition is reached, and can be passed on to where it came from. Callees go first,
 * which makes their parameters known too. Where the trail is lost, as when a pointer is stored or
 * meets an unknown opcode, it counts as read and written. */
#include <spirv/unified1/GLSL.std.450.h>

#include "compiler/ir/entry_points.h"
#include "compiler/ir/tree.h"
#include "compiler/ir/types.h"
#include "compiler/reflect/reflector.h"

enum access {
    USED = SHADERD_REFLECT_USED,
    READ = USED | SHADERD_REFLECT_READ,
    WRITE = USED | SHADERD_REFLECT_WRITTEN,
    LOST = READ | WRITE,
    ATOMIC = USED | SHADERD_REFLECT_ATOMIC,
    UPDATE = ATOMIC | READ | WRITE,
    COMPARED = 1 << 6, /* Stands for COMPARISON, which does not fit a byte. */
    COMPARE = LOST | COMPARED,
    ACCESS_MASK = UPDATE | COMPARED,

    AS_RESULT = 1 << 4, /* In a rule: whatever is done with the instruction's result. */
    TRACKED = 1 << 5,   /* In a state: a visible variable, or a function. */
};

#define ALL_MEMBERS UINT64_MAX

enum { RULED_OPERANDS = 3 };

/* What an opcode does with its first operands; 0 is LOST. Plain sampling needs no rule, since only
 * storage images can be written. */
static const uint8_t rules[GRAMMAR_OPCODE_LIMIT][RULED_OPERANDS] = {
    [OpCopyMemory] = {WRITE, READ},
    [OpCopyMemorySized] = {WRITE, READ},
    [OpImageRead] = {READ},
    [OpImageSparseRead] = {READ},
    [OpImageWrite] = {WRITE},
    [OpTensorReadARM] = {READ},
    [OpTensorWriteARM] = {WRITE},
    [OpCooperativeMatrixLoadKHR] = {READ},
    [OpCooperativeMatrixLoadNV] = {READ},
    [OpCooperativeMatrixLoadTensorNV] = {READ},
    [OpCooperativeMatrixStoreKHR] = {WRITE},
    [OpCooperativeMatrixStoreNV] = {WRITE},
    [OpCooperativeMatrixStoreTensorNV] = {WRITE},
    [OpCooperativeVectorLoadNV] = {READ},
    [OpCooperativeVectorStoreNV] = {WRITE},

    [OpImageSampleDrefImplicitLod] = {COMPARE},
    [OpImageSampleDrefExplicitLod] = {COMPARE},
    [OpImageSampleProjDrefImplicitLod] = {COMPARE},
    [OpImageSampleProjDrefExplicitLod] = {COMPARE},
    [OpImageDrefGather] = {COMPARE},
    [OpImageSparseSampleDrefImplicitLod] = {COMPARE},
    [OpImageSparseSampleDrefExplicitLod] = {COMPARE},
    [OpImageSparseSampleProjDrefImplicitLod] = {COMPARE},
    [OpImageSparseSampleProjDrefExplicitLod] = {COMPARE},
    [OpImageSparseDrefGather] = {COMPARE},

    [OpAtomicLoad] = {ATOMIC | READ},
    [OpAtomicStore] = {ATOMIC | WRITE},
    [OpAtomicExchange] = {UPDATE},
    [OpAtomicCompareExchange] = {UPDATE},
    [OpAtomicIIncrement] = {UPDATE},
    [OpAtomicIDecrement] = {UPDATE},
    [OpAtomicIAdd] = {UPDATE},
    [OpAtomicISub] = {UPDATE},
    [OpAtomicSMin] = {UPDATE},
    [OpAtomicUMin] = {UPDATE},
    [OpAtomicSMax] = {UPDATE},
    [OpAtomicUMax] = {UPDATE},
    [OpAtomicAnd] = {UPDATE},
    [OpAtomicOr] = {UPDATE},
    [OpAtomicXor] = {UPDATE},
    [OpAtomicFMinEXT] = {UPDATE},
    [OpAtomicFMaxEXT] = {UPDATE},
    [OpAtomicFAddEXT] = {UPDATE},

    [OpUntypedArrayLengthKHR] = {USED, USED},
    [OpPtrEqual] = {USED, USED},
    [OpPtrNotEqual] = {USED, USED},
    [OpPtrDiff] = {USED, USED},
    [OpImageQuerySize] = {USED},
    [OpImageQuerySizeLod] = {USED},
    [OpImageQueryLevels] = {USED},
    [OpImageQuerySamples] = {USED},
    [OpImageQueryLod] = {USED},
    [OpTensorQuerySizeARM] = {USED},

    [OpPtrAccessChain] = {AS_RESULT},
    [OpInBoundsPtrAccessChain] = {AS_RESULT},
    [OpUntypedAccessChainKHR] = {USED, AS_RESULT},
    [OpUntypedInBoundsAccessChainKHR] = {USED, AS_RESULT},
    [OpUntypedPtrAccessChainKHR] = {USED, AS_RESULT},
    [OpUntypedInBoundsPtrAccessChainKHR] = {USED, AS_RESULT},
    [OpRawAccessChainNV] = {AS_RESULT},
    [OpImageTexelPointer] = {AS_RESULT},
    [OpUntypedImageTexelPointerEXT] = {USED, AS_RESULT},
    [OpBufferPointerEXT] = {AS_RESULT},
    [OpImage] = {AS_RESULT},
    [OpCompositeExtract] = {AS_RESULT},
    [OpSelect] = {USED, AS_RESULT, AS_RESULT},
};

struct tracer {
    struct reflector *reflector;
    const struct ir_module *module;
    uint8_t *states;        /* By instruction: its access so far, and TRACKED. */
    uint64_t *members;      /* By instruction; set only once its access is. */
    VECTOR(ir_ref) touched; /* What is TRACKED and was met in this function. */
    VECTOR(ir_ref) parameters;
    bool
        has_loose_uniforms; /* Numbers in UniformConstant, as OpenGL has them, load like handles. */
};

static always_inline void touch(struct tracer *tracer, ir_ref ref, unsigned access,
                                uint64_t members)
{
    unsigned state = tracer->states[ref];
    if (state == TRACKED)
        *vector_push(tracer->module->job, &tracer->touched) = ref;
    tracer->members[ref] = state & USED ? tracer->members[ref] | members : members;
    tracer->states[ref] = (uint8_t)(state | access | USED);
}

static unsigned access_of(const struct tracer *tracer, ir_ref ref)
{
    return tracer->states[ref] & ACCESS_MASK;
}

static uint32_t flags_of(const struct tracer *tracer, ir_ref ref)
{
    unsigned access = access_of(tracer, ref);
    return (access & UPDATE) | (access & COMPARED ? SHADERD_REFLECT_COMPARISON : 0);
}

static uint64_t members_of(const struct tracer *tracer, ir_ref ref)
{
    return tracer->states[ref] & USED ? tracer->members[ref] : 0;
}

static void pass_on(struct tracer *tracer, ir_ref from, ir_ref to)
{
    touch(tracer, to, access_of(tracer, from), members_of(tracer, from));
}

/* The members, of the struct inside the base's arrays, that an access chain can lead to. */
static uint64_t chain_members(const struct tracer *tracer, ir_ref chain)
{
    const struct ir_module *module = tracer->module;
    ir_ref type = ir_pointee_type(module, ir_type_of(module, ir_operand(module, chain, 0)));
    for (uint32_t i = 1; i < ir_operand_count(module, chain); i++) {
        uint64_t member;
        if (ir_op(module, type) == OpTypeStruct)
            return ir_constant_bits(module, ir_operand(module, chain, i), &member)
                       ? reflect_member_bit(member)
                       : ALL_MEMBERS;
        type = ir_member_type(module, type, 0);
    }
    return members_of(tracer, chain);
}

static void trace_call(struct tracer *tracer, ir_ref call)
{
    const struct ir_module *module = tracer->module;
    const struct function *callee =
        reflect_function(tracer->reflector, ir_operand(module, call, 0));
    uint32_t known = callee && callee->summarized ? callee->parameters.count : 0;
    for (uint32_t i = 0; i < ir_operand_count(module, call); i++) {
        ir_ref argument = ir_operand(module, call, i);
        if (i && i <= known)
            pass_on(tracer, tracer->parameters.items[callee->parameters.first + i - 1], argument);
        else
            touch(tracer, argument, LOST, ALL_MEMBERS);
    }
    if (known && callee->pairs.count)
        reflect_note_call_pairs(tracer->reflector, call, callee);
}

static void trace_all(struct tracer *tracer, ir_ref ref, unsigned access)
{
    ir_for_each_ref(tracer->module, ref, i)
        touch(tracer, ir_operand(tracer->module, ref, i), access, ALL_MEMBERS);
}

static void trace_extended(struct tracer *tracer, ir_ref ref)
{
    unsigned flags = ir_inst(tracer->module, ref)->flags;
    uint32_t number = ir_operand(tracer->module, ref, 1);
    if (flags & IR_GLSL)
        trace_all(tracer, ref,
                  number == GLSLstd450Modf || number == GLSLstd450Frexp ? WRITE : READ);
    else
        trace_all(tracer, ref, flags & IR_DEBUG_INFO ? USED : LOST);
}

static void trace_by_rule(struct tracer *tracer, ir_ref ref)
{
    const struct ir_inst *inst = ir_inst(tracer->module, ref);
    const uint32_t *operands = ir_operands(tracer->module, ref);
    int32_t literals = ir_literal_bits(inst->literal_mask);
    for (size_t i = 0, count = inst->operand_count; i < count; i++, literals >>= 1) {
        if (literals & 1)
            continue;
        unsigned rule = i < RULED_OPERANDS ? rules[inst->op][i] : 0;
        unsigned access = rule == AS_RESULT ? access_of(tracer, ref) : rule ? rule : LOST;
        touch(tracer, operands[i], access, ALL_MEMBERS);
    }
}

static void trace(struct tracer *tracer, ir_ref ref)
{
    const struct ir_module *module = tracer->module;
    const uint32_t *operands = ir_operands(module, ref);
    switch (ir_op(module, ref)) {
    case OpAccessChain:
    case OpInBoundsAccessChain:
        touch(tracer, operands[0], access_of(tracer, ref), chain_members(tracer, ref));
        break;
    case OpArrayLength:
        touch(tracer, operands[0], USED, reflect_member_bit(operands[1]));
        break;
    case OpCopyObject:
        pass_on(tracer, ref, operands[0]);
        break;
    case OpLoad: {
        /* Loading an image gives a handle, and touches none of its texels. */
        bool is_handle = ir_pointer_storage(module, ir_type_of(module, operands[0])) ==
                         SpvStorageClassUniformConstant;
        touch(tracer, operands[0], is_handle ? access_of(tracer, ref) : READ, ALL_MEMBERS);
        break;
    }
    case OpStore:
        touch(tracer, operands[0], WRITE, ALL_MEMBERS);
        touch(tracer, operands[1], LOST, ALL_MEMBERS);
        break;
    case OpSampledImage:
        reflect_note_pair(tracer->reflector, operands[0], operands[1],
                          flags_of(tracer, ref) & SHADERD_REFLECT_COMPARISON);
        /* fall through */
    case OpPhi:
        trace_all(tracer, ref, access_of(tracer, ref));
        break;
    case OpFunctionCall:
        trace_call(tracer, ref);
        break;
    case OpExtInst:
    case OpExtInstWithForwardRefsKHR:
        trace_extended(tracer, ref);
        break;
    default:
        trace_by_rule(tracer, ref);
    }
}

static always_inline bool is_numeric(const struct ir_inst *insts, ir_ref value)
{
    unsigned op = insts[insts[value].type].op;
    return op >= OpTypeBool && op <= OpTypeMatrix;
}

static always_inline bool is_local(const struct ir_inst *insts, ir_ref pointer)
{
    return insts[pointer].op == OpVariable && insts[pointer].node != IR_GLOBALS;
}

/* Most instructions only compute numbers or keep them in locals, and no trail leads through those.
 */
static always_inline bool is_off_trail(const struct ir_inst *insts, const uint32_t *pool,
                                       ir_ref ref)
{
    const struct ir_inst *inst = &insts[ref];
    const uint32_t *operands = pool + inst->first_operand;
    if (op_traits[inst->op] & OP_SPECULATABLE)
        return is_numeric(insts, ref);
    if (inst->op == OpLoad)
        return is_local(insts, operands[0]);
    if (inst->op == OpStore)
        return is_local(insts, operands[0]) && is_numeric(insts, operands[1]);
    return inst->flags & IR_GLSL && op_glsl_traits(operands[1]) & OP_PURE;
}

static void trace_node(struct tracer *tracer, ir_node_ref node)
{
    const struct ir_inst *insts = tracer->module->insts;
    const uint32_t *pool = tracer->module->operands;
    for (ir_ref ref = ir_node(tracer->module, node)->last; ref; ref = insts[ref].previous)
        if (!is_off_trail(insts, pool, ref) || unlikely(tracer->has_loose_uniforms))
            trace(tracer, ref);
}

/* What a back edge carries is walked before the phi that takes it, so its trail is lost. */
static void trace_block(struct tracer *tracer, ir_node_ref block)
{
    const struct ir_module *module = tracer->module;
    const struct ir_node *parent = ir_node(module, ir_node(module, block)->parent);
    if (parent->kind == IR_LOOP && parent->lists[IR_CONTINUING].last == block) {
        ir_for_each_phi(module, parent->lists[IR_BODY].first, phi)
            trace_all(tracer, phi, LOST);
    }
    trace_node(tracer, block);
}

/* A variable's initializer, or 0. */
static ir_ref initializer_of(const struct ir_module *module, ir_ref variable)
{
    uint32_t at = ir_op(module, variable) == OpUntypedVariableKHR ? 2 : 1;
    return at < ir_operand_count(module, variable) ? ir_operand(module, variable, at) : 0;
}

static void record_touched(struct tracer *tracer, struct function *function)
{
    struct reflector *reflector = tracer->reflector;
    size_t first_use = reflector->function_uses.count, first_callee = reflector->callees.count;
    for (size_t i = 0; i < tracer->touched.count; i++) {
        ir_ref ref = tracer->touched.items[i];
        if (ir_op(tracer->module, ref) == OpFunction)
            *vector_push(reflector->job, &reflector->callees) = reflector->index[ref] - 1;
        else if (!reflector->index[ref])
            touch(tracer, initializer_of(tracer->module, ref), LOST, ALL_MEMBERS);
        else
            *vector_push(reflector->job, &reflector->function_uses) = (struct use){
                members_of(tracer, ref), reflector->index[ref] - 1, flags_of(tracer, ref)};
        tracer->states[ref] = TRACKED;
    }
    tracer->touched.count = 0;
    function->uses = reflect_since(reflector->function_uses, first_use);
    function->callees = reflect_since(reflector->callees, first_callee);
}

static void summarize(struct tracer *tracer, struct function *function)
{
    const struct ir_module *module = tracer->module;
    ir_node_ref last = ir_node_last_block(module, function->node);
    for (ir_node_ref block = last; block; block = ir_block_previous(module, block))
        trace_block(tracer, block);
    trace_node(tracer, function->node);
    record_touched(tracer, function);

    size_t first = tracer->parameters.count;
    ir_for_each_inst(module, function->node, ref) {
        if (last && ir_op(module, ref) == OpFunctionParameter) {
            *vector_push(module->job, &tracer->parameters) = ref;
            tracer->reflector->index[ref] = (uint32_t)(tracer->parameters.count - first);
        }
    }
    function->pairs = reflect_close_pairs(tracer->reflector);
    function->parameters = reflect_since(tracer->parameters, first);
    function->summarized = true;
}

/* Until a function is summarized, its `callees` are the calls still to be followed. */
static void find_calls(struct reflector *reflector, struct function *function)
{
    const struct ir_module *module = reflector->module;
    size_t first = reflector->callees.count;
    ir_for_each_block(module, function->node, block) {
        ir_for_each_inst(module, block, ref) {
            if (ir_op(module, ref) == OpFunctionCall &&
                reflect_function(reflector, ir_operand(module, ref, 0)))
                *vector_push(module->job, &reflector->callees) =
                    reflector->index[ir_operand(module, ref, 0)] - 1;
        }
    }
    function->callees = reflect_since(reflector->callees, first);
}

/* Pushes a function unless this walk has been to it. */
static bool visit(struct reflector *reflector, uint32_t function)
{
    if (reflector->functions.items[function].visitor == reflector->walk_count)
        return false;
    reflector->functions.items[function].visitor = reflector->walk_count;
    *vector_push(reflector->job, &reflector->call_stack) = function;
    return true;
}

static void summarize_callees_first(struct tracer *tracer, uint32_t root)
{
    struct reflector *reflector = tracer->reflector;
    struct function *functions = reflector->functions.items;
    if (visit(reflector, root) && reflector->functions.count > 1)
        find_calls(reflector, &functions[root]);
    while (reflector->call_stack.count) {
        struct function *function = &functions[*vector_last(&reflector->call_stack)];
        if (!function->callees.count) {
            reflector->call_stack.count--;
            summarize(tracer, function);
            continue;
        }
        uint32_t callee =
            reflector->callees.items[function->callees.first + --function->callees.count];
        if (visit(reflector, callee))
            find_calls(reflector, &functions[callee]);
    }
}

void reflect_summarize_functions(struct reflector *reflector)
{
    const struct ir_module *module = reflector->module;
    struct tracer tracer = {
        .reflector = reflector,
        .module = module,
        .states = job_scratch_zeroed(module->job, module->inst_count),
        .members = job_scratch(module->job, module->inst_count * sizeof *tracer.members),
    };
    for (size_t i = 0; i < reflector->globals.count; i++) {
        const struct variable *variable = &reflector->globals.items[i];
        tracer.states[variable->ref] = TRACKED;
        tracer.has_loose_uniforms |=
            variable->storage_class == SpvStorageClassUniformConstant &&
            reflector->types.items[reflector->facts.items[variable->type].core].kind <=
                SHADERD_TYPE_POINTER;
    }
    /* A private pointer may start out pointing to a buffer. */
    for (size_t i = 0; i < reflector->private_variables.count; i++) {
        ir_ref ref = reflector->private_variables.items[i], target = initializer_of(module, ref);
        if (ir_has_trait(module, target, OP_VARIABLE) && reflector->index[target])
            tracer.states[ref] = TRACKED;
    }
    ir_for_each_function(module, node) {
        ir_ref ref = ir_function_inst(module, node);
        *vector_push(module->job, &reflector->functions) = (struct function){.node = node};
        reflector->index[ref] = (uint32_t)reflector->functions.count;
        tracer.states[ref] = TRACKED;
    }
    reflector->walk_count++;
    for (uint32_t i = 0; i < reflector->functions.count; i++)
        summarize_callees_first(&tracer, i);
}

static void add_entry_use(struct reflector *reflector, size_t first, struct use use)
{
    struct variable *variable = &reflector->globals.items[use.variable];
    if (variable->latest_use > first) {
        struct use *earlier = &reflector->entry_uses.items[variable->latest_use - 1];
        earlier->flags |= use.flags;
        earlier->members |= use.members;
        return;
    }
    reflect_count_records(reflector, 1);
    *vector_push(reflector->job, &reflector->entry_uses) = use;
    variable->latest_use = reflector->entry_uses.count;
}

struct reach reflect_entry_uses(struct reflector *reflector, ir_ref entry_point)
{
    const struct ir_module *module = reflector->module;
    size_t first = reflector->entry_uses.count;
    /* To Vulkan, listing a variable in the interface is a static use of it. */
    for (uint32_t i = IR_ENTRY_FIRST_INTERFACE; i < ir_operand_count(module, entry_point); i++) {
        ir_ref ref = ir_operand(module, entry_point, i);
        if (ir_has_trait(module, ref, OP_VARIABLE) && reflector->index[ref])
            add_entry_use(reflector, first, (struct use){0, reflector->index[ref] - 1, USED});
    }
    reflector->walk_count++;
    visit(reflector, reflector->index[ir_operand(module, entry_point, IR_ENTRY_FUNCTION)] - 1);
    while (reflector->call_stack.count) {
        const struct function *function =
            &reflector->functions.items[reflector->call_stack.items[--reflector->call_stack.count]];
        reflect_count_steps(reflector, function->uses.count + function->callees.count);
        if (function->pairs.count)
            reflect_note_reached_pairs(reflector, function);
        for (uint32_t i = 0; i < function->uses.count; i++)
            add_entry_use(reflector, first,
                          reflector->function_uses.items[function->uses.first + i]);
        for (uint32_t i = 0; i < function->callees.count; i++)
            visit(reflector, reflector->callees.items[function->callees.first + i]);
    }
    return (struct reach){reflect_since(reflector->entry_uses, first),
                          reflect_close_pairs(reflector)};
}
