/* One instruction as text. The literal mask tells values from literals, and the grammar tells what
 * each literal means. */
#include "formats/ir/printer.h"

enum { MAX_DOT_OPERANDS = 12, ENTRY_NAME_OPERAND = 2 };

const char *ir_op_name(unsigned op)
{
    switch (op) {
    case SHADERD_IR_OP_IF:
        return "If";
    case SHADERD_IR_OP_LOOP:
        return "Loop";
    case SHADERD_IR_OP_SWITCH:
        return "Switch";
    case SHADERD_IR_OP_CASE:
        return "Case";
    case SHADERD_IR_OP_BREAK:
        return "Break";
    case SHADERD_IR_OP_CONTINUE:
        return "Continue";
    case SHADERD_IR_OP_ENTRY_NAME:
        return "EntryName";
    default: {
        const char *name = grammar_instruction_name(GRAMMAR_CORE, op);
        return name ? name + strlen("Op") : NULL;
    }
    }
}

static void print_name_or_number(struct printer *printer, const char *name, uint32_t number)
{
    if (name)
        print_word(printer, name);
    else
        print_decimal(printer, number);
}

static void print_enumerant(struct printer *printer, unsigned kind, uint32_t value)
{
    if (!value || !grammar_enum_is_mask(kind)) {
        print_name_or_number(printer, grammar_enumerant_name(kind, value), value);
        return;
    }
    for (; value; value &= value - 1) {
        uint32_t bit = value & -value;
        print_name_or_number(printer, grammar_enumerant_name(kind, bit), bit);
        if (value != bit)
            print_char(printer, '|');
    }
}

/* Starts the operand at `index`. Returns false where a picture has no room for more. */
static bool begin_operand(struct printer *printer, uint32_t index)
{
    bool fits = !printer->in_dot || index < MAX_DOT_OPERANDS;
    print_word(printer, fits ? " " : " ...");
    return fits;
}

static void print_operand(struct printer *printer, uint32_t inst, uint32_t index, unsigned kind)
{
    const uint32_t *word = shaderd_ir_operands(printer->ir, inst).items + index;
    char text[FLOAT_TEXT_BYTES];
    if (!shaderd_ir_is_literal(printer->ir, inst, index)) {
        print_reference(printer, *word);
    } else if (kind >= GRAMMAR_FIRST_ENUM) {
        print_enumerant(printer, kind, *word);
    } else if (kind == GRAMMAR_STRING) {
        print_string(printer, (const char *)word);
    } else if (kind == GRAMMAR_NUMBER) {
        print_number(printer, inst);
    } else if (kind == GRAMMAR_FLOAT) {
        format_float(text, *word, 32);
        print_word(printer, text);
    } else {
        print_name_or_number(printer, kind == GRAMMAR_SPEC_OPCODE ? ir_op_name(*word) : NULL,
                             *word);
    }
}

static void print_plain_operands(struct printer *printer, uint32_t inst, uint32_t index)
{
    uint32_t count = shaderd_ir_operands(printer->ir, inst).count;
    for (; index < count && begin_operand(printer, index); index++)
        print_operand(printer, inst, index, GRAMMAR_INTEGER);
}

/* Prints the operands from `first` on, which the grammar lists after `missing` ids of its own. */
static void print_walked_operands(struct printer *printer, uint32_t inst, uint32_t first,
                                  unsigned set, uint32_t number, uint32_t missing)
{
    shaderd_ir_span operands = shaderd_ir_operands(printer->ir, inst);
    struct grammar_walk walk;
    struct grammar_operand operand;
    /* The blob's nodes come before its operands, so the words skipped are inside it. */
    grammar_walk_init(&walk, set, number, operands.items + first - missing,
                      operands.count - first + missing);
    for (uint32_t i = 0; i < missing; i++)
        grammar_walk_next(&walk, &operand);
    while (grammar_walk_next(&walk, &operand)) {
        uint32_t index = first + operand.first_word - missing;
        if (!begin_operand(printer, index))
            return;
        print_operand(printer, inst, index, operand.kind);
    }
    print_plain_operands(printer, inst, first + walk.at - missing);
}

static void print_phi_operands(struct printer *printer, uint32_t block, uint32_t phi)
{
    shaderd_ir_span predecessors = shaderd_ir_predecessors(printer->ir, block);
    for (uint32_t i = 0; i < predecessors.count && begin_operand(printer, i); i++) {
        print_block_reference(printer, predecessors.items[i]);
        print_char(printer, ':');
        print_reference(printer, shaderd_ir_value(printer->ir, phi, i));
    }
}

static void print_extended_operands(struct printer *printer, uint32_t inst)
{
    uint32_t import = shaderd_ir_value(printer->ir, inst, 0);
    uint32_t number = shaderd_ir_literal(printer->ir, inst, 1);
    struct label label = printer->labels[import];
    unsigned set = label.kind == LABEL_IMPORT ? label.detail : GRAMMAR_UNKNOWN_SET;
    print_char(printer, ' ');
    print_reference(printer, import);
    print_char(printer, ' ');
    print_name_or_number(printer, grammar_instruction_name(set, number), number);
    print_walked_operands(printer, inst, 2, set, number, 0);
}

static bool names_next_entry_point(const shaderd_ir *ir, uint32_t node, uint32_t inst)
{
    const shaderd_ir_node *record = shaderd_ir_get_node(ir, node);
    return shaderd_ir_get_inst(ir, inst)->op == SHADERD_IR_OP_ENTRY_NAME &&
           inst >= record->first_inst && inst + 1 < record->first_inst + record->inst_count &&
           shaderd_ir_get_inst(ir, inst + 1)->op == OpEntryPoint &&
           shaderd_ir_value(ir, inst + 1, ENTRY_NAME_OPERAND) == inst;
}

static void print_entry_point_operands(struct printer *printer, uint32_t node, uint32_t inst)
{
    uint32_t count = shaderd_ir_operands(printer->ir, inst).count;
    for (uint32_t i = 0; i < count && begin_operand(printer, i); i++) {
        if (i == ENTRY_NAME_OPERAND && names_next_entry_point(printer->ir, node, inst - 1))
            print_string(printer, shaderd_ir_string(printer->ir, inst - 1, 0));
        else
            print_operand(printer, inst, i, i == 0 ? KindExecutionModel : GRAMMAR_INTEGER);
    }
}

bool printer_lists(const struct printer *printer, uint32_t node, uint32_t inst)
{
    return printer->labels[inst].kind < LABEL_TYPE &&
           !names_next_entry_point(printer->ir, node, inst);
}

static bool has_literals(const shaderd_ir_inst *record)
{
    unsigned present = record->operand_count < 16 ? (1u << record->operand_count) - 1 : ~0u;
    return record->literal_mask & present;
}

void print_inst(struct printer *printer, uint32_t node, uint32_t inst)
{
    const shaderd_ir_inst *record = shaderd_ir_get_inst(printer->ir, inst);
    if (record->flags & SHADERD_IR_HAS_RESULT) {
        print_reference(printer, inst);
        if (record->type) {
            print_word(printer, ": ");
            print_reference(printer, record->type);
        }
        print_word(printer, " = ");
    }
    print_word(printer, ir_op_name(record->op));
    if (record->op == OpPhi)
        print_phi_operands(printer, node, inst);
    else if (record->op == OpEntryPoint)
        print_entry_point_operands(printer, node, inst);
    else if (record->op == SHADERD_IR_OP_ENTRY_NAME)
        print_walked_operands(printer, inst, 0, GRAMMAR_CORE, OpString, 0);
    else if (grammar_shapes[record->op].flags & GRAMMAR_EXTENDED && record->operand_count >= 2)
        print_extended_operands(printer, inst);
    else if (has_literals(record))
        print_walked_operands(printer, inst, 0, GRAMMAR_CORE, record->op, 0);
    else
        print_plain_operands(printer, inst, 0);
}

void print_case_values(struct printer *printer, uint32_t case_node)
{
    const shaderd_ir *ir = printer->ir;
    uint32_t inst = shaderd_ir_get_node(ir, case_node)->first_inst;
    shaderd_ir_span operands = shaderd_ir_operands(ir, inst);
    if (shaderd_ir_literal(ir, inst, 0))
        print_word(printer, " default");
    for (uint32_t i = 1; i + 1 < operands.count && begin_operand(printer, i / 2); i += 2)
        print_decimal(printer, operands.items[i] | (uint64_t)operands.items[i + 1] << 32);
}

void print_construct(struct printer *printer, uint32_t node)
{
    enum { LOOP_MERGE_LABELS = 2 };
    const shaderd_ir_node *record = shaderd_ir_get_node(printer->ir, node);
    uint32_t inst = record->first_inst;
    print_reference(printer, inst);
    if (record->kind == SHADERD_IR_CASE) {
        print_case_values(printer, node);
    } else if (record->kind == SHADERD_IR_LOOP) {
        if (shaderd_ir_literal(printer->ir, inst, 0))
            print_walked_operands(printer, inst, 0, GRAMMAR_CORE, OpLoopMerge, LOOP_MERGE_LABELS);
    } else {
        print_char(printer, ' ');
        print_reference(printer, shaderd_ir_value(printer->ir, inst, 0));
        if (shaderd_ir_literal(printer->ir, inst, 1)) {
            print_char(printer, ' ');
            print_enumerant(printer, KindSelectionControl,
                            shaderd_ir_literal(printer->ir, inst, 1));
        }
        if (shaderd_ir_operands(printer->ir, inst).count > 2)
            print_word(printer, " weights");
        print_plain_operands(printer, inst, 2);
    }
}

void print_decoration(struct printer *printer, uint32_t decoration)
{
    unsigned op = shaderd_ir_get_inst(printer->ir, decoration)->op;
    switch (op) {
    case OpName:
    case OpMemberName:
    case OpDecorate:
    case OpDecorateId:
    case OpDecorateString:
    case OpMemberDecorate:
    case OpMemberDecorateIdEXT:
    case OpMemberDecorateString:
        print_walked_operands(printer, decoration, 0, GRAMMAR_CORE, op, 1);
        break;
    default:
        print_plain_operands(printer, decoration, 0);
    }
}
