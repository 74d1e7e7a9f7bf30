/* Front ends declare every global of the source, also those that Vulkan has no form for, and count
 * on the unused ones to go. Unused variables that are legal stay, so that layouts still fit. */
#include "compiler/opt/unused.h"
#include "compiler/ir/decorations.h"
#include "compiler/legalize/legalizer.h"

enum { MAX_LOCATION = 127 };

/* By location and by whether it is an output: how many variables begin there. */
struct locations {
    uint8_t counts[MAX_LOCATION + 1][2];
    bool are_counted;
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

static bool shares_location(const struct legalizer *legalizer, ir_ref variable,
                            struct locations *locations)
{
    if (!locations->are_counted) {
        for_each_global(legalizer, ref) {
            uint8_t *count = count_at(locations, legalizer->module, ref);
            if (count && *count < UINT8_MAX)
                ++*count;
        }
        locations->are_counted = true;
    }
    const uint8_t *count = count_at(locations, legalizer->module, variable);
    return count && *count > 1;
}

/* Front ends get many built-ins' types wrong, and no pipeline depends on an unused one. */
static bool is_doubtful_port(const struct legalizer *legalizer, ir_ref variable,
                             struct locations *locations)
{
    const struct ir_module *module = legalizer->module;
    ir_ref type = without_arrays(module, variable_type(module, variable));
    if (ir_find_decoration(module, variable, SpvDecorationBuiltIn))
        return true;
    if (!ir_find_decoration(module, variable, SpvDecorationLocation))
        return !is_block(module, type);
    return shares_location(legalizer, variable, locations) ||
           ir_op(module, ir_component_type(module, type)) == OpTypeBool;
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
               is_doubtful_port(legalizer, variable, locations) &&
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
    struct locations locations = {0};
    bool *goes = NULL;
    for_each_global(legalizer, ref) {
        if (legalizer->accessed[ref] || !is_doubtful(legalizer, ref, &locations))
            continue;
        goes = goes ? goes : job_scratch_zeroed(module->job, module->inst_count);
        goes[ref] = true;
    }
    if (!goes || !opt_find_unused_variables(module, goes))
        return false;
    opt_remove_variables(module, goes);
    return true;
}
