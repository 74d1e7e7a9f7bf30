/* A binding of Vulkan is one resource or one array of them. HLSL also has structs of them, whose
 * members take consecutive bindings, and arrays of arrays, which are laid out row by row. */
#include "compiler/ir/decorations.h"
#include "compiler/ir/intern.h"
#include "compiler/legalize/legalizer.h"
#include "compiler/opt/paths.h"
#include "compiler/opt/split_variables.h"

enum { MAX_PARTS = 1 << 16 };

static bool is_resource(const struct ir_module *module, ir_ref variable)
{
    uint32_t storage = ir_operand(module, variable, 0);
    return storage == SpvStorageClassUniformConstant || storage == SpvStorageClassUniform ||
           storage == SpvStorageClassStorageBuffer;
}

static bool must_split(const struct legalizer *legalizer, ir_ref variable)
{
    ir_ref type = variable_type(legalizer->module, variable);
    return holding_of(legalizer, type) & HOLDS_IN_STRUCT ||
           (legalizer->flags & SHADERD_SPLIT_BINDINGS &&
            ir_op(legalizer->module, type) == OpTypeArray);
}

bool is_compound_binding(const struct legalizer *legalizer, ir_ref variable)
{
    const struct ir_module *module = legalizer->module;
    ir_ref type = variable_type(module, variable);
    return is_resource(module, variable) &&
           (must_split(legalizer, variable) ||
            (is_array_type(module, type) && is_array_type(module, ir_operand(module, type, 0))));
}

/* DXC sets a binding aside for every resource, even one in an array. */
static uint32_t count_bindings(const struct ir_module *module, ir_ref type, int *spare_steps)
{
    job_check_stack(module->job);
    if (--*spare_steps < 0)
        job_fail(module->job, SHADERD_LIMIT_EXCEEDED,
                 "a struct of resources has more than %d parts", MAX_PARTS);
    if (ir_op(module, type) == OpTypeArray)
        return ir_member_count(module, type) *
               count_bindings(module, ir_operand(module, type, 0), spare_steps);
    if (ir_op(module, type) != OpTypeStruct || is_block(module, type))
        return 1;
    uint32_t count = 0;
    for (uint32_t i = 0; i < ir_operand_count(module, type); i++)
        count += count_bindings(module, ir_operand(module, type, i), spare_steps);
    return count;
}

static void copy_decorations(struct ir_module *module, ir_ref member, ir_ref whole, uint32_t offset)
{
    ir_for_each_decoration(module, whole, ref) {
        if (ir_op(module, ref) != OpDecorate ||
            ir_find_decoration(module, member, ir_operand(module, ref, 0)))
            continue;
        ir_ref copy = ir_inst_clone(module, ref);
        uint32_t *operands = ir_operands(module, copy);
        if (operands[0] == SpvDecorationBinding && ir_operand_count(module, copy) > 1)
            operands[1] += offset;
        ir_inst(module, copy)->decorations = ir_inst(module, member)->decorations;
        ir_inst(module, member)->decorations = copy;
        ir_inst(module, member)->flags |= ir_decoration_flag(operands[0]);
    }
}

static void bind_members(struct ir_module *module, ir_ref whole, const ir_ref *members)
{
    ir_ref type = variable_type(module, whole);
    uint32_t offset = 0;
    int spare_steps = MAX_PARTS;
    for (uint32_t i = 0; i < ir_member_count(module, type); i++) {
        if (members[i])
            copy_decorations(module, members[i], whole, offset);
        offset += count_bindings(module, ir_member_type(module, type, i), &spare_steps);
    }
}

bool split_bindings(const struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    if (!has_fault(legalizer, FAULT_BINDING))
        return false;
    bool *chosen = job_scratch_zeroed(module->job, module->inst_count);
    for_each_fault(legalizer, FAULT_BINDING, variable)
        chosen[variable] =
            must_split(legalizer, variable) && !is_block(module, variable_type(module, variable));
    return opt_split_chosen_variables(module, &(struct split_order){chosen, bind_members});
}

/* Of the arrays that a variable to be flattened nests. 0 if their lengths do not allow it. */
static uint32_t count_dimensions(const struct ir_module *module, ir_ref variable)
{
    ir_ref type = variable_type(module, variable);
    uint64_t total = ir_op(module, type) == OpTypeRuntimeArray ? 1 : ir_member_count(module, type);
    uint32_t count = 1;
    for (; is_array_type(module, type = ir_operand(module, type, 0)) && total <= INT32_MAX; count++)
        total *= ir_member_count(module, type);
    return total && total <= INT32_MAX && count <= PATH_MAX_STEPS ? count : 0;
}

/* A pointer to a row may only lead on to the elements. */
static void rule_out_rows(const struct ir_module *module, uint8_t *dimensions)
{
    ir_for_each_block(module, IR_FUNCTIONS, block) {
        ir_for_each_inst(module, block, ref) {
            if (ir_has_trait(module, ref, OP_ACCESS_CHAIN) || ir_op(module, ref) == OpCopyObject ||
                ir_inst(module, ref)->flags & IR_DEBUG_INFO)
                continue;
            ir_for_each_ref(module, ref, index) {
                struct path path;
                if (path_of_pointer(module, ir_operand(module, ref, index), &path) &&
                    path.count < dimensions[path.variable])
                    dimensions[path.variable] = 0;
            }
        }
    }
}

static ir_ref index_as_uint(struct ir_builder *builder, struct path_step step)
{
    struct ir_module *module = builder->module;
    ir_ref type = ir_uint_type(module);
    if (!step.index)
        return ir_scalar_constant(module, type, step.constant);
    if (ir_scalar_width(module, ir_type_of(module, step.index)) == 32)
        return step.index; /* Integer arithmetic takes either signedness. */
    return ir_build(builder, OpUConvert, type, IR_OPERANDS(step.index));
}

/* For the chain that takes the last of the arrays' indices. */
static void flatten_chain(struct ir_module *module, ir_ref chain, const struct path *rows,
                          uint32_t dimensions)
{
    struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, chain));
    ir_ref type = variable_type(module, rows->variable), uint_type = ir_uint_type(module);
    uint32_t count = ir_operand_count(module, chain), taken = 1;
    ir_ref flat = ir_scalar_constant(module, uint_type, 0);
    bool is_non_uniform = rows->is_non_uniform;
    for (uint32_t i = 0; i < dimensions; i++, type = ir_operand(module, type, 0)) {
        struct path_step step =
            i < rows->count ? rows->steps[i]
                            : (struct path_step){.index = ir_operand(module, chain, taken++)};
        is_non_uniform |= (ir_inst(module, step.index)->flags & IR_NON_UNIFORM) != 0;
        ir_ref length = ir_scalar_constant(module, uint_type, ir_member_count(module, type));
        ir_ref row = ir_build(&builder, OpIMul, uint_type, IR_OPERANDS(flat, length));
        ir_ref column = index_as_uint(&builder, step);
        flat = ir_build(&builder, OpIAdd, uint_type, IR_OPERANDS(row, column));
    }
    ir_decorate_like(module, flat, is_non_uniform ? IR_NON_UNIFORM : 0);
    ir_decorate_like(module, chain, is_non_uniform ? IR_NON_UNIFORM : 0);

    uint32_t *rest = job_scratch(module->job, count * sizeof *rest);
    memcpy(rest, ir_operands(module, chain) + taken, (count - taken) * sizeof *rest);
    uint32_t *operands = ir_inst_resize(module, chain, 2 + count - taken);
    operands[0] = rows->variable;
    operands[1] = flat;
    memcpy(operands + 2, rest, (count - taken) * sizeof *rest);
}

/* The new types are not shared, so that they can stand just ahead of the variable. */
static void flatten_variable(struct ir_module *module, ir_ref variable)
{
    struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, variable));
    ir_ref outermost = variable_type(module, variable), element = outermost, length_type = 0;
    uint32_t total = 1;
    for (; is_array_type(module, element); element = ir_operand(module, element, 0)) {
        if (ir_op(module, element) == OpTypeArray) {
            total *= ir_member_count(module, element);
            length_type = ir_type_of(module, ir_operand(module, element, 1));
        }
    }
    uint32_t length_words[2] = {total};
    ir_ref length = ir_build(&builder, OpConstant, length_type, length_words,
                             ir_scalar_width(module, length_type) > 32 ? 2 : 1);
    ir_ref array = ir_op(module, outermost) == OpTypeArray
                       ? ir_build(&builder, OpTypeArray, 0, IR_OPERANDS(element, length))
                       : ir_build(&builder, OpTypeRuntimeArray, 0, IR_OPERANDS(element));
    ir_ref pointer =
        ir_build(&builder, OpTypePointer, 0, IR_OPERANDS(ir_operand(module, variable, 0), array));
    ir_inst(module, variable)->type = pointer;
}

bool flatten_bindings(const struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    if (!has_fault(legalizer, FAULT_BINDING))
        return false;
    uint8_t *dimensions = job_scratch_zeroed(module->job, module->inst_count);
    for_each_fault(legalizer, FAULT_BINDING, variable)
        if (!must_split(legalizer, variable))
            dimensions[variable] = (uint8_t)count_dimensions(module, variable);
    rule_out_rows(module, dimensions);

    /* Last first, so that the chains that one is based on are still as they were. */
    VECTOR(ir_ref) chains = {0};
    ir_for_each_block(module, IR_FUNCTIONS, block)
        ir_for_each_inst(module, block, ref)
            if (ir_has_trait(module, ref, OP_ACCESS_CHAIN))
                *vector_push(module->job, &chains) = ref;
    while (chains.count) {
        ir_ref chain = chains.items[--chains.count];
        struct path rows;
        if (path_of_pointer(module, ir_operand(module, chain, 0), &rows) &&
            rows.count < dimensions[rows.variable] &&
            rows.count + ir_operand_count(module, chain) > dimensions[rows.variable])
            flatten_chain(module, chain, &rows, dimensions[rows.variable]);
    }

    bool changed = false;
    for_each_fault(legalizer, FAULT_BINDING, variable) {
        if (dimensions[variable])
            flatten_variable(module, variable);
        changed |= dimensions[variable] != 0;
    }
    return changed;
}
