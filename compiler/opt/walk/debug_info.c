/* Keeps source-level debug information true of the copy. All three sets of it number these
 * instructions alike. */
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include "compiler/opt/walk/rebuild.h"

/* The operands of a DebugDeclare, and of a DebugValue, which has a value for the variable. */
enum { SET, NUMBER, DESCRIPTION, SUBJECT, EXPRESSION, FIRST_INDEX };

static bool is_declare(const struct ir_module *module, ir_ref ref)
{
    return ir_operand(module, ref, NUMBER) == NonSemanticShaderDebugInfo100DebugDeclare &&
           ir_operand_count(module, ref) >= FIRST_INDEX;
}

void debug_info_survey(struct survey *survey, ir_ref ref)
{
    const struct ir_module *module = survey->module;
    if (!is_declare(module, ref) || ir_operand_count(module, ref) != FIRST_INDEX)
        return;
    struct variable *variable = survey_variable_of(survey, ir_operand(module, ref, SUBJECT));
    if (variable->inst == ir_operand(module, ref, SUBJECT) &&
        ir_inst(module, ir_operand(module, ref, DESCRIPTION))->node == IR_GLOBALS &&
        ir_inst(module, ir_operand(module, ref, EXPRESSION))->node == IR_GLOBALS)
        variable->debug_declare = ref;
}

/* Only a variable or a parameter may be declared, but an inlined parameter has become its
 * argument. Returns false if that cannot be described. */
static bool adapt_declare(struct ir_module *module, ir_ref declare)
{
    ir_ref subject = ir_operand(module, declare, SUBJECT);
    if (ir_op(module, subject) == OpVariable || ir_op(module, subject) == OpFunctionParameter)
        return true;
    ir_operands(module, declare)[NUMBER] = NonSemanticShaderDebugInfo100DebugValue;
    unsigned type = ir_op(module, ir_type_of(module, subject));
    return type != OpTypePointer && ir_op(module, subject) != OpSampledImage;
}

/* It goes with any value that it describes and that is gone. */
void debug_info_copy(struct rebuilder *rebuilder, ir_ref source)
{
    struct ir_module *module = rebuilder->module;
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
    ir_ref copy = rebuild_copy(rebuilder, source);
    if (is_declare(module, copy) && !adapt_declare(module, copy))
        ir_inst_discard(module, copy);
    else
        rebuilder->values[source] = ir_insert(&rebuilder->builder, copy);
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
