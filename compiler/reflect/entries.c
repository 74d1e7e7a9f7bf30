/* Entry points: their execution modes, workgroup sizes and variables. */
#include "compiler/ir/entry_points.h"
#include "compiler/reflect/reflector.h"

enum { MODE_TARGET, MODE_NUMBER, MODE_FIRST_OPERAND, DIMENSIONS = 3 };

/* Modes belong to a function, and so to every entry point that shares it. */
static void chain_modes(struct reflector *reflector)
{
    const struct ir_module *module = reflector->module;
    for (ir_ref ref = ir_node(module, IR_ENTRY_POINTS)->last; ref;
         ref = ir_inst(module, ref)->previous) {
        if (ir_op(module, ref) != OpExecutionMode && ir_op(module, ref) != OpExecutionModeId)
            continue;
        struct function *function =
            reflect_function(reflector, ir_operand(module, ref, MODE_TARGET));
        if (function) {
            reflector->index[ref] = function->first_mode;
            function->first_mode = ref;
        }
    }
}

static void add_mode(struct reflector *reflector, struct function *function, ir_ref ref)
{
    const struct ir_module *module = reflector->module;
    shaderd_reflect_mode mode = {.mode = ir_operand(module, ref, MODE_NUMBER)};
    for (uint32_t at = MODE_FIRST_OPERAND;
         at < ir_operand_count(module, ref) && mode.operand_count < DIMENSIONS; at++) {
        uint32_t operand = ir_operand(module, ref, at);
        shaderd_reflect_count count = ir_is_literal(ir_inst(module, ref), at)
                                          ? reflect_fixed_count(operand)
                                          : reflect_count_of(reflector, operand);
        if (mode.mode == SpvExecutionModeLocalSize || mode.mode == SpvExecutionModeLocalSizeId)
            function->local_size[mode.operand_count] = count;
        mode.operands[mode.operand_count++] = count.value;
    }
    *reflect_push(reflector, modes) = mode;
}

static void add_modes(struct reflector *reflector, struct function *function)
{
    size_t first = reflector->modes.count;
    for (uint32_t i = 0; i < DIMENSIONS; i++)
        function->local_size[i] = (shaderd_reflect_count){0, SHADERD_REFLECT_UNKNOWN, NONE};
    for (ir_ref ref = function->first_mode; ref; ref = reflector->index[ref])
        add_mode(reflector, function, ref);
    function->modes = reflect_since(reflector->modes, first);
}

/* A constant with the WorkgroupSize built-in takes precedence over any execution mode. */
static shaderd_reflect_count workgroup_size(struct reflector *reflector, uint32_t stage,
                                            const struct function *function, uint32_t dimension)
{
    if (!(stage & (SHADERD_STAGE_COMPUTE | SHADERD_STAGE_TASK | SHADERD_STAGE_MESH)))
        return reflect_fixed_count(0);
    if (reflector->workgroup_size)
        return reflect_count_of_component(reflector, reflector->workgroup_size, dimension);
    return function->local_size[dimension];
}

static void begin_entry(struct reflector *reflector, ir_ref ref)
{
    const struct ir_module *module = reflector->module;
    struct function *function =
        reflect_function(reflector, ir_operand(module, ref, IR_ENTRY_FUNCTION));
    if (!function)
        job_fail(reflector->job, SHADERD_INVALID_MODULE,
                 "the entry point \"%.200s\" is no function", ir_entry_name(module, ref));
    /* Every entry point shows the modes again, so each time they count. */
    if (function->modes.count)
        reflect_count_records(reflector, function->modes.count);
    else
        add_modes(reflector, function);
    shaderd_reflect_name name = reflect_string(reflector, ir_entry_name(module, ref));
    shaderd_reflect_entry *entry = reflect_push(reflector, entries);
    *entry = (shaderd_reflect_entry){
        .name = name,
        .stage = ir_entry_stage(module, ref),
        .execution_model = ir_operand(module, ref, IR_ENTRY_MODEL),
        .modes = function->modes,
    };
    for (uint32_t i = 0; i < DIMENSIONS; i++)
        entry->workgroup_size[i] = workgroup_size(reflector, entry->stage, function, i);
}

static void add_uses(struct reflector *reflector, uint32_t stage, shaderd_reflect_range uses)
{
    for (uint32_t i = 0; i < uses.count; i++) {
        struct use use = reflector->entry_uses.items[uses.first + i];
        if (reflect_is_resource(reflector, &reflector->globals.items[use.variable]))
            reflect_add_resource(reflector, use);
        else
            reflect_add_variable(reflector, stage, use);
    }
}

/* A resource that no entry point uses or lists may be meant for any of them. */
static shaderd_reflect_range find_unclaimed(struct reflector *reflector)
{
    size_t first = reflector->entry_uses.count;
    for (uint32_t i = 0; i < reflector->globals.count; i++) {
        const struct variable *variable = &reflector->globals.items[i];
        if (!variable->latest_use && reflect_is_resource(reflector, variable))
            *vector_push(reflector->job, &reflector->entry_uses) = (struct use){.variable = i};
    }
    return reflect_since(reflector->entry_uses, first);
}

void reflect_entries(struct reflector *reflector)
{
    VECTOR(struct reach) reaches = {0};
    size_t first_entry = reflector->entries.count;
    chain_modes(reflector);
    ir_for_each_entry_point(reflector->module, ref) {
        begin_entry(reflector, ref);
        struct reach reach = reflect_entry_uses(reflector, ref);
        *vector_push(reflector->job, &reaches) = reach;
    }
    /* Uses were counted only to bound their memory; the records made from them count now. */
    reflector->record_count -= reflector->entry_uses.count;
    shaderd_reflect_range unclaimed = find_unclaimed(reflector);

    for (size_t i = 0; i < reaches.count; i++) {
        shaderd_reflect_entry *entry = &reflector->entries.items[first_entry + i];
        size_t first_push_constant = reflector->push_constants.count;
        add_uses(reflector, entry->stage, reaches.items[i].uses);
        add_uses(reflector, entry->stage, unclaimed);
        entry->push_constants = reflect_since(reflector->push_constants, first_push_constant);
        reflect_finish_bindings(reflector, entry);
        reflect_finish_variables(reflector, entry);
        if (reaches.items[i].pairs.count)
            reflect_add_sampler_pairs(reflector, (uint32_t)(first_entry + i),
                                      reaches.items[i].pairs);
    }
}
