#include "compiler/opt/selected_pointers.h"

#include "compiler/ir/builder.h"
#include "compiler/ir/decorations.h"

enum { MAX_REPEATED_OPERANDS = 16 };

static bool may_select_pointers(const struct ir_module *module)
{
    ir_for_each_inst(module, IR_PREAMBLE, ref) {
        uint32_t capability = ir_op(module, ref) == OpCapability ? ir_operand(module, ref, 0) : 0;
        if (capability == SpvCapabilityVariablePointers ||
            capability == SpvCapabilityVariablePointersStorageBuffer ||
            capability == SpvCapabilityPhysicalStorageBufferAddresses)
            return true;
    }
    return false;
}

static void localize_choices(struct ir_module *module, ir_ref select)
{
    struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, select));
    for (uint32_t index = 1; index <= 2; index++) {
        ir_ref choice = ir_operand(module, select, index);
        if (ir_has_trait(module, choice, OP_ACCESS_CHAIN) &&
            ir_inst(module, choice)->node != builder.cursor.node &&
            ir_operand_count(module, choice) <= MAX_REPEATED_OPERANDS) {
            choice = ir_insert(&builder, ir_inst_clone_unnamed(module, choice));
            ir_operands(module, select)[index] = choice;
        }
    }
}

void opt_localize_selected_pointers(struct ir_module *module)
{
    if (!may_select_pointers(module))
        return;
    ir_for_each_block(module, IR_FUNCTIONS, block)
        ir_for_each_inst(module, block, ref)
            if (ir_op(module, ref) == OpSelect)
                localize_choices(module, ref);
}
