/* How instructions and blocks are referred to. Plain types and scalar constants are spelled out, as
 * in "ptr(Input, f32x4)" and "u32(7)"; all else is numbered in the order of the text. */
#include "formats/ir/printer.h"

enum { MAX_NAME_BYTES = 24 };

static unsigned op_of(const struct printer *printer, uint32_t inst)
{
    return shaderd_ir_get_inst(printer->ir, inst)->op;
}

size_t ir_print_workspace_bytes(const shaderd_ir *ir)
{
    size_t size_bytes = ir->insts.count * sizeof(struct label) + ir->nodes.count * sizeof(uint32_t);
    shaderd_ir_for_each_inst(ir, SHADERD_IR_GLOBALS, inst)
        size_bytes += shaderd_ir_get_inst(ir, inst)->op == OpConstant ? FLOAT_TEXT_BYTES : 0;
    return size_bytes;
}

/* The width of an integer or an IEEE float, or 0. */
static unsigned number_width(const struct printer *printer, uint32_t type)
{
    unsigned op = op_of(printer, type), count = shaderd_ir_operands(printer->ir, type).count;
    uint32_t width = shaderd_ir_literal(printer->ir, type, 0);
    if (op == OpTypeFloat)
        return count == 1 && (width == 16 || width == 32 || width == 64) ? width : 0;
    return op == OpTypeInt && width <= 64 ? width : 0;
}

static bool is_spelled_type(const struct printer *printer, uint32_t type, unsigned first_op,
                            unsigned last_op)
{
    unsigned op = op_of(printer, type);
    return printer->labels[type].kind == LABEL_TYPE && op >= first_op && op <= last_op;
}

/* Each kind is made only of simpler ones, which bounds the spelling. */
static enum label_kind kind_of_plain_global(const struct printer *printer, uint32_t inst)
{
    uint32_t part = shaderd_ir_value(printer->ir, inst, 0);
    uint32_t type = shaderd_ir_get_inst(printer->ir, inst)->type;
    switch (op_of(printer, inst)) {
    case OpTypeVoid:
    case OpTypeBool:
    case OpTypePointer:
        return LABEL_TYPE;
    case OpTypeInt:
    case OpTypeFloat:
        return number_width(printer, inst) ? LABEL_TYPE : LABEL_VALUE;
    case OpTypeVector:
        return is_spelled_type(printer, part, OpTypeBool, OpTypeFloat) ? LABEL_TYPE : LABEL_VALUE;
    case OpTypeMatrix:
        return is_spelled_type(printer, part, OpTypeVector, OpTypeVector) ? LABEL_TYPE
                                                                          : LABEL_VALUE;
    case OpConstantTrue:
    case OpConstantFalse:
        return LABEL_CONSTANT;
    case OpConstant:
        return is_spelled_type(printer, type, OpTypeInt, OpTypeFloat) ? LABEL_CONSTANT
                                                                      : LABEL_VALUE;
    default:
        return LABEL_VALUE;
    }
}

static uint64_t number_bits(const struct printer *printer, uint32_t inst, unsigned width)
{
    uint64_t high = shaderd_ir_literal(printer->ir, inst, 1);
    return (shaderd_ir_literal(printer->ir, inst, 0) | high << 32) & UINT64_MAX >> (64 - width);
}

static uint32_t find_name(const shaderd_ir *ir, uint32_t inst)
{
    shaderd_ir_for_each_decoration(ir, shaderd_ir_get_inst(ir, inst)->decorations, decoration)
        if (shaderd_ir_get_inst(ir, decoration)->op == OpName)
            return *shaderd_ir_string(ir, decoration, 0) ? decoration : 0;
    return 0;
}

struct counters {
    uint32_t values, blocks, constructs, floats;
};

static struct label choose_label(struct printer *printer, uint32_t node, uint32_t inst,
                                 struct counters *counters)
{
    const shaderd_ir *ir = printer->ir;
    const shaderd_ir_inst *record = shaderd_ir_get_inst(ir, inst);
    if (shaderd_ir_get_node(ir, node)->kind > SHADERD_IR_BLOCK)
        return (struct label){LABEL_CONSTRUCT, ++counters->constructs, 0};
    if (!record->flags)
        return (struct label){0};
    if (record->op == OpExtInstImport)
        return (struct label){LABEL_IMPORT, ++counters->values,
                              grammar_find_set(shaderd_ir_string(ir, inst, 0))};

    bool is_plain = node == SHADERD_IR_GLOBALS && !record->decorations;
    /* A pointer to a pointer keeps its number. */
    is_plain &= record->op != OpTypePointer ||
                op_of(printer, shaderd_ir_value(ir, inst, 1)) != OpTypePointer;
    enum label_kind kind = is_plain ? kind_of_plain_global(printer, inst) : LABEL_VALUE;
    if (kind == LABEL_VALUE)
        return (struct label){kind, ++counters->values, find_name(ir, inst)};
    if (record->op != OpConstant || op_of(printer, record->type) != OpTypeFloat)
        return (struct label){kind, 0, 0};
    unsigned width = number_width(printer, record->type);
    format_float(printer->floats[counters->floats], number_bits(printer, inst, width), width);
    return (struct label){kind, 0, counters->floats++};
}

static void label_node(struct printer *printer, uint32_t node, struct counters *counters)
{
    if (shaderd_ir_is_block(printer->ir, node))
        printer->block_numbers[node] = counters->blocks++;
    shaderd_ir_for_each_inst(printer->ir, node, inst)
        printer->labels[inst] = choose_label(printer, node, inst, counters);
}

void printer_init(struct printer *printer, const struct ir_print_job *job)
{
    const shaderd_ir *ir = job->ir;
    printer->job = job;
    printer->ir = ir;
    printer->labels = memset(job->workspace, 0, ir->insts.count * sizeof *printer->labels);
    printer->block_numbers = (uint32_t *)(printer->labels + ir->insts.count);
    printer->floats = (void *)(printer->block_numbers + ir->nodes.count);
    printer->in_dot = printer->stopped = false;
    printer->used_bytes = 0;

    struct counters counters = {0};
    for (uint32_t node = 1; node < ir->nodes.count; node++)
        if (node != SHADERD_IR_TRAILER)
            label_node(printer, node, &counters);
    label_node(printer, SHADERD_IR_TRAILER, &counters);
}

void print_number(struct printer *printer, uint32_t inst)
{
    uint32_t type = shaderd_ir_get_inst(printer->ir, inst)->type;
    unsigned width = number_width(printer, type);
    uint64_t bits = number_bits(printer, inst, width ? width : 64);
    if (!width) {
        print_hex(printer, bits);
    } else if (op_of(printer, type) == OpTypeFloat) {
        char text[FLOAT_TEXT_BYTES];
        format_float(text, bits, width);
        print_word(printer, text);
    } else if (shaderd_ir_literal(printer->ir, type, 1) && bits >> (width - 1)) {
        print_char(printer, '-');
        print_decimal(printer, -bits & UINT64_MAX >> (64 - width));
    } else {
        print_decimal(printer, bits);
    }
}

static void print_type(struct printer *printer, uint32_t type)
{
    const shaderd_ir *ir = printer->ir;
    unsigned op = op_of(printer, type);
    uint32_t first = shaderd_ir_literal(ir, type, 0), second = shaderd_ir_literal(ir, type, 1);
    if (op == OpTypeInt || op == OpTypeFloat) {
        print_char(printer, op == OpTypeFloat ? 'f' : second ? 'i' : 'u');
        print_decimal(printer, first);
    } else if (op == OpTypeVector || op == OpTypeMatrix) {
        print_type(printer, first);
        print_char(printer, 'x');
        print_decimal(printer, second);
    } else if (op == OpTypePointer) {
        const char *storage = grammar_enumerant_name(KindStorageClass, first);
        print_word(printer, "ptr(");
        if (storage)
            print_word(printer, storage);
        else
            print_decimal(printer, first);
        print_word(printer, ", ");
        print_reference(printer, shaderd_ir_value(ir, type, 1));
        print_char(printer, ')');
    } else {
        print_word(printer, op == OpTypeBool ? "bool" : "void");
    }
}

static void print_constant(struct printer *printer, uint32_t inst)
{
    const shaderd_ir_inst *record = shaderd_ir_get_inst(printer->ir, inst);
    if (record->op != OpConstant) {
        print_word(printer, record->op == OpConstantTrue ? "true" : "false");
        return;
    }
    print_type(printer, record->type);
    print_char(printer, '(');
    if (op_of(printer, record->type) == OpTypeFloat)
        print_word(printer, printer->floats[printer->labels[inst].detail]);
    else
        print_number(printer, inst);
    print_char(printer, ')');
}

static bool is_name_character(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '.';
}

/* Just enough of a name to know it by. The definition shows all of it. */
static void print_name_hint(struct printer *printer, uint32_t name)
{
    const char *text = (const char *)shaderd_ir_operands(printer->ir, name).items;
    for (size_t i = 0; i < MAX_NAME_BYTES && is_name_character(text[i]); i++) {
        if (i == 0)
            print_char(printer, '.');
        print_char(printer, text[i]);
    }
}

static const char *construct_prefix(unsigned op)
{
    return op == SHADERD_IR_OP_IF       ? "if."
           : op == SHADERD_IR_OP_LOOP   ? "loop."
           : op == SHADERD_IR_OP_SWITCH ? "switch."
                                        : "case.";
}

void print_reference(struct printer *printer, uint32_t inst)
{
    struct label label = printer->labels[inst];
    switch (label.kind) {
    case LABEL_NONE:
        print_word(printer, "%?");
        break;
    case LABEL_TYPE:
        print_type(printer, inst);
        break;
    case LABEL_CONSTANT:
        print_constant(printer, inst);
        break;
    case LABEL_CONSTRUCT:
        print_word(printer, construct_prefix(op_of(printer, inst)));
        print_decimal(printer, label.number);
        break;
    default:
        print_char(printer, '%');
        print_decimal(printer, label.number);
        if (label.kind == LABEL_VALUE && label.detail)
            print_name_hint(printer, label.detail);
    }
}

void print_block_reference(struct printer *printer, uint32_t block)
{
    print_char(printer, 'b');
    print_decimal(printer, printer->block_numbers[block]);
}
