/* Drops the decorations that tell an engine about the HLSL source, and their extensions, which a
 * driver need not support. */
#include "compiler/opt/strip.h"

#include "compiler/ir/builder.h"
#include "compiler/ir/decorations.h"

static bool is_for_reflection(uint32_t decoration)
{
    return decoration == SpvDecorationUserSemantic || decoration == SpvDecorationUserTypeGOOGLE ||
           decoration == SpvDecorationCounterBuffer;
}

/* Returns whether a string decoration stays. */
static bool strip_target(struct ir_module *module, ir_ref target)
{
    struct ir_inst *inst = ir_inst(module, target);
    bool keeps_string = false;
    inst->flags &= (uint16_t)~IR_OTHER_DECORATION;
    for (ir_ref *link = &inst->decorations; *link;) {
        struct ir_inst *each = ir_inst(module, *link);
        if (!ir_op_is_name(each->op)) {
            uint32_t decoration = ir_operand(module, *link, ir_op_is_of_member(each->op));
            if (is_for_reflection(decoration)) {
                *link = each->decorations;
                continue;
            }
            inst->flags |= ir_decoration_flag(decoration);
            keeps_string |= each->op == OpDecorateString || each->op == OpMemberDecorateString;
        }
        link = &each->decorations;
    }
    return keeps_string;
}

void opt_strip_reflection(struct ir_module *module)
{
    bool keeps_string = false;
    for (ir_node_ref section = IR_GLOBALS; section <= IR_FUNCTIONS; section++)
        ir_for_each_node(module, section, node)
            ir_for_each_inst(module, node, ref)
                if (ir_inst(module, ref)->flags & IR_OTHER_DECORATION)
                    keeps_string |= strip_target(module, ref);

    ir_for_each_inst_safe(module, IR_PREAMBLE, ref) {
        if (ir_op(module, ref) != OpExtension)
            continue;
        /* Before SPIR-V 1.4, either of the last two may be what allows OpDecorateString. */
        const char *name = ir_string(module, ref, 0);
        bool is_needed = keeps_string && module->spirv_version < 0x10400;
        if (strcmp(name, "SPV_GOOGLE_user_type") == 0 ||
            (!is_needed && (strcmp(name, "SPV_GOOGLE_hlsl_functionality1") == 0 ||
                            strcmp(name, "SPV_GOOGLE_decorate_string") == 0)))
            ir_inst_remove(module, ref);
    }
    module->scattered = true;
}
