/* Reads a function: its header, a prepass that finds its blocks, and the instructions of each
 * block when the CFG emitter gets to it. */
#include "compiler/spirv/decode.h"

static always_inline unsigned check_inside(const struct reader *reader, size_t at,
                                           size_t function_at)
{
    if (unlikely(at == reader->word_count))
        reader_fail(reader, function_at, "the module is cut off inside this function");
    return reader_check(reader, at);
}

/* The variables that open a function, with the lines among them, go to its header. Returns the
 * offset of what follows them. */
static size_t read_leading_variables(struct reader *reader, size_t at, size_t function_at)
{
    size_t end = at, next = at;
    for (unsigned traits;
         (traits = op_traits[check_inside(reader, next, function_at)]) & (OP_VARIABLE | OP_LINE);) {
        next += reader_length(reader, next);
        end = traits & OP_VARIABLE ? next : end;
    }
    decode_range(reader, at, end);
    return end;
}

/* The first block comes first in the IR too, so most of it needs no prepass. Returns the offset of
 * what does. */
static size_t begin_body(struct reader *reader, size_t at, size_t function_at)
{
    at = read_leading_variables(reader, at, function_at);
    ir_push_body(&reader->builder, reader->function);
    return decode_until(reader, at, (struct stops){OP_STRUCTURAL, 0, GRAMMAR_DECLARES});
}

/* Returns the offset of what follows the block's terminator. */
static size_t scan_block(struct reader *reader, size_t at, size_t function_at)
{
    struct source_block block = {.label_at = (uint32_t)at};
    reader_define(reader, reader->words[at + 1], ~(int32_t)reader->blocks.count, at);
    at += reader_length(reader, at);
    if (reader->blocks.count == reader->first_block)
        at = begin_body(reader, at, function_at);
    block.contents_at = (uint32_t)at;
    for (;; at += reader_length(reader, at)) {
        unsigned op = check_inside(reader, at, function_at), traits = op_traits[op];
        if (likely(!(traits & OP_STRUCTURAL) && !(grammar_shapes[op].flags & GRAMMAR_DECLARES)))
            continue;
        if (traits & OP_JUMP)
            break;
        if (traits & OP_VARIABLE || op == OpNop)
            block.is_mixed = true;
        else if (op == OpPhi)
            block.phis_end = (uint32_t)(at + reader_length(reader, at));
        else if ((op == OpSelectionMerge || op == OpLoopMerge) && !block.merge_at)
            block.merge_at = (uint32_t)at;
        else
            reader_fail(reader, at, "it cannot stand inside a block; is a terminator missing?");
    }
    block.terminator_at = (uint32_t)at;
    if (block.merge_at && block.merge_at + reader_length(reader, block.merge_at) != at)
        block.is_mixed = true;
    *vector_push(reader->job, &reader->blocks) = block;
    return at + reader_length(reader, at);
}

/* Returns the offset of what follows OpFunctionEnd. */
static size_t scan_blocks(struct reader *reader, size_t at, size_t function_at)
{
    reader->first_block = reader->blocks.count;
    for (;;) {
        unsigned op = check_inside(reader, at, function_at);
        if (op == OpLabel)
            at = scan_block(reader, at, function_at);
        else if (op == OpFunctionEnd)
            return at + reader_length(reader, at);
        else if (op_traits[op] & OP_LINE || op == OpNop || op == OpExtInst)
            at += reader_length(reader, at); /* Debug scopes and lines end with their block. */
        else
            reader_fail(reader, at, "it stands outside any block");
    }
}

size_t reader_read_function(struct reader *reader, size_t at)
{
    reader->function = ir_push_function(&reader->builder);
    size_t start = at;
    while (reader_op(reader, at) != OpFunction)
        at += reader_length(reader, at);
    size_t function_at = at;
    unsigned op;
    do {
        at += reader_length(reader, at);
        /* A debug instruction among the parameters has no block to belong to. */
        while ((op = check_inside(reader, at, function_at)) == OpExtInst) {
            decode_range(reader, start, at);
            start = at += reader_length(reader, at);
        }
    } while (op == OpFunctionParameter || op_traits[op] & OP_LINE);
    decode_range(reader, start, at);

    size_t end = scan_blocks(reader, at, function_at);
    if (reader->blocks.count > reader->first_block)
        reader_emit_body(reader);
    return end;
}

struct source_block *reader_block(struct reader *reader, uint32_t label, size_t at)
{
    int32_t definition = reader_id(reader, label, at)->definition;
    uint32_t index = ~(uint32_t)definition;
    if (definition >= 0 || index < reader->first_block)
        reader_fail(reader, at, "id %u is no label of this function", label);
    return &reader->blocks.items[index];
}

/* For a stretch that may hold phis, merges or variables among its other instructions. */
static void emit_mixed(struct reader *reader, size_t at, size_t end)
{
    for (; at < end; at += reader_length(reader, at)) {
        unsigned traits = op_traits[reader_op(reader, at)];
        if (traits & OP_VARIABLE) {
            struct ir_cursor cursor = reader->builder.cursor;
            reader->builder.cursor = ir_after_block(reader->module, reader->function);
            decode_instruction(reader, at);
            reader->builder.cursor = cursor;
        } else if (!(traits & OP_STRUCTURAL)) {
            decode_instruction(reader, at);
        }
    }
}

void reader_emit_block_contents(struct reader *reader, const struct source_block *block,
                                const struct source_block *joined_to)
{
    size_t at = block->contents_at;
    if (block->phis_end) {
        bool only_phis = true;
        for (size_t phi_at = at; phi_at < block->phis_end;
             phi_at += reader_length(reader, phi_at)) {
            if (reader_op(reader, phi_at) == OpPhi)
                reader_emit_phi(reader, phi_at, joined_to);
            else
                only_phis = false;
        }
        if (!only_phis)
            emit_mixed(reader, at, block->phis_end);
        at = block->phis_end;
    }
    if (block->is_mixed)
        emit_mixed(reader, at, block->terminator_at);
    else
        decode_range(reader, at, block->merge_at ? block->merge_at : block->terminator_at);
}
