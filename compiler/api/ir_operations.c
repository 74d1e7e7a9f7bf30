/* The classes, effects and extended names of shaderd/ir_query.h. They come from the grammar and
 * from the optimizer's own table of traits, so an opcode that is classified there is classified
 * here. */
#include <spirv/unified1/spirv.h>

#include "compiler/ir/traits.h"
#include "shaderd/ir_query.h"

enum { ACTS = SHADERD_IR_READS | SHADERD_IR_WRITES, UNKNOWN = ACTS | SHADERD_IR_CONVERGENT };

static bool is_construct(unsigned op)
{
    return op == OpIf || op == OpLoop || op == OpSwitchOn || op == OpCase;
}

shaderd_ir_class shaderd_ir_op_class(unsigned op)
{
    if (is_construct(op) || op == OpBreak || op == OpContinue)
        return SHADERD_IR_CLASS_CONTROL_FLOW;
    if (op == OpEntryName)
        return SHADERD_IR_CLASS_MODE_SETTING;
    return op < GRAMMAR_OPCODE_LIMIT ? grammar_classes[op] : SHADERD_IR_CLASS_OTHER;
}

const char *shaderd_ir_class_name(shaderd_ir_class group)
{
#define CLASS_NAME(id, name) name,
    static const char *const names[] = {SHADERD_IR_CLASS_LIST(CLASS_NAME)};
    return (unsigned)group < SHADERD_IR_CLASS_COUNT ? names[group] : "";
}

const char *shaderd_ir_extended_set(const shaderd_ir *ir, uint32_t inst)
{
    bool is_extended = grammar_shapes[shaderd_ir_get_inst(ir, inst)->op].flags & GRAMMAR_EXTENDED;
    return is_extended ? shaderd_ir_string(ir, shaderd_ir_value(ir, inst, 0), 0) : "";
}

const char *shaderd_ir_extended_name(const shaderd_ir *ir, uint32_t inst)
{
    const char *name = grammar_instruction_name(grammar_find_set(shaderd_ir_extended_set(ir, inst)),
                                                shaderd_ir_literal(ir, inst, 1));
    return name ? name : "";
}

static bool is_glsl(const shaderd_ir *ir, uint32_t inst)
{
    return strcmp(shaderd_ir_extended_set(ir, inst), "GLSL.std.450") == 0;
}

shaderd_ir_class shaderd_ir_inst_class(const shaderd_ir *ir, uint32_t inst)
{
    if (is_glsl(ir, inst))
        return SHADERD_IR_CLASS_ARITHMETIC;
    if (strstr(shaderd_ir_extended_set(ir, inst), "DebugInfo"))
        return SHADERD_IR_CLASS_DEBUG;
    return shaderd_ir_op_class(shaderd_ir_get_inst(ir, inst)->op);
}

static uint32_t effects_of_traits(unsigned traits)
{
    if (traits & OP_PURE)
        return traits & OP_SPECULATABLE ? 0 : SHADERD_IR_GUARDED;
    return traits & OP_DELETABLE ? SHADERD_IR_CONVERGENT : UNKNOWN;
}

uint32_t shaderd_ir_op_effects(unsigned op)
{
    if (op >= GRAMMAR_OPCODE_LIMIT)
        return UNKNOWN;
    unsigned traits = op_traits[op];
    if (traits & OP_ENDS_INVOCATION)
        return SHADERD_IR_BRANCHES | SHADERD_IR_ENDS_INVOCATION | ACTS;
    if (traits & OP_JUMP || is_construct(op))
        return SHADERD_IR_BRANCHES;
    if (traits & (OP_STRUCTURAL | OP_LINE) || grammar_shapes[op].flags & GRAMMAR_DECLARES)
        return 0;

    switch (op) {
    case OpEntryName:
    case OpUndef:
    case OpSampledImage:
        return 0;
    case OpLoad:
    case OpImageRead:
    case OpImageSparseRead:
        return SHADERD_IR_READS | SHADERD_IR_GUARDED;
    case OpStore:
    case OpImageWrite:
        return SHADERD_IR_WRITES;
    case OpCopyMemory:
        return ACTS;
    default:
        return grammar_classes[op] == SHADERD_IR_CLASS_ATOMIC ? ACTS : effects_of_traits(traits);
    }
}

static bool is_marked_volatile(const shaderd_ir *ir, uint32_t inst)
{
    shaderd_ir_for_each_decoration(ir, shaderd_ir_get_inst(ir, inst)->decorations, each) {
        unsigned op = shaderd_ir_get_inst(ir, each)->op;
        if ((op == OpDecorate || op == OpMemberDecorate) &&
            shaderd_ir_literal(ir, each, op == OpMemberDecorate) == SpvDecorationVolatile)
            return true;
    }
    return false;
}

/* Looks at what a pointer or an image came from, and at every type inside it. Which member an
 * access reaches is not worked out, and a search that is too long counts as finding one. */
static bool may_be_volatile(const shaderd_ir *ir, uint32_t source)
{
    enum { MAX_SEEN = 256 };
    uint32_t seen[MAX_SEEN] = {source}, count = 1;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t inst = seen[i], op = shaderd_ir_get_inst(ir, inst)->op;
        if (is_marked_volatile(ir, inst))
            return true;
        bool follows_first = op_traits[op] & OP_ACCESS_CHAIN || op == OpLoad ||
                             op == OpCopyObject || op == OpTypeArray || op == OpTypeRuntimeArray;
        uint32_t parts = op == OpTypeStruct ? shaderd_ir_operands(ir, inst).count : follows_first;
        if (count + parts + 1 > MAX_SEEN)
            return true;
        if (shaderd_ir_type_of(ir, inst))
            seen[count++] = shaderd_ir_get_type(ir, shaderd_ir_type_of(ir, inst)).element;
        for (uint32_t part = 0; part < parts; part++)
            seen[count++] = shaderd_ir_value(ir, inst, part);
    }
    return false;
}

/* An access's mask of memory operands or of image operands is its first literal. */
static uint32_t access_mask(const shaderd_ir *ir, uint32_t inst)
{
    uint32_t index = 0;
    while (shaderd_ir_value(ir, inst, index))
        index++;
    return shaderd_ir_literal(ir, inst, index);
}

uint32_t shaderd_ir_inst_effects(const shaderd_ir *ir, uint32_t inst)
{
    if (is_glsl(ir, inst))
        return effects_of_traits(op_glsl_traits(shaderd_ir_literal(ir, inst, 1)));
    if (shaderd_ir_inst_class(ir, inst) == SHADERD_IR_CLASS_DEBUG)
        return 0;

    unsigned op = shaderd_ir_get_inst(ir, inst)->op;
    uint32_t effects = shaderd_ir_op_effects(op);
    bool is_read = (effects & ACTS) == SHADERD_IR_READS;
    uint32_t volatile_bit = op == OpLoad ? SpvMemoryAccessVolatileMask
                            : is_read || op_traits[op] & OP_TAKES_IMAGE
                                ? SpvImageOperandsVolatileTexelMask
                                : 0;
    if (access_mask(ir, inst) & volatile_bit ||
        (is_read && may_be_volatile(ir, shaderd_ir_value(ir, inst, 0))))
        effects |= ACTS;
    return effects;
}
