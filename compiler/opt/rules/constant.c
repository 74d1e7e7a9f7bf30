#include "compiler/opt/rules/constant.h"

/* Steps from a type to its members' if it has the given opcode, and returns their count. */
static uint32_t unwrap(const struct ir_module *module, ir_ref *type, unsigned op)
{
    if (ir_op(module, *type) != op)
        return 1;
    uint32_t count = ir_operand(module, *type, 1);
    *type = ir_operand(module, *type, 0);
    return count >= 2 && count <= MAX_COMPONENTS ? count : 0;
}

bool constant_init(struct constant *constant, const struct ir_module *module, ir_ref type)
{
    uint32_t columns = unwrap(module, &type, OpTypeMatrix);
    uint32_t rows = unwrap(module, &type, OpTypeVector);
    *constant =
        (struct constant){ir_op(module, type), number_width(module, type), rows, columns, {0}};
    return constant->width && columns && rows && (columns == 1 || rows > 1);
}

/* What a constant of `count` parts has at an index; 0 if it does not list them. */
static ir_ref part_of(const struct ir_module *module, ir_ref value, unsigned count, unsigned index)
{
    if (ir_op(module, value) == OpConstantCompositeReplicateEXT)
        return ir_operand(module, value, 0);
    return ir_op(module, value) == OpConstantComposite && ir_operand_count(module, value) == count
               ? ir_operand(module, value, index)
               : 0;
}

static bool read_column(const struct ir_module *module, ir_ref value, unsigned rows, uint64_t *bits)
{
    if (rows == 1)
        return ir_constant_bits(module, value, bits);
    if (ir_op(module, value) == OpConstantNull)
        return true;
    for (unsigned i = 0; i < rows; i++)
        if (!ir_constant_bits(module, part_of(module, value, rows, i), &bits[i]))
            return false;
    return true;
}

bool constant_read(struct constant *constant, const struct ir_module *module, ir_ref value)
{
    if (!is_constant(module, value) || !constant_init(constant, module, ir_type_of(module, value)))
        return false;
    unsigned rows = constant->rows;
    if (constant->columns == 1)
        return read_column(module, value, rows, constant->bits);
    if (ir_op(module, value) == OpConstantNull)
        return true;
    for (unsigned i = 0; i < constant->columns; i++)
        if (!read_column(module, part_of(module, value, constant->columns, i), rows,
                         &constant->bits[i * rows]))
            return false;
    return true;
}

static ir_ref intern_column(struct ir_module *module, ir_ref type, unsigned rows,
                            const uint64_t *bits)
{
    ir_ref components[MAX_COMPONENTS] = {0}, component_type = ir_component_type(module, type);
    for (unsigned i = 0; i < rows; i++)
        components[i] = i && bits[i] == bits[i - 1]
                            ? components[i - 1]
                            : ir_scalar_constant(module, component_type, bits[i]);
    return rows == 1 ? components[0]
                     : ir_intern(module, OpConstantComposite, type, components, rows);
}

ir_ref constant_intern(const struct constant *constant, struct simplifier *simplifier, ir_ref type)
{
    struct ir_module *module = simplifier->module;
    /* With only a storage capability, a narrow type has no constants. */
    unsigned widths =
        constant->kind == OpTypeInt ? simplifier->integer_widths : simplifier->float_widths;
    if (constant->kind != OpTypeBool && !(widths & constant->width))
        return 0;
    if (constant->columns == 1)
        return intern_column(module, type, constant->rows, constant->bits);
    ir_ref columns[MAX_COMPONENTS];
    for (unsigned i = 0; i < constant->columns; i++)
        columns[i] = intern_column(module, ir_member_type(module, type, i), constant->rows,
                                   &constant->bits[i * constant->rows]);
    return ir_intern(module, OpConstantComposite, type, columns, constant->columns);
}

bool constant_read_composite_splat(const struct ir_module *module, ir_ref value, uint64_t *bits)
{
    uint32_t rows = ir_vector_size(module, ir_type_of(module, value));
    uint64_t components[MAX_COMPONENTS] = {0};
    if (rows < 2 || rows > MAX_COMPONENTS || !read_column(module, value, rows, components))
        return false;
    for (unsigned i = 1; i < rows; i++)
        if (components[i] != components[0])
            return false;
    *bits = components[0];
    return true;
}

ir_ref constant_splat(struct simplifier *simplifier, ir_ref type, uint64_t bits)
{
    struct constant constant;
    if (!constant_init(&constant, simplifier->module, type) || constant.columns > 1)
        return 0;
    for (unsigned i = 0; i < constant.rows; i++)
        constant.bits[i] = bits_truncate(bits, constant.width);
    return constant_intern(&constant, simplifier, type);
}

ir_ref constant_zero(struct ir_module *module, ir_ref type)
{
    return number_width(module, type) ? ir_scalar_constant(module, type, 0)
                                      : ir_intern(module, OpConstantNull, type, NULL, 0);
}
