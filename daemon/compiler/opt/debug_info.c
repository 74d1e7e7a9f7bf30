/* Keeps source-level debug information true of the copy. All three sets of it number these
 * instructions alike. */
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include "daemon/compiler/opt/rebuild.h"

/* The operands of a DebugDeclare, and of a DebugValue, which has a value for the variable. */
enum { SET, NUMBER, DESCRIPTION, SUBJECT, EXPRESSION, FIRST_INDEX };

void debug_info_survey(struct survey *survey, ir_ref ref)
{
    const struct ir_module *module = survey->module;
    if (ir_operand(module, ref, NUMBER) != NonSemanticShaderDebugInfo100DebugDeclare ||
        ir_operand_count(module, ref) != FIRST_INDEX)
        return;
    struct variable *variable = survey_variable_of(survey, ir_operand(module, ref, SUBJECT));
    if (variable->inst == ir_operand(module, ref, SUBJECT) &&
        ir_inst(module, ir_operand(module, ref, DESCRIPTION))->node == IR_GLOBALS &&
        ir_inst(module, ir_operand(module, ref, EXPRESSION))->node == IR_GLOBALS)
        variable->debug_declare = ref;
}

/* It goes with any value that it describes and that is gone. */
void debug_info_copy(struct rebuilder *rebuilder, ir_ref source)
{
    const struct ir_module *module = rebuilder->module;
    if (rebuilder->call &&
        ir_operand(module, source, NUMBER) == NonSemanticShaderDebugInfo100DebugFunctionDefinition)
        return;
    ir_for_each_ref(module, source, index) {
        ir_ref operand = ir_operand(module, source, index);
        uint32_t value = rebuilder->values[operand];
        if (value & PLACE_TAG || (!value && ir_inst(module, operand)->node > IR_TRAILER &&
                                  ir_op(module, operand) != OpFunction))
            return;
    }
    rebuilder->values[source] = ir_insert(&rebuilder->builder, rebuild_copy(rebuilder, source));
}

void debug_info_describe_store(struct rebuilder *rebuilder, const struct variable *variable,
                               ir_ref store)
{
    struct ir_module *module = rebuilder->module;
    ir_ref pointer = ir_operand(module, store, 0);
    bool is_part = pointer != variable->inst;
    if (is_part && (!ir_has_trait(module, pointer, OP_ACCESS_CHAIN) ||
                    ir_operand(module, pointer, 0) != variable->inst))
        return;
    uint32_t index_count = is_part ? ir_operand_count(module, pointer) - 1 : 0;
    const struct ir_inst declare = *ir_inst(module, variable->debug_declare);
    ir_ref ref = ir_inst_allocate(module, OpExtInst, declare.type, FIRST_INDEX + index_count,
                                  1 << NUMBER, declare.flags & ~IR_DECORATION_FLAGS);
    uint32_t *operands = ir_operands(module, ref);
    memcpy(operands, ir_operands(module, variable->debug_declare), FIRST_INDEX * sizeof *operands);
    operands[NUMBER] = NonSemanticShaderDebugInfo100DebugValue;
    operands[SUBJECT] = rebuild_value(rebuilder, ir_operand(module, store, 1));
    for (uint32_t i = 0; i < index_count; i++)
        operands[FIRST_INDEX + i] = ir_operand(module, pointer, 1 + i);
    ir_insert(&rebuilder->builder, ref);
}
