/* Serialized IR from an untrusted file: whatever passes the check must be safe to walk, print and
 * compile. The size and the checksum are put right first, so that mutations reach the structural
 * check. */
#include <stdlib.h>

#include "compiler/compiler.h"
#include "formats/ir/blob.h"
#include "shaderd_ir.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes);

enum { MAX_TEXT_BYTES_PER_BYTE = 40, PREAMBLE_BYTES = 512 };

static volatile size_t sink;

static bool count_bytes(void *total, const char *text, size_t size_bytes)
{
    if (memchr(text, '\0', size_bytes) || memchr(text, '\x1b', size_bytes))
        abort();
    *(size_t *)total += size_bytes;
    return true;
}

static void visit_inst(const shaderd_ir *ir, uint32_t inst)
{
    sink += strlen(shaderd_ir_name(ir, inst));
    sink += strlen(shaderd_ir_op_name(shaderd_ir_get_inst(ir, inst)->op));
    sink += shaderd_ir_get_inst(ir, shaderd_ir_get_inst(ir, inst)->type)->op;
    for (uint32_t i = 0; i <= shaderd_ir_operands(ir, inst).count; i++)
        sink += shaderd_ir_get_inst(ir, shaderd_ir_value(ir, inst, i))->op +
                shaderd_ir_literal(ir, inst, i) + (size_t)*shaderd_ir_string(ir, inst, i);
}

static void query_inst(const shaderd_ir *ir, const shaderd_ir_index *index, uint32_t inst)
{
    uint64_t bits;
    int64_t integer;
    double real;
    sink += shaderd_ir_constant_bits(ir, inst, &bits) +
            shaderd_ir_constant_integer(ir, inst, &integer) +
            shaderd_ir_constant_float(ir, inst, &real) + shaderd_ir_is_specializable(ir, inst) +
            shaderd_ir_inst_effects(ir, inst) + shaderd_ir_decoration_value(ir, inst, 0, 35, 0);
    sink += shaderd_ir_type_of(ir, shaderd_ir_member_type(ir, inst, 1)) +
            shaderd_ir_type_of(ir, shaderd_ir_constant_part(ir, inst, 1));
    sink += strlen(shaderd_ir_extended_name(ir, inst)) +
            strlen(shaderd_ir_member_name(ir, inst, 0)) +
            strlen(shaderd_ir_source_location(index, inst).file);
    shaderd_ir_span uses = shaderd_ir_uses(index, inst);
    for (uint32_t i = 0; i < uses.count; i++)
        sink += shaderd_ir_block_number(index, shaderd_ir_inst_node(index, uses.items[i]));
}

static void query_and_compile(const shaderd_ir *ir)
{
    shaderd_ir_index *index;
    struct compiler *compiler = compiler_create();
    if (!compiler || shaderd_ir_index_create(ir, NULL, &index) != SHADERD_OK)
        abort();
    for (uint32_t inst = 0; inst < ir->insts.count; inst++)
        query_inst(ir, index, inst);
    shaderd_ir_index_free(index);

    struct compile_output out;
    sink += compiler_run(compiler, ir, ir->size_bytes,
                         &(struct options){.emit = SHADERD_EMIT_SPIRV}, &out);
    compiler_free(compiler);
}

static void visit_edges(const shaderd_ir *ir, uint32_t node, shaderd_ir_span others)
{
    for (uint32_t i = 0; i < others.count; i++)
        sink += shaderd_ir_dominates(ir, others.items[i], node) +
                shaderd_ir_common_dominator(ir, others.items[i], node);
}

static void visit_node(const shaderd_ir *ir, uint32_t node)
{
    visit_edges(ir, node, shaderd_ir_predecessors(ir, node));
    visit_edges(ir, node, shaderd_ir_successors(ir, node));
    sink += shaderd_ir_previous_block(ir, node) + shaderd_ir_next_block(ir, node) +
            shaderd_ir_jump_target(ir, node) + shaderd_ir_enclosing(ir, node, SHADERD_IR_LOOP);
    shaderd_ir_for_each_block(ir, node, block)
        sink += shaderd_ir_is_reachable(ir, block);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
    shaderd_ir *copy = memcpy(malloc(size_bytes), data, size_bytes);
    if (size_bytes >= sizeof *copy) {
        copy->size_bytes = (uint32_t)size_bytes;
        copy->checksum = ir_blob_checksum(copy, size_bytes);
    }
    const shaderd_ir *ir;
    if (shaderd_ir_check(copy, size_bytes, &ir) == SHADERD_OK) {
        for (uint32_t inst = 0; inst < ir->insts.count; inst++)
            visit_inst(ir, inst);
        for (uint32_t node = 0; node < ir->nodes.count; node++)
            visit_node(ir, node);
        query_and_compile(ir);
        for (shaderd_emit form = SHADERD_EMIT_TEXT; form <= SHADERD_EMIT_DOT; form++) {
            size_t total = 0;
            if (shaderd_ir_print(ir, form, count_bytes, &total) != SHADERD_OK ||
                total > size_bytes * MAX_TEXT_BYTES_PER_BYTE + PREAMBLE_BYTES)
                abort();
        }
    }
    free(copy);
    return 0;
}
