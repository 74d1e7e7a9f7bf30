/* The types, constants and decorations of shaderd/ir_query.h. */
#include "base/float_mode.h"
#include "compiler/ir/decorations.h"
#include "compiler/ir/types.h"
#include "compiler/opt/rules/floats.h"
#include "shaderd/ir_query.h"

static unsigned op_of(const shaderd_ir *ir, uint32_t inst)
{
    return shaderd_ir_get_inst(ir, inst)->op;
}

/* Sets the fields that describe a number or a boolean, if `scalar` is one. */
static void describe_scalar(const shaderd_ir *ir, uint32_t scalar, shaderd_ir_type *out)
{
    unsigned op = op_of(ir, scalar);
    out->is_float = op == OpTypeFloat;
    out->is_signed = op == OpTypeInt && shaderd_ir_literal(ir, scalar, 1);
    out->width_bits =
        op == OpTypeInt || out->is_float ? shaderd_ir_literal(ir, scalar, 0) : op == OpTypeBool;
}

static void describe_length(const shaderd_ir *ir, uint32_t constant, shaderd_ir_type *out)
{
    uint64_t length;
    out->length_constant = constant;
    out->length = shaderd_ir_constant_bits(ir, constant, &length) && length <= UINT32_MAX
                      ? (uint32_t)length
                      : 0;
}

shaderd_ir_type shaderd_ir_get_type(const shaderd_ir *ir, uint32_t type)
{
    shaderd_ir_type out = {0};
    if (shaderd_ir_op_class(op_of(ir, type)) != SHADERD_IR_CLASS_TYPE)
        return out;
    out.op = op_of(ir, type);
    out.element = shaderd_ir_value(ir, type, 0);
    uint32_t count = shaderd_ir_operands(ir, type).count;
    switch (out.op) {
    case OpTypeVector:
    case OpTypeMatrix:
        out.length = shaderd_ir_literal(ir, type, 1);
        describe_scalar(
            ir, out.op == OpTypeVector ? out.element : shaderd_ir_value(ir, out.element, 0), &out);
        break;
    case OpTypeVectorIdEXT:
        describe_scalar(ir, out.element, &out);
        /* fall through */
    case OpTypeArray:
        describe_length(ir, shaderd_ir_value(ir, type, 1), &out);
        break;
    case OpTypeCooperativeMatrixKHR:
    case OpTypeCooperativeMatrixNV:
        describe_scalar(ir, out.element, &out);
        break;
    case OpTypeStruct:
        out.element = 0;
        out.length = count;
        break;
    case OpTypeFunction:
        out.length = count ? count - 1 : 0;
        break;
    case OpTypePointer:
    case OpTypeUntypedPointerKHR:
        out.storage_class = shaderd_ir_literal(ir, type, 0);
        out.element = shaderd_ir_value(ir, type, 1);
        break;
    case OpTypeRuntimeArray:
    case OpTypeImage:
    case OpTypeSampledImage:
    case OpTypeTensorARM:
        break;
    default:
        out.element = 0;
        describe_scalar(ir, type, &out);
    }
    return out;
}

uint32_t shaderd_ir_member_type(const shaderd_ir *ir, uint32_t type, uint32_t index)
{
    shaderd_ir_type whole = shaderd_ir_get_type(ir, type);
    if (whole.op != OpTypeStruct && whole.op != OpTypeFunction)
        return whole.element;
    return index < whole.length ? shaderd_ir_value(ir, type, index + (whole.op == OpTypeFunction))
                                : 0;
}

static shaderd_ir_type scalar_type_of(const shaderd_ir *ir, uint32_t inst)
{
    shaderd_ir_type type = {0};
    describe_scalar(ir, shaderd_ir_type_of(ir, inst), &type);
    return type;
}

bool shaderd_ir_constant_bits(const shaderd_ir *ir, uint32_t inst, uint64_t *out)
{
    unsigned op = op_of(ir, inst), width = scalar_type_of(ir, inst).width_bits;
    *out = op == OpConstantTrue || op == OpSpecConstantTrue;
    if (op != OpConstant && op != OpSpecConstant)
        return *out || op == OpConstantFalse || op == OpSpecConstantFalse || op == OpConstantNull;
    if (width == 0 || width > 64)
        return false;
    *out = bits_truncate(
        shaderd_ir_literal(ir, inst, 0) | (uint64_t)shaderd_ir_literal(ir, inst, 1) << 32, width);
    return true;
}

bool shaderd_ir_constant_integer(const shaderd_ir *ir, uint32_t inst, int64_t *out)
{
    shaderd_ir_type type = scalar_type_of(ir, inst);
    uint64_t bits = 0;
    bool readable =
        !type.is_float && type.width_bits != 1 && shaderd_ir_constant_bits(ir, inst, &bits);
    *out = type.is_signed ? bits_sign_extend(bits, type.width_bits) : (int64_t)bits;
    return readable;
}

bool shaderd_ir_constant_float(const shaderd_ir *ir, uint32_t inst, double *out)
{
    shaderd_ir_type type = scalar_type_of(ir, inst);
    unsigned width = type.width_bits;
    uint64_t bits;
    *out = 0;
    if (width == 0) /* A part of a null composite. */
        return op_of(ir, inst) == OpConstantNull;
    bool is_ieee =
        type.is_float && shaderd_ir_operands(ir, shaderd_ir_type_of(ir, inst)).count == 1;
    if (!is_ieee || (width != 16 && width != 32 && width != 64) ||
        !shaderd_ir_constant_bits(ir, inst, &bits))
        return false;
    struct float_mode mode = float_mode_reset();
    *out = float_decode(bits, width);
    float_mode_restore(mode);
    return true;
}

uint32_t shaderd_ir_constant_part(const shaderd_ir *ir, uint32_t inst, uint32_t index)
{
    switch (op_of(ir, inst)) {
    case OpConstantComposite:
    case OpSpecConstantComposite:
        return shaderd_ir_value(ir, inst, index);
    case OpConstantCompositeReplicateEXT:
    case OpSpecConstantCompositeReplicateEXT:
        return shaderd_ir_value(ir, inst, 0);
    case OpConstantNull:
        return inst;
    default:
        return 0;
    }
}

bool shaderd_ir_is_specializable(const shaderd_ir *ir, uint32_t inst)
{
    static const char prefix[] = "OpSpecConstant";
    const char *name = grammar_instruction_name(GRAMMAR_CORE, op_of(ir, inst));
    return name && strncmp(name, prefix, sizeof prefix - 1) == 0;
}

static bool is_about(const shaderd_ir *ir, uint32_t decoration, uint32_t member)
{
    return ir_op_is_of_member(op_of(ir, decoration))
               ? shaderd_ir_literal(ir, decoration, 0) == member && member != SHADERD_IR_WHOLE
               : member == SHADERD_IR_WHOLE;
}

uint32_t shaderd_ir_find_decoration(const shaderd_ir *ir, uint32_t inst, uint32_t member,
                                    uint32_t decoration)
{
    shaderd_ir_for_each_decoration(ir, shaderd_ir_get_inst(ir, inst)->decorations, each)
        if (!ir_op_is_name(op_of(ir, each)) && is_about(ir, each, member) &&
            shaderd_ir_literal(ir, each, member != SHADERD_IR_WHOLE) == decoration)
            return each;
    return 0;
}

uint32_t shaderd_ir_decoration_value(const shaderd_ir *ir, uint32_t inst, uint32_t member,
                                     uint32_t decoration, uint32_t absent)
{
    shaderd_ir_span operands =
        shaderd_ir_operands(ir, shaderd_ir_find_decoration(ir, inst, member, decoration));
    uint32_t index = member == SHADERD_IR_WHOLE ? 1 : 2;
    return index < operands.count ? operands.items[index] : absent;
}

const char *shaderd_ir_member_name(const shaderd_ir *ir, uint32_t type, uint32_t member)
{
    shaderd_ir_for_each_decoration(ir, shaderd_ir_get_inst(ir, type)->decorations, each)
        if (op_of(ir, each) == OpMemberName && is_about(ir, each, member))
            return shaderd_ir_string(ir, each, 1);
    return "";
}
