/* Front ends declare every global of the source, also those that Vulkan has no form for, and count
 * on the unused ones to go. Unused variables that are legal stay, so that layouts still fit. */
#include "compiler/opt/unused.h"
#include "compiler/ir/decorations.h"
#include "compiler/legalize/legalizer.h"

enum { MAX_LOCATION = 127 };

/* By location and by whether it is an output: how many variables begin there. */
struct locations {
    uint8_t counts[MAX_LOCATION + 1][2];
};

static uint8_t *count_at(struct locations *locations, const struct ir_module *module,
                         ir_ref variable)
{
    uint32_t storage = ir_operand(module, variable, 0), location, other;
    if ((storage != SpvStorageClassInput && storage != SpvStorageClassOutput) ||
        !ir_decoration_value(module, variable, SpvDecorationLocation, &location) ||
        location > MAX_LOCATION ||
        (ir_decoration_value(module, variable, SpvDecorationComponent, &other) && other) ||
        (ir_decoration_value(module, variable, SpvDecorationIndex, &other) && other))
        return NULL;
    return &locations->counts[location][storage == SpvStorageClassOutput];
}

/* Front ends get many built-ins' types wrong, and no pipeline depends on an unused one. */
static bool is_doubtful_port(const struct ir_module *module, ir_ref variable,
                             struct locations *locations)
{
    ir_ref type = without_arrays(module, variable_type(module, variable));
    if (ir_find_decoration(module, variable, SpvDecorationBuiltIn))
        return true;
    if (!ir_find_decoration(module, variable, SpvDecorationLocation))
        return !is_block(module, type);
    const uint8_t *count = count_at(locations, module, variable);
    return (count && *count > 1) || ir_op(module, ir_component_type(module, type)) == OpTypeBool;
}

static bool is_illegal_resource(const struct legalizer *legalizer, ir_ref variable)
{
    const struct ir_module *module = legalizer->module;
    ir_ref type = without_arrays(module, variable_type(module, variable));
    bool is_data = ir_op(module, type) == OpTypeStruct || ir_op(module, type) == OpTypeMatrix ||
                   ir_scalar_width(module, ir_component_type(module, type));
    return !ir_find_decoration(module, variable, SpvDecorationBinding) ||
           (ir_operand(module, variable, 0) == SpvStorageClassUniformConstant
                ? is_data
                : !is_block(module, type)) ||
           (legalizer->flags & SHADERD_SPLIT_BINDINGS && is_compound_binding(legalizer, variable));
}

static bool is_doubtful(const struct legalizer *legalizer, ir_ref variable,
                        struct locations *locations)
{
    const struct ir_module *module = legalizer->module;
    switch (ir_operand(module, variable, 0)) {
    case SpvStorageClassInput:
    case SpvStorageClassOutput:
        return !(legalizer->flags & SHADERD_KEEP_INTERFACE) &&
               is_doubtful_port(module, variable, locations) &&
               !variable_matters_unused(module, variable);
    case SpvStorageClassUniformConstant:
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer:
        return is_illegal_resource(legalizer, variable);
    case SpvStorageClassPrivate: /* Only debug information keeps it. */
        return holding_of(legalizer, variable_type(module, variable)) & HOLDS_RESOURCE;
    default:
        return false;
    }
}

bool drop_illegal_unused(const struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    VECTOR(ir_ref) idle = {0};
    ir_for_each_inst(module, IR_GLOBALS, ref)
        if (ir_op(module, ref) == OpVariable && !legalizer->accessed[ref])
            *vector_push(module->job, &idle) = ref;
    if (!idle.count)
        return false;

    struct locations locations = {0};
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        uint8_t *count =
            ir_op(module, ref) == OpVariable ? count_at(&locations, module, ref) : NULL;
        if (count && *count < UINT8_MAX)
            ++*count;
    }
    bool *goes = job_scratch_zeroed(module->job, module->inst_count), any = false;
    for (size_t i = 0; i < idle.count; i++)
        any |= goes[idle.items[i]] = is_doubtful(legalizer, idle.items[i], &locations);
    if (!any || !opt_find_unused_variables(module, goes))
        return false;
    opt_remove_variables(module, goes);
    return true;
}
