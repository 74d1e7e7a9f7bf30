/* Phis take two passes: each is created with its block, and filled in once the edges are known.
 * The CFG emitter adds blocks that SPIR-V did not have, so a phi looks through those to the source
 * blocks that its operands name. */
#include "compiler/ir/decorations.h"
#include "compiler/ir/flow.h"
#include "compiler/ir/intern.h"
#include "compiler/spirv/reader.h"

enum { FIRST_PAIR_WORD = 3 };

/* Leaves each of the phi's values as a note on the block that it comes from. */
static uint32_t note_incoming_values(struct reader *reader, size_t at)
{
    const uint32_t *words = reader->words + at;
    uint32_t stamp = ++reader->last_stamp;
    for (size_t i = FIRST_PAIR_WORD; i + 1 < reader_length(reader, at); i += 2) {
        struct source_block *from = reader_block(reader, words[i + 1], at);
        from->stamp = stamp;
        from->note = words[i];
    }
    return stamp;
}

static ir_ref noted_value(struct reader *reader, const struct source_block *from, uint32_t stamp,
                          size_t at)
{
    if (from->stamp != stamp)
        reader_fail(reader, at, "it has no value for the branch from block %u",
                    reader->words[from->label_at + 1]);
    return reader_value(reader, from->note, at);
}

void reader_emit_phi(struct reader *reader, size_t at, const struct source_block *joined_to)
{
    ir_ref type = reader_value(reader, reader->words[at + 1], at), ref;
    if (joined_to) {
        ir_ref value = noted_value(reader, joined_to, note_incoming_values(reader, at), at);
        ref = ir_build(&reader->builder, OpCopyObject, type, IR_OPERANDS(value));
    } else {
        ref = ir_insert(&reader->builder,
                        ir_inst_allocate(reader->module, OpPhi, type, 0, 0, IR_HAS_RESULT));
        *vector_push(reader->job, &reader->phis) = (struct pending_phi){ref, (uint32_t)at};
    }
    reader_define_value(reader, reader->words[at + 2], ref, at);
}

struct filler {
    struct reader *reader;
    const struct source_block **sources; /* By node: the source block that it ends as. */
    struct pending_phi pending;
    uint32_t stamp;
};

static void fill_operands(struct filler *filler, ir_ref phi, ir_node_ref block);

/* Recursion is bounded by the nesting: only the ends of constructs follow each other unlabelled. */
static ir_ref value_leaving(struct filler *filler, ir_node_ref block)
{
    struct ir_module *module = filler->reader->module;
    while (!filler->sources[block] && ir_block_predecessor_count(module, block) == 1)
        block = ir_block_predecessors(module, block)[0];
    if (filler->sources[block])
        return noted_value(filler->reader, filler->sources[block], filler->stamp,
                           filler->pending.at);

    reader_spend_step(filler->reader, filler->pending.at);
    struct ir_inst model = *ir_inst(module, filler->pending.phi);
    if (ir_block_predecessor_count(module, block) == 0)
        return ir_undef(module, model.type);
    struct ir_builder builder = ir_builder_at(module, ir_before_block(block));
    ir_ref phi = ir_build(&builder, OpPhi, model.type, NULL, 0);
    ir_decorate_like(module, phi, model.flags);
    fill_operands(filler, phi, block);
    return phi;
}

static void fill_operands(struct filler *filler, ir_ref phi, ir_node_ref block)
{
    job_check_stack(filler->reader->job);
    struct ir_module *module = filler->reader->module;
    uint32_t count = ir_block_predecessor_count(module, block);
    if (count == 0)
        reader_fail(filler->reader, filler->pending.at, "its block has no predecessor");
    ir_inst_resize(module, phi, count);
    for (uint32_t i = 0; i < count; i++) {
        ir_ref value = value_leaving(filler, ir_block_predecessors(module, block)[i]);
        ir_operands(module, phi)[i] = value;
    }
}

void reader_fill_phis(struct reader *reader)
{
    if (reader->phis.count == 0)
        return;
    struct ir_module *module = reader->module;
    ir_require_edges(module);
    struct filler filler = {
        .reader = reader,
        .sources = job_scratch_zeroed(reader->job, module->node_count * sizeof(void *)),
    };
    for (size_t i = 0; i < reader->blocks.count; i++)
        filler.sources[reader->blocks.items[i].ends_in] = &reader->blocks.items[i];

    reader->first_block = 0;
    for (size_t i = 0; i < reader->phis.count; i++) {
        filler.pending = reader->phis.items[i];
        filler.stamp = note_incoming_values(reader, filler.pending.at);
        fill_operands(&filler, filler.pending.phi, ir_inst(module, filler.pending.phi)->node);
    }
}
