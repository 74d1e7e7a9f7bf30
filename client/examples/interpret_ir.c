/* Runs a compute shader from its serialized IR alone, as one workgroup of up to 64 invocations. It
 * knows 32-bit integers and booleans, and composites of them. Every buffer is the same 256 words,
 * where word i starts as i; they are printed at the end.
 *
 *     cc interpret_ir.c $(pkg-config --cflags --libs shaderd-compiler) -o interpret_ir
 *     shaderctl compile shader.spv -o shader.ir
 *     ./interpret_ir shader.ir
 *
 * Invocations run in step, as on a GPU. Each turn runs the first block in tree order that any of
 * them waits at, so those that took different ways meet again after the construct, barriers need
 * no work, and the workgroup is one subgroup.
 *
 * A value is its scalars, in order. A pointer is an index into `memory`. */
#include <stdio.h>
#include <stdlib.h>

#include <shaderd_ir.h>
#include <spirv/unified1/spirv.h>

enum { LANES = 64, BUFFER_WORDS = 256, MEMORY_WORDS = 1 << 20, MAX_VALUE_WORDS = 4096 };

typedef uint64_t lane_mask;
#define for_each_lane(mask, lane)                                                                  \
    for (unsigned lane = 0; lane < LANES; lane++)                                                  \
        if ((mask) >> lane & 1)

static const shaderd_ir *ir;
static shaderd_ir_index *ir_index;
static uint32_t **values; /* By instruction: the words of each lane in turn. */
static uint32_t memory[MEMORY_WORDS], memory_used = BUFFER_WORDS;

static void require(bool condition, uint32_t inst, const char *problem)
{
    if (condition)
        return;
    fprintf(stderr, "%s %%%u, line %u: %s\n", shaderd_ir_op_name(shaderd_ir_get_inst(ir, inst)->op),
            shaderd_ir_inst_number(ir_index, inst), shaderd_ir_source_location(ir_index, inst).line,
            problem);
    exit(1);
}

static unsigned op_of(uint32_t inst)
{
    return shaderd_ir_get_inst(ir, inst)->op;
}

/* ---- Values and memory ---- */

static uint32_t *value(uint32_t inst, unsigned lane);

static uint32_t length_of(uint32_t type)
{
    shaderd_ir_type facts = shaderd_ir_get_type(ir, type);
    return facts.length_constant ? *value(facts.length_constant, 0) : facts.length;
}

static uint32_t words_in(uint32_t type);

/* Where a member starts in a value. Just past the last, that is the size of the whole. */
static uint32_t packed_offset(uint32_t type, uint32_t member)
{
    if (op_of(type) != SpvOpTypeStruct)
        return member * words_in(shaderd_ir_member_type(ir, type, 0));
    uint32_t offset = 0;
    while (member--)
        offset += words_in(shaderd_ir_member_type(ir, type, member));
    return offset;
}

static uint32_t words_in(uint32_t type)
{
    shaderd_ir_type facts = shaderd_ir_get_type(ir, type);
    require(!facts.is_float && (facts.width_bits == 32 || facts.width_bits <= 1), type,
            "only 32-bit integers are known");
    return length_of(type) ? packed_offset(type, length_of(type)) : 1;
}

/* Memory is packed too, except where a buffer's decorations lay it out. */
static uint32_t memory_offset(uint32_t type, uint32_t member, bool in_buffer)
{
    uint32_t stride =
        shaderd_ir_decoration_value(ir, type, SHADERD_IR_WHOLE, SpvDecorationArrayStride, 0);
    if (!in_buffer || op_of(type) == SpvOpTypeVector)
        return packed_offset(type, member);
    return (stride ? stride * member
                   : shaderd_ir_decoration_value(ir, type, member, SpvDecorationOffset, 0)) /
           4;
}

static uint32_t *value(uint32_t inst, unsigned lane)
{
    uint32_t words = words_in(shaderd_ir_type_of(ir, inst));
    require(words <= MAX_VALUE_WORDS, inst, "the value is too large");
    if (!values[inst])
        values[inst] = calloc(LANES * words + 1, sizeof(uint32_t));
    require(values[inst], inst, "out of memory");
    return values[inst] + lane * words;
}

/* Returns the end of what it wrote. */
static uint32_t *copy_value(uint32_t *to, uint32_t inst, unsigned lane)
{
    uint32_t words = words_in(shaderd_ir_type_of(ir, inst));
    return (uint32_t *)memmove(to, value(inst, lane), words * sizeof *to) + words;
}

static uint32_t pointee_of(uint32_t pointer)
{
    return shaderd_ir_get_type(ir, shaderd_ir_type_of(ir, pointer)).element;
}

/* Returns the end of the words that it loaded or stored. */
static uint32_t *transfer(uint32_t type, uint32_t address, uint32_t *words, bool stores)
{
    require(address < memory_used, type, "an access is out of bounds");
    if (length_of(type) == 0) {
        *(stores ? &memory[address] : words) = stores ? *words : memory[address];
        return words + 1;
    }
    for (uint32_t i = 0; i < length_of(type); i++)
        words = transfer(shaderd_ir_member_type(ir, type, i),
                         address + memory_offset(type, i, address < BUFFER_WORDS), words, stores);
    return words;
}

static void access(uint32_t pointer, unsigned lane, uint32_t *words, bool stores)
{
    transfer(pointee_of(pointer), *value(pointer, lane), words, stores);
}

static void declare(uint32_t variable, unsigned lane)
{
    uint32_t storage = shaderd_ir_literal(ir, variable, 0), *address = value(variable, lane);
    if (storage == SpvStorageClassStorageBuffer || storage == SpvStorageClassUniform)
        return;
    if (storage == SpvStorageClassWorkgroup && lane > 0) {
        *address = *value(variable, 0);
    } else if (!*address) {
        *address = memory_used;
        memory_used += words_in(pointee_of(variable));
        require(memory_used <= MEMORY_WORDS, variable, "out of memory");
    }
    if (shaderd_ir_value(ir, variable, 1))
        access(variable, lane, value(shaderd_ir_value(ir, variable, 1), lane), true);
}

/* ---- Instructions ---- */

static uint32_t arithmetic(uint32_t inst, unsigned op, uint32_t a, uint32_t b, uint32_t c)
{
    int64_t x = (int32_t)a, y = (int32_t)b;
    /* clang-format off */
    switch (op) {
    case SpvOpIAdd: return a + b;
    case SpvOpISub: return a - b;
    case SpvOpIMul: return a * b;
    case SpvOpUDiv: return b ? a / b : 0;
    case SpvOpUMod: return b ? a % b : 0;
    case SpvOpSDiv: return b ? (uint32_t)(x / y) : 0;
    case SpvOpSRem: return b ? (uint32_t)(x % y) : 0;
    case SpvOpSMod: return b ? (uint32_t)((x % y + y) % y) : 0;
    case SpvOpSNegate: return -a;
    case SpvOpNot: return ~a;
    case SpvOpLogicalNot: return !a;
    case SpvOpBitwiseAnd: case SpvOpLogicalAnd: return a & b;
    case SpvOpBitwiseOr: case SpvOpLogicalOr: return a | b;
    case SpvOpBitwiseXor: return a ^ b;
    case SpvOpShiftLeftLogical: return a << b % 32;
    case SpvOpShiftRightLogical: return a >> b % 32;
    case SpvOpShiftRightArithmetic: return (uint32_t)(x >> b % 32);
    case SpvOpIEqual: case SpvOpLogicalEqual: return a == b;
    case SpvOpINotEqual: case SpvOpLogicalNotEqual: return a != b;
    case SpvOpULessThan: return a < b;
    case SpvOpULessThanEqual: return a <= b;
    case SpvOpUGreaterThan: return a > b;
    case SpvOpUGreaterThanEqual: return a >= b;
    case SpvOpSLessThan: return x < y;
    case SpvOpSLessThanEqual: return x <= y;
    case SpvOpSGreaterThan: return x > y;
    case SpvOpSGreaterThanEqual: return x >= y;
    case SpvOpSelect: return a ? b : c;
    case SpvOpBitcast: case SpvOpCopyObject: case SpvOpCopyLogical: return a;
    }
    /* clang-format on */
    require(false, inst, "this operation is unknown");
    return 0;
}

/* A scalar stands for every component. */
static uint32_t component(shaderd_ir_span operands, uint32_t operand, unsigned lane, uint32_t index)
{
    uint32_t inst = operand < operands.count ? operands.items[operand] : 0;
    return value(inst, lane)[index % words_in(shaderd_ir_type_of(ir, inst))];
}

/* Follows the indices from operand `first` on: literals into a value, or values into memory. */
static uint32_t locate(uint32_t type, shaderd_ir_span operands, uint32_t first,
                       const uint32_t *address, unsigned lane)
{
    uint32_t offset = address ? *address : 0;
    for (uint32_t i = first; i < operands.count; i++) {
        uint32_t member = address ? *value(operands.items[i], lane) : operands.items[i];
        offset += memory_offset(type, member, address && *address < BUFFER_WORDS);
        type = shaderd_ir_member_type(ir, type, member);
    }
    return offset;
}

static uint32_t across_lanes(unsigned op, shaderd_ir_span operands, lane_mask active, unsigned lane)
{
    uint32_t sum = 0, count = 0, before = 0;
    for_each_lane(active, other) {
        sum += component(operands, operands.count - 1, other, 0);
        count++;
        before += other < lane;
    }
    return op == SpvOpGroupNonUniformElect ? before == 0
           : op == SpvOpGroupNonUniformAll ? sum == count
           : op == SpvOpGroupNonUniformAny ? sum != 0
                                           : sum;
}

static void execute(uint32_t inst, lane_mask active, unsigned lane)
{
    static uint32_t spare[2 * MAX_VALUE_WORDS];
    shaderd_ir_span operands = shaderd_ir_operands(ir, inst);
    unsigned op = op_of(inst);
    if (op == SpvOpSpecConstantOp) { /* Any operation, and then its operands. */
        op = *operands.items++;
        operands.count--;
    }
    const uint32_t *in = operands.items;
    uint32_t *out = value(inst, lane), words = words_in(shaderd_ir_type_of(ir, inst));

    switch (op) {
    case SpvOpVariable:
        declare(inst, lane);
        break;
    case SpvOpLoad:
        access(in[0], lane, out, false);
        break;
    case SpvOpStore:
        access(in[0], lane, value(in[1], lane), true);
        break;
    case SpvOpCopyMemory:
        require(words_in(pointee_of(in[0])) <= MAX_VALUE_WORDS, inst, "the value is too large");
        access(in[1], lane, spare, false);
        access(in[0], lane, spare, true);
        break;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
        *out = locate(pointee_of(in[0]), operands, 1, value(in[0], lane), lane);
        break;
    case SpvOpAtomicIAdd:
        access(in[0], lane, out, false);
        *spare = *out + *value(in[3], lane);
        access(in[0], lane, spare, true);
        break;
    case SpvOpAtomicCompareExchange:
        access(in[0], lane, out, false);
        access(in[0], lane, *out == *value(in[5], lane) ? value(in[4], lane) : out, true);
        break;
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
    case SpvOpCompositeConstruct:
        for (uint32_t i = 0; i < operands.count; i++)
            out = copy_value(out, in[i], lane);
        break;
    case SpvOpCompositeExtract:
        memcpy(out,
               value(in[0], lane) + locate(shaderd_ir_type_of(ir, in[0]), operands, 1, NULL, 0),
               words * sizeof *out);
        break;
    case SpvOpCompositeInsert:
        copy_value(out, in[1], lane);
        copy_value(out + locate(shaderd_ir_type_of(ir, in[1]), operands, 2, NULL, 0), in[0], lane);
        break;
    case SpvOpVectorShuffle:
        copy_value(copy_value(spare, in[0], lane), in[1], lane);
        for (uint32_t i = 0; i < words; i++)
            out[i] = spare[in[2 + i] % MAX_VALUE_WORDS];
        break;
    case SpvOpVectorExtractDynamic:
        *out = component(operands, 0, lane, *value(in[1], lane));
        break;
    case SpvOpGroupNonUniformIAdd:
        require(in[1] == SpvGroupOperationReduce, inst, "only reductions are known");
        /* fall through */
    case SpvOpGroupNonUniformElect:
    case SpvOpGroupNonUniformAll:
    case SpvOpGroupNonUniformAny:
        *out = across_lanes(op, operands, active, lane);
        break;
    default:
        for (uint32_t i = 0; i < words; i++)
            out[i] = arithmetic(inst, op, component(operands, 0, lane, i),
                                component(operands, 1, lane, i), component(operands, 2, lane, i));
    }
}

/* ---- Control flow ---- */

static void run_function(uint32_t function, lane_mask active, uint32_t call);

static bool needs_no_work(uint32_t inst)
{
    shaderd_ir_class group = shaderd_ir_inst_class(ir, inst);
    return group == SHADERD_IR_CLASS_TYPE || group == SHADERD_IR_CLASS_DEBUG ||
           group == SHADERD_IR_CLASS_BARRIER || group == SHADERD_IR_CLASS_FUNCTION ||
           op_of(inst) == SpvOpUndef || op_of(inst) == SpvOpPhi ||
           shaderd_ir_inst_effects(ir, inst) & SHADERD_IR_BRANCHES;
}

static void run_instructions(uint32_t node, lane_mask active)
{
    shaderd_ir_for_each_inst(ir, node, inst) {
        uint64_t bits;
        if (op_of(inst) == SpvOpFunctionCall) {
            run_function(shaderd_ir_inst_node(ir_index, shaderd_ir_value(ir, inst, 0)), active,
                         inst);
        } else if (shaderd_ir_constant_bits(ir, inst, &bits)) {
            for_each_lane(active, lane)
                *value(inst, lane) = (uint32_t)bits;
        } else if (!needs_no_work(inst)) {
            for_each_lane(active, lane)
                execute(inst, active, lane);
        }
    }
}

/* A switch's successors are its cases, in order. */
static uint32_t choose_case(uint32_t node, uint32_t selector)
{
    uint32_t position = 0, chosen = 0;
    shaderd_ir_for_each_child(ir, node, 0, each) {
        shaderd_ir_span operands =
            shaderd_ir_operands(ir, shaderd_ir_get_node(ir, each)->first_inst);
        for (uint32_t i = 1; i < operands.count; i += 2)
            if (operands.items[i] == selector)
                return position;
        chosen = operands.items[0] ? position : chosen;
        position++;
    }
    return chosen;
}

/* 0 if the block leaves its function. */
static uint32_t choose_successor(uint32_t block, unsigned lane)
{
    shaderd_ir_span successors = shaderd_ir_successors(ir, block);
    if (successors.count < 2)
        return successors.count ? successors.items[0] : 0;
    uint32_t next = shaderd_ir_get_node(ir, block)->next,
             header = shaderd_ir_get_node(ir, next)->first_inst;
    uint32_t selector = *value(shaderd_ir_value(ir, header, 0), lane);
    return successors
        .items[op_of(header) == SHADERD_IR_OP_IF ? !selector : choose_case(next, selector)];
}

/* Every phi reads before any writes, since one may name another. */
static void set_phis(uint32_t block, uint32_t from, unsigned lane)
{
    static uint32_t incoming[MEMORY_WORDS];
    uint32_t edge = 0, *next = incoming;
    while (shaderd_ir_predecessors(ir, block).items[edge] != from)
        edge++;
    shaderd_ir_for_each_inst(ir, block, phi) {
        require(next + MAX_VALUE_WORDS <= incoming + MEMORY_WORDS, phi, "out of memory");
        next =
            op_of(phi) == SpvOpPhi ? copy_value(next, shaderd_ir_value(ir, phi, edge), lane) : next;
    }
    next = incoming;
    shaderd_ir_for_each_inst(ir, block, phi) {
        uint32_t words = op_of(phi) == SpvOpPhi ? words_in(shaderd_ir_type_of(ir, phi)) : 0;
        memcpy(value(phi, lane), next, words * sizeof *next);
        next += words;
    }
}

static void run_function(uint32_t function, lane_mask active, uint32_t call)
{
    uint32_t argument = 1, waits_at[LANES] = {0};
    shaderd_ir_for_each_inst(ir, function, inst) {
        if (op_of(inst) != SpvOpFunctionParameter)
            continue;
        for_each_lane(active, lane)
            copy_value(value(inst, lane), shaderd_ir_value(ir, call, argument), lane);
        argument++;
    }
    run_instructions(function, active);
    for_each_lane(active, lane)
        waits_at[lane] = shaderd_ir_first_block(ir, function);

    while (active) {
        uint32_t block = UINT32_MAX;
        lane_mask here = 0;
        for_each_lane(active, lane)
            block = waits_at[lane] < block ? waits_at[lane] : block;
        for_each_lane(active, lane)
            here |= (lane_mask)(waits_at[lane] == block) << lane;
        run_instructions(block, here);

        const shaderd_ir_node *node = shaderd_ir_get_node(ir, block);
        uint32_t last = node->inst_count ? node->first_inst + node->inst_count - 1 : 0;
        for_each_lane(here, lane) {
            if ((waits_at[lane] = choose_successor(block, lane)))
                set_phis(waits_at[lane], block, lane);
            else
                active &= ~((lane_mask)1 << lane);
            if (op_of(last) == SpvOpReturnValue)
                copy_value(value(call, lane), shaderd_ir_value(ir, last, 0), lane);
        }
    }
}

/* ---- The workgroup ---- */

static uint32_t built_in(uint32_t inst)
{
    return shaderd_ir_decoration_value(ir, inst, SHADERD_IR_WHOLE, SpvDecorationBuiltIn,
                                       UINT32_MAX);
}

/* The function of the compute entry point "main". */
static uint32_t find_main(void)
{
    shaderd_ir_for_each_inst(ir, SHADERD_IR_ENTRY_POINTS, inst)
        if (op_of(inst) == SpvOpEntryPoint &&
            shaderd_ir_literal(ir, inst, 0) == SpvExecutionModelGLCompute &&
            strcmp(shaderd_ir_string(ir, shaderd_ir_value(ir, inst, 2), 0), "main") == 0)
            return shaderd_ir_value(ir, inst, 1);
    require(false, 0, "there is no compute shader named main");
    return 0;
}

static void find_workgroup_size(uint32_t entry, uint32_t size[3])
{
    shaderd_ir_span uses = shaderd_ir_uses(ir_index, entry);
    for (const uint32_t *use = uses.items; use < uses.items + uses.count; use++) {
        uint32_t mode = op_of(*use) == SpvOpEntryPoint ? 0 : shaderd_ir_literal(ir, *use, 1);
        for (unsigned axis = 0; axis < 3 && mode == SpvExecutionModeLocalSize; axis++)
            size[axis] = shaderd_ir_literal(ir, *use, 2 + axis);
        for (unsigned axis = 0; axis < 3 && mode == SpvExecutionModeLocalSizeId; axis++)
            size[axis] = *value(shaderd_ir_value(ir, *use, 2 + axis), 0);
    }
    shaderd_ir_for_each_inst(ir, SHADERD_IR_GLOBALS, inst)
        if (built_in(inst) == SpvBuiltInWorkgroupSize)
            copy_value(size, inst, 0);
}

static void run_workgroup(void)
{
    uint32_t entry = find_main(), size[3] = {0};
    run_instructions(SHADERD_IR_GLOBALS, ~(lane_mask)0);
    find_workgroup_size(entry, size);
    uint64_t count = (uint64_t)size[0] * size[1] * size[2];
    require(count > 0 && count <= LANES, entry, "a workgroup must have 1 to 64 invocations");
    lane_mask active = ~(lane_mask)0 >> (LANES - count);

    shaderd_ir_for_each_inst(ir, SHADERD_IR_GLOBALS, inst) {
        for_each_lane(active, lane) {
            uint32_t id[3] = {lane % size[0], lane / size[0] % size[1], lane / size[0] / size[1]};
            if (built_in(inst) == SpvBuiltInLocalInvocationId ||
                built_in(inst) == SpvBuiltInGlobalInvocationId)
                access(inst, lane, id, true);
            if (built_in(inst) == SpvBuiltInLocalInvocationIndex)
                access(inst, lane, &(uint32_t){lane}, true);
        }
    }
    run_function(shaderd_ir_inst_node(ir_index, entry), active, 0);
}

int main(int argc, char **argv)
{
    static uint64_t blob[1 << 20]; /* IR is aligned to 8 bytes. */
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fprintf(stderr, "usage: interpret_ir FILE.ir\n");
        return 2;
    }
    size_t size_bytes = fread(blob, 1, sizeof blob, file);
    fclose(file);
    if (shaderd_ir_check(blob, size_bytes, &ir) != SHADERD_OK ||
        shaderd_ir_index_create(ir, NULL, &ir_index) != SHADERD_OK) {
        fprintf(stderr, "%s: %s\n", argv[1], shaderd_last_error());
        return 1;
    }

    values = calloc(ir->insts.count, sizeof *values);
    require(values, 0, "out of memory");
    for (uint32_t i = 0; i < BUFFER_WORDS; i++)
        memory[i] = i;
    run_workgroup();
    for (uint32_t i = 0; i < BUFFER_WORDS; i++)
        printf("%08x%c", memory[i], i % 8 == 7 ? '\n' : ' ');
    return 0;
}
