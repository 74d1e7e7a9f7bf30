/* The index of shaderd/ir_query.h: one allocation of side arrays. */
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include "base/allocator.h"
#include "base/error.h"
#include "base/float_mode.h"
#include "formats/ir/printer.h"
#include "shaderd/ir_query.h"

struct inst_facts {
    uint32_t node;
    uint32_t line; /* The OpLine or DebugLine in force. */
    uint32_t number;
    uint32_t first_use, use_count;
};

struct shaderd_ir_index {
    const shaderd_ir *ir;
    shaderd_allocator allocator;
    uint32_t *block_numbers;
    uint32_t *uses;
    struct inst_facts insts[];
};

enum line_effect { LINE_STAYS, LINE_BEGINS, LINE_ENDS };

static enum line_effect line_effect(const shaderd_ir *ir, uint32_t inst)
{
    unsigned op = shaderd_ir_get_inst(ir, inst)->op;
    uint32_t number = shaderd_ir_literal(ir, inst, 1);
    if (op != OpExtInst)
        return op == OpLine ? LINE_BEGINS : op == OpNoLine ? LINE_ENDS : LINE_STAYS;
    if (shaderd_ir_inst_class(ir, inst) != SHADERD_IR_CLASS_DEBUG)
        return LINE_STAYS;
    return number == NonSemanticShaderDebugInfo100DebugLine     ? LINE_BEGINS
           : number == NonSemanticShaderDebugInfo100DebugNoLine ? LINE_ENDS
                                                                : LINE_STAYS;
}

/* A line lasts to the end of SPIR-V's block. That block also held the branch, which is now the next
 * construct, and a function's first one held its variables. */
static void find_nodes_and_lines(shaderd_ir_index *index)
{
    const shaderd_ir *ir = index->ir;
    uint32_t line = 0;
    for (uint32_t node = 1; node < ir->nodes.count; node++) {
        unsigned kind = shaderd_ir_get_node(ir, node)->kind;
        if (kind != SHADERD_IR_IF && kind != SHADERD_IR_SWITCH && kind != SHADERD_IR_LOOP &&
            shaderd_ir_get_node(ir, node - 1)->kind != SHADERD_IR_FUNCTION)
            line = 0;
        shaderd_ir_for_each_inst(ir, node, inst) {
            enum line_effect effect = line_effect(ir, inst);
            line = effect == LINE_BEGINS ? inst : effect == LINE_ENDS ? 0 : line;
            index->insts[inst].node = node;
            index->insts[inst].line = line;
        }
    }
}

static void note_use(shaderd_ir_index *index, uint32_t used, uint32_t user, bool records)
{
    struct inst_facts *facts = &index->insts[used];
    if (used && records)
        index->uses[facts->first_use + facts->use_count] = user;
    facts->use_count += used != 0;
}

static void note_uses_by(shaderd_ir_index *index, uint32_t user, bool records)
{
    note_use(index, shaderd_ir_type_of(index->ir, user), user, records);
    for (uint32_t i = 0; i < shaderd_ir_operands(index->ir, user).count; i++)
        note_use(index, shaderd_ir_value(index->ir, user, i), user, records);
}

/* Counts them, and if `records` also lists them. */
static void note_uses(shaderd_ir_index *index, bool records)
{
    const shaderd_ir *ir = index->ir;
    for (uint32_t node = 1; node < ir->nodes.count; node++) {
        shaderd_ir_for_each_inst(ir, node, inst) {
            note_uses_by(index, inst, records);
            shaderd_ir_for_each_decoration(ir, shaderd_ir_get_inst(ir, inst)->decorations, each)
                note_uses_by(index, each, records);
        }
    }
}

static void find_uses(shaderd_ir_index *index)
{
    note_uses(index, false);
    for (uint32_t inst = 0, total = 0; inst < index->ir->insts.count; inst++) {
        index->insts[inst].first_use = total;
        total += index->insts[inst].use_count;
        index->insts[inst].use_count = 0;
    }
    note_uses(index, true);
}

/* Asks the printer, so that the two cannot disagree. */
static bool find_numbers(shaderd_ir_index *index)
{
    const shaderd_ir *ir = index->ir;
    struct printer *printer =
        allocator_allocate(&index->allocator, sizeof *printer + ir_print_workspace_bytes(ir));
    if (!printer)
        return false;
    struct float_mode mode = float_mode_reset();
    printer_init(printer, &(struct ir_print_job){.ir = ir, .workspace = printer + 1});
    float_mode_restore(mode);
    for (uint32_t inst = 0; inst < ir->insts.count; inst++)
        index->insts[inst].number = printer->labels[inst].number;
    for (uint32_t node = 0; node < ir->nodes.count; node++)
        index->block_numbers[node] =
            shaderd_ir_is_block(ir, node) ? printer->block_numbers[node] : 0;
    allocator_release(index->allocator, printer);
    return true;
}

shaderd_status shaderd_ir_index_create(const shaderd_ir *ir, const shaderd_allocator *allocator,
                                       shaderd_ir_index **out)
{
    if (out)
        *out = NULL;
    if (!ir || !out || (allocator && !allocator->allocate != !allocator->release))
        return error_set_phrase(SHADERD_INVALID_ARGUMENT);

    /* The check has bounded the uses by one for each operand and each instruction's type. */
    shaderd_allocator own = allocator ? *allocator : (shaderd_allocator){0};
    uint64_t words = (uint64_t)ir->nodes.count + ir->operands.count + ir->insts.count;
    uint64_t size_bytes = sizeof **out + (uint64_t)ir->insts.count * sizeof(struct inst_facts) +
                          words * sizeof(uint32_t);
    shaderd_ir_index *index =
        size_bytes == (size_t)size_bytes ? allocator_allocate(&own, (size_t)size_bytes) : NULL;
    if (!index)
        return error_set_phrase(SHADERD_OUT_OF_MEMORY);
    index->ir = ir;
    index->allocator = own;
    index->block_numbers = (uint32_t *)(index->insts + ir->insts.count);
    index->uses = index->block_numbers + ir->nodes.count;
    memset(index->insts, 0, ir->insts.count * sizeof *index->insts);

    find_nodes_and_lines(index);
    find_uses(index);
    if (!find_numbers(index)) {
        shaderd_ir_index_free(index);
        return error_set_phrase(SHADERD_OUT_OF_MEMORY);
    }
    *out = index;
    return SHADERD_OK;
}

void shaderd_ir_index_free(shaderd_ir_index *index)
{
    if (index)
        allocator_release(index->allocator, index);
}

uint32_t shaderd_ir_inst_node(const shaderd_ir_index *index, uint32_t inst)
{
    return index->insts[inst].node;
}

shaderd_ir_span shaderd_ir_uses(const shaderd_ir_index *index, uint32_t inst)
{
    return (shaderd_ir_span){index->uses + index->insts[inst].first_use,
                             index->insts[inst].use_count};
}

uint32_t shaderd_ir_inst_number(const shaderd_ir_index *index, uint32_t inst)
{
    return index->insts[inst].number;
}

uint32_t shaderd_ir_block_number(const shaderd_ir_index *index, uint32_t block)
{
    return index->block_numbers[block];
}

static uint32_t constant_operand(const shaderd_ir *ir, uint32_t inst, uint32_t operand)
{
    uint64_t bits;
    shaderd_ir_constant_bits(ir, shaderd_ir_value(ir, inst, operand), &bits);
    return (uint32_t)bits;
}

shaderd_ir_location shaderd_ir_source_location(const shaderd_ir_index *index, uint32_t inst)
{
    enum { DEBUG_SOURCE = 2, DEBUG_LINE_START, DEBUG_COLUMN_START = 5, SOURCE_FILE = 2 };
    const shaderd_ir *ir = index->ir;
    uint32_t line = index->insts[inst].line;
    if (shaderd_ir_get_inst(ir, line)->op != OpExtInst)
        return (shaderd_ir_location){shaderd_ir_string(ir, shaderd_ir_value(ir, line, 0), 0),
                                     shaderd_ir_literal(ir, line, 1),
                                     shaderd_ir_literal(ir, line, 2)};
    uint32_t file = shaderd_ir_value(ir, shaderd_ir_value(ir, line, DEBUG_SOURCE), SOURCE_FILE);
    return (shaderd_ir_location){shaderd_ir_string(ir, file, 0),
                                 constant_operand(ir, line, DEBUG_LINE_START),
                                 constant_operand(ir, line, DEBUG_COLUMN_START)};
}
