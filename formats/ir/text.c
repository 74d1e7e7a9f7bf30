/* The IR as text; docs/ir.md describes the form. */
#include "formats/ir/printer.h"

/* Deeper lines are indented no further, which keeps the text linear in the blob. */
enum { MAX_INDENT_LEVELS = 24 };

static void indent(struct printer *printer, size_t depth)
{
    for (size_t i = 0; i < depth && i < MAX_INDENT_LEVELS; i++)
        print_word(printer, "    ");
}

/* The order in which a chain is printed, since SPIR-V keeps names and decorations apart. */
enum annotation { OWN_NAME, OWN_DECORATION, MEMBER_NAME, MEMBER_DECORATION, ANNOTATION_KINDS };

static enum annotation annotation_of(unsigned op)
{
    if (op == OpMemberDecorate || op == OpMemberDecorateString || op == OpMemberDecorateIdEXT)
        return MEMBER_DECORATION;
    return op == OpName ? OWN_NAME : op == OpMemberName ? MEMBER_NAME : OWN_DECORATION;
}

static void print_decorations(struct printer *printer, uint32_t first, size_t depth)
{
    for (unsigned kind = 0; first && kind < ANNOTATION_KINDS; kind++) {
        shaderd_ir_for_each_decoration(printer->ir, first, decoration) {
            if (annotation_of(shaderd_ir_get_inst(printer->ir, decoration)->op) != kind)
                continue;
            if (kind >= MEMBER_NAME) {
                print_char(printer, '\n');
                indent(printer, depth + 1);
            }
            print_word(printer, kind >= MEMBER_NAME ? "member" : " |");
            print_decoration(printer, decoration);
        }
    }
}

static void end_line(struct printer *printer, uint32_t inst)
{
    if (printer->job->remarks && printer->job->remarks[inst]) {
        print_word(printer, "    <-- ");
        print_word(printer, printer->job->remarks[inst]);
    }
    print_char(printer, '\n');
}

static void print_insts(struct printer *printer, uint32_t node, size_t depth)
{
    shaderd_ir_for_each_inst(printer->ir, node, inst) {
        if (!printer_lists(printer, node, inst))
            continue;
        indent(printer, depth);
        print_inst(printer, node, inst);
        print_decorations(printer, shaderd_ir_get_inst(printer->ir, inst)->decorations, depth);
        end_line(printer, inst);
    }
}

static void print_block(struct printer *printer, uint32_t block, size_t depth)
{
    shaderd_ir_span predecessors = shaderd_ir_predecessors(printer->ir, block);
    indent(printer, depth - 1);
    print_word(printer, "  ");
    print_block_reference(printer, block);
    print_word(printer, predecessors.count ? ": from" : ":");
    for (uint32_t i = 0; i < predecessors.count; i++) {
        print_char(printer, ' ');
        print_block_reference(printer, predecessors.items[i]);
    }
    if (!shaderd_ir_is_reachable(printer->ir, block))
        print_word(printer, " unreachable");
    print_decorations(printer, shaderd_ir_get_block(printer->ir, block)->decorations, depth);
    print_char(printer, '\n');
    print_insts(printer, block, depth);
}

/* Ends the lists that `node` is the last of, and returns the depth of the node that follows. */
static size_t close_lists(struct printer *printer, uint32_t node, size_t depth)
{
    const shaderd_ir_node *at = shaderd_ir_get_node(printer->ir, node);
    while (!at->next && depth > 0) {
        bool has_second = at->side == 0 && shaderd_ir_children(printer->ir, at->parent, 1).first;
        at = shaderd_ir_get_node(printer->ir, at->parent);
        indent(printer, depth - 1);
        if (has_second) {
            print_word(printer, at->kind == SHADERD_IR_IF ? "} else {\n" : "} continue {\n");
            break;
        }
        print_word(printer, "}\n");
        depth--;
    }
    return depth;
}

static void print_functions(struct printer *printer)
{
    const shaderd_ir *ir = printer->ir;
    size_t depth = 0;
    for (uint32_t node = SHADERD_IR_TRAILER + 1; node < ir->nodes.count && !printer->stopped;
         node++) {
        const shaderd_ir_node *record = shaderd_ir_get_node(ir, node);
        if (record->kind == SHADERD_IR_BLOCK) {
            print_block(printer, node, depth);
            depth = close_lists(printer, node, depth);
        } else if (record->kind == SHADERD_IR_FUNCTION) {
            print_word(printer, "\nfunction {\n");
            print_insts(printer, node, 1);
            depth = record->as.lists[0].first != 0;
            print_word(printer, depth ? "" : "}\n");
        } else {
            indent(printer, depth++);
            print_construct(printer, node);
            print_word(printer, " {");
            end_line(printer, record->first_inst);
        }
    }
}

bool ir_print_text(const struct ir_print_job *job)
{
    struct printer printer;
    printer_init(&printer, job);
    print_word(&printer, "SPIR-V ");
    print_decimal(&printer, job->ir->spirv_version >> 16 & 0xff);
    print_char(&printer, '.');
    print_decimal(&printer, job->ir->spirv_version >> 8 & 0xff);
    print_word(&printer, ", generator ");
    print_hex(&printer, job->ir->spirv_generator);
    print_char(&printer, '\n');
    for (uint32_t section = SHADERD_IR_PREAMBLE; section <= SHADERD_IR_TRAILER; section++) {
        if (section == SHADERD_IR_FUNCTIONS)
            print_functions(&printer);
        if (section >= SHADERD_IR_GLOBALS && shaderd_ir_get_node(job->ir, section)->inst_count)
            print_char(&printer, '\n');
        print_insts(&printer, section, 0);
    }
    return printer_flush(&printer);
}
