#include "compiler/lower/locals.h"

#include "compiler/ir/decorations.h"
#include "compiler/ir/intern.h"
#include "compiler/ir/types.h"

enum { MAX_TYPE_DEPTH = 1024, FIRST_VERSION_WITH_COPY_LOGICAL = 0x10400 };

static const ir_ref unstorable = UINT32_MAX;

struct locals locals_for(struct ir_module *module)
{
    struct locals locals = {
        .module = module,
        .stored_types = job_scratch_zeroed(module->job, module->inst_count * sizeof(ir_ref)),
        .stored_type_count = module->inst_count,
    };
    ir_for_each_inst(module, IR_PREAMBLE, ref) {
        if (ir_op(module, ref) != OpCapability)
            continue;
        uint32_t capability = ir_operand(module, ref, 0);
        locals.has_int8 |= capability == SpvCapabilityInt8;
        locals.has_int16 |= capability == SpvCapabilityInt16;
        locals.has_float16 |= capability == SpvCapabilityFloat16;
        locals.has_workgroup_pointers |= capability == SpvCapabilityVariablePointers;
        locals.has_buffer_pointers |= capability == SpvCapabilityVariablePointersStorageBuffer;
    }
    locals.has_buffer_pointers |= locals.has_workgroup_pointers;
    return locals;
}

/* Without the capability for arithmetic, a narrow number lives only in buffers and interfaces. */
static bool is_storage_only(const struct locals *locals, ir_ref scalar)
{
    const struct ir_module *module = locals->module;
    unsigned width = ir_scalar_width(module, scalar);
    if (ir_op(module, scalar) == OpTypeFloat)
        return width == 16 && ir_operand_count(module, scalar) == 1 && !locals->has_float16;
    return (width == 8 && !locals->has_int8) || (width == 16 && !locals->has_int16);
}

static ir_ref widened_type(struct ir_module *module, ir_ref type)
{
    ir_ref scalar = ir_component_type(module, type);
    uint32_t size = ir_vector_size(module, type);
    ir_ref wide =
        ir_op(module, scalar) == OpTypeFloat
            ? ir_intern(module, OpTypeFloat, 0, IR_OPERANDS(32))
            : ir_intern(module, OpTypeInt, 0, IR_OPERANDS(32, ir_type_is_signed(module, scalar)));
    return size ? ir_intern(module, OpTypeVector, 0, IR_OPERANDS(wide, size)) : wide;
}

static bool can_hold_pointer(const struct locals *locals, uint32_t storage)
{
    return storage == SpvStorageClassPhysicalStorageBuffer ||
           (storage == SpvStorageClassStorageBuffer && locals->has_buffer_pointers) ||
           (storage == SpvStorageClassWorkgroup && locals->has_workgroup_pointers);
}

static ir_ref stored_type(struct locals *locals, ir_ref type, unsigned depth);

/* From SPIR-V 1.5 on a local variable may have no offsets or strides, so it takes a twin type. */
static ir_ref stored_aggregate(struct locals *locals, ir_ref type, unsigned depth)
{
    struct ir_module *module = locals->module;
    uint32_t count = ir_operand_count(module, type);
    uint32_t *parts = job_scratch(module->job, count * sizeof *parts);
    bool differs = ir_inst(module, type)->flags & IR_OTHER_DECORATION;
    for (uint32_t i = 0; i < count; i++) {
        ir_ref part = ir_operand(module, type, i);
        bool is_length = ir_op(module, type) == OpTypeArray && i > 0;
        parts[i] = is_length ? part : stored_type(locals, part, depth + 1);
        if (parts[i] == unstorable)
            return unstorable;
        differs |= parts[i] != part;
    }
    if (!differs || module->spirv_version < FIRST_VERSION_WITH_COPY_LOGICAL)
        return type;
    return ir_intern(module, ir_op(module, type), 0, parts, count);
}

static ir_ref find_stored_type(struct locals *locals, ir_ref type, unsigned depth)
{
    const struct ir_module *module = locals->module;
    switch (ir_op(module, type)) {
    case OpTypeBool:
    case OpTypeCooperativeMatrixKHR:
    case OpTypeCooperativeMatrixNV:
    case OpTypeVectorIdEXT:
    case OpTypeTensorLayoutNV:
    case OpTypeTensorViewNV:
        return type;
    case OpTypeInt:
    case OpTypeFloat:
        return is_storage_only(locals, type) ? unstorable : type;
    case OpTypeVector:
    case OpTypeMatrix:
        return stored_type(locals, ir_operand(module, type, 0), depth + 1) == unstorable
                   ? unstorable
                   : type;
    case OpTypePointer:
    case OpTypeUntypedPointerKHR:
        return can_hold_pointer(locals, ir_pointer_storage(module, type)) ? type : unstorable;
    case OpTypeArray:
    case OpTypeStruct:
        return stored_aggregate(locals, type, depth);
    default:
        return unstorable;
    }
}

static ir_ref stored_type(struct locals *locals, ir_ref type, unsigned depth)
{
    job_check_stack(locals->module->job);
    if (type >= locals->stored_type_count)
        return type; /* Made here, to be stored. */
    if (depth > MAX_TYPE_DEPTH)
        job_fail(locals->module->job, SHADERD_LIMIT_EXCEEDED,
                 "cannot lower a value whose type is nested deeper than %d", MAX_TYPE_DEPTH);
    if (!locals->stored_types[type])
        locals->stored_types[type] = find_stored_type(locals, type, depth);
    return locals->stored_types[type];
}

static bool needs_widening(const struct locals *locals, ir_ref type)
{
    return is_storage_only(locals, ir_component_type(locals->module, type));
}

bool locals_can_hold(struct locals *locals, ir_ref value)
{
    const struct ir_module *module = locals->module;
    ir_ref type = ir_type_of(module, value);
    /* What the shader itself keeps in a local does no new harm in another. */
    if (ir_op(module, value) == OpLoad) {
        ir_ref pointer = ir_operand(module, value, 0);
        uint32_t storage = ir_pointer_storage(module, ir_type_of(module, pointer));
        if (storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate)
            return true;
    }
    return needs_widening(locals, type) || stored_type(locals, type, 0) != unstorable;
}

static ir_ref add_variable(struct locals *locals, ir_ref type)
{
    struct ir_module *module = locals->module;
    ir_ref pointer = ir_pointer_type(module, SpvStorageClassFunction, type);
    struct ir_builder builder = ir_builder_at(module, ir_after_block(module, locals->function));
    return ir_build(&builder, OpVariable, pointer, IR_OPERANDS(SpvStorageClassFunction));
}

ir_ref locals_add(struct locals *locals, ir_ref value)
{
    struct ir_module *module = locals->module;
    ir_ref type = ir_type_of(module, value);
    ir_ref stored =
        needs_widening(locals, type) ? widened_type(module, type) : stored_type(locals, type, 0);
    ir_ref variable = add_variable(locals, stored == unstorable ? type : stored);
    ir_decorate_like(module, variable, ir_inst(module, value)->flags & IR_RELAXED);
    for (unsigned depth = 0; ir_op(module, type) == OpTypeArray && depth < MAX_TYPE_DEPTH; depth++)
        type = ir_operand(module, type, 0);
    if (ir_pointer_storage(module, type) == SpvStorageClassPhysicalStorageBuffer)
        ir_decorate(module, variable, SpvDecorationAliasedPointer);
    return variable;
}

/* Between a type and the one that a variable has for it, in either direction. */
static ir_ref convert(struct ir_builder *builder, ir_ref value, ir_ref type)
{
    const struct ir_module *module = builder->module;
    if (ir_type_of(module, value) == type)
        return value;
    ir_ref scalar = ir_component_type(module, type);
    unsigned op = ir_op(module, scalar) == OpTypeFloat ? OpFConvert
                  : ir_type_is_signed(module, scalar)  ? OpSConvert
                  : ir_op(module, scalar) == OpTypeInt ? OpUConvert
                                                       : OpCopyLogical;
    return ir_build(builder, op, type, IR_OPERANDS(value));
}

static ir_ref held_type(const struct ir_module *module, ir_ref variable)
{
    return ir_pointee_type(module, ir_type_of(module, variable));
}

static ir_ref load(struct ir_builder *builder, ir_ref variable)
{
    return ir_build(builder, OpLoad, held_type(builder->module, variable), IR_OPERANDS(variable));
}

void locals_store(struct ir_builder *builder, ir_ref variable, ir_ref value)
{
    ir_ref stored = convert(builder, value, held_type(builder->module, variable));
    ir_build(builder, OpStore, 0, IR_OPERANDS(variable, stored));
}

ir_ref locals_load(struct ir_builder *builder, ir_ref variable, ir_ref model)
{
    struct ir_module *module = builder->module;
    ir_ref value = convert(builder, load(builder, variable), ir_type_of(module, model));
    ir_decorate_like(module, value, ir_inst(module, model)->flags);
    return value;
}

ir_ref locals_add_flag(struct locals *locals, struct ir_builder *builder)
{
    ir_ref flag = add_variable(locals, ir_bool_type(locals->module));
    locals_set_flag(builder, flag, false);
    return flag;
}

void locals_set_flag(struct ir_builder *builder, ir_ref flag, bool value)
{
    locals_store(builder, flag, ir_bool_constant(builder->module, value));
}

ir_ref locals_read_flag(struct ir_builder *builder, ir_ref flag)
{
    return load(builder, flag);
}
