/* The control flow as a Graphviz graph: a cluster for each function and a box for each block. */
#include "formats/ir/printer.h"

enum { MAX_LINES = 40 };

/* Lines are set flush left. */
static void end_line(struct printer *printer)
{
    print_word(printer, "\\l");
}

static void print_lines(struct printer *printer, uint32_t block)
{
    uint32_t count = shaderd_ir_get_node(printer->ir, block)->inst_count, line = 0;
    shaderd_ir_for_each_inst(printer->ir, block, inst) {
        if (++line < MAX_LINES || line == count) {
            print_inst(printer, block, inst);
            end_line(printer);
        } else if (line == MAX_LINES) {
            print_word(printer, "... ");
            print_decimal(printer, count - MAX_LINES);
            print_word(printer, " more");
            end_line(printer);
        }
    }
}

static void print_box(struct printer *printer, uint32_t block)
{
    const shaderd_ir *ir = printer->ir;
    const shaderd_ir_node *node = shaderd_ir_get_node(ir, block);
    bool opens_loop_list =
        !node->previous && shaderd_ir_get_node(ir, node->parent)->kind == SHADERD_IR_LOOP;
    print_word(printer, "    ");
    print_block_reference(printer, block);
    print_word(printer, " [label=\"");
    print_block_reference(printer, block);
    if (opens_loop_list) {
        print_word(printer, node->side ? ": continue list of " : ": ");
        print_construct(printer, node->parent);
    }
    end_line(printer);
    print_lines(printer, block);
    if (node->next && shaderd_ir_get_node(ir, node->next)->kind != SHADERD_IR_LOOP) {
        print_construct(printer, node->next);
        end_line(printer);
    }
    print_word(printer, !shaderd_ir_is_reachable(ir, block) ? "\", fillcolor=gray85];\n"
                        : opens_loop_list                   ? "\", fillcolor=lightyellow];\n"
                                                            : "\"];\n");
}

/* An edge that a choice takes says which choice. */
static void print_edge_attributes(struct printer *printer, uint32_t from, uint32_t to)
{
    const shaderd_ir *ir = printer->ir;
    const shaderd_ir_node *target = shaderd_ir_get_node(ir, to);
    const shaderd_ir_node *parent = shaderd_ir_get_node(ir, target->parent);
    if (to <= from) {
        print_word(printer, " [style=dashed, constraint=false]");
    } else if (parent->kind == SHADERD_IR_IF && !target->previous) {
        print_word(printer, target->side ? " [label=\" false\"]" : " [label=\" true\"]");
    } else if (parent->kind == SHADERD_IR_CASE && !target->previous &&
               shaderd_ir_get_node(ir, from)->next == parent->parent) {
        print_word(printer, " [label=\"");
        print_case_values(printer, target->parent);
        print_word(printer, "\"]");
    }
}

static void print_edges(struct printer *printer, uint32_t block)
{
    shaderd_ir_span successors = shaderd_ir_successors(printer->ir, block);
    for (uint32_t i = 0; i < successors.count; i++) {
        print_word(printer, "    ");
        print_block_reference(printer, block);
        print_word(printer, " -> ");
        print_block_reference(printer, successors.items[i]);
        print_edge_attributes(printer, block, successors.items[i]);
        print_word(printer, ";\n");
    }
}

static void print_function(struct printer *printer, uint32_t function)
{
    print_word(printer, "  subgraph cluster_");
    print_block_reference(printer, shaderd_ir_first_block(printer->ir, function));
    print_word(printer, " {\n    label=\"function");
    shaderd_ir_for_each_inst(printer->ir, function, inst) {
        if (shaderd_ir_get_inst(printer->ir, inst)->op == OpFunction) {
            print_char(printer, ' ');
            print_reference(printer, inst);
        }
    }
    print_word(printer, "\";\n");
    shaderd_ir_for_each_block(printer->ir, function, block) {
        print_box(printer, block);
        print_edges(printer, block);
    }
    print_word(printer, "  }\n");
}

bool ir_print_dot(const struct ir_print_job *job)
{
    struct printer printer;
    printer_init(&printer, job);
    printer.in_dot = true;
    print_word(&printer, "digraph shader {\n"
                         "  graph [fontname=monospace, labeljust=l, color=gray60];\n"
                         "  node [fontname=monospace, fontsize=10, shape=box, style=filled,"
                         " fillcolor=white];\n"
                         "  edge [fontname=monospace, fontsize=10];\n");
    shaderd_ir_for_each_function(job->ir, function)
        if (shaderd_ir_first_block(job->ir, function))
            print_function(&printer, function);
    print_word(&printer, "}\n");
    return printer_flush(&printer);
}
