/* DXC puts a critical section around each access to a rasterizer-ordered view, but an invocation
 * must begin and end one exactly once. So one section, at the top level, takes in all of them. */
#include "compiler/legalize/legalizer.h"

struct section {
    unsigned count; /* Of the instructions that begin or end one. */
    bool is_nested;
    ir_ref first, last;
};

static bool is_interlock(const struct ir_module *module, ir_ref ref)
{
    return ir_op(module, ref) == OpBeginInvocationInterlockEXT ||
           ir_op(module, ref) == OpEndInvocationInterlockEXT;
}

static ir_node_ref top_level_node(const struct ir_module *module, ir_ref ref)
{
    ir_node_ref node = ir_inst(module, ref)->node;
    while (ir_node(module, ir_node(module, node)->parent)->kind != IR_FUNCTION)
        node = ir_node(module, node)->parent;
    return node;
}

static ir_ref insert_outside(struct ir_module *module, unsigned op, ir_ref inner)
{
    ir_node_ref node = top_level_node(module, inner);
    bool begins = op == OpBeginInvocationInterlockEXT;
    struct ir_cursor place =
        ir_node(module, node)->kind == IR_BLOCK
            ? (begins ? ir_before_inst(module, inner) : ir_after_inst(module, inner))
        : begins ? ir_before_node(module, node)
                 : ir_after_phis(module, ir_node(module, node)->next);
    struct ir_builder builder = ir_builder_at(module, place);
    return ir_build(&builder, op, 0, NULL, 0);
}

static void merge_sections(struct ir_module *module, ir_node_ref function, struct section section)
{
    ir_ref begin = insert_outside(module, OpBeginInvocationInterlockEXT, section.first);
    ir_ref end = insert_outside(module, OpEndInvocationInterlockEXT, section.last);
    bool is_inside = false;
    ir_for_each_block(module, function, block) {
        ir_for_each_inst_safe(module, block, ref) {
            if (ref == begin || ref == end) {
                is_inside = ref == begin;
            } else if (is_interlock(module, ref)) {
                ir_inst_remove(module, ref);
            } else if (is_inside && ir_op(module, ref) == OpReturn) {
                struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, ref));
                ir_build(&builder, OpEndInvocationInterlockEXT, 0, NULL, 0);
            }
        }
    }
}

void place_interlocks(struct ir_module *module)
{
    ir_for_each_function(module, function) {
        struct section section = {0};
        ir_for_each_block(module, function, block) {
            ir_for_each_inst(module, block, ref) {
                if (!is_interlock(module, ref))
                    continue;
                section.first = section.count++ ? section.first : ref;
                section.last = ref;
                section.is_nested |= ir_node(module, block)->parent != function;
            }
        }
        if (section.count > 2 || (section.count == 2 && section.is_nested))
            merge_sections(module, function, section);
    }
}
